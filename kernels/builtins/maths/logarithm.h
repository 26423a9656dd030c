// Logarithms: the exponent, plus a polynomial in the significand.
#pragma once

#include "real.h"

// Splits a positive normal x into (1 + f) * 2^exponent with 1 + f in [sqrt(1/2), sqrt(2)), and returns f.
INLINE real split_normal(real x, private real *exponent) {
    word lowest = bits_of((real)M_SQRT1_2);
    word offset = bits_of(x) + (PICK(0, bits_of(1)) - lowest);
    // Few CPUs convert vectors of 64-bit integers, so a double's exponent goes by way of the shifter.
    *exponent = PICK((real)((int)offset >> FRACTION_BITS),
                     from_bits(offset >> FRACTION_BITS | bits_of(SHIFTER)) - (SHIFTER + BIAS));
    return from_bits((offset & FRACTION_MASK) + lowest) - 1;
}

// The same for any x. Where the logarithm is infinite or NaN, so is the exponent, and f stays finite.
INLINE real split(real x, private real *exponent) {
    real f = split_normal(x, exponent);
    if (RARE(!is_within(x, SMALLEST_NORMAL, INFINITY))) {
        real raised;
        real denormal_f = split_normal(x * power_of_two(FRACTION_BITS), &raised);
        bool denormal = is_within(x, from_bits(1), SMALLEST_NORMAL);
        real special = x == 0 ? -INFINITY : x > 0 ? INFINITY : NAN;
        f = denormal_f;
        *exponent = denormal ? raised - FRACTION_BITS : special;
    }
    return f;
}

// ln(1 + f) - f + addend, for f as `split` gives it.
INLINE real log_curve(real f, real addend) {
#if ND_REAL_BITS == 32
    // (ln(1 + f) - f) / f^2.
    real curve = HORNER(f, -0.4999999f, 0.3333395f, -0.25001755f, 0.19962074f, -0.16570507f, 0.14917953f, -0.14307535f,
                        0.08734926f);
    return multiply_add(f * f, curve, addend);
#else
    // (2 atanh(s) - 2 s) / s^3 in s^2, for |s| <= 0.1716; and 2 s = f - s f.
    real s = f / (2 + f), z = s * s;
    real curve = HORNER(z, 0.6666666666666734, 0.39999999999416536, 0.28571428742067645, 0.22222198599719756,
                        0.18183563184548232, 0.15314075063175622, 0.147957424307091);
    return multiply_add(s, multiply_add(z, curve, -f), addend);
#endif
}

ND_BUILTIN real log(real x) {
    real exponent;
    real f = split(x, &exponent);
    return multiply_add(exponent, LN2, log_curve(f, f));
}

ND_BUILTIN real log2(real x) {
    real exponent;
    real f = split(x, &exponent);
    return multiply_add(log_curve(f, f), LOG2E, exponent);
}

// Summed from the smallest term up, so that powers of ten give whole numbers.
ND_BUILTIN real log10(real x) {
    real exponent;
    real f = split(x, &exponent);
    real small = log_curve(f, exponent * (LOG10_2_LOW * (real)M_LN10));
    return multiply_add(exponent, LOG10_2_HIGH, multiply_add(f, (real)M_LOG10E, small * (real)M_LOG10E));
}

ND_BUILTIN real log1p(real x) {
    real exponent;
    split_normal(1 + x, &exponent);
    // f = (1 + x) / 2^exponent - 1, without rounding 1 + x. Here 4 / 2^exponent is always normal.
    word field = bits_of(exponent + SHIFTER) << FRACTION_BITS;
    real f = from_bits(bits_of(x) - field) + multiply_add(from_bits(bits_of(4) - field), 0.25f, -1);
    real result = multiply_add(exponent, LN2_HIGH, f + log_curve(f, exponent * LN2_LOW));
    if (RARE(!is_within(1 + x, SMALLEST_NORMAL, INFINITY)))
        result = x == -1 ? -INFINITY : x > 0 ? INFINITY : NAN;
    return with_sign_of(result, x);
}
