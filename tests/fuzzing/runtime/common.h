// What OpenCL C and CUDA have in common, in C++. Nothing here comes from the builtins under test.
#pragma once

extern "C" {
#include "scheduler.h"
}

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

// Holds any integer of a kernel, and the sum of two.
typedef __int128 exact;

template <class T> constexpr bool is_float = T(0.5) != 0;
template <class T> constexpr bool is_signed = T(-1) < 0;
template <class T> constexpr int bits = 8 * sizeof(T);
template <class T> constexpr exact least = is_signed<T> ? -(exact(1) << (bits<T> - 1)) : 0;
template <class T> constexpr exact most = (exact(1) << (bits<T> - is_signed<T>)) - 1;

template <class To, class From> To reinterpret(From x) {
    To result{};
    __builtin_memcpy(&result, &x, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return result;
}

// NaN gives zero.
template <class To, class From> To saturate(From x) {
    return x != x ? 0 : x <= From(least<To>) ? To(least<To>) : x >= From(most<To>) ? To(most<To>) : To(x);
}

// Division by zero gives zero, and the least number over -1 wraps.
template <class T> T quotient(T a, T b) {
    return b ? T(exact(a) / b) : 0;
}
template <class T> T rest(T a, T b) {
    return b ? T(exact(a) % b) : 0;
}

template <class T> T high_product(T a, T b) {
    return T(exact(a) * b >> bits<T>);
}
template <class T> int count_ones(T x) {
    return __builtin_popcountl(reinterpret<ulong>(x));
}
template <class T> int leading_zeros(T x) {
    return x ? __builtin_clzl(reinterpret<ulong>(x)) - (64 - bits<T>) : bits<T>;
}

// The C library computes these exactly, or rounds them correctly.
namespace real {
#define FROM_C(name)                                                                                                   \
    template <class... Rest> float name(float x, Rest... others) {                                                     \
        return __builtin_##name##f(x, others...);                                                                      \
    }                                                                                                                  \
    template <class... Rest> double name(double x, Rest... others) {                                                   \
        return __builtin_##name(x, others...);                                                                         \
    }
#define EACH_REAL_FUNCTION(X) X(fabs) X(floor) X(rint) X(sqrt) X(fmin) X(fmax) X(fmod) X(fma)
EACH_REAL_FUNCTION(FROM_C)
inline bool isnan(double x) {
    return x != x;
}
} // namespace real

// Only one work-item runs at a time, so a plain update is atomic.
#define ATOMIC(name, next)                                                                                             \
    template <class T> T name(volatile T *at, decltype(T()) x) {                                                       \
        T old = *at;                                                                                                   \
        *at = next;                                                                                                    \
        return old;                                                                                                    \
    }
#define ATOMICS(add, sub, min, max, both, either, differ, exchange, swap)                                              \
    ATOMIC(add, old + x)                                                                                               \
    ATOMIC(sub, old - x)                                                                                               \
    ATOMIC(min, x < old ? x : old)                                                                                     \
    ATOMIC(max, x > old ? x : old)                                                                                     \
    ATOMIC(both, (old & x))                                                                                            \
    ATOMIC(either, old | x)                                                                                            \
    ATOMIC(differ, old ^ x)                                                                                            \
    ATOMIC(exchange, x)                                                                                                \
    template <class T> T swap(volatile T *at, decltype(T()) expected, decltype(T()) x) {                               \
        return exchange(at, *at == expected ? x : *at);                                                                \
    }

template <class T> T offer_of(const meeting *all, uint member) {
    return reinterpret<T>(all->offers[member]);
}
template <class T> T from_lane(company with, uint key, T x, uint lane) {
    const meeting *all = meet(with, key, reinterpret<ulong>(x));
    return lane < all->count && all->is_present[lane] ? offer_of<T>(all, lane) : x;
}
inline uint ballot(company with, uint key, bool vote) {
    const meeting *all = meet(with, key, vote);
    uint lanes = 0;
    for (uint i = 0; i < all->count; i++)
        lanes |= uint(all->is_present[i] && all->offers[i]) << i;
    return lanes;
}
inline uint own_lane() {
    return self->linear_id % LANES;
}

// Out of range, a read gives zero and a write is lost.
template <class T> T &checked(T *array, ulong index, ulong length) {
    static T spare;
    has_strayed |= index >= length;
    return index < length ? array[index] : spare = T(0);
}

struct argument {
    void *address;
    template <class T> operator T() const {
        return *(T *)address;
    }
};

// The macros of languages.py. Each language has its own shift_left and so on.
#define SHIFT_LEFT(a, b) shift_left(a, b)
#define SHIFT_RIGHT(a, b) shift_right(a, b)
#define QUOTIENT(a, b) quotient(a, b)
#define REMAINDER(a, b) rest(a, b)
#define IF_LESS(a, b, then, otherwise) if_less(a, b, then, otherwise)
#define TO_INTEGER(T, x) to_integer<T>(x)
#define WILD(index, length) checked(wild, index, length)
#define SHARED static
#define DYNAMIC(T, name, length) static T name[length]
#define ROUGHLY(...)
#define TURN turn this_turn(__LINE__);
