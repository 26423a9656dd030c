// What a CUDA source sees without including anything, in terms of OpenCL C's builtins.
#define __CUDACC__ 1
#undef __CUDA_ARCH__
#define __CUDA_ARCH__ 700

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __device__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __grid_constant__

#define NULL __null
#define CHAR_BIT 8
#define UCHAR_MAX 255
#define SHRT_MAX __SHRT_MAX__
#define SHRT_MIN (-SHRT_MAX - 1)
#define USHRT_MAX 65535
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX __UINT32_MAX__
#define LONG_MAX __LONG_MAX__
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX __UINT64_MAX__
#define LLONG_MAX __LONG_LONG_MAX__
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX (~0ULL)
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX LONG_MAX
#define INT64_MIN LONG_MIN
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_MAX __DBL_MAX__
#define DBL_MIN __DBL_MIN__
#define DBL_EPSILON __DBL_EPSILON__
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF INFINITY
#define HUGE_VAL __builtin_inf()
#define M_E 2.718281828459045
#define M_LN2 0.6931471805599453
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 (M_SQRT2 / 2)

typedef unsigned char uint8_t;
typedef unsigned short uint16_t, ushort;
typedef unsigned uint32_t, uint;
typedef unsigned long uint64_t, ulong, size_t, uintptr_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t, ptrdiff_t, intptr_t;

// Parsing every definition here would take most of a build. So ND_IF_NAMED(a, b)(code) drops the code unless the source
// holds one of the two words, as frontend/cuda.c tells by defining `__named_word` as ND_NAMED.
#define ND_KEEP(...) __VA_ARGS__
#define ND_DROP(...)
#define ND_NAMED , ND_KEEP,
#define ND_SECOND(first, second, ...) second
#define ND_CHOOSE(...) ND_SECOND(__VA_ARGS__, ND_DROP, )
#define ND_IF_NAMED(a, b) ND_CHOOSE(ND_ANY_WORD __named_##a __named_##b)

// What this file itself refers to.
#define __named_uint3 ND_NAMED
#define __named_isfinite ND_NAMED
#define __named_isinf ND_NAMED
#define __named_isnan ND_NAMED
#define __named___clzll ND_NAMED

#pragma clang force_cuda_host_device begin

// A label is the mangled name of an OpenCL C builtin.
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
float sincos(float, float *) __asm__("_Z6sincosfPU3AS4f");
double sincos(double, double *) __asm__("_Z6sincosdPU3AS4d");

template <bool, class T> struct only_if {};
template <class T> struct only_if<true, T> {
    typedef T type;
};
template <class T, class... Numbers> using for_numbers = typename only_if<(__is_arithmetic(Numbers) && ...), T>::type;

// The private array's name makes the overrun read as a failed assertion.
inline void fail() {
    volatile char __assertion[1];
    __assertion[1] = 0;
}
} // namespace __cl

extern "C" int printf(const char *, ...);

inline void *memcpy(void *to, const void *from, size_t bytes) {
    return __builtin_memcpy(to, from, bytes);
}
inline void *memset(void *to, int byte, size_t bytes) {
    return __builtin_memset(to, byte, bytes);
}

inline void __trap() {
    __cl::fail();
}
#define assert(...) ((__VA_ARGS__) ? (void)0 : __cl::fail())

// Vector types. The annotation lets a NumPy array of shape (n, 4) stand for float4s.

