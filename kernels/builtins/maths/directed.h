// Arithmetic that rounds up, down or toward zero, for CUDA. Each operation rounds to nearest, finds exactly which way
// that erred, and steps to the neighbour if it was the wrong way. `toward` is an infinity or zero.
#pragma once

#include "representation.h"
#include "scaling.h"

// x * 2^-exponent, kept within a factor of 1 beyond which only its sign can matter.
INLINE real rescale(real x, int exponent) {
    const int far = 2 * FRACTION_BITS + 10;
    int own;
    real fraction = frexp(x, &own);
    return fraction * power_of_two(clamp(own - exponent, -far, far));
}

// A number with the sign of the exact x * y + z - w, for finite operands. w is zero, or x * y + z rounded.
INLINE real excess(real x, real y, real z, real w) {
    int first, second;
    x = frexp(x, &first);
    y = frexp(y, &second);
    real parts[] = {fused(x, y, -(x * y)), x * y, rescale(z, first + second), -rescale(w, first + second)};
    // Sums without error leave parts that grow and do not overlap, so the last that is not zero has the whole's sign.
#pragma unroll
    for (int last = 2; last < 4; last++)
#pragma unroll
        for (int i = 0; i < last; i++) {
            real sum = parts[i] + parts[last], taken = sum - parts[i];
            parts[i] = (parts[i] - (sum - taken)) + (parts[last] - taken);
            parts[last] = sum;
        }
    return parts[3] != 0 ? parts[3] : parts[2] != 0 ? parts[2] : parts[1] != 0 ? parts[1] : parts[0];
}

// `error` has the sign of the exact result less `nearest`. With an infinite operand or a zero divisor, there is none.
INLINE real redirect(real nearest, real error, bool can_err, real toward) {
    error = isinf(nearest) ? -nearest : error;
    bool is_wrong = (error > 0 && toward > nearest) || (error < 0 && toward < nearest);
    return can_err && is_wrong ? nextafter(nearest, toward) : nearest;
}

ND_BUILTIN real __directed_fma(real x, real y, real z, real toward) {
    // A sum that cancels is -0 when it is rounded down.
    real nearest = toward < 0 ? from_bits(bits_of(fused(-x, y, -z)) ^ SIGN_MASK) : fused(x, y, z);
    return redirect(nearest, excess(x, y, z, nearest), isfinite(x) && isfinite(y) && isfinite(z), toward);
}

ND_BUILTIN real __directed_divide(real x, real y, real toward) {
    real nearest = x / y;
    return redirect(nearest, flip_sign(excess(-nearest, y, x, 0), y), isfinite(x) && has_exponent(y), toward);
}

ND_BUILTIN real __directed_sqrt(real x, real toward) {
    real nearest = square_root(x);
    return redirect(nearest, excess(-nearest, nearest, x, 0), isfinite(x), toward);
}
