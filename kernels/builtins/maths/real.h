// The type `real`, chosen by ND_REAL_BITS, and the tools for writing a function once for several types.
//
// These functions run in SIMD lanes, so they select rather than branch or look up, and keep branches for RARE inputs.
// They use exact operations only, so every width gives the same bits.
#pragma once

#include "../generic.h"

#if ND_REAL_BITS == 16
#define real half
#define FRACTION_BITS 10
#elif ND_REAL_BITS == 32
#define real float
#define FRACTION_BITS 23
#define PICK(for_float, for_double) for_float
#define SLEEF(name, accuracy) __nd_sleef_##name##f_##accuracy
#else
#define real double
#define FRACTION_BITS 52
#define PICK(for_float, for_double) for_double
#define SLEEF(name, accuracy) __nd_sleef_##name##_##accuracy
#endif

#define signed_word ND_JOIN(ND_SIGNED_, real)
#define word ND_JOIN(u, signed_word)
#define real2 ND_JOIN(real, 2)
#define real3 ND_JOIN(real, 3)
#define real4 ND_JOIN(real, 4)

#define GEOMETRIC_WIDTHS(M) M() M(2) M(3) M(4)

#define INLINE static inline __attribute__((always_inline, overloadable, unused))
#define DECLARE_SLEEF(name, accuracy) __attribute__((const)) real SLEEF(name, accuracy)(real)
#define RARE(condition) __builtin_expect(condition, 0)

#define BIAS ((1 << (ND_REAL_BITS - FRACTION_BITS - 2)) - 1)
#define SIGN_MASK ((word)1 << (ND_REAL_BITS - 1))
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
#define EXPONENT_MASK (SIGN_MASK - 1 - FRACTION_MASK)

#define SMALLEST_NORMAL power_of_two(1 - BIAS)
// Adding this rounds a small number to an integer, which then stands in the low bits of the sum.
#define SHIFTER (1.5f * power_of_two(FRACTION_BITS))

#define PI ((real)M_PI)
#define LN2 ((real)M_LN2)
#define LOG2E ((real)M_LOG2E)
#define LOG10_2 ((real)0.3010299956639812)
// The product of a high part and any exponent is exact.
#define LOG10_2_HIGH PICK(0x1.344p-2f, 0x1.34413509f78p-2)
#define LOG10_2_LOW PICK(0x1.3509f8p-18f, 0x1.fef311f12b358p-46)
#define LN2_HIGH PICK(0x1.62e4p-1f, 0x1.62e42fefa38p-1)
#define LN2_LOW PICK(0x1.7f7d1cp-20f, 0x1.ef35793c7673p-45)

// The polynomial with the given coefficients, lowest first. All are minimax fits for the result's relative error.
#define POLYNOMIAL(x, for_float, for_double) PICK(HORNER(x, UNWRAP for_float), HORNER(x, UNWRAP for_double))
#define UNWRAP(...) __VA_ARGS__
#define HORNER(x, ...) horner(x, (private real[]){__VA_ARGS__}, sizeof((real[]){__VA_ARGS__}) / sizeof(real))

INLINE word bits_of(real x) {
    return __builtin_astype(x, word);
}

INLINE real from_bits(word bits) {
    return __builtin_astype(bits, real);
}

INLINE real power_of_two(int exponent) {
    return from_bits((word)(exponent + BIAS) << FRACTION_BITS);
}

INLINE real magnitude(real x) {
    return __builtin_elementwise_abs(x);
}

INLINE real with_sign_of(real x, real sign) {
    return __builtin_elementwise_copysign(x, sign);
}

INLINE bool has_sign_bit(real x) {
    return (signed_word)bits_of(x) < 0;
}

// Negates x if `sign` has its sign bit set.
INLINE real flip_sign(real x, real sign) {
    return from_bits(bits_of(x) ^ (bits_of(sign) & SIGN_MASK));
}

// Negates x if `count` is odd.
INLINE real alternate(real x, word count) {
    return from_bits(bits_of(x) ^ (count << (ND_REAL_BITS - 1)));
}

// These two are one instruction each, and let a NaN in x through.
INLINE real at_most(real x, real limit) {
    return limit < x ? limit : x;
}

INLINE real at_least(real x, real limit) {
    return limit > x ? limit : x;
}

// Whether low <= x < high, for positive bounds, in one comparison. A NaN is outside.
INLINE bool is_within(real x, real low, real high) {
    return (word)(bits_of(x) - bits_of(low)) < (word)(bits_of(high) - bits_of(low));
}

// Fused where the CPU can. The error bounds hold either way.
INLINE real multiply_add(real a, real b, real c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

// Always fused, and so a slow call on CPUs without the instruction.
INLINE real fused(real a, real b, real c) {
    return __builtin_elementwise_fma(a, b, c);
}

INLINE real square_root(real x) {
    return __builtin_elementwise_sqrt(x);
}

// Horner's rule on every `stride`th coefficient, from `first` on.
INLINE real horner_chain(real x, private const real *coefficients, int count, int first, int stride) {
    int last = first + (count - 1 - first) / stride * stride;
    real sum = coefficients[last];
#pragma unroll
    for (int i = last - stride; i >= first; i -= stride)
        sum = multiply_add(sum, x, coefficients[i]);
    return sum;
}

// A long chain would wait on itself, so all but its first two terms, which decide the rounding, run as two in x^2.
INLINE real horner(real x, private const real *coefficients, int count) {
    if (count <= 12)
        return horner_chain(x, coefficients, count, 0, 1);
    real even = horner_chain(x * x, coefficients, count, 2, 2);
    real odd = horner_chain(x * x, coefficients, count, 3, 2);
    return multiply_add(multiply_add(multiply_add(odd, x, even), x, coefficients[1]), x, coefficients[0]);
}
