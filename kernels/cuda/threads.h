// Threads, blocks and warps: their ids, what they do together, and how one fails.
#pragma clang force_cuda_host_device begin

namespace __cl {
size_t local_id(uint) __asm__("_Z12get_local_idj");
size_t group_id(uint) __asm__("_Z12get_group_idj");
size_t local_size(uint) __asm__("_Z23get_enqueued_local_sizej");
size_t group_count(uint) __asm__("_Z14get_num_groupsj");
uint lane() __asm__("_Z22get_sub_group_local_idv");
void barrier(uint) __asm__("_Z7barrierj");
int block_count(int) __asm__("_Z18__work_group_counti");
uint meet(uint kind, uint mask) __asm__("_Z11__warp_meetjj");
ulong shuffle_bits(uint kind, uint mask, ulong bits, uint lane) __asm__("_Z14__warp_shufflejjmj");
uint ballot(uint kind, uint mask, int predicate) __asm__("_Z13__warp_ballotjji");
void fail() __asm__("_Z16__fail_assertionv");

// These go on from `enum nd_barrier_kind` in kernels/builtins/abi.h.
enum : uint { converged = 2, active, syncwarp, ballot_sync, any_sync, all_sync, shfl, shfl_up, shfl_down, shfl_xor };

template <class T> auto shuffle(uint kind, uint mask, T value, uint lane) {
    auto promoted = +value;
    using Number = decltype(promoted);
    if constexpr (sizeof promoted == 4)
        return __builtin_bit_cast(Number, (uint)shuffle_bits(kind, mask, __builtin_bit_cast(uint, promoted), lane));
    else
        return __builtin_bit_cast(Number, shuffle_bits(kind, mask, __builtin_bit_cast(ulong, promoted), lane));
}
} // namespace __cl

inline void __trap() {
    __builtin_trap();
}
#define assert(...) ((__VA_ARGS__) ? (void)0 : __cl::fail())

// Threads and blocks.

#define ND_COORDINATE(name, query, dimension)                                                                          \
    static uint get_##name() {                                                                                         \
        return __cl::query(dimension);                                                                                 \
    }                                                                                                                  \
    __declspec(property(get = get_##name)) uint name;
#define ND_COORDINATES(name, query)                                                                                    \
    struct __##name {                                                                                                  \
        ND_COORDINATE(x, query, 0)                                                                                     \
        ND_COORDINATE(y, query, 1)                                                                                     \
        ND_COORDINATE(z, query, 2)                                                                                     \
        operator uint3() const {                                                                                       \
            return {x, y, z};                                                                                          \
        }                                                                                                              \
        operator dim3() const {                                                                                        \
            return {x, y, z};                                                                                          \
        }                                                                                                              \
    };                                                                                                                 \
    extern const __device__ __##name name;
ND_COORDINATES(threadIdx, local_id)
ND_COORDINATES(blockIdx, group_id)
ND_COORDINATES(blockDim, local_size)
ND_COORDINATES(gridDim, group_count)

constexpr int warpSize = 32;

inline void __syncthreads() {
    __cl::barrier(3);
}
inline int __syncthreads_count(int predicate) {
    return __cl::block_count(predicate);
}
inline int __syncthreads_and(int predicate) {
    return !__cl::block_count(!predicate);
}
inline int __syncthreads_or(int predicate) {
    return __cl::block_count(predicate) != 0;
}
inline void __threadfence_block() {
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
}
inline void __threadfence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
inline void __threadfence_system() {
    __threadfence();
}
template <class T> T __ldg(const T *p) {
    return *p;
}

// Warps. A lane waits until all that its mask names have finished, or have called the same function with that mask.

inline void __syncwarp(uint mask = ~0U) {
    __cl::meet(__cl::syncwarp, mask);
}
inline uint __activemask() {
    return __cl::meet(__cl::active, ~0U);
}

// The forms from before CUDA 9 have no mask. They involve the lanes that reach the call together.
#define ND_VOTE(Result, name, vote, test)                                                                              \
    ND_IF_NAMED(__##name, __##name##_sync)(                                                                            \
        inline Result __##name##_sync(uint mask, int predicate) {                                                      \
            return __cl::ballot(__cl::name##_sync, mask, vote) test;                                                   \
        } inline Result __##name(int predicate) { return __cl::ballot(__cl::converged, ~0U, vote) test; })
ND_VOTE(uint, ballot, predicate, )
ND_VOTE(int, any, predicate, != 0)
ND_VOTE(int, all, !predicate, == 0)

// A shuffle from beyond the caller's segment of the warp gives the caller's own value.
#define ND_SHUFFLE(name, Operand, source, is_inside)                                                                   \
    ND_IF_NAMED(__##name, __##name##_sync)(                                                                            \
        inline uint __##name##_source(uint operand, uint last) {                                                       \
            uint lane = __cl::lane();                                                                                  \
            return (is_inside) ? (source) : lane;                                                                      \
        } template <class T>                                                                                           \
        auto __##name##_sync(uint mask, T value, Operand operand, int width = warpSize) {                              \
            return __cl::shuffle(__cl::name, mask, value, __##name##_source(operand & 31, width - 1));                 \
        } template <class T>                                                                                           \
        auto __##name(T value, Operand operand, int width = warpSize) {                                                \
            return __cl::shuffle(__cl::converged, ~0U, value, __##name##_source(operand & 31, width - 1));             \
        })
ND_SHUFFLE(shfl, int, (lane & ~last) | (operand & last), true)
ND_SHUFFLE(shfl_up, uint, lane - operand, (lane & last) >= operand)
ND_SHUFFLE(shfl_down, uint, lane + operand, (lane & last) + operand <= last)
ND_SHUFFLE(shfl_xor, int, lane ^ operand, (lane ^ operand) <= (lane | last))

#pragma clang force_cuda_host_device end
