// The maths and common builtins whose arguments and result have one type, and which half takes from float.
#pragma once

// clang-format off
#define UNARY_MATHS(M) \
    M(acos) M(acosh) M(acospi) M(asin) M(asinh) M(asinpi) M(atan) M(atanh) M(atanpi) M(cbrt) M(ceil) M(cos) M(cosh) \
    M(cospi) M(degrees) M(erf) M(erfc) M(exp) M(exp10) M(exp2) M(expm1) M(fabs) M(floor) M(lgamma) M(log) M(log10) \
    M(log1p) M(log2) M(logb) M(radians) M(rint) M(round) M(rsqrt) M(sign) M(sin) M(sinh) M(sinpi) M(sqrt) M(tan) \
    M(tanh) M(tanpi) M(tgamma) M(trunc)
#define BINARY_MATHS(M) \
    M(atan2) M(atan2pi) M(copysign) M(fdim) M(fmax) M(fmin) M(fmod) M(hypot) M(max) M(maxmag) M(min) M(minmag) M(pow) \
    M(powr) M(remainder) M(step)
#define TERNARY_MATHS(M) M(clamp) M(mad) M(mix) M(smoothstep)
// clang-format on

// Those that take an int second.
#define INTEGER_MATHS(M) M(ldexp) M(pown) M(rootn)
