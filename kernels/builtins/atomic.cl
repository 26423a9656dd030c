// The atomics of OpenCL 1.x, and those after C11 with their floating-point forms.
#include "generic.h"

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define ATOMIC_INTEGERS(M, ...) M(int, __VA_ARGS__) M(uint, __VA_ARGS__) M(long, __VA_ARGS__) M(ulong, __VA_ARGS__)
#define ATOMIC_FLOATS(M, ...) M(float, __VA_ARGS__) M(double, __VA_ARGS__)

// OpenCL 1.x promises no order, but programs build locks from exchanges, so those keep one.

#define DEFINE_LEGACY_FETCH(T, space, prefix, operation)                                                               \
    ND_BUILTIN T prefix##operation(volatile space T *p, T x) {                                                         \
        return __atomic_fetch_##operation((space T *)p, x, __ATOMIC_RELAXED);                                          \
    }
#define DEFINE_LEGACY(T, space, prefix)                                                                                \
    DEFINE_LEGACY_FETCH(T, space, prefix, add)                                                                         \
    DEFINE_LEGACY_FETCH(T, space, prefix, sub)                                                                         \
    DEFINE_LEGACY_FETCH(T, space, prefix, min)                                                                         \
    DEFINE_LEGACY_FETCH(T, space, prefix, max)                                                                         \
    DEFINE_LEGACY_FETCH(T, space, prefix, and)                                                                         \
    DEFINE_LEGACY_FETCH(T, space, prefix, or)                                                                          \
    DEFINE_LEGACY_FETCH(T, space, prefix, xor)                                                                         \
    ND_BUILTIN T prefix##inc(volatile space T *p) {                                                                    \
        return prefix##add(p, (T)1);                                                                                   \
    }                                                                                                                  \
    ND_BUILTIN T prefix##dec(volatile space T *p) {                                                                    \
        return prefix##sub(p, (T)1);                                                                                   \
    }                                                                                                                  \
    ND_BUILTIN T prefix##xchg(volatile space T *p, T x) {                                                              \
        return __atomic_exchange_n((space T *)p, x, __ATOMIC_SEQ_CST);                                                 \
    }                                                                                                                  \
    ND_BUILTIN T prefix##cmpxchg(volatile space T *p, T expected, T x) {                                               \
        return __sync_val_compare_and_swap((space T *)p, expected, x);                                                 \
    }
#define DEFINE_LEGACY_IN(space)                                                                                        \
    ATOMIC_INTEGERS(DEFINE_LEGACY, space, atom_)                                                                       \
    DEFINE_LEGACY(int, space, atomic_)                                                                                 \
    DEFINE_LEGACY(uint, space, atomic_)                                                                                \
    ND_BUILTIN float atomic_xchg(volatile space float *p, float x) {                                                   \
        return as_float(atomic_xchg((volatile space uint *)p, as_uint(x)));                                            \
    }

DEFINE_LEGACY_IN(global)
DEFINE_LEGACY_IN(local)

// C11. Every scope is treated as the widest, and orders that cost the same as the strongest are treated as that.
// So is an atomic that the host may be watching, because a relaxed one may be deferred.

#define IN_ORDER(builtin, ...)                                                                                         \
    (order == memory_order_relaxed ? builtin(__VA_ARGS__, __ATOMIC_RELAXED) : builtin(__VA_ARGS__, __ATOMIC_SEQ_CST))

#define UNPACK(...) __VA_ARGS__

// Defines the three forms of a function. The body follows, and sees `order`.
#define DEFINE_FORMS(Result, name, parameters, arguments)                                                              \
    ND_BUILTIN Result name##_explicit(UNPACK parameters, memory_order order);                                          \
    ND_BUILTIN Result name##_explicit(UNPACK parameters, memory_order order, memory_scope scope) {                     \
        return name##_explicit(UNPACK arguments, scope == memory_scope_all_devices ? memory_order_seq_cst : order);                                                               \
    }                                                                                                                  \
    ND_BUILTIN Result name(UNPACK parameters) {                                                                        \
        return name##_explicit(UNPACK arguments, memory_order_seq_cst);                                                \
    }                                                                                                                  \
    ND_BUILTIN Result name##_explicit(UNPACK parameters, memory_order order)

