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
// holds one of the words, as frontend/cuda/language.c tells by defining `__named_word` as ND_NAMED.
#define ND_KEEP(...) __VA_ARGS__
#define ND_DROP(...)
#define ND_NAMED , ND_KEEP,
#define ND_SECOND(first, second, ...) second
#define ND_CHOOSE(...) ND_SECOND(__VA_ARGS__, ND_DROP, )
#define ND_IF_NAMED(a, b) ND_CHOOSE(ND_ANY_WORD __named_##a __named_##b)

// What these headers themselves refer to.
#define __named_uint3 ND_NAMED

// A template gives way to a plain function with the same parameters, so a source may bring its own.
#define ND_FUNCTION template <int = 0>
#define ND_FORMULA(Result, name, parameters, ...)                                                                      \
    ND_IF_NAMED(name, name)(ND_FUNCTION Result name parameters { return __VA_ARGS__; })

#pragma clang force_cuda_host_device begin

// A label is the mangled name of an OpenCL C builtin, to which frontend/cuda/language.c adds ND_BUILTIN_PREFIX.
namespace __cl {
template <bool, class T> struct only_if {};
template <class T> struct only_if<true, T> {
    typedef T type;
};
template <class T, class... Numbers> using for_numbers = typename only_if<(__is_arithmetic(Numbers) && ...), T>::type;
} // namespace __cl

extern "C" int printf(const char *, ...);

inline void *memcpy(void *to, const void *from, size_t bytes) {
    return __builtin_memcpy(to, from, bytes);
}
inline void *memset(void *to, int byte, size_t bytes) {
    return __builtin_memset(to, byte, bytes);
}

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

#pragma clang force_cuda_host_device end
