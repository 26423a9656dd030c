// OpenCL C's vectors and the builtins that the generator uses.
#pragma once

#include "common.h"

namespace opencl {

template <class T, int N> struct alignas(sizeof(T) * (N + N % 2)) vector {
    T s[N];

    vector() = default;
    vector(T all) {
        for (T &each : s)
            each = all;
    }
    template <class... Rest> vector(T first, T second, Rest... others) : s{first, second, T(others)...} {}
    template <int Size> vector<T, Size - 1> swizzle(const char (&digits)[Size]) const {
        vector<T, Size - 1> result;
        for (int i = 0; digits[i]; i++)
            result.s[i] = s[digits[i] - '0'];
        return result;
    }
};

#define RETURN_EACH(T, element)                                                                                        \
    vector<T, N> result;                                                                                               \
    for (int i = 0; i < N; i++)                                                                                        \
        result.s[i] = element;                                                                                         \
    return result;
#define FOR_VECTORS(name, scalar)                                                                                      \
    template <class T, int N, class... Rest> auto name(vector<T, N> a, Rest... others) {                               \
        RETURN_EACH(decltype(scalar(a.s[0], others.s[0]...)), scalar(a.s[i], others.s[i]...))                          \
    }
#define OPERATOR(sign)                                                                                                 \
    template <class T, int N> vector<T, N> operator sign(vector<T, N> a, vector<T, N> b) {                             \
        RETURN_EACH(T, a.s[i] sign b.s[i])                                                                             \
    }                                                                                                                  \
    template <class T, int N> void operator sign## = (vector<T, N> & a, vector<T, N> b) {                              \
        a = a sign b;                                                                                                  \
    }
#define PREFIX(sign)                                                                                                   \
    template <class T, int N> vector<T, N> operator sign(vector<T, N> a) {                                             \
        RETURN_EACH(T, sign a.s[i])                                                                                    \
    }
#define FUNCTION(name, parameters, ...)                                                                                \
    template <class T> T name parameters {                                                                             \
        return __VA_ARGS__;                                                                                            \
    }
#define REAL_FUNCTION(name)                                                                                            \
    using real::name;                                                                                                  \
    FOR_VECTORS(name, real::name)
// OpenCL C gives `abs` an unsigned type, but the generator takes its bits at once.
#define BUILTIN(name, parameters, ...)                                                                                 \
    namespace scalar {                                                                                                 \
    FUNCTION(name, parameters, __VA_ARGS__)                                                                            \
    }                                                                                                                  \
    template <class T, class... Rest> T name(T a, Rest... others) {                                                    \
        return scalar::name<T>(a, others...);                                                                          \
    }                                                                                                                  \
    FOR_VECTORS(name, scalar::name<T>)

// clang-format off
OPERATOR(+) OPERATOR(-) OPERATOR(*) OPERATOR(/) OPERATOR(&) OPERATOR(|) OPERATOR(^) PREFIX(-) PREFIX(~)
EACH_REAL_FUNCTION(REAL_FUNCTION)
using real::isnan;

BUILTIN(quotient, (T a, T b), ::quotient(a, b))
BUILTIN(rest, (T a, T b), ::rest(a, b))
BUILTIN(if_less, (T a, T b, T then, T otherwise), a < b ? then : otherwise)
BUILTIN(min, (T a, T b), a < b ? a : b)
BUILTIN(max, (T a, T b), a > b ? a : b)
BUILTIN(abs, (T a), a < 0 ? -a : a)
BUILTIN(abs_diff, (T a, T b), a < b ? b - a : a - b)
BUILTIN(add_sat, (T a, T b), saturate<T>(exact(a) + b))
BUILTIN(sub_sat, (T a, T b), saturate<T>(exact(a) - b))
BUILTIN(mad_sat, (T a, T b, T c),
        !is_signed<T> && high_product(a, b) ? T(most<T>) : saturate<T>(exact(a) * b + c))
