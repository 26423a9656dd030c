// Integer functions. Sums and products are formed in unsigned types, where they wrap.
#include "generic.h"

#define DEFINE_ANY_WIDTH(n, T, U) DEFINE_ELEMENTWISE(T##n, U##n, ND_BITS(T))
#define DEFINE_ELEMENTWISE(T, U, bits)                                                                                 \
    ND_BUILTIN T min(T x, T y) {                                                                                       \
        return __builtin_elementwise_min(x, y);                                                                        \
    }                                                                                                                  \
    ND_BUILTIN T max(T x, T y) {                                                                                       \
        return __builtin_elementwise_max(x, y);                                                                        \
    }                                                                                                                  \
    ND_BUILTIN T clamp(T x, T low, T high) {                                                                           \
        return min(max(x, low), high);                                                                                 \
    }                                                                                                                  \
    ND_BUILTIN U abs_diff(T x, T y) {                                                                                  \
        return as_##U(max(x, y)) - as_##U(min(x, y));                                                                  \
    }                                                                                                                  \
    ND_BUILTIN T add_sat(T x, T y) {                                                                                   \
        return __builtin_elementwise_add_sat(x, y);                                                                    \
    }                                                                                                                  \
    ND_BUILTIN T sub_sat(T x, T y) {                                                                                   \
        return __builtin_elementwise_sub_sat(x, y);                                                                    \
    }                                                                                                                  \
    ND_BUILTIN T hadd(T x, T y) {                                                                                      \
        return (x & y) + ((x ^ y) >> 1);                                                                               \
    }                                                                                                                  \
    ND_BUILTIN T rhadd(T x, T y) {                                                                                     \
        return (x | y) - ((x ^ y) >> 1);                                                                               \
    }                                                                                                                  \
    ND_BUILTIN T clz(T x) {                                                                                            \
        return __builtin_elementwise_clzg(x, (T)bits);                                                                 \
    }                                                                                                                  \
    ND_BUILTIN T ctz(T x) {                                                                                            \
        return __builtin_elementwise_ctzg(x, (T)bits);                                                                 \
    }                                                                                                                  \
    ND_BUILTIN T popcount(T x) {                                                                                       \
        return __builtin_elementwise_popcount(x);                                                                      \
    }                                                                                                                  \
    ND_BUILTIN T rotate(T x, T count) {                                                                                \
        return __builtin_elementwise_fshl(x, x, count);                                                                \
    }
#define DEFINE_FOR_TYPE(T, ...) ND_WIDTHS(DEFINE_ANY_WIDTH, T, ND_UNSIGNED(T))
ND_INTEGERS(DEFINE_FOR_TYPE)
ND_INTEGERS(ND_MIXED_VSS, clamp)

#define DEFINE_MIXED(T, name) ND_MIXED_VS(T, name, T)
ND_INTEGERS(DEFINE_MIXED, min)
ND_INTEGERS(DEFINE_MIXED, max)

#define DEFINE_ABS(n, T)                                                                                               \
    ND_BUILTIN u##T##n abs(T##n x) {                                                                                   \
        return as_u##T##n(__builtin_elementwise_abs(x));                                                               \
    }                                                                                                                  \
    ND_BUILTIN u##T##n abs(u##T##n x) {                                                                                \
        return x;                                                                                                      \
    }
#define DEFINE_ABS_FOR_TYPE(T, ...) ND_WIDTHS(DEFINE_ABS, T)
ND_SIGNED_INTEGERS(DEFINE_ABS_FOR_TYPE)

// W is twice as wide as T, and so holds any x * y + z.
#define DEFINE_WIDENING(T, W)                                                                                          \
    ND_BUILTIN T mul_hi(T x, T y) {                                                                                    \
        return (W)x * (W)y >> ND_BITS(T);                                                                              \
    }                                                                                                                  \
    ND_BUILTIN T mad_sat(T x, T y, T z) {                                                                              \
        return clamp((W)((W)x * (W)y + z), (W)ND_LOWEST(T), (W)ND_HIGHEST(T));                                         \
    }                                                                                                                  \
    ND_BUILTIN W upsample(T high, ND_UNSIGNED(T) low) {                                                                \
        return (ND_UNSIGNED(W))high << ND_BITS(T) | low;                                                               \
    }                                                                                                                  \
    LIFT_UPSAMPLE(W, T, ND_UNSIGNED(T))
#define LIFT_UPSAMPLE(W, T, U) ND_LIFT_2(W, upsample, T, U)

DEFINE_WIDENING(char, short)
DEFINE_WIDENING(uchar, ushort)
DEFINE_WIDENING(short, int)
DEFINE_WIDENING(ushort, uint)
DEFINE_WIDENING(int, long)
DEFINE_WIDENING(uint, ulong)

// From 32-bit products, which vector units have.
ND_BUILTIN ulong mul_hi(ulong x, ulong y) {
    ulong x_low = (uint)x, x_high = x >> 32, y_low = (uint)y, y_high = y >> 32;
    ulong first = x_high * y_low + (x_low * y_low >> 32);
    ulong second = x_low * y_high + (uint)first;
    return x_high * y_high + (first >> 32) + (second >> 32);
}

ND_BUILTIN long mul_hi(long x, long y) {
    return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x);
}

ND_BUILTIN ulong mad_sat(ulong x, ulong y, ulong z) {
    return add_sat(mul_hi(x, y) ? ULONG_MAX : x * y, z);
}

ND_BUILTIN long mad_sat(long x, long y, long z) {
    ulong low = (ulong)x * (ulong)y + (ulong)z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? (long)low : high >> 63 ^ LONG_MAX;
}

#define DEFINE_MAD_HI(T, ...)                                                                                          \
    ND_BUILTIN T mad_hi(T x, T y, T z) {                                                                               \
        return (ND_UNSIGNED(T))mul_hi(x, y) + z;                                                                       \
    }
ND_INTEGERS(DEFINE_MAD_HI)
ND_INTEGERS(ND_BINARY, mul_hi)
ND_INTEGERS(ND_TERNARY, mad_hi)
ND_INTEGERS(ND_TERNARY, mad_sat)

#define DEFINE_24_BIT(n, T)                                                                                            \
    ND_BUILTIN T##n mul24(T##n x, T##n y) {                                                                            \
        return as_##T##n(as_uint##n(x) * as_uint##n(y));                                                               \
    }                                                                                                                  \
    ND_BUILTIN T##n mad24(T##n x, T##n y, T##n z) {                                                                    \
        return as_##T##n(as_uint##n(x) * as_uint##n(y) + as_uint##n(z));                                               \
    }
ND_WIDTHS(DEFINE_24_BIT, int)
ND_WIDTHS(DEFINE_24_BIT, uint)
