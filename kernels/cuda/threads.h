// Threads, blocks and warps: their ids, what they do together, and how one fails.
#pragma clang force_cuda_host_device begin

namespace __cl {
size_t local_id(uint) __asm__("_Z12get_local_idj");
size_t group_id(uint) __asm__("_Z12get_group_idj");
size_t local_size(uint) __asm__("_Z23get_enqueued_local_sizej");
size_t group_count(uint) __asm__("_Z14get_num_groupsj");
uint lane() __asm__("_Z22get_sub_group_local_idv");
void barrier(uint) __asm__("_Z7barrierj");
void warp_barrier(uint) __asm__("_Z17sub_group_barrierj");
int block_sum(int) __asm__("_Z21work_group_reduce_addi");
int block_all(int) __asm__("_Z14work_group_alli");
int block_any(int) __asm__("_Z14work_group_anyi");
uint warp_or(uint) __asm__("_Z31sub_group_non_uniform_reduce_orj");
int shuffle(int, uint) __asm__("_Z17sub_group_shuffleij");
uint shuffle(uint, uint) __asm__("_Z17sub_group_shufflejj");
long shuffle(long, uint) __asm__("_Z17sub_group_shufflelj");
ulong shuffle(ulong, uint) __asm__("_Z17sub_group_shufflemj");
long long shuffle(long long, uint) __asm__("_Z17sub_group_shufflelj");
unsigned long long shuffle(unsigned long long, uint) __asm__("_Z17sub_group_shufflemj");
float shuffle(float, uint) __asm__("_Z17sub_group_shufflefj");
double shuffle(double, uint) __asm__("_Z17sub_group_shuffledj");

// The private array's name makes the overrun read as a failed assertion.
inline void fail() {
    volatile char __assertion[1];
    __assertion[1] = 0;
}
} // namespace __cl

inline void __trap() {
    __cl::fail();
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
    return __cl::block_sum(predicate != 0);
}
inline int __syncthreads_and(int predicate) {
    return __cl::block_all(predicate);
}
inline int __syncthreads_or(int predicate) {
    return __cl::block_any(predicate);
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

// Warps. The lanes that take part are those that reach the call together.

inline void __syncwarp(uint mask = ~0U) {
    __cl::warp_barrier(3);
}
inline uint __ballot_sync(uint mask, int predicate) {
    return __cl::warp_or((uint)(predicate != 0) << __cl::lane()) & mask;
}
inline uint __activemask() {
    return __ballot_sync(~0U, 1);
}
inline int __any_sync(uint mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}
inline int __all_sync(uint mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}

// A shuffle from a lane beyond the warp gives the caller's own value, so a segment of the full width needs no test.
#define ND_SHUFFLE(name, Operand, source, is_inside)                                                                   \
    template <class T> auto name(uint mask, T value, Operand operand, int width = warpSize) {                          \
        uint lane = __cl::lane(), last = width - 1;                                                                    \
        return __cl::shuffle(value, (width == warpSize) | (is_inside) ? (source) : lane);                              \
    }
ND_SHUFFLE(__shfl_sync, int, (lane & ~last) | (operand & last), true)
ND_SHUFFLE(__shfl_up_sync, uint, lane - operand, (lane & last) >= operand)
ND_SHUFFLE(__shfl_down_sync, uint, lane + operand, (lane & last) + operand <= last)
ND_SHUFFLE(__shfl_xor_sync, int, lane ^ operand, (lane ^ operand) <= (lane | last))

// The forms from before CUDA 9.
#define __shfl(...) __shfl_sync(~0U, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0U, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0U, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0U, __VA_ARGS__)
#define __ballot(...) __ballot_sync(~0U, __VA_ARGS__)
#define __any(...) __any_sync(~0U, __VA_ARGS__)
#define __all(...) __all_sync(~0U, __VA_ARGS__)

#pragma clang force_cuda_host_device end
