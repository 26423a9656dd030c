// Rounding, comparing and blending: the functions that take a few instructions.
#pragma once

#include "real.h"

#define ELEMENTWISE(name, operation)                                                                                   \
    ND_BUILTIN real name(real x) {                                                                                     \
        return __builtin_elementwise_##operation(x);                                                                   \
    }

ELEMENTWISE(ceil, ceil)
ELEMENTWISE(fabs, abs)
ELEMENTWISE(floor, floor)
ELEMENTWISE(rint, roundeven)
ELEMENTWISE(sqrt, sqrt)
ELEMENTWISE(trunc, trunc)

ND_BUILTIN real round(real x) {
    // A whole half would carry the number just below it up to 1.
    return trunc(x + with_sign_of(from_bits(bits_of(0.5f) - 1), x));
}

ND_BUILTIN real modf(real x, private real *whole) {
    *whole = trunc(x);
    return with_sign_of(magnitude(x) == INFINITY ? 0 : x - *whole, x);
}

ND_BUILTIN real copysign(real x, real y) {
    return with_sign_of(x, y);
}

ND_BUILTIN real fma(real a, real b, real c) {
    return fused(a, b, c);
}

ND_BUILTIN real mad(real a, real b, real c) {
    return multiply_add(a, b, c);
}

ND_BUILTIN real fdim(real x, real y) {
    return x <= y ? 0 : x - y;
}

ND_BUILTIN real fmax(real x, real y) {
    return __builtin_elementwise_maxnum(x, y);
}

ND_BUILTIN real fmin(real x, real y) {
    return __builtin_elementwise_minnum(x, y);
}

// CUDA's take -0 to be less than +0. Equal numbers differ at most in that sign.
ND_BUILTIN real __ordered_fmax(real x, real y) {
    return from_bits(bits_of(fmax(x, y)) & (x == y ? bits_of(x) & bits_of(y) : ~(word)0));
}

ND_BUILTIN real __ordered_fmin(real x, real y) {
    return from_bits(bits_of(fmin(x, y)) | (x == y ? bits_of(x) | bits_of(y) : 0));
}

ND_BUILTIN real maxmag(real x, real y) {
    real otherwise = magnitude(y) > magnitude(x) ? y : fmax(x, y);
    return magnitude(x) > magnitude(y) ? x : otherwise;
}

ND_BUILTIN real minmag(real x, real y) {
    real otherwise = magnitude(y) < magnitude(x) ? y : fmin(x, y);
    return magnitude(x) < magnitude(y) ? x : otherwise;
}

ND_BUILTIN real max(real x, real y) {
    return at_least(x, y);
}

ND_BUILTIN real min(real x, real y) {
    return at_most(x, y);
}

ND_BUILTIN real clamp(real x, real low, real high) {
    return fmin(fmax(x, low), high);
}

ND_BUILTIN real degrees(real angle) {
    return angle * (real)(180 / M_PI);
}

ND_BUILTIN real radians(real angle) {
    return angle * (real)(M_PI / 180);
}

ND_BUILTIN real mix(real x, real y, real share) {
    return multiply_add(y - x, share, x);
}

ND_BUILTIN real step(real edge, real x) {
    return x < edge ? (real)0 : (real)1;
}

ND_BUILTIN real smoothstep(real low, real high, real x) {
    real t = clamp((x - low) / (high - low), 0, 1);
    return t * t * multiply_add(t, -2, 3);
}

ND_BUILTIN real sign(real x) {
    real otherwise = x == 0 ? x : 0;
    return magnitude(x) > 0 ? with_sign_of(1, x) : otherwise;
}
