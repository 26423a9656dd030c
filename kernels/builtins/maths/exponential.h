// Exponentials: 2^n, made in the exponent field, times a polynomial in what is left of the argument.
#pragma once

#include "real.h"

// Beyond these, 2^x is zero, or infinite even when halved.
#define LOWEST_POWER ((real)(-BIAS - FRACTION_BITS - 2))
#define HIGHEST_POWER ((real)(BIAS + 3))

// The integer n nearest to x * factor. `field` receives n + bias, shifted to the exponent's place.
INLINE real nearest_power(real x, real factor, int bias, private word *field) {
    real shifted = multiply_add(x, factor, SHIFTER + bias);
    *field = bits_of(shifted) << FRACTION_BITS;
    return shifted - (SHIFTER + bias);
}

// x - n ln 2, for the nearest n.
INLINE real reduce_by_ln2(real x, int bias, private word *field) {
    real n = nearest_power(x, LOG2E, bias, field);
    return multiply_add(n, -LN2_LOW, multiply_add(n, -LN2_HIGH, x));
}

// x * 2^n, from a field biased twice. Two factors reach the denormals and infinity; `direction` has the sign of n.
INLINE real scale_widely(real x, word field, real direction) {
    real second = has_sign_bit(direction) ? power_of_two(-64) : power_of_two(64);
    return x * from_bits(field - bits_of(second)) * second;
}

// Clamps x to the range where 2^(x / unit) is still changing.
INLINE real clamp_power(real x, real unit) {
    return at_least(at_most(x, HIGHEST_POWER * unit), LOWEST_POWER * unit);
}

// e^r for |r| <= ln(2) / 2.
INLINE real exp_near_zero(real r) {
    return POLYNOMIAL(r, (1, 0.9999997f, 0.49999145f, 0.1666764f, 0.04189839f, 0.008290226f),
                      (1, 1, 0.5000000000000012, 0.16666666666666213, 0.04166666666651666, 0.008333333333551449,
                       0.0013888888946690953, 0.00019841269434298206, 2.4801490256863215e-05, 2.7557628005214433e-06,
                       2.7631178912507203e-07, 2.4991282320140228e-08));
}

// e^x * 2^shift, for a shift of 0 or -1.
INLINE real shifted_exp(real x, int shift) {
    word field;
    real r = reduce_by_ln2(clamp_power(x, LN2), 2 * BIAS + shift, &field);
    return scale_widely(exp_near_zero(r), field, x);
}

ND_BUILTIN real exp(real x) {
    return shifted_exp(x, 0);
}

ND_BUILTIN real exp2(real x) {
    word field;
    real clamped = clamp_power(x, 1);
    real r = clamped - nearest_power(clamped, 1, 2 * BIAS, &field);
    // 2^r for |r| <= 1/2.
    real power =
        POLYNOMIAL(r, (1, 0.693147f, 0.24022242f, 0.055507336f, 0.009671512f, 0.0013264721f),
                   (1, 0.6931471805599453, 0.2402265069591013, 0.055504108664820084, 0.009618129107594126,
                    0.001333355814677466, 0.00015403530457105605, 1.5252733493070888e-05, 1.3215435285594457e-06,
                    1.0178199601970548e-07, 7.07378268278921e-09, 4.434765911280964e-10));
    return scale_widely(power, field, x);
}

ND_BUILTIN real exp10(real x) {
    word field;
    real clamped = clamp_power(x, LOG10_2);
    real n = nearest_power(clamped, 1 / LOG10_2, 2 * BIAS, &field);
    real r = multiply_add(n, -LOG10_2_LOW, multiply_add(n, -LOG10_2_HIGH, clamped));
    // 10^r for |r| <= log10(2) / 2.
    real power = POLYNOMIAL(r, (1, 2.3025851f, 2.6509488f, 2.0346498f, 1.1712928f, 0.5420304f, 0.20632032f),
                            (1, 2.302585092994046, 2.650949055239206, 2.034678592293421, 1.1712551489080503,
                             0.5393829292096991, 0.2069958495583328, 0.06808936367783087, 0.019597617943770893,
                             0.005013985015114871, 0.0011575940928314195, 0.0002410799631127985));
    return scale_widely(power, field, x);
}

#define NORMAL_EXP_LIMIT (BIAS * LN2)

// e^x - 1 for |x| <= NORMAL_EXP_LIMIT. A zero loses its sign.
INLINE real moderate_expm1(real x) {
    word field;
    real r = reduce_by_ln2(x, BIAS, &field);
    // (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
    real curve = POLYNOMIAL(r, (0.49999997f, 0.16666543f, 0.0416672f, 0.00836658f, 0.0013882518f),
                            (0.5000000000000006, 0.16666666666666588, 0.04166666666657612, 0.008333333333389953,
                             0.0013888888931791355, 0.00019841269718343972, 2.480150498317562e-05,
                             2.7557407875878256e-06, 2.762615976370357e-07, 2.505376856125866e-08));
    real scale = from_bits(field);
    return multiply_add(multiply_add(r * r, curve, r), scale, scale - 1);
}

ND_BUILTIN real expm1(real x) {
    real result = with_sign_of(moderate_expm1(at_least(x, -64)), x);
    if (RARE(x > NORMAL_EXP_LIMIT))
        result = exp(x);
    return result;
}
