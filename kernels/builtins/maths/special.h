// The error and gamma functions.
#pragma once

#include "common.h"
#include "exponential.h"

DECLARE_SLEEF(lgamma, u10);
DECLARE_SLEEF(tgamma, u10);

ND_BUILTIN real erf(real x) {
    // erf(a) / a as a ratio of polynomials in a^2, up to where erf rounds to 1. Past that, the factor a overshoots.
    real a = magnitude(x);
    real z = at_most(a * a, PICK(16, 36));
    real above = POLYNOMIAL(z, (1.1283791f, 0.19354711f, 0.05310202f, 0.0038834326f, 0.0002845681f, 1.9867693e-06f),
                            (1.1283791670955126, 0.22144053968690225, 0.06634573783112323, 0.0069586918617149775,
                             0.0008619049961316854, 5.7725206007236254e-05, 3.942527401540692e-06,
                             1.7222180395031228e-07, 6.8381381338303205e-09, 1.7442576408041855e-10,
                             3.326345251158825e-12, 2.1720139165167353e-14, 1.5078703069290537e-17));
    real below =
        POLYNOMIAL(z, (1, 0.5048592f, 0.11535085f, 0.0152074285f, 0.001185593f, 3.742015e-05f),
                   (1, 0.5295799019906525, 0.13532401325190294, 0.022126518121289972, 0.002586363786552259,
                    0.00022844434828970636, 1.5686800042197162e-05, 8.462869691020498e-07, 3.564949486419791e-08,
                    1.1391127871127172e-09, 2.5707367731240812e-11, 3.270469316895698e-13, 8.558528228550958e-16));
    return flip_sign(at_most(a * (above / below), 1), x);
}

ND_BUILTIN real erfc(real x) {
    // erfc(a) e^(a^2) as a ratio of polynomials, up to where erfc rounds to 0.
    real a = at_most(magnitude(x), PICK(10.1f, 27.3));
    real above =
        POLYNOMIAL(a, (1, 1.2364405f, 0.72943723f, 0.22814335f, 0.032552887f),
                   (1, 2.1902166534428744, 2.3731713104521646, 1.6336433295721122, 0.7796302192598799, 0.26640067344696,
                    0.06516909099518582, 0.011043085482538677, 0.0011851232783510845, 6.22596053018935e-05));
    real below = POLYNOMIAL(a, (1, 2.36482f, 2.3978434f, 1.3213046f, 0.4044005f, 0.057697773f),
                            (1, 3.318595820538378, 5.1178056983584135, 4.842125618358127, 3.122001118479648,
                             1.4385628314233179, 0.4819144065958404, 0.11655949432274763, 0.019628535531306394,
                             0.002100576318460649, 0.0001103522771735456));
    // The exponential magnifies the rounding of the square, so what that lost is put back.
    real square = a * a, ratio = above / below;
    real tail = shifted_exp(-square, 0) * multiply_add(ratio, fused(-a, a, square), ratio);
    return has_sign_bit(x) ? 2 - tail : tail;
}

// Zero at the poles. Below zero, gamma is negative between an odd integer and the next one up.
INLINE int sign_of_gamma(real x) {
    real half_floor = 0.5f * floor(x);
    int below_zero = x == floor(x) ? 0 : half_floor == floor(half_floor) ? 1 : -1;
    return x <= 0 ? below_zero : 1;
}

ND_BUILTIN real tgamma(real x) {
    real result = SLEEF(tgamma, u10)(x);
    if (RARE(x < PICK(-33, -168))) {
        // Near underflow SLEEF loses accuracy, and then the sign. Legendre's duplication formula halves the argument.
        real factor = exp2(x) * (real)(M_2_SQRTPI / 4) * SLEEF(tgamma, u10)(0.5f * x);
        result = with_sign_of(factor * SLEEF(tgamma, u10)(0.5f * x + 0.5f), sign_of_gamma(x));
    }
    return result;
}

ND_BUILTIN real lgamma(real x) {
    return SLEEF(lgamma, u10)(x);
}

ND_BUILTIN real lgamma_r(real x, private int *gamma_sign) {
    *gamma_sign = sign_of_gamma(x);
    return lgamma(x);
}