BUILTIN(hadd, (T a, T b), (exact(a) + b) >> 1)
BUILTIN(rhadd, (T a, T b), (exact(a) + b + 1) >> 1)
BUILTIN(mul_hi, (T a, T b), high_product(a, b))
BUILTIN(popcount, (T a), count_ones(a))
BUILTIN(clz, (T a), leading_zeros(a))
BUILTIN(rotate, (T a, T b),
        reinterpret<ulong>(a) << (b & (bits<T> - 1)) | reinterpret<ulong>(a) >> (-b & (bits<T> - 1)))
// A count wraps at the width. The generator has promoted a scalar that is narrower than an int.
BUILTIN(shift_left, (T a, T b), ulong(a) << (b & (bits<T> - 1)))
BUILTIN(shift_right, (T a, T b), a >> (b & (bits<T> - 1)))
// clang-format on

template <class To, bool saturates, class From> To convert(From x) {
    if constexpr (!saturates)
        return To(x);
    else if constexpr (is_float<From>)
        return saturate<To>(x);
    else
        return saturate<To>(exact(x));
}
template <class To, bool saturates, class From, int N>
vector<To, N> convert(vector<From, N> x){RETURN_EACH(To, (convert<To, saturates>(x.s[i])))}

#define CONVERSIONS(T, name)                                                                                           \
    template <class From> name convert_##name(From x) {                                                                \
        return convert<T, false>(x);                                                                                   \
    }                                                                                                                  \
    template <class From> name convert_##name##_sat(From x) {                                                          \
        return convert<T, true>(x);                                                                                    \
    }                                                                                                                  \
    template <class From> name as_##name(From x) {                                                                     \
        return reinterpret<name>(x);                                                                                   \
    }
#define VECTOR(T, N)                                                                                                   \
    typedef vector<T, N> T##N;                                                                                         \
    CONVERSIONS(T, T##N)
#define TYPES(T) CONVERSIONS(T, T) VECTOR(T, 2) VECTOR(T, 3) VECTOR(T, 4) VECTOR(T, 8)
#define VLOAD(width)                                                                                                   \
    template <class T, int N = width> vector<T, N> vload##width(ulong index, const T *array) {                         \
        RETURN_EACH(T, array[index * N + i])                                                                           \
    }
#define QUERY(name, ...)                                                                                               \
    inline ulong get_##name(uint d) {                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }

// clang-format off
TYPES(char) TYPES(uchar) TYPES(short) TYPES(ushort) TYPES(int) TYPES(uint) TYPES(long) TYPES(ulong)
TYPES(float) TYPES(double)
VLOAD(2) VLOAD(3) VLOAD(4)

QUERY(global_id, launch.offset[d] + group_id[d] * launch.local_size[d] + self->local_id[d])
QUERY(global_size, launch.size[d])
QUERY(local_id, self->local_id[d])
QUERY(local_size, group_size[d])
QUERY(enqueued_local_size, launch.local_size[d])
QUERY(group_id, group_id[d])

ATOMICS(atomic_add, atomic_sub, atomic_min, atomic_max, atomic_and, atomic_or, atomic_xor, atomic_xchg, atomic_cmpxchg)
FUNCTION(atomic_inc, (volatile T *at), atomic_add(at, 1))
    // clang-format on

    typedef int atomic_int;
typedef uint atomic_uint;
template <class T> bool atomic_compare_exchange_weak(volatile T *at, T *expected, decltype(T()) x) {
    T wanted = *expected;
    return (*expected = atomic_cmpxchg(at, wanted, x)) == wanted;
}

enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE };
inline void mem_fence(int) {}
inline void barrier(int) {
    meet(IN_GROUP, 0, 0);
}

// Group functions. A default argument tells each the line of its call.

#define LINE uint line = __builtin_LINE()

struct turn {
    turn(uint line) {
        meet(ON_PATH, line, 0);
        self->depth++;
    }
    ~turn() {
        self->depth--;
    }
};

enum extent { reduce, scan_inclusive, scan_exclusive };

