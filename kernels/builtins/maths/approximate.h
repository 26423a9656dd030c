// The native_, half_ and fast_ functions, which exist for float only.
#pragma once

#include "all.h"

// Within 4e-6 relatively. Results that would be denormal are coarse or zero, and those above 2^127.5 infinite.
ND_BUILTIN float native_exp2(float x) {
    word field;
    x = at_least(at_most(x, BIAS + 1), -BIAS);
    float r = x - nearest_power(x, 1, BIAS, &field);
    // 2^r for |r| <= 1/2.
    return HORNER(r, 1, 0.6931242f, 0.24024099f, 0.05590642f, 0.009582845f) * from_bits(field);
}

ND_BUILTIN float native_exp(float x) {
    return native_exp2(x * LOG2E);
}

ND_BUILTIN float native_exp10(float x) {
    return native_exp2(x * (1 / LOG10_2));
}

ND_BUILTIN float native_powr(float x, float y) {
    return native_exp2(y * log2(x));
}

// sin(x - n pi), negated if `count` is odd. Within 2e-6 for |x| < HUGE_ANGLE, plus an ulp of x without FMA.
INLINE float rough_sine(float x, float n, word count) {
    float r = multiply_add(n, -PI_MIDDLE, multiply_add(n, -PI_HIGH, x));
    // sin(r) / r in r^2, for |r| <= pi/2.
    return alternate(r * HORNER(r * r, 1, -0.16665834f, 0.008313981f, -0.00018532384f), count);
}

ND_BUILTIN float native_sin(float x) {
    float shifted = multiply_add(x, M_1_PI_F, SHIFTER);
    return rough_sine(x, shifted - SHIFTER, bits_of(shifted));
}

ND_BUILTIN float native_cos(float x) {
    float shifted = multiply_add(x, M_1_PI_F, 0.5f) + SHIFTER;
    return rough_sine(x, shifted - SHIFTER - 0.5f, bits_of(shifted));
}

ND_BUILTIN float native_tan(float x) {
    word quadrant;
    float r = reduce_angle(x, 0.5f, &quadrant);
    return tan_in_quadrant(r, quadrant);
}

ND_BUILTIN float native_recip(float x) {
    return 1 / x;
}

ND_BUILTIN float native_divide(float x, float y) {
    return x / y;
}

ND_BUILTIN float half_divide(float x, float y) {
    return x / y;
}

ND_BUILTIN float half_powr(float x, float y) {
    return powr(x, y);
}

// Less accuracy would save these next to nothing, since the half_ functions must get every edge case right.
#define ALIAS(name, target)                                                                                            \
    ND_BUILTIN float name(float x) {                                                                                   \
        return target(x);                                                                                              \
    }
ALIAS(native_log, log)
ALIAS(native_log2, log2)
ALIAS(native_log10, log10)
ALIAS(native_rsqrt, rsqrt)
ALIAS(native_sqrt, sqrt)
ALIAS(half_cos, cos)
ALIAS(half_exp, exp)
ALIAS(half_exp2, exp2)
ALIAS(half_exp10, exp10)
ALIAS(half_log, log)
ALIAS(half_log2, log2)
ALIAS(half_log10, log10)
ALIAS(half_recip, native_recip)
ALIAS(half_rsqrt, rsqrt)
ALIAS(half_sin, sin)
ALIAS(half_sqrt, sqrt)
ALIAS(half_tan, tan)

#define DEFINE_FAST(n)                                                                                                 \
    ND_BUILTIN float fast_length(float##n p) {                                                                         \
        return square_root(dot(p, p));                                                                                 \
    }                                                                                                                  \
    ND_BUILTIN float fast_distance(float##n p, float##n q) {                                                           \
        return fast_length(p - q);                                                                                     \
    }                                                                                                                  \
    ND_BUILTIN float##n fast_normalize(float##n p) {                                                                   \
        float sum = dot(p, p);                                                                                         \
        return p * rsqrt(sum < SMALLEST_NORMAL ? 1 : sum);                                                             \
    }
GEOMETRIC_WIDTHS(DEFINE_FAST)
