// Relational functions and shuffles. Like the operators, a test gives 1 for a scalar and -1 for a vector's component.
#include "generic.h"

#define DEFINE_TESTS(T, Result, Bits, smallest_normal)                                                                 \
    ND_BUILTIN Result isequal(T x, T y) {                                                                              \
        return x == y;                                                                                                 \
    }                                                                                                                  \
    ND_BUILTIN Result isnotequal(T x, T y) {                                                                           \
        return x != y;                                                                                                 \
    }                                                                                                                  \
    ND_BUILTIN Result isgreater(T x, T y) {                                                                            \
        return x > y;                                                                                                  \
    }                                                                                                                  \
    ND_BUILTIN Result isgreaterequal(T x, T y) {                                                                       \
        return x >= y;                                                                                                 \
    }                                                                                                                  \
    ND_BUILTIN Result isless(T x, T y) {                                                                               \
        return x < y;                                                                                                  \
    }                                                                                                                  \
    ND_BUILTIN Result islessequal(T x, T y) {                                                                          \
        return x <= y;                                                                                                 \
    }                                                                                                                  \
    ND_BUILTIN Result islessgreater(T x, T y) {                                                                        \
        return (x < y) | (x > y);                                                                                      \
    }                                                                                                                  \
    ND_BUILTIN Result isnan(T x) {                                                                                     \
        return x != x;                                                                                                 \
    }                                                                                                                  \
    ND_BUILTIN Result isinf(T x) {                                                                                     \
        return __builtin_elementwise_abs(x) == (T)INFINITY;                                                            \
    }                                                                                                                  \
    ND_BUILTIN Result isfinite(T x) {                                                                                  \
        return __builtin_elementwise_abs(x) < (T)INFINITY;                                                             \
    }                                                                                                                  \
    ND_BUILTIN Result isnormal(T x) {                                                                                  \
        return isfinite(x) & (__builtin_elementwise_abs(x) >= smallest_normal);                                        \
    }                                                                                                                  \
    ND_BUILTIN Result isordered(T x, T y) {                                                                            \
        return (x == x) & (y == y);                                                                                    \
    }                                                                                                                  \
    ND_BUILTIN Result isunordered(T x, T y) {                                                                          \
        return isnan(x) | isnan(y);                                                                                    \
    }                                                                                                                  \
    ND_BUILTIN Result signbit(T x) {                                                                                   \
        return as_##Bits(x) < (Bits)0;                                                                                 \
    }
#define DEFINE_VECTOR_TESTS(n, T, Bits, smallest_normal) DEFINE_TESTS(T##n, Bits##n, Bits##n, smallest_normal)
#define DEFINE_ALL_TESTS(T, Bits, smallest_normal)                                                                     \
    DEFINE_TESTS(T, int, Bits, smallest_normal)                                                                        \
    ND_VECTOR_WIDTHS(DEFINE_VECTOR_TESTS, T, Bits, smallest_normal)

DEFINE_ALL_TESTS(half, short, HALF_MIN)
DEFINE_ALL_TESTS(float, int, FLT_MIN)
DEFINE_ALL_TESTS(double, long, DBL_MIN)

#define DEFINE_VECTOR_VOTE(n, m, first, k, second, T, name, operator)                                                  \
    ND_BUILTIN int name(T##n x) {                                                                                      \
        return name(x.first) operator name(x.second);                                                                  \
    }
#define DEFINE_VOTE(T, name, operator)                                                                                 \
    ND_BUILTIN int name(T x) {                                                                                         \
        return x < 0;                                                                                                  \
    }                                                                                                                  \
    ND_SPLITS(DEFINE_VECTOR_VOTE, T, name, operator)
ND_SIGNED_INTEGERS(DEFINE_VOTE, any, |)
ND_SIGNED_INTEGERS(DEFINE_VOTE, all, &)

// `?:` tests a scalar against zero and a vector's top bits, just as select must.
#define DEFINE_SELECTS(n, T, S)                                                                                        \
    ND_BUILTIN T##n select(T##n a, T##n b, S##n c) {                                                                   \
        return c ? b : a;                                                                                              \
    }                                                                                                                  \
    ND_BUILTIN T##n select(T##n a, T##n b, u##S##n c) {                                                                \
        return as_##S##n(c) ? b : a;                                                                                   \
    }                                                                                                                  \
    ND_BUILTIN T##n bitselect(T##n a, T##n b, T##n c) {                                                                \
        S##n bits = (as_##S##n(a) & ~as_##S##n(c)) | (as_##S##n(b) & as_##S##n(c));                                    \
        return as_##T##n(bits);                                                                                        \
    }
#define DEFINE_SELECTS_FOR_TYPE(T, ...) ND_WIDTHS(DEFINE_SELECTS, T, ND_SIGNED(T))
ND_NUMBERS(DEFINE_SELECTS_FOR_TYPE)

// From m components to n.
#define DEFINE_SHUFFLE(m, n, T, U, first, second)                                                                      \
    ND_BUILTIN T##n shuffle(T##m x, U##n mask) {                                                                       \
        return (T##n)(first, second);                                                                                  \
    }                                                                                                                  \
    ND_BUILTIN T##n shuffle2(T##m x, T##m y, U##n mask) {                                                              \
        return (mask & (U)m) != (U)0 ? shuffle(y, mask) : shuffle(x, mask);                                            \
    }
#define DEFINE_SHUFFLES_FROM(m, T, U)                                                                                  \
    DEFINE_SHUFFLE(m, 2, T, U, x[mask.lo % m], x[mask.hi % m])                                                         \
    DEFINE_SHUFFLE(m, 4, T, U, shuffle(x, mask.lo), shuffle(x, mask.hi))                                               \
    DEFINE_SHUFFLE(m, 8, T, U, shuffle(x, mask.lo), shuffle(x, mask.hi))                                               \
    DEFINE_SHUFFLE(m, 16, T, U, shuffle(x, mask.lo), shuffle(x, mask.hi))
#define DEFINE_SHUFFLES(T, ...)                                                                                        \
    DEFINE_SHUFFLES_FROM(2, T, ND_UNSIGNED(T))                                                                         \
    DEFINE_SHUFFLES_FROM(4, T, ND_UNSIGNED(T))                                                                         \
    DEFINE_SHUFFLES_FROM(8, T, ND_UNSIGNED(T))                                                                         \
    DEFINE_SHUFFLES_FROM(16, T, ND_UNSIGNED(T))
ND_NUMBERS(DEFINE_SHUFFLES)
