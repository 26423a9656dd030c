// convert_T, with every rounding mode and with saturation.
#include "generic.h"

enum rounding { TO_EVEN, TO_ZERO, UPWARD, DOWNWARD };

// M(suffix, rounding, ...)
#define ROUNDINGS(M, by_default, ...)                                                                                  \
    M(, by_default, __VA_ARGS__)                                                                                       \
    M(_rte, TO_EVEN, __VA_ARGS__)                                                                                      \
    M(_rtz, TO_ZERO, __VA_ARGS__)                                                                                      \
    M(_rtp, UPWARD, __VA_ARGS__)                                                                                       \
    M(_rtn, DOWNWARD, __VA_ARGS__)

#define DEFINE_VECTOR(n, m, first, k, second, To, From, suffix)                                                        \
    ND_BUILTIN To##n convert_##To##n##suffix(From##n x) {                                                              \
        return (To##n)(convert_##To##m##suffix(x.first), convert_##To##k##suffix(x.second));                           \
    }
#define DEFINE(To, From, suffix, result)                                                                               \
    ND_BUILTIN To convert_##To##suffix(From x) {                                                                       \
        return result;                                                                                                 \
    }                                                                                                                  \
    ND_SPLITS(DEFINE_VECTOR, To, From, suffix)

#define DIGITS_half HALF_MANT_DIG
#define DIGITS_float FLT_MANT_DIG
#define DIGITS_double DBL_MANT_DIG

// Halves are worked on as floats.
#define WORKING_half float
#define WORKING_float float
#define WORKING_double double

// To integers.

#define DEFINE_INTEGER_TO_INTEGER(suffix, rounding, To, From)                                                          \
    DEFINE(To, From, suffix, (To)x)                                                                                    \
    DEFINE(To, From, _sat##suffix, saturated_##To(x))
#define INTEGER_TO_INTEGER(From, To)                                                                                   \
    ND_HELPER To saturated_##To(From x) {                                                                              \
        if ((long)ND_LOWEST(To) > (long)ND_LOWEST(From))                                                               \
            x = __builtin_elementwise_max(x, (From)ND_LOWEST(To));                                                     \
        if ((ulong)ND_HIGHEST(To) < (ulong)ND_HIGHEST(From))                                                           \
            x = __builtin_elementwise_min(x, (From)ND_HIGHEST(To));                                                    \
        return (To)x;                                                                                                  \
    }                                                                                                                  \
    ROUNDINGS(DEFINE_INTEGER_TO_INTEGER, TO_ZERO, To, From)

// The cast that follows rounds toward zero.
#define ROUNDED_TO_EVEN __builtin_elementwise_roundeven
#define ROUNDED_TO_ZERO
#define ROUNDED_UPWARD __builtin_elementwise_ceil
#define ROUNDED_DOWNWARD __builtin_elementwise_floor

