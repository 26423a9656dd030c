// Sine, cosine and tangent.
#pragma once

#include "common.h"

DECLARE_SLEEF(sin, u35);
DECLARE_SLEEF(cos, u35);
DECLARE_SLEEF(tan, u35);

// Beyond this, three parts of pi are too few.
#define HUGE_ANGLE power_of_two(PICK(17, 30))

// All three are positive, so that subtracting none of them leaves the sign of a zero alone.
#define PI_HIGH PICK(0x1.921fb4p+1f, 0x1.921fb54442d18p+1)
#define PI_MIDDLE PICK(0x1.4442dp-23f, 0x1.1a62633145c06p-53)
#define PI_LOW PICK(0x1.84698ap-47f, 0x1.c1cd129024e09p-106)

// x - n * unit * pi, for a unit that is a power of two.
INLINE real subtract_turns(real x, real n, real unit) {
    return fused(n, -unit * PI_LOW, fused(n, -unit * PI_MIDDLE, fused(n, -unit * PI_HIGH, x)));
}

// x - n * unit * pi for the nearest n, whose low bits `count` receives.
INLINE real reduce_angle(real x, real unit, private word *count) {
    real shifted = multiply_add(x, (real)M_1_PI / unit, SHIFTER);
    *count = bits_of(shifted);
    return subtract_turns(x, shifted - SHIFTER, unit);
}

// sin(r) for |r| <= pi/2.
INLINE real sine_of_half_turn(real r) {
    real sine = r * POLYNOMIAL(r * r, (1, -0.1666666f, 0.008333067f, -0.00019809554f, 2.6054659e-06f),
                               (1, -0.16666666666666666, 0.008333333333333207, -0.00019841269841212476,
                                2.755731921156839e-06, -2.5052106904256295e-08, 1.6058940990202378e-10,
                                -7.643018950261661e-13, 2.7214139029961212e-15));
    return at_least(at_most(sine, 1), -1); // rounding can overshoot
}

ND_BUILTIN real sin(real x) {
    word count;
    real result = sine_of_half_turn(reduce_angle(x, 1, &count));
    result = alternate(result, count);
    if (RARE(magnitude(x) > HUGE_ANGLE))
        result = SLEEF(sin, u35)(x);
    return result;
}

ND_BUILTIN real cos(real x) {
    real a = magnitude(x);
    real shifted = multiply_add(a, (real)M_1_PI, 0.5f) + SHIFTER;
    real result = alternate(sine_of_half_turn(subtract_turns(a, shifted - SHIFTER - 0.5f, 1)), bits_of(shifted));
    if (RARE(a > HUGE_ANGLE))
        result = SLEEF(cos, u35)(x);
    return result;
}

// The sine and cosine of r + quadrant * pi/2, for |r| <= pi/4.
INLINE real sincos_in_quadrant(real r, word quadrant, private real *cosine) {
    real z = r * r;
    // sin(r) / r and cos(r) in r^2.
    real odd = r * POLYNOMIAL(z, (1, -0.16666654f, 0.008332106f, -0.00019507884f),
                              (1, -0.1666666666666663, 0.00833333333332184, -0.00019841269829358577,
                               2.7557313538548285e-06, -2.505073439688467e-08, 1.5895433842452973e-10));
    real even = POLYNOMIAL(z, (1, -0.49999878f, 0.041655347f, -0.0013586077f),
                           (1, -0.4999999999999941, 0.041666666666487266, -0.0013888888870544176,
                            2.4801578632521338e-05, -2.7555239720823846e-07, 2.0630477562164413e-09));
    *cosine = alternate(quadrant & 1 ? -odd : even, quadrant >> 1);
    return alternate(quadrant & 1 ? even : odd, quadrant >> 1);
}

ND_BUILTIN real sincos(real x, private real *cosine) {
    word quadrant;
    real r = reduce_angle(x, 0.5f, &quadrant);
    real sine = sincos_in_quadrant(r, quadrant, cosine);
    if (RARE(magnitude(x) > HUGE_ANGLE)) {
        sine = SLEEF(sin, u35)(x);
        *cosine = SLEEF(cos, u35)(x);
    }
    return sine;
}

// tan(r + quadrant * pi/2) for |r| <= pi/4.
INLINE real tan_in_quadrant(real r, word quadrant) {
    // r cot r in r^2.
    real c = POLYNOMIAL(r * r, (1, -0.33333305f, -0.022226566f, -0.0020961347f, -0.00024836155f),
                        (1, -0.33333333333333454, -0.022222222222146037, -0.0021164021180676, -0.00021164019377151435,
                         -2.1377907579410685e-05, -2.1640076996748642e-06, -2.2014885115974145e-07,
                         -2.102590976418797e-08, -3.1033240474077785e-09));
    return (quadrant & 1 ? -c : r) / (quadrant & 1 ? r : c);
}

ND_BUILTIN real tan(real x) {
    word quadrant;
    real r = reduce_angle(x, 0.5f, &quadrant);
    real result = tan_in_quadrant(r, quadrant);
    if (RARE(magnitude(x) > HUGE_ANGLE))
        result = SLEEF(tan, u35)(x);
    return result;
}

// |x| pi as the result plus quadrant * pi/2. An exact multiple gives +0.
INLINE real reduce_half_turns(real x, private word *quadrant) {
    real a = magnitude(x);
    a = multiply_add(trunc(0.5f * a), -2, a);
    real shifted = multiply_add(a, 2, SHIFTER);
    *quadrant = bits_of(shifted);
    return multiply_add(shifted - SHIFTER, -0.5f, a) * PI;
}

// Here and in cospi, adding zero turns -0 into +0.
ND_BUILTIN real sinpi(real x) {
    word quadrant;
    real cosine, r = reduce_half_turns(x, &quadrant);
    return flip_sign(sincos_in_quadrant(r, quadrant, &cosine) + 0, x);
}

ND_BUILTIN real cospi(real x) {
    word quadrant;
    real cosine, r = reduce_half_turns(x, &quadrant);
    sincos_in_quadrant(r, quadrant, &cosine);
    return cosine + 0;
}

ND_BUILTIN real tanpi(real x) {
    word quadrant;
    real r = reduce_half_turns(x, &quadrant);
    // Zeros and poles take the signs of sinpi / cospi.
    r = r == 0 ? alternate(r, (quadrant + 1) >> 1) : r;
    return flip_sign(tan_in_quadrant(r, quadrant), x);
}