#define ND_VECTOR(T, name, alignment, parameters, ...)                                                                 \
    ND_IF_NAMED(name, make_##name)(                                                                                    \
        struct __attribute__((annotate("vector"), aligned(alignment))) name { T __VA_ARGS__; };                        \
        constexpr name make_##name parameters { return {__VA_ARGS__}; })
#define ND_VECTORS(T, name)                                                                                            \
    ND_VECTOR(T, name##1, sizeof(T), (T x), x)                                                                         \
    ND_VECTOR(T, name##2, 2 * sizeof(T), (T x, T y), x, y)                                                             \
    ND_VECTOR(T, name##3, sizeof(T), (T x, T y, T z), x, y, z)                                                         \
    ND_VECTOR(T, name##4, sizeof(T) < 4 ? 4 * sizeof(T) : 16, (T x, T y, T z, T w), x, y, z, w)
ND_VECTORS(signed char, char)
ND_VECTORS(unsigned char, uchar)
ND_VECTORS(short, short)
ND_VECTORS(ushort, ushort)
ND_VECTORS(int, int)
ND_VECTORS(uint, uint)
ND_VECTORS(long, long)
ND_VECTORS(ulong, ulong)
ND_VECTORS(long long, longlong)
ND_VECTORS(unsigned long long, ulonglong)
ND_VECTORS(float, float)
ND_VECTORS(double, double)

struct dim3 {
    uint x, y, z;
    constexpr dim3(uint x = 1, uint y = 1, uint z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const {
        return {x, y, z};
    }
};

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

// Atomics. Programs build locks from exchanges, so those keep an order.

// clang-format off
#define ND_ATOMIC(T, name, ...)                                                                                        \
    ND_IF_NAMED(name, name##_block)(                                                                                   \
        inline T name(T *p, T x) { __VA_ARGS__; }                                                                      \
        inline T name##_block(T *p, T x) { return name(p, x); })
// clang-format on
#define ND_FETCH(T, name, operation) ND_ATOMIC(T, name, return __atomic_fetch_##operation(p, x, __ATOMIC_RELAXED))
#define ND_INTEGER_ATOMICS(T)                                                                                          \
    ND_FETCH(T, atomicAdd, add)                                                                                        \
    ND_FETCH(T, atomicSub, sub)                                                                                        \
    ND_FETCH(T, atomicMin, min)                                                                                        \
    ND_FETCH(T, atomicMax, max)                                                                                        \
    ND_FETCH(T, atomicAnd, and)                                                                                        \
    ND_FETCH(T, atomicOr, or)                                                                                          \
    ND_FETCH(T, atomicXor, xor)                                                                                        \
    ND_ATOMIC(T, atomicExch, return __atomic_exchange_n(p, x, __ATOMIC_SEQ_CST))                                       \
    inline T atomicCAS(T *p, T expected, T x) {                                                                        \
        return __sync_val_compare_and_swap(p, expected, x);                                                            \
    }
ND_INTEGER_ATOMICS(int)
ND_INTEGER_ATOMICS(uint)
ND_INTEGER_ATOMICS(long long)
ND_INTEGER_ATOMICS(unsigned long long)
ND_FETCH(float, atomicAdd, add)
ND_FETCH(double, atomicAdd, add)
ND_ATOMIC(float, atomicExch, return __builtin_bit_cast(float, atomicExch((int *)p, __builtin_bit_cast(int, x))))

#define ND_WRAPPING(name, next)                                                                                        \
    ND_ATOMIC(uint, name,                                                                                              \
              for (uint old = __atomic_load_n(p, __ATOMIC_RELAXED), seen;;                                             \
                   old = seen) if ((seen = atomicCAS(p, old, next)) == old) return old)
ND_WRAPPING(atomicInc, old >= x ? 0 : old + 1)
ND_WRAPPING(atomicDec, old == 0 || old > x ? x : old - 1)

// Maths. Where C++ mangles a name as OpenCL C does, a declaration is enough.

// clang-format off
#define ND_UNARY(name)                                                                                                 \
    float name(float);                                                                                                 \
    double name(double);                                                                                               \
    ND_IF_NAMED(name, name##f)(                                                                                        \
        inline float name##f(float x) { return name(x); }                                                              \
        template <class T> __cl::for_numbers<double, T> name(T x) { return name((double)x); })
#define ND_BINARY(name)                                                                                                \
    float name(float, float);                                                                                          \
    double name(double, double);                                                                                       \
    ND_IF_NAMED(name, name##f)(                                                                                        \
        inline float name##f(float x, float y) { return name(x, y); }                                                  \
        template <class A, class B> __cl::for_numbers<double, A, B> name(A x, B y) {                                   \
            return name((double)x, (double)y);                                                                         \
        })
#define ND_UNARY_FUNCTIONS(X)                                                                                          \
    X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(cospi) X(erf) X(erfc) X(exp)   \
    X(exp10) X(exp2) X(expm1) X(fabs) X(floor) X(lgamma) X(log) X(log10) X(log1p) X(log2) X(logb) X(rint) X(round)     \
    X(rsqrt) X(sin) X(sinh) X(sinpi) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc)
#define ND_BINARY_FUNCTIONS(X)                                                                                         \
    X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)
// clang-format on
ND_UNARY_FUNCTIONS(ND_UNARY)
ND_BINARY_FUNCTIONS(ND_BINARY)

#define ND_FORMULA(Result, name, parameters, ...)                                                                      \
    ND_IF_NAMED(name, name)(inline Result name parameters { return __VA_ARGS__; })
// `f` ends the function's name, and `code` is the mangled type.
#define ND_REAL_FUNCTIONS(T, f, code)                                                                                  \
    T fma##f(T, T, T) __asm__("_Z3fma" code code code);                                                                \
    T ldexp##f(T, int) __asm__("_Z5ldexp" code "i");                                                                   \
    T scalbn##f(T, int) __asm__("_Z5ldexp" code "i");                                                                  \
    T frexp##f(T, int *) __asm__("_Z5frexp" code "PU3AS4i");                                                           \
    T modf##f(T, T *) __asm__("_Z4modf" code "PU3AS4" code);                                                           \
    T nearbyint##f(T) __asm__("_Z4rint" code);                                                                         \
    int ilogb##f(T) __asm__("_Z5ilogb" code);                                                                          \
    long lrint##f(T) __asm__("_Z20convert_long_sat_rte" code);                                                         \
    ND_FORMULA(long, lround##f, (T x), lrint##f(round(x)))                                                             \
    ND_FORMULA(T, normcdf##f, (T x), erfc(x *(T) - M_SQRT1_2) / 2)                                                     \
    ND_FORMULA(void, sincos##f, (T x, T * sine, T * cosine), (void)(*sine = __cl::sincos(x, cosine)))
ND_REAL_FUNCTIONS(float, f, "f")
ND_REAL_FUNCTIONS(float, , "f")
ND_REAL_FUNCTIONS(double, , "d")

#define ND_REAL_OVERLOADS(T, code, prefix)                                                                             \
    T pow(T, int) __asm__("_Z4pown" code "i");                                                                         \
    T abs(T) __asm__("_Z4fabs" code);                                                                                  \
    T __##prefix##sqrt_rn(T) __asm__("_Z4sqrt" code);                                                                  \
    ND_FORMULA(bool, isnan, (T x), x != x)                                                                             \
    ND_FORMULA(bool, isinf, (T x), fabs(x) == INFINITY)                                                                \
    ND_FORMULA(bool, isfinite, (T x), fabs(x) < INFINITY)                                                              \
    ND_FORMULA(bool, signbit, (T x), copysign((T)1, x) < 0)                                                            \
    ND_FORMULA(T, __##prefix##add_rn, (T x, T y), x + y)                                                               \
    ND_FORMULA(T, __##prefix##sub_rn, (T x, T y), x - y)                                                               \
    ND_FORMULA(T, __##prefix##mul_rn, (T x, T y), x *y)                                                                \
    ND_FORMULA(T, __##prefix##div_rn, (T x, T y), x / y)                                                               \
    ND_FORMULA(T, __##prefix##rcp_rn, (T x), 1 / x)
ND_REAL_OVERLOADS(float, "f", f)
ND_REAL_OVERLOADS(double, "d", d)

#define ND_EXTREME(name, is_first)                                                                                     \
    template <class A, class B> __cl::for_numbers<decltype(A() + B()), A, B> name(A first, B second) {                 \
        decltype(A() + B()) x = first, y = second;                                                                     \
        if constexpr (__is_floating_point(decltype(x)))                                                                \
            return f##name(x, y);                                                                                      \
        else                                                                                                           \
            return is_first ? x : y;                                                                                   \
    }
ND_EXTREME(min, x < y)
ND_EXTREME(max, x > y)

int abs(int) __asm__("_Z3absi");
long abs(long) __asm__("_Z3absl");
long labs(long) __asm__("_Z3absl");
long long abs(long long) __asm__("_Z3absl");
long long llabs(long long) __asm__("_Z3absl");

// Intrinsics.

float __expf(float) __asm__("_Z10native_expf");
float __exp10f(float) __asm__("_Z12native_exp10f");
float __logf(float) __asm__("_Z10native_logf");
float __log2f(float) __asm__("_Z11native_log2f");
float __log10f(float) __asm__("_Z12native_log10f");
float __sinf(float) __asm__("_Z10native_sinf");
float __cosf(float) __asm__("_Z10native_cosf");
float __tanf(float) __asm__("_Z10native_tanf");
float __powf(float, float) __asm__("_Z11native_powrff");
float __fdividef(float, float) __asm__("_Z13native_divideff");
float fdividef(float, float) __asm__("_Z13native_divideff");
float __frsqrt_rn(float) __asm__("_Z5rsqrtf");
float __fmaf_rn(float, float, float) __asm__("_Z3fmafff");
double __fma_rn(double, double, double) __asm__("_Z3fmaddd");
ND_FORMULA(void, __sincosf, (float x, float *sine, float *cosine), (void)(*sine = __sinf(x), *cosine = __cosf(x)))
ND_FORMULA(float, __saturatef, (float x), fmin(fmax(x, 0.0f), 1.0f))

int __popc(uint) __asm__("_Z8popcountj");
int __clz(int) __asm__("_Z3clzi");
int __mul24(int, int) __asm__("_Z5mul24ii");
uint __umul24(uint, uint) __asm__("_Z5mul24jj");
int __mulhi(int, int) __asm__("_Z6mul_hiii");
uint __umulhi(uint, uint) __asm__("_Z6mul_hijj");
long long __mul64hi(long long, long long) __asm__("_Z6mul_hill");
unsigned long long __umul64hi(unsigned long long, unsigned long long) __asm__("_Z6mul_himm");
ND_FORMULA(int, __popcll, (unsigned long long x), __builtin_popcountg(x))
ND_FORMULA(int, __clzll, (long long x), __builtin_clzg((ulong)x, 64))
ND_FORMULA(int, __ffs, (int x), x ? 32 - __clz(x & -x) : 0)
ND_FORMULA(int, __ffsll, (long long x), x ? 64 - __clzll(x & -x) : 0)
ND_FORMULA(uint, __brev, (uint x), __builtin_bitreverse32(x))
ND_FORMULA(unsigned long long, __brevll, (unsigned long long x), __builtin_bitreverse64(x))

#define ND_REINTERPRET(A, a, B, b)                                                                                     \
    ND_FORMULA(B, __##a##_as_##b, (A x), __builtin_bit_cast(B, x))                                                     \
    ND_FORMULA(A, __##b##_as_##a, (B x), __builtin_bit_cast(A, x))
ND_REINTERPRET(float, float, int, int)
ND_REINTERPRET(float, float, uint, uint)
ND_REINTERPRET(double, double, long long, longlong)

#define ND_CONVERT(To, name, From, label, code)                                                                        \
    To name##_rn(From) __asm__(label "_rte" code);                                                                     \
    To name##_rz(From) __asm__(label "_rtz" code);                                                                     \
    To name##_ru(From) __asm__(label "_rtp" code);                                                                     \
    To name##_rd(From) __asm__(label "_rtn" code);
ND_CONVERT(int, __float2int, float, "_Z19convert_int_sat", "f")
ND_CONVERT(uint, __float2uint, float, "_Z20convert_uint_sat", "f")
ND_CONVERT(int, __double2int, double, "_Z19convert_int_sat", "d")
ND_CONVERT(float, __int2float, int, "_Z17convert_float", "i")
ND_CONVERT(float, __uint2float, uint, "_Z17convert_float", "j")
ND_CONVERT(float, __double2float, double, "_Z17convert_float", "d")

#pragma clang force_cuda_host_device end

#define ND_USING(name) using ::name;
namespace std {
ND_UNARY_FUNCTIONS(ND_USING)
ND_BINARY_FUNCTIONS(ND_USING)
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
using ::memcpy, ::memset, ::abs, ::fma, ::isfinite, ::isinf, ::isnan, ::max, ::min, ::printf, ::ptrdiff_t, ::size_t;
} // namespace std
