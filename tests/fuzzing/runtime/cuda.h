// The part of CUDA that the generator uses. Where C++ leaves a result open, this gives what PTX defines.
#pragma once

#include "common.h"

namespace cuda {

using namespace real;

struct alignas(8) uint2 {
    uint x, y;
};
struct dim3 {
    uint x, y, z;
    dim3(const uint64_t *sizes) : x(sizes[0]), y(sizes[1]), z(sizes[2]) {}
};
inline dim3 count_blocks() {
    uint64_t counts[3];
    for (int d = 0; d < 3; d++)
        counts[d] = launch.size[d] / launch.local_size[d];
    return counts;
}
#define threadIdx dim3(self->local_id)
#define blockIdx dim3(group_id)
#define blockDim dim3(group_size)
#define gridDim count_blocks()

// A large count shifts every bit out.
template <class T> T shift_left(T a, uint count) {
    return count < bits<T> ? T(ulong(a) << count) : 0;
}
template <class T> T shift_right(T a, uint count) {
    return T(exact(a) >> (count < 64 ? count : 64));
}

// A narrow result is the low part of a 32-bit one. NaN gives the top bit if either type has 64 bits.
template <class To, class From> To to_integer(From x) {
    if constexpr (bits<To> < 32)
        return is_signed<To> ? To(to_integer<int>(x)) : To(to_integer<uint>(x));
    else
        return x != x && (bits<To> == 64 || bits<From> == 64) ? To(1UL << (bits<To> - 1)) : saturate<To>(x);
}

template <class T> T if_less(T a, T b, T then, T otherwise) {
    return a < b ? then : otherwise;
}
template <class A, class B> auto min(A a, B b) {
    return if_less<decltype(a + b)>(a, b, a, b);
}
template <class A, class B> auto max(A a, B b) {
    return if_less<decltype(a + b)>(a, b, b, a);
}
template <class T> auto abs(T a) {
    return a < 0 ? -a : +a;
}

#define INTRINSIC(Result, name, parameters, ...)                                                                       \
    inline Result name parameters {                                                                                    \
        return __VA_ARGS__;                                                                                            \
    }
#define SHUFFLE(name, source, is_inside)                                                                               \
    template <class T> T name(uint mask, T x, int operand, int width) {                                                \
        int lane = own_lane(), first = lane / width * width, other = source;                                           \
        return from_lane(WITH_MASK, mask, x, is_inside ? other : lane);                                                \
    }

inline int count_in_block(bool vote) {
    const meeting *all = meet(IN_GROUP, 0, vote);
    int count = 0;
    for (uint i = 0; i < all->count; i++)
        count += all->is_present[i] && all->offers[i];
    return count;
}

// clang-format off
INTRINSIC(int, __popc, (uint a), count_ones(a))
INTRINSIC(int, __popcll, (ulong a), count_ones(a))
INTRINSIC(int, __clz, (int a), leading_zeros(a))
INTRINSIC(int, __clzll, (long a), leading_zeros(a))
INTRINSIC(int, __ffs, (int a), __builtin_ffs(a))
INTRINSIC(int, __mulhi, (int a, int b), high_product(a, b))
INTRINSIC(uint, __umulhi, (uint a, uint b), high_product(a, b))
INTRINSIC(long, __mul64hi, (long a, long b), high_product(a, b))
INTRINSIC(ulong, __umul64hi, (ulong a, ulong b), high_product(a, b))
INTRINSIC(int, __mul24, (int a, int b), (a << 8 >> 8) * (b << 8 >> 8))
INTRINSIC(uint, __umul24, (uint a, uint b), (a & 0xffffff) * (b & 0xffffff))
INTRINSIC(uint, __float_as_uint, (float a), reinterpret<uint>(a))
INTRINSIC(long, __double_as_longlong, (double a), reinterpret<long>(a))

ATOMICS(atomicAdd, atomicSub, atomicMin, atomicMax, atomicAnd, atomicOr, atomicXor, atomicExch, atomicCAS)

INTRINSIC(void, __threadfence, ())
INTRINSIC(void, __syncthreads, (), (void)meet(IN_GROUP, 0, 0))
INTRINSIC(int, __syncthreads_count, (int vote), count_in_block(vote))
INTRINSIC(int, __syncthreads_or, (int vote), count_in_block(vote) != 0)
INTRINSIC(int, __syncthreads_and, (int vote), count_in_block(!vote) == 0)

INTRINSIC(uint, __ballot_sync, (uint mask, int vote), ballot(WITH_MASK, mask, vote))
INTRINSIC(int, __any_sync, (uint mask, int vote), __ballot_sync(mask, vote) != 0)
INTRINSIC(int, __all_sync, (uint mask, int vote), __ballot_sync(mask, !vote) == 0)
SHUFFLE(__shfl_sync, first + (operand & (width - 1)), true)
SHUFFLE(__shfl_up_sync, lane - operand, other >= first)
SHUFFLE(__shfl_down_sync, lane + operand, other < first + width)
SHUFFLE(__shfl_xor_sync, lane ^ operand, other < first + width)
// clang-format on

} // namespace cuda
