// The scalar maths builtins for half, most of them computed in float and rounded once.
#define ND_REAL_BITS 16
#include "maths/names.h"
#include "maths/representation.h"

// Defining an overload hides those that Clang would have declared, so each one for float is declared again.
#define WIDEN_UNARY(name)                                                                                              \
    ND_BUILTIN float name(float);                                                                                      \
    ND_BUILTIN half name(half x) {                                                                                     \
        return name((float)x);                                                                                         \
    }
#define WIDEN_BINARY(name)                                                                                             \
    ND_BUILTIN float name(float, float);                                                                               \
    ND_BUILTIN half name(half x, half y) {                                                                             \
        return name((float)x, (float)y);                                                                               \
    }
#define WIDEN_TERNARY(name)                                                                                            \
    ND_BUILTIN float name(float, float, float);                                                                        \
    ND_BUILTIN half name(half x, half y, half z) {                                                                     \
        return name((float)x, (float)y, (float)z);                                                                     \
    }
#define WIDEN_FIRST(name, Second)                                                                                      \
    ND_BUILTIN float name(float, Second);                                                                              \
    ND_BUILTIN half name(half x, Second second) {                                                                      \
        return name((float)x, second);                                                                                 \
    }
#define WIDEN_WITH_INTEGER(name) WIDEN_FIRST(name, int)
#define WIDEN_BOTH_RESULTS(name)                                                                                       \
    ND_BUILTIN float name(float, private float *);                                                                     \
    ND_BUILTIN half name(half x, private half *second) {                                                               \
        float wide;                                                                                                    \
        half first = name((float)x, &wide);                                                                            \
        *second = wide;                                                                                                \
        return first;                                                                                                  \
    }

UNARY_MATHS(WIDEN_UNARY)
BINARY_MATHS(WIDEN_BINARY)
TERNARY_MATHS(WIDEN_TERNARY)
INTEGER_MATHS(WIDEN_WITH_INTEGER)
WIDEN_FIRST(frexp, private int *)
WIDEN_FIRST(lgamma_r, private int *)
WIDEN_BOTH_RESULTS(modf)
WIDEN_BOTH_RESULTS(sincos)

ND_BUILTIN int ilogb(float);
ND_BUILTIN int ilogb(half x) {
    return ilogb((float)x);
}

ND_BUILTIN float remquo(float, float, private int *);
ND_BUILTIN half remquo(half x, half y, private int *low_bits) {
    return remquo((float)x, (float)y, low_bits);
}

// The product is exact in float. An inexact sum is rounded to odd, so that rounding it again does no harm.
ND_BUILTIN half fma(half a, half b, half c) {
    float product = (float)a * (float)b, addend = c;
    float sum = product + addend;
    float share = sum - product;
    float lost = (product - (sum - share)) + (addend - share);
    uint truncated = as_uint(sum) - ((as_uint(sum) ^ as_uint(lost)) >> 31);
    return lost < 0 || lost > 0 ? as_float(truncated | 1) : sum;
}

#define WIDEN(n, p) ND_JOIN(convert_float, n)(p)
#define NARROW(n, p) ND_JOIN(convert_half, n)(p)
#define WIDEN_GEOMETRIC(n)                                                                                             \
    ND_BUILTIN float dot(float##n, float##n), distance(float##n, float##n), length(float##n);                          \
    ND_BUILTIN float##n normalize(float##n);                                                                           \
    ND_BUILTIN half dot(half##n p, half##n q) {                                                                        \
        return dot(WIDEN(n, p), WIDEN(n, q));                                                                          \
    }                                                                                                                  \
    ND_BUILTIN half distance(half##n p, half##n q) {                                                                   \
        return distance(WIDEN(n, p), WIDEN(n, q));                                                                     \
    }                                                                                                                  \
    ND_BUILTIN half length(half##n p) {                                                                                \
        return length(WIDEN(n, p));                                                                                    \
    }                                                                                                                  \
    ND_BUILTIN half##n normalize(half##n p) {                                                                          \
        return NARROW(n, normalize(WIDEN(n, p)));                                                                      \
    }
GEOMETRIC_WIDTHS(WIDEN_GEOMETRIC)

#define WIDEN_CROSS(n)                                                                                                 \
    ND_BUILTIN float##n cross(float##n, float##n);                                                                     \
    ND_BUILTIN half##n cross(half##n p, half##n q) {                                                                   \
        return NARROW(n, cross(WIDEN(n, p), WIDEN(n, q)));                                                             \
    }
WIDEN_CROSS(3)
WIDEN_CROSS(4)
