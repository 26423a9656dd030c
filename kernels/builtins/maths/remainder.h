// Exact remainders.
#pragma once

#include "common.h"
#include "scaling.h"

#define QUOTIENT_BITS 7 // how many remquo gives
#define EXACT_QUOTIENT power_of_two(FRACTION_BITS - 1)

// a modulo b, for a >= 0 and b >= 0, where a / b < EXACT_QUOTIENT.
INLINE real short_division(real a, real b, private real *quotient) {
    real estimate = trunc(a / b); // the division may round up to the next integer
    real rest = fused(-estimate, b, a);
    *quotient = rest < 0 ? estimate - 1 : estimate;
    rest = rest < 0 ? rest + b : rest;
    return a < b ? a : rest;
}

// The same for any ratio. The low QUOTIENT_BITS of the quotient are right.
INLINE real long_division(real a, real b, private real *quotient) {
    while (RARE(a / b >= EXACT_QUOTIENT && a < INFINITY && b > 0)) {
        int shift = exponent_of(a) - exponent_of(b) - (FRACTION_BITS - 2);
        a = short_division(a, ldexp(b, shift > QUOTIENT_BITS ? shift : QUOTIENT_BITS), quotient);
    }
    return short_division(a, b, quotient);
}

ND_BUILTIN real fmod(real x, real y) {
    real quotient;
    return flip_sign(long_division(magnitude(x), magnitude(y), &quotient), x);
}

ND_BUILTIN real remquo(real x, real y, private int *low_bits) {
    real quotient;
    real divisor = magnitude(y);
    real rest = long_division(magnitude(x), divisor, &quotient);
    word count = bits_of(quotient + SHIFTER);
    bool round_up = count & 1 ? rest + rest >= divisor : rest + rest > divisor;
    int low = rest == rest ? (int)(count + round_up) & ((1 << QUOTIENT_BITS) - 1) : 0;
    *low_bits = has_sign_bit(flip_sign(x, y)) ? -low : low;
    return flip_sign(round_up ? rest - divisor : rest, x);
}

ND_BUILTIN real remainder(real x, real y) {
    int low_bits;
    return remquo(x, y, &low_bits);
}
