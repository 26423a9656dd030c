// Inverse sine, cosine and tangent.
#pragma once

#include "real.h"

// asin(a) for a <= 1/2; beyond that, acos(a) / 2, which is the asin of a number under 1/2.
INLINE real folded_asin(real a) {
    real z = a > 0.5f ? multiply_add(a, -0.5f, 0.5f) : a * a;
    real s = a > 0.5f ? square_root(z) : a;
    // (asin(s) - s) / s^3 in s^2, for s <= 1/2.
    real curve = POLYNOMIAL(z, (0.16666754f, 0.07495252f, 0.04547604f, 0.02415209f, 0.04221181f),
                            (0.16666666666665383, 0.07500000000342935, 0.04464285682355366, 0.03038195932879962,
                             0.02237175357488212, 0.01735977040080886, 0.013884604949660078, 0.012173239182140843,
                             0.0065110190328133855, 0.01957346877901181, -0.016293405877860417, 0.03195851724095165));
    return multiply_add(s * z, curve, s);
}

ND_BUILTIN real asin(real x) {
    real angle = folded_asin(magnitude(x));
    return flip_sign(magnitude(x) > 0.5f ? multiply_add(angle, -2, PI / 2) : angle, x);
}

ND_BUILTIN real acos(real x) {
    real angle = flip_sign(folded_asin(magnitude(x)), x);
    return magnitude(x) > 0.5f ? multiply_add(angle, 2, x < 0 ? PI : 0) : PI / 2 - angle;
}

// The atan of a ratio in [0, 1], or of its reciprocal if `steep`.
INLINE real first_quadrant(real ratio, bool steep) {
    // atan(r) / r in r^2, for r <= 1.
    real angle =
        ratio * POLYNOMIAL(ratio * ratio,
                           (1, -0.33333153f, 0.19993767f, -0.14211002f, 0.10665769f, -0.0755166f, 0.04320471f,
                            -0.01636317f, 0.002919414f),
                           (1, -0.3333333333333186, 0.19999999999755166, -0.14285714271344352, 0.11111110679139331,
                            -0.09090901244717983, 0.07692213068528754, -0.06665861715040061, 0.0587731698857669,
                            -0.05239278296473876, 0.046741138937636414, -0.040930846641605116, 0.03407696985976961,
                            -0.025840990270276077, 0.016994533513071303, -0.00919870294722536, 0.003864644896821434,
                            -0.0011676644050579801, 0.00022392353693042767, -2.0361833534454245e-05));
    return steep ? PI / 2 - angle : angle;
}

ND_BUILTIN real atan(real x) {
    real a = magnitude(x);
    return flip_sign(first_quadrant(at_most(a, 1 / a), a > 1), x);
}

ND_BUILTIN real atan2(real y, real x) {
    real rise = magnitude(y), run = magnitude(x);
    real angle = first_quadrant(at_most(rise, run) / at_least(run, rise), rise > run);
    if (RARE(angle != angle && rise == run))
        angle = rise == 0 ? 0 : PI / 4;
    return flip_sign(has_sign_bit(x) ? PI - angle : angle, y);
}

// Dividing, unlike multiplying by 1 / pi, gives the multiples of a quarter exactly.
ND_BUILTIN real asinpi(real x) {
    return asin(x) / PI;
}

ND_BUILTIN real acospi(real x) {
    return acos(x) / PI;
}

ND_BUILTIN real atanpi(real x) {
    return atan(x) / PI;
}

ND_BUILTIN real atan2pi(real y, real x) {
    return atan2(y, x) / PI;
}
