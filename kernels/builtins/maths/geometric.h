// Products, lengths and directions of vectors.
#pragma once

#include "real.h"

ND_BUILTIN real dot(real p, real q) {
    return p * q;
}

ND_BUILTIN real dot(real2 p, real2 q) {
    return multiply_add(p.y, q.y, p.x * q.x);
}

ND_BUILTIN real dot(real3 p, real3 q) {
    return multiply_add(p.z, q.z, dot(p.xy, q.xy));
}

ND_BUILTIN real dot(real4 p, real4 q) {
    return multiply_add(p.w, q.w, dot(p.xyz, q.xyz));
}

// Unfused, so that the product of a vector with itself is zero.
ND_BUILTIN real3 cross(real3 p, real3 q) {
    return p.yzx * q.zxy - p.zxy * q.yzx;
}

ND_BUILTIN real4 cross(real4 p, real4 q) {
    return (real4)(cross(p.xyz, q.xyz), 0);
}

// Whether a sum of squares neither overflowed nor lost anything that matters to underflow.
INLINE bool is_sound(real sum) {
    return is_within(sum, power_of_two(FRACTION_BITS - BIAS), INFINITY);
}

// The power of two at or below |x|, or SMALLEST_NORMAL; and for a vector, the largest of those. NaNs count as tiny.
INLINE real unit_of(real x) {
    return magnitude(x) > SMALLEST_NORMAL ? from_bits(bits_of(x) & EXPONENT_MASK) : SMALLEST_NORMAL;
}

INLINE real unit_of(real2 p) {
    return at_least(unit_of(p.x), unit_of(p.y));
}

INLINE real unit_of(real3 p) {
    return at_least(unit_of(p.xy), unit_of(p.z));
}

INLINE real unit_of(real4 p) {
    return at_least(unit_of(p.lo), unit_of(p.hi));
}

ND_BUILTIN real length(real p) {
    return magnitude(p);
}

ND_BUILTIN real normalize(real p) {
    return magnitude(p) > 0 ? with_sign_of(1, p) : p;
}

#define DEFINE_LENGTH(V)                                                                                               \
    ND_BUILTIN real length(V p) {                                                                                      \
        real sum = dot(p, p);                                                                                          \
        real result = square_root(sum);                                                                                \
        if (RARE(!is_sound(sum))) {                                                                                    \
            real unit = unit_of(p);                                                                                    \
            p *= 2 / unit;                                                                                             \
            result = unit == INFINITY ? unit : square_root(dot(p, p)) * 0.5f * unit;                                   \
        }                                                                                                              \
        return result;                                                                                                 \
    }                                                                                                                  \
    ND_BUILTIN V normalize(V p) {                                                                                      \
        real sum = dot(p, p);                                                                                          \
        if (RARE(!is_sound(sum))) {                                                                                    \
            p = p == INFINITY ? (V)1 : p == -INFINITY ? (V) - 1 : p / unit_of(p);                                      \
            sum = at_least(dot(p, p), SMALLEST_NORMAL);                                                                \
        }                                                                                                              \
        return p * (1 / square_root(sum));                                                                             \
    }
DEFINE_LENGTH(real2)
DEFINE_LENGTH(real3)
DEFINE_LENGTH(real4)

#define DEFINE_DISTANCE(n)                                                                                             \
    ND_BUILTIN real distance(ND_JOIN(real, n) p, ND_JOIN(real, n) q) {                                                 \
        return length(p - q);                                                                                          \
    }
GEOMETRIC_WIDTHS(DEFINE_DISTANCE)

ND_BUILTIN real hypot(real x, real y) {
    return length((real2)(x, y));
}
