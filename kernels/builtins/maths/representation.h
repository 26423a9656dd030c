// Functions whose results depend on the format itself, so that half cannot take them from float.
#pragma once

#include "real.h"

ND_BUILTIN real nan(word code) {
    return from_bits(EXPONENT_MASK | (word)1 << (FRACTION_BITS - 1) | (code & FRACTION_MASK));
}

ND_BUILTIN real nextafter(real x, real y) {
    bool outwards = (x < y) != has_sign_bit(x);
    real next = from_bits(outwards ? bits_of(x) + 1 : bits_of(x) - 1);
    next = x == 0 ? with_sign_of(from_bits(1), y) : next;
    next = x == y ? y : next;
    return __builtin_isunordered(x, y) ? x + y : next;
}

ND_BUILTIN real fract(real x, private real *whole) {
    *whole = __builtin_elementwise_floor(x);
    real part = at_most(x - *whole, from_bits(bits_of(1) - 1));
    return x == 0 || magnitude(x) == INFINITY ? with_sign_of(0, x) : part;
}