template <class T> T fold(company with, uint line, extent over, T x, T total, T (*combine)(T, T)) {
    const meeting *all = meet(with, line, reinterpret<ulong>(x));
    for (uint i = 0; i < (over == reduce ? all->count : all->own + (over == scan_inclusive)); i++)
        if (all->is_present[i])
            total = combine(total, offer_of<T>(all, i));
    return total;
}

#define FOLD_OVER(prefix, with, over, name, identity, combined)                                                        \
    FUNCTION(prefix##over##_##name, (T x, LINE),                                                                       \
             fold<T>(with, line, over, x, identity, [](T a, T b) -> T { return combined; }))
#define FOLDS(prefix, with, ...)                                                                                       \
    FOLD_OVER(prefix, with, reduce, __VA_ARGS__)                                                                       \
    FOLD_OVER(prefix, with, scan_inclusive, __VA_ARGS__)                                                               \
    FOLD_OVER(prefix, with, scan_exclusive, __VA_ARGS__)
#define ARITHMETIC_FOLDS(prefix, with)                                                                                 \
    FOLDS(prefix, with, add, 0, a + b)                                                                                 \
    FOLDS(prefix, with, min, T(most<T>), min(a, b))                                                                    \
    FOLDS(prefix, with, max, T(least<T>), max(a, b))

// clang-format off
ARITHMETIC_FOLDS(work_group_, IN_GROUP)
ARITHMETIC_FOLDS(sub_group_, ON_PATH)
ARITHMETIC_FOLDS(sub_group_non_uniform_, ON_PATH)
FOLDS(sub_group_non_uniform_, ON_PATH, mul, 1, a * b)
FOLDS(sub_group_non_uniform_, ON_PATH, and, T(-1), a & b)
FOLDS(sub_group_non_uniform_, ON_PATH, or, 0, a | b)
FOLDS(sub_group_non_uniform_, ON_PATH, xor, 0, a ^ b)

FUNCTION(sub_group_shuffle, (T x, uint lane, LINE), from_lane(ON_PATH, line, x, lane))
FUNCTION(sub_group_broadcast, (T x, uint lane, LINE), from_lane(ON_PATH, line, x, lane))
FUNCTION(sub_group_shuffle_xor, (T x, uint mask, LINE), from_lane(ON_PATH, line, x, own_lane() ^ mask))
FUNCTION(sub_group_shuffle_up, (T x, uint delta, LINE), from_lane(ON_PATH, line, x, own_lane() - delta))
FUNCTION(sub_group_shuffle_down, (T x, uint delta, LINE), from_lane(ON_PATH, line, x, own_lane() + delta))
FUNCTION(sub_group_broadcast_first, (T x, LINE), sub_group_shuffle(x, __builtin_ctz(ballot(ON_PATH, line, true)), line))
// clang-format on

// Adding minus zero changes nothing, so it stands for a lane that is absent.
template <class T> T tree_sum(const meeting *all, uint first, uint count) {
    if (count > 1)
        return tree_sum<T>(all, first, count / 2) + tree_sum<T>(all, first + count / 2, count / 2);
    return first < all->count && all->is_present[first] ? offer_of<T>(all, first) : T(-0.0);
}
template <class T> T sub_group_clustered_reduce_add(T x, uint size, LINE) {
    return tree_sum<T>(meet(ON_PATH, line, reinterpret<ulong>(x)), own_lane() / size * size, size);
}

inline uint4 sub_group_ballot(int vote, LINE) {
    return {ballot(ON_PATH, line, vote), 0, 0, 0};
}
inline int sub_group_any(int vote, LINE) {
    return ballot(ON_PATH, line, vote) != 0;
}
inline int sub_group_all(int vote, LINE) {
    return ballot(ON_PATH, line, !vote) == 0;
}
inline int sub_group_elect(LINE) {
    return uint(__builtin_ctz(ballot(ON_PATH, line, true))) == own_lane();
}
inline uint get_sub_group_local_id() {
    return own_lane();
}

} // namespace opencl
