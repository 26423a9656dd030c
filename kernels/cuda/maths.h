// Maths. Where C++ mangles a name as OpenCL C does, a declaration is enough.
#pragma clang force_cuda_host_device begin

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