#define DEFINE_FETCH(T, space, operation, Operand)                                                                     \
    DEFINE_FORMS(T, atomic_fetch_##operation, (volatile space atomic_##T * p, Operand x), (p, x)) {                    \
        return IN_ORDER(__atomic_fetch_##operation, (space T *)p, (T)x);                                               \
    }
#define DEFINE_ARITHMETIC(T, space)                                                                                    \
    DEFINE_FETCH(T, space, add, T)                                                                                     \
    DEFINE_FETCH(T, space, sub, T)                                                                                     \
    DEFINE_FETCH(T, space, min, T)                                                                                     \
    DEFINE_FETCH(T, space, max, T)
#define DEFINE_BITWISE(T, space)                                                                                       \
    DEFINE_FETCH(T, space, and, T)                                                                                     \
    DEFINE_FETCH(T, space, or, T)                                                                                      \
    DEFINE_FETCH(T, space, xor, T)

// Floats move and compare as their bits.
#define BITS(T, x) ND_JOIN(as_, ND_UNSIGNED(T))(x)
#define BITS_AT(T, space, p) ((space ND_UNSIGNED(T) *)p)

#define DEFINE_MOVES(T, space)                                                                                         \
    ND_BUILTIN void atomic_init(volatile space atomic_##T *p, T x) {                                                   \
        *(space T *)p = x;                                                                                             \
    }                                                                                                                  \
    DEFINE_FORMS(T, atomic_load, (volatile space atomic_##T * p), (p)) {                                               \
        return as_##T(IN_ORDER(__atomic_load_n, BITS_AT(T, space, p)));                                                \
    }                                                                                                                  \
    DEFINE_FORMS(void, atomic_store, (volatile space atomic_##T * p, T x), (p, x)) {                                   \
        if (order == memory_order_release)                                                                             \
            __atomic_store_n(BITS_AT(T, space, p), BITS(T, x), __ATOMIC_RELEASE);                                      \
        else                                                                                                           \
            IN_ORDER(__atomic_store_n, BITS_AT(T, space, p), BITS(T, x));                                              \
    }                                                                                                                  \
    DEFINE_FORMS(T, atomic_exchange, (volatile space atomic_##T * p, T x), (p, x)) {                                   \
        return as_##T(IN_ORDER(__atomic_exchange_n, BITS_AT(T, space, p), BITS(T, x)));                                \
    }

#define DEFINE_FLAG(space)                                                                                             \
    DEFINE_FORMS(bool, atomic_flag_test_and_set, (volatile space atomic_flag * p), (p)) {                              \
        return atomic_exchange_explicit((volatile space atomic_int *)p, 1, order);                                     \
    }                                                                                                                  \
    DEFINE_FORMS(void, atomic_flag_clear, (volatile space atomic_flag * p), (p)) {                                     \
        atomic_store_explicit((volatile space atomic_int *)p, 0, order);                                               \
    }

#define DEFINE_C11_IN(space)                                                                                           \
    ATOMIC_INTEGERS(DEFINE_MOVES, space)                                                                               \
    ATOMIC_FLOATS(DEFINE_MOVES, space)                                                                                 \
    ATOMIC_INTEGERS(DEFINE_ARITHMETIC, space)                                                                          \
    ATOMIC_FLOATS(DEFINE_ARITHMETIC, space)                                                                            \
    ATOMIC_INTEGERS(DEFINE_BITWISE, space)                                                                             \
    DEFINE_FETCH(ulong, space, add, ptrdiff_t)                                                                         \
    DEFINE_FETCH(ulong, space, sub, ptrdiff_t)                                                                         \
    DEFINE_FLAG(space)

DEFINE_C11_IN(global)
DEFINE_C11_IN(local)
DEFINE_C11_IN(generic)

#define DEFINE_COMPARE_EXCHANGE(T, name, space, expected_space)                                                        \
    ND_BUILTIN bool name(volatile space atomic_##T *p, expected_space T *expected, T x) {                              \
        ND_UNSIGNED(T) wanted = BITS(T, *expected);                                                                    \
        ND_UNSIGNED(T) found = __sync_val_compare_and_swap(BITS_AT(T, space, p), wanted, BITS(T, x));                  \
        if (found != wanted)                                                                                           \
            *expected = as_##T(found);                                                                                 \
        return found == wanted;                                                                                        \
    }                                                                                                                  \
    ND_BUILTIN bool name##_explicit(volatile space atomic_##T *p, expected_space T *expected, T x,                     \
                                    memory_order success, memory_order failure) {                                      \
        return name(p, expected, x);                                                                                   \
    }                                                                                                                  \
    ND_BUILTIN bool name##_explicit(volatile space atomic_##T *p, expected_space T *expected, T x,                     \
                                    memory_order success, memory_order failure, memory_scope scope) {                  \
        return name(p, expected, x);                                                                                   \
    }
#define DEFINE_COMPARE_EXCHANGES(T, name)                                                                              \
    DEFINE_COMPARE_EXCHANGE(T, name, generic, generic)                                                                 \
    DEFINE_COMPARE_EXCHANGE(T, name, global, global)                                                                   \
    DEFINE_COMPARE_EXCHANGE(T, name, global, local)                                                                    \
    DEFINE_COMPARE_EXCHANGE(T, name, global, private)                                                                  \
    DEFINE_COMPARE_EXCHANGE(T, name, local, global)                                                                    \
    DEFINE_COMPARE_EXCHANGE(T, name, local, local)                                                                     \
    DEFINE_COMPARE_EXCHANGE(T, name, local, private)

ATOMIC_INTEGERS(DEFINE_COMPARE_EXCHANGES, atomic_compare_exchange_strong)
ATOMIC_INTEGERS(DEFINE_COMPARE_EXCHANGES, atomic_compare_exchange_weak)
ATOMIC_FLOATS(DEFINE_COMPARE_EXCHANGES, atomic_compare_exchange_strong)
ATOMIC_FLOATS(DEFINE_COMPARE_EXCHANGES, atomic_compare_exchange_weak)
