// The vector forms of the maths and common builtins. The scalar ones lie in other files so as not to be inlined here.
#include "generic.h"
#include "maths/names.h"

// Defining an overload hides those that Clang would have declared, so each scalar form is declared again.
#define LIFT_1(R, name, A)                                                                                             \
    ND_BUILTIN R name(A);                                                                                              \
    ND_LIFT_1(R, name, A)
#define LIFT_2(T, name, B)                                                                                             \
    ND_BUILTIN T name(T, B);                                                                                           \
    ND_LIFT_2(T, name, T, B)
#define LIFT_1_POINTER(T, name, P)                                                                                     \
    ND_BUILTIN T name(T, private P *);                                                                                 \
    ND_LIFT_1_POINTER(T, name, P)

#define LIFT_UNARY(T, name) LIFT_1(T, name, T)
#define LIFT_BINARY(T, name) LIFT_2(T, name, T)
#define LIFT_TERNARY(T, name)                                                                                          \
    ND_BUILTIN T name(T, T, T);                                                                                        \
    ND_TERNARY(T, name)

#define UNARY(name) ND_FLOATS(LIFT_UNARY, name)
#define BINARY(name) ND_FLOATS(LIFT_BINARY, name)
#define TERNARY(name) ND_FLOATS(LIFT_TERNARY, name)
#define WITH_INTEGER(name) ND_FLOATS(LIFT_2, name, int)

UNARY_MATHS(UNARY)
BINARY_MATHS(BINARY)
TERNARY_MATHS(TERNARY)
INTEGER_MATHS(WITH_INTEGER)
BINARY(nextafter)
TERNARY(fma)

#define LIFT_OTHERS(T, U)                                                                                              \
    LIFT_1(int, ilogb, T)                                                                                              \
    LIFT_1(T, nan, U)                                                                                                  \
    LIFT_1_POINTER(T, fract, T)                                                                                        \
    LIFT_1_POINTER(T, modf, T)                                                                                         \
    LIFT_1_POINTER(T, sincos, T)                                                                                       \
    LIFT_1_POINTER(T, frexp, int)                                                                                      \
    LIFT_1_POINTER(T, lgamma_r, int)                                                                                   \
    ND_BUILTIN T remquo(T, T, private int *);                                                                          \
    ND_LIFT_2_POINTER(T, remquo, int)                                                                                  \
    ND_MIXED_VS(T, fmax, T)                                                                                            \
    ND_MIXED_VS(T, fmin, T)                                                                                            \
    ND_MIXED_VS(T, max, T)                                                                                             \
    ND_MIXED_VS(T, min, T)                                                                                             \
    ND_MIXED_VS(T, ldexp, int)                                                                                         \
    ND_MIXED_SV(T, step)                                                                                               \
    ND_MIXED_VSS(T, clamp)                                                                                             \
    ND_MIXED_VVS(T, mix)                                                                                               \
    ND_MIXED_SSV(T, smoothstep)
LIFT_OTHERS(half, ushort)
LIFT_OTHERS(float, uint)
LIFT_OTHERS(double, ulong)

#define LIFT_APPROXIMATE(prefix)                                                                                       \
    LIFT_UNARY(float, prefix##cos)                                                                                     \
    LIFT_UNARY(float, prefix##exp)                                                                                     \
    LIFT_UNARY(float, prefix##exp2)                                                                                    \
    LIFT_UNARY(float, prefix##exp10)                                                                                   \
    LIFT_UNARY(float, prefix##log)                                                                                     \
    LIFT_UNARY(float, prefix##log2)                                                                                    \
    LIFT_UNARY(float, prefix##log10)                                                                                   \
    LIFT_UNARY(float, prefix##recip)                                                                                   \
    LIFT_UNARY(float, prefix##rsqrt)                                                                                   \
    LIFT_UNARY(float, prefix##sin)                                                                                     \
    LIFT_UNARY(float, prefix##sqrt)                                                                                    \
    LIFT_UNARY(float, prefix##tan)                                                                                     \
    LIFT_BINARY(float, prefix##divide)                                                                                 \
    LIFT_BINARY(float, prefix##powr)
LIFT_APPROXIMATE(native_)
LIFT_APPROXIMATE(half_)
