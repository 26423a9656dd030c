// Powers and roots.
#pragma once

#include "common.h"
#include "exponential.h"
#include "logarithm.h"

// ln(x) as the result plus `low`, some ten bits more exact than one number could hold.
INLINE real extended_log(real x, private real *low) {
    real exponent;
    real half_f = 0.5f * split(x, &exponent);
    // ln(1 + f) = 2 atanh(s), with s = f / (2 + f).
    real inverse = 1 / (1 + half_f);
    real s = half_f * inverse;
    real s_low = fused(-s, half_f, half_f - s) * inverse;
    real z = s * s, cube = s * z;
    // (2 atanh(s) - 2 s) / s^3 in s^2, for |s| <= 0.1716.
    real curve = POLYNOMIAL(z, (0.66666776f, 0.3997758f, 0.29870927f),
                            (0.6666666666666666, 0.40000000000004926, 0.28571428569409774, 0.22222222607239947,
                             0.18181778329770887, 0.1538699008988567, 0.13252118318729716, 0.13235059233572988));
    real whole = exponent * LN2_HIGH;
    real linear = multiply_add(s, 2, whole);
    real high = multiply_add(cube, curve, linear);
    real lost = multiply_add(s, 2, whole - linear) + fused(cube, curve, linear - high);
    lost = multiply_add(s_low, multiply_add(z, 2, 2), lost);
#if ND_REAL_BITS == 64
    // Exponents are eight times larger, and would magnify the rounding of the cube too much.
    lost = multiply_add(multiply_add(s, fused(s, s, -z), fused(s, z, -cube)), curve, lost);
#endif
    *low = multiply_add(exponent, LN2_LOW, lost);
    return high;
}

// e^((y + y_low) ln x), with the special cases that this formula implies. A constant y_low of zero costs nothing.
INLINE real general_power(real x, real y, real y_low) {
    real low;
    real high = extended_log(x, &low);
    real product = y * high;
    real product_low = multiply_add(y, low, fused(y, high, -product));
    product_low = y_low == 0 ? product_low : multiply_add(y_low, high, product_low);
    word field;
    real clamped = clamp_power(product, LN2);
    real r = reduce_by_ln2(clamped, 2 * BIAS, &field) + (clamped == product ? product_low : 0);
    return scale_widely(exp_near_zero(r), field, product);
}

// Up to here, repeated multiplication stays within 16 ulp.
#define LOWEST_SMALL_POWER (-8)
#define HIGHEST_SMALL_POWER 16

// For a constant n, only the multiplications that it needs remain.
INLINE real small_power(real x, int n) {
    int count = n < 0 ? -n : n;
    real base = n < 0 ? 1 / x : x;
    real result = 1;
#pragma unroll
    for (int bit = 1; bit <= HIGHEST_SMALL_POWER; bit *= 2) {
        result = count & bit ? result * base : result;
        base *= base;
    }
    return result;
}

// Whether y is a small integer or half of one; if so, x^y is stored. The value decides, not whether it is a constant,
// so that both give the same bits.
INLINE bool try_simple_power(real x, real y, private real *result) {
    if (!RARE((bits_of(y) & (FRACTION_MASK >> 3)) == 0))
        return false;
    int twice = (int)bits_of(multiply_add(y, 2, SHIFTER)) - (int)bits_of(SHIFTER);
    if (y == trunc(y) && y >= LOWEST_SMALL_POWER && y <= HIGHEST_SMALL_POWER) {
        *result = small_power(x, twice >> 1);
        return true;
    }
    if (magnitude(y) - trunc(magnitude(y)) == 0.5f && magnitude(y) < 3) {
        *result = small_power(magnitude(x == -INFINITY ? x : square_root(x)), twice);
        return true;
    }
    return false;
}

ND_BUILTIN real pow(real x, real y) {
    real result;
    if (try_simple_power(x, y, &result))
        return result;
    result = general_power(magnitude(x), y, 0);
    if (RARE(has_sign_bit(x) || result != result)) {
        bool whole = y == trunc(y);
        bool odd = whole && 0.5f * y != trunc(0.5f * y);
        result = odd ? flip_sign(result, x) : result;
        result = !whole && x < 0 && x > -INFINITY ? NAN : result;
        result = x == 1 || (x == -1 && magnitude(y) == INFINITY) ? 1 : result;
    }
    return result;
}

ND_BUILTIN real powr(real x, real y) {
    real result;
    if (y != 0 && try_simple_power(x < 0 ? NAN : magnitude(x), y, &result))
        return result;
    return general_power(x, y, 0);
}

ND_BUILTIN real pown(real x, int n) {
    if (n >= LOWEST_SMALL_POWER && n <= HIGHEST_SMALL_POWER)
        return small_power(x, n);
    real y = n;
    real y_low = PICK(((real)(n & ~127) - y) + (real)(n & 127), 0);
    real result = general_power(magnitude(x), y, y_low);
    return n & 1 ? flip_sign(result, x) : result;
}

ND_BUILTIN real rootn(real x, int n) {
    real y = 1 / (real)n;
    real result = general_power(n & 1 ? magnitude(x) : x, y, fused(-y, n, 1) * y);
    result = n & 1 ? flip_sign(result, x) : result;
    return n == 0 ? NAN : result;
}

ND_BUILTIN real rsqrt(real x) {
#if ND_REAL_BITS == 32
    // Two terms of the series in the estimate's error bring it within an ulp, at half the cost of dividing.
    float estimate = __nd_estimate_rsqrt(x), error = multiply_add(-x * estimate, estimate, 1);
    float result = multiply_add(estimate * error, multiply_add(error, 0.375f, 0.5f), estimate);
    if (__builtin_expect(as_uint(x) - as_uint(FLT_MIN) >= as_uint(INFINITY) - as_uint(FLT_MIN), 0))
        result = 1 / square_root(x);
    return result;
#else
    return 1 / square_root(x);
#endif
}

// For x whose magnitude is far from both ends of the range.
INLINE real moderate_cbrt(real x) {
    real a = magnitude(x);
    // The bits of a number are roughly its logarithm, so a third of them gives a^(-1/3) to within 4%.
    int high_bits = (int)(bits_of(a) >> (ND_REAL_BITS - 32));
    int guess = (int)multiply_add(high_bits, -1 / (real)3, PICK(0x54a21e00, 0x553ef000));
    real inverse = from_bits((word)guess << (ND_REAL_BITS - 32));
    // The binomial series of (1 - miss)^(-1/3).
    real miss = multiply_add(-a * inverse, inverse * inverse, 1);
    inverse *= HORNER(miss, 1, 1 / (real)3, 2 / (real)9, 14 / (real)81);
#if ND_REAL_BITS == 64
    inverse *= multiply_add(a * inverse * (inverse * inverse), -1 / (real)3, 4 / (real)3);
#endif
    // A step of Newton's method on the root itself.
    real slope = inverse * inverse;
    real root = x * slope;
    return multiply_add(multiply_add(-root * root, root, x), slope * (1 / (real)3), root);
}

ND_BUILTIN real cbrt(real x) {
    real result = moderate_cbrt(x);
    if (RARE(!is_within(magnitude(x), power_of_two(FRACTION_BITS + 3 - BIAS), power_of_two(BIAS)))) {
        real scale = magnitude(x) < 1 ? power_of_two(30) : power_of_two(-30);
        result = x + x == x ? x : moderate_cbrt(x * (scale * scale * scale)) / scale;
        result = x != x ? NAN : result;
    }
    return result;
}
