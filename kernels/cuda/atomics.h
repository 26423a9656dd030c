// Atomics. Programs build locks from exchanges, so those keep an order.
#pragma clang force_cuda_host_device begin

// An overload that CUDA has beats a template of the user's. One that only we have gives way to it.
#define ND_STANDARD(T, name, ...) ND_FUNCTION T name(T *p, __VA_ARGS__)
#define ND_EXTRA(T, name, ...)                                                                                         \
    template <class P> typename __cl::only_if<__is_same(P, T *), T>::type name(P p, __VA_ARGS__)

// clang-format off
#define ND_ATOMIC(Head, T, name, body, ...)                                                                            \
    ND_IF_NAMED(name, name)(Head(T, name, __VA_ARGS__) { body; })                                                      \
    ND_IF_NAMED(name##_block, name##_system)(                                                                          \
        Head(T, name##_block, __VA_ARGS__) { body; }                                                                   \
        Head(T, name##_system, __VA_ARGS__) { body; })
// clang-format on
#define ND_FETCH(Head, T, name, operation)                                                                             \
    ND_ATOMIC(Head, T, name, return __atomic_fetch_##operation(p, x, __ATOMIC_RELAXED), T x)
#define ND_SWAP(Head, T)                                                                                               \
    ND_ATOMIC(Head, T, atomicCAS, return __sync_val_compare_and_swap(p, expected, x), T expected, T x)
#define ND_INTEGER_ATOMICS(T, Adding, Subtracting)                                                                     \
    ND_FETCH(Adding, T, atomicAdd, add)                                                                                \
    ND_FETCH(Subtracting, T, atomicSub, sub)                                                                           \
    ND_FETCH(ND_STANDARD, T, atomicMin, min)                                                                           \
    ND_FETCH(ND_STANDARD, T, atomicMax, max)                                                                           \
    ND_FETCH(ND_STANDARD, T, atomicAnd, and)                                                                           \
    ND_FETCH(ND_STANDARD, T, atomicOr, or)                                                                             \
    ND_FETCH(ND_STANDARD, T, atomicXor, xor)                                                                           \
    ND_ATOMIC(Adding, T, atomicExch, return __atomic_exchange_n(p, x, __ATOMIC_SEQ_CST), T x)                          \
    ND_SWAP(Adding, T)
ND_INTEGER_ATOMICS(int, ND_STANDARD, ND_STANDARD)
ND_INTEGER_ATOMICS(uint, ND_STANDARD, ND_STANDARD)
ND_INTEGER_ATOMICS(long long, ND_EXTRA, ND_EXTRA)
ND_INTEGER_ATOMICS(unsigned long long, ND_STANDARD, ND_EXTRA)
ND_SWAP(ND_STANDARD, ushort)
ND_FETCH(ND_STANDARD, float, atomicAdd, add)
ND_FETCH(ND_STANDARD, double, atomicAdd, add)
ND_ATOMIC(ND_STANDARD, float, atomicExch,
          return __builtin_bit_cast(float, __atomic_exchange_n((int *)p, __builtin_bit_cast(int, x), __ATOMIC_SEQ_CST)),
          float x)

#define ND_UPDATE(next)                                                                                                \
    for (uint old = __atomic_load_n(p, __ATOMIC_RELAXED);;)                                                            \
        if (uint seen = __sync_val_compare_and_swap(p, old, next); seen != old)                                        \
            old = seen;                                                                                                \
        else                                                                                                           \
            return old
#define ND_WRAPPING(name, next) ND_ATOMIC(ND_STANDARD, uint, name, ND_UPDATE(next), uint x)
ND_WRAPPING(atomicInc, old >= x ? 0 : old + 1)
ND_WRAPPING(atomicDec, old == 0 || old > x ? x : old - 1)

#pragma clang force_cuda_host_device end
