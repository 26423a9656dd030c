// Reading and changing the exponent.
#pragma once

#include "real.h"

// x = result * 2^exponent with 1 <= |result| < 2, for finite x other than zero.
INLINE real significand(real x, private int *exponent) {
    bool denormal = magnitude(x) < SMALLEST_NORMAL;
    word bits = bits_of(denormal ? x * power_of_two(FRACTION_BITS) : x);
    *exponent = (int)((bits & EXPONENT_MASK) >> FRACTION_BITS) - (denormal ? BIAS + FRACTION_BITS : BIAS);
    return from_bits((bits & ~EXPONENT_MASK) | bits_of(1));
}

INLINE int exponent_of(real x) {
    int exponent;
    significand(x, &exponent);
    return exponent;
}

INLINE bool has_exponent(real x) {
    return is_within(magnitude(x), from_bits(1), INFINITY);
}

ND_BUILTIN real frexp(real x, private int *exponent) {
    int found;
    real fraction = 0.5f * significand(x, &found);
    *exponent = has_exponent(x) ? found + 1 : 0;
    return has_exponent(x) ? fraction : x;
}

ND_BUILTIN int ilogb(real x) {
    int otherwise = x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
    return has_exponent(x) ? exponent_of(x) : otherwise;
}

ND_BUILTIN real logb(real x) {
    real otherwise = x == 0 ? -INFINITY : magnitude(x);
    return has_exponent(x) ? (real)exponent_of(x) : otherwise;
}

// Moves part of a large n into x. A step down leaves enough of n that x is rounded only if the result is zero anyway.
INLINE real shed_exponent(real x, private int *n) {
    int part = *n > BIAS ? BIAS : *n < 1 - BIAS ? 2 - BIAS + FRACTION_BITS : 0;
    *n -= part;
    return x * power_of_two(part);
}

ND_BUILTIN real ldexp(real x, int n) {
    if (RARE(n > BIAS || n < 1 - BIAS)) {
        x = shed_exponent(shed_exponent(x, &n), &n);
        n = n > BIAS ? BIAS : n < 1 - BIAS ? 1 - BIAS : n;
    }
    return x * power_of_two(n);
}