// A cast of a value out of range is undefined, so even the plain forms clamp, to the highest value that both types
// hold.
#define DEFINE_CLAMPS(To, F)                                                                                           \
    ND_HELPER To clamped_##To(F x) {                                                                                   \
        const F low = (F)ND_LOWEST(To), high = (F)(ND_HIGHEST(To) - ((ulong)ND_HIGHEST(To) >> DIGITS_##F));            \
        x = x > low ? x : low;                                                                                         \
        return (To)(x < high ? x : high);                                                                              \
    }                                                                                                                  \
    ND_HELPER To saturated_##To(F x) {                                                                                 \
        To result = clamped_##To(x);                                                                                   \
        if (ND_BITS(To) > DIGITS_##F)                                                                                  \
            result = x >= (F)ND_HIGHEST(To) ? ND_HIGHEST(To) : result;                                                 \
        return ND_IS_SIGNED(To) && x != x ? 0 : result;                                                                \
    }
ND_INTEGERS(DEFINE_CLAMPS, float)
ND_INTEGERS(DEFINE_CLAMPS, double)

#define DEFINE_FLOAT_TO_INTEGER(suffix, rounding, To, From)                                                            \
    DEFINE(To, From, suffix, clamped_##To(ROUNDED_##rounding((WORKING_##From)x)))                                      \
    DEFINE(To, From, _sat##suffix, saturated_##To(ROUNDED_##rounding((WORKING_##From)x)))
#define FLOAT_TO_INTEGER(From, To) ROUNDINGS(DEFINE_FLOAT_TO_INTEGER, TO_ZERO, To, From)

#define TO_INTEGER(To) ND_INTEGERS(INTEGER_TO_INTEGER, To) ND_FLOATS(FLOAT_TO_INTEGER, To)
TO_INTEGER(char)
TO_INTEGER(uchar)
TO_INTEGER(short)
TO_INTEGER(ushort)
TO_INTEGER(int)
TO_INTEGER(uint)
TO_INTEGER(long)
TO_INTEGER(ulong)

// To floating-point types: round to nearest, then move to the neighbour if that went the wrong way.

#define DEFINE_REDIRECT(F, ...)                                                                                        \
    ND_HELPER F redirected(F nearest, bool grew, bool shrank, enum rounding rounding) {                                \
        ND_SIGNED(F) bits = ND_JOIN(as_, ND_SIGNED(F))(nearest);                                                       \
        bool away_from_zero = rounding == (bits < 0 ? DOWNWARD : UPWARD);                                              \
        bits += away_from_zero ? shrank : -grew;                                                                       \
        return as_##F(bits);                                                                                           \
    }
ND_FLOATS(DEFINE_REDIRECT)

// Vector units cannot go from double to half, and two roundings to nearest would be wrong. Rounding to odd first is
// safe.
ND_HELPER half nearest_half(double x) {
    float toward_zero = convert_float_rtz(x);
    return (half)as_float(as_uint(toward_zero) | (toward_zero != x));
}

#define NEAREST_half(x) _Generic(x, double: nearest_half(x), default: (half)(float)(x))
#define NEAREST_float(x) (float)(x)
#define NEAREST_double(x) (double)(x)

#define DEFINE_TO_FLOAT(suffix, rounding, To, From, is_exact)                                                          \
    DEFINE(To, From, suffix, is_exact || rounding == TO_EVEN ? NEAREST_##To(x) : directed_##To(x, rounding))

#define INTEGER_TO_FLOAT(From, To)                                                                                     \
    ND_HELPER To directed_##To(From x, enum rounding rounding) {                                                       \
        To nearest = NEAREST_##To(x);                                                                                  \
        WORKING_##To magnitude = __builtin_elementwise_abs((WORKING_##To)nearest);                                     \
        ND_UNSIGNED(From) back = ND_JOIN(clamped_, ND_UNSIGNED(From))(magnitude);                                      \
        bool is_beyond = magnitude >= 2 * (WORKING_##To)(1UL << (ND_BITS(From) - 1));                                  \
        return redirected(nearest, is_beyond | (back > abs(x)), !is_beyond & (back < abs(x)), rounding);               \
    }                                                                                                                  \
    ROUNDINGS(DEFINE_TO_FLOAT, TO_EVEN, To, From, ND_BITS(From) <= DIGITS_##To)

#define FLOAT_TO_FLOAT(From, To)                                                                                       \
    ND_HELPER To directed_##To(From x, enum rounding rounding) {                                                       \
        To nearest = NEAREST_##To(x);                                                                                  \
        From back = __builtin_elementwise_abs((From)nearest), magnitude = __builtin_elementwise_abs(x);                \
        return redirected(nearest, back > magnitude, back < magnitude, rounding);                                      \
    }                                                                                                                  \
    ROUNDINGS(DEFINE_TO_FLOAT, TO_EVEN, To, From, DIGITS_##From <= DIGITS_##To)

#define TO_FLOAT(To) ND_INTEGERS(INTEGER_TO_FLOAT, To) ND_FLOATS(FLOAT_TO_FLOAT, To)
TO_FLOAT(half)
TO_FLOAT(float)
TO_FLOAT(double)
