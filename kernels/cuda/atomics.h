// Atomics. Programs build locks from exchanges, so those keep an order.
#pragma clang force_cuda_host_device begin

// clang-format off
#define ND_ATOMIC(T, name, ...)                                                                                        \
    ND_IF_NAMED(name, name##_block)(                                                                                   \
        inline T name(T *p, T x) { __VA_ARGS__; }                                                                      \
        inline T name##_block(T *p, T x) { return name(p, x); })
// clang-format on
#define ND_FETCH(T, name, operation) ND_ATOMIC(T, name, return __atomic_fetch_##operation(p, x, __ATOMIC_RELAXED))
#define ND_INTEGER_ATOMICS(T)                                                                                          \
    ND_FETCH(T, atomicAdd, add)                                                                                        \
    ND_FETCH(T, atomicSub, sub)                                                                                        \
    ND_FETCH(T, atomicMin, min)                                                                                        \
    ND_FETCH(T, atomicMax, max)                                                                                        \
    ND_FETCH(T, atomicAnd, and)                                                                                        \
    ND_FETCH(T, atomicOr, or)                                                                                          \
    ND_FETCH(T, atomicXor, xor)                                                                                        \
    ND_ATOMIC(T, atomicExch, return __atomic_exchange_n(p, x, __ATOMIC_SEQ_CST))                                       \
    inline T atomicCAS(T *p, T expected, T x) {                                                                        \
        return __sync_val_compare_and_swap(p, expected, x);                                                            \
    }
ND_INTEGER_ATOMICS(int)
ND_INTEGER_ATOMICS(uint)
ND_INTEGER_ATOMICS(long long)
ND_INTEGER_ATOMICS(unsigned long long)
ND_FETCH(float, atomicAdd, add)
ND_FETCH(double, atomicAdd, add)
ND_ATOMIC(float, atomicExch, return __builtin_bit_cast(float, atomicExch((int *)p, __builtin_bit_cast(int, x))))

#define ND_WRAPPING(name, next)                                                                                        \
    ND_ATOMIC(uint, name,                                                                                              \
              for (uint old = __atomic_load_n(p, __ATOMIC_RELAXED), seen;;                                             \
                   old = seen) if ((seen = atomicCAS(p, old, next)) == old) return old)
ND_WRAPPING(atomicInc, old >= x ? 0 : old + 1)
ND_WRAPPING(atomicDec, old == 0 || old > x ? x : old - 1)

#pragma clang force_cuda_host_device end
