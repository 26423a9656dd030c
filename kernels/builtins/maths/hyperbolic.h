// Hyperbolic functions and their inverses.
#pragma once

#include "exponential.h"
#include "logarithm.h"

ND_BUILTIN real sinh(real x) {
    real grown = moderate_expm1(magnitude(x));
    real result = 0.5f * (grown + grown / (grown + 1));
    if (RARE(magnitude(x) > NORMAL_EXP_LIMIT))
        result = shifted_exp(magnitude(x), -1);
    return flip_sign(result, x);
}

ND_BUILTIN real cosh(real x) {
    real rising = shifted_exp(magnitude(x), -1);
    return rising + 0.25f / rising;
}

// With 2 |x| = n ln 2 + 2 r and c = r coth r, e^(2 |x|) is 2^n (c + r) / (c - r). So one division does for both.
ND_BUILTIN real tanh(real x) {
    word field;
    real a = at_most(magnitude(x), PICK(10, 20));
    real r = multiply_add(nearest_power(a, 2 * LOG2E, BIAS - 1, &field), -0.5f * LN2, a);
    // r coth r in r^2, for |r| <= ln(2) / 4.
    real c = POLYNOMIAL(r * r, (1, 0.3333325f, -0.022133702f),
                        (1, 0.33333333333333204, -0.022222222221609928, 0.0021164020225274, -0.00021163393210237556,
                         2.1187000978817493e-05));
    real numerator = multiply_add(from_bits(field) - 0.5f, c + r, r);
    return flip_sign(numerator / (numerator + (c - r)), x);
}

// Beyond this, sqrt(x^2 + 1) and sqrt(x^2 - 1) are x.
#define ASYMPTOTIC power_of_two(FRACTION_BITS / 2 + 2)

ND_BUILTIN real asinh(real x) {
    real a = magnitude(x);
    real near = a + a * a / (1 + square_root(multiply_add(a, a, 1)));
    return flip_sign(log1p(a > ASYMPTOTIC ? a - 1 : near) + (a > ASYMPTOTIC ? LN2 : 0), x);
}

ND_BUILTIN real acosh(real x) {
    real excess = x < 1 ? NAN : x - 1;
    real near = excess + square_root(multiply_add(excess, excess, 2 * excess));
    return log1p(x > ASYMPTOTIC ? excess : near) + (x > ASYMPTOTIC ? LN2 : 0);
}

ND_BUILTIN real atanh(real x) {
    real a = magnitude(x);
    return flip_sign(0.5f * log1p(2 * a / (1 - a)), x);
}
