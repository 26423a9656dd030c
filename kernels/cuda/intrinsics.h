// CUDA's intrinsics: approximate maths, chosen roundings, conversions and bits.
#pragma clang force_cuda_host_device begin

#define ND_LABELLED(Result, name, parameters, label)                                                                   \
    ND_IF_NAMED(name, name)(ND_FUNCTION Result name parameters __asm__(label);)

// OpenCL's native_exp, native_sin and native_cos err by more than CUDA allows.
namespace __cl {
float sin(float) __asm__("_Z3sinf");
float cos(float) __asm__("_Z3cosf");
float exp2(float) __asm__("_Z4exp2f");
float log2(float) __asm__("_Z4log2f");
} // namespace __cl
float __expf(float) __asm__("_Z3expf");
float __exp10f(float) __asm__("_Z5exp10f");
float __logf(float) __asm__("_Z3logf");
float __log2f(float) __asm__("_Z4log2f");
float __log10f(float) __asm__("_Z5log10f");
float __sinf(float) __asm__("_Z3sinf");
float __cosf(float) __asm__("_Z3cosf");
float __tanf(float) __asm__("_Z10native_tanf");
ND_LABELLED(float, __tanhf, (float), "_Z4tanhf")
ND_FORMULA(void, __sincosf, (float x, float *sine, float *cosine), (void)(*sine = __cl::sin(x), *cosine = __cl::cos(x)))
ND_FORMULA(float, __powf, (float x, float y), __cl::exp2(y *__cl::log2(x)))
// A GPU multiplies by the reciprocal, which it takes to be zero where that would be denormal.
ND_FORMULA(float, __fdividef, (float x, float y),
           x / (__builtin_elementwise_abs(y) > 0x1p126f ? __builtin_elementwise_copysign(INFINITY, y) : y))
ND_FORMULA(float, __saturatef, (float x), x > 0 ? (x < 1 ? x : 1) : 0)
ND_FORMULA(float, __frsqrt_rn, (float x), 1 / __builtin_elementwise_sqrt((double)x))

// Arithmetic with a chosen rounding. Each is a function of its own, so no product fuses with a sum.

#define ND_INNER_ROUNDED(T, code)                                                                                      \
    T fma(T, T, T, T toward) __asm__("_Z14__directed_fma" code code code code);                                        \
    T divide(T, T, T toward) __asm__("_Z17__directed_divide" code code code);                                          \
    T sqrt(T, T toward) __asm__("_Z15__directed_sqrt" code code);
namespace __cl {
ND_INNER_ROUNDED(float, "f")
ND_INNER_ROUNDED(double, "d")
} // namespace __cl

// `zero` is the one that leaves the sign of a product alone.
#define ND_DIRECTED(T, prefix, fused, mode, toward, zero)                                                              \
    ND_FORMULA(T, prefix##add_##mode, (T x, T y), __cl::fma(x, (T)1, y, (T)toward))                                    \
    ND_FORMULA(T, prefix##sub_##mode, (T x, T y), __cl::fma(x, (T)1, -y, (T)toward))                                   \
    ND_FORMULA(T, prefix##mul_##mode, (T x, T y), __cl::fma(x, y, (T)zero, (T)toward))                                 \
    ND_FORMULA(T, prefix##div_##mode, (T x, T y), __cl::divide(x, y, (T)toward))                                       \
    ND_FORMULA(T, prefix##rcp_##mode, (T x), __cl::divide((T)1, x, (T)toward))                                         \
    ND_FORMULA(T, prefix##sqrt_##mode, (T x), __cl::sqrt(x, (T)toward))                                                \
    ND_FORMULA(T, fused##_##mode, (T x, T y, T z), __cl::fma(x, y, z, (T)toward))
#define ND_ROUNDED(T, prefix, fused)                                                                                   \
    ND_FORMULA(T, prefix##add_rn, (T x, T y), x + y)                                                                   \
    ND_FORMULA(T, prefix##sub_rn, (T x, T y), x - y)                                                                   \
    ND_FORMULA(T, prefix##mul_rn, (T x, T y), x *y)                                                                    \
    ND_FORMULA(T, prefix##div_rn, (T x, T y), x / y)                                                                   \
    ND_FORMULA(T, prefix##rcp_rn, (T x), 1 / x)                                                                        \
    ND_FORMULA(T, prefix##sqrt_rn, (T x), __builtin_elementwise_sqrt(x))                                               \
    ND_FORMULA(T, fused##_rn, (T x, T y, T z), __builtin_elementwise_fma(x, y, z))                                     \
    ND_DIRECTED(T, prefix, fused, rz, 0, -0.0)                                                                         \
    ND_DIRECTED(T, prefix, fused, ru, INFINITY, -0.0)                                                                  \
    ND_DIRECTED(T, prefix, fused, rd, -INFINITY, 0)
ND_ROUNDED(float, __f, __fmaf)
ND_ROUNDED(double, __d, __fma)

// Conversions. A cast to an integer already saturates as these do.

#define ND_TO_INTEGER(To, name, From)                                                                                  \
    ND_FORMULA(To, name##_rn, (From x), __builtin_elementwise_roundeven(x))                                            \
    ND_FORMULA(To, name##_rz, (From x), x)                                                                             \
    ND_FORMULA(To, name##_ru, (From x), __builtin_elementwise_ceil(x))                                                 \
    ND_FORMULA(To, name##_rd, (From x), __builtin_elementwise_floor(x))
#define ND_TO_REAL(To, name, From, label, code)                                                                        \
    ND_FORMULA(To, name##_rn, (From x), x)                                                                             \
    ND_LABELLED(To, name##_rz, (From), label "_rtz" code)                                                              \
    ND_LABELLED(To, name##_ru, (From), label "_rtp" code)                                                              \
    ND_LABELLED(To, name##_rd, (From), label "_rtn" code)
#define ND_CONVERSIONS(T, name, code)                                                                                  \
    ND_TO_INTEGER(T, __float2##name, float)                                                                            \
    ND_TO_INTEGER(T, __double2##name, double)                                                                          \
    ND_TO_REAL(float, __##name##2float, T, "_Z17convert_float", code)                                                  \
    ND_TO_REAL(double, __##name##2double, T, "_Z18convert_double", code)
ND_CONVERSIONS(int, int, "i")
ND_CONVERSIONS(uint, uint, "j")
ND_CONVERSIONS(long long, ll, "l")
ND_CONVERSIONS(unsigned long long, ull, "m")
ND_TO_REAL(float, __double2float, double, "_Z17convert_float", "d")

#define ND_REINTERPRET(A, a, B, b)                                                                                     \
    ND_FORMULA(B, __##a##_as_##b, (A x), __builtin_bit_cast(B, x))                                                     \
    ND_FORMULA(A, __##b##_as_##a, (B x), __builtin_bit_cast(A, x))
ND_REINTERPRET(float, float, int, int)
ND_REINTERPRET(float, float, uint, uint)
ND_REINTERPRET(double, double, long long, longlong)

#define ND_JOINED(high, low) ((ulong)(high) << 32 | (uint)(low))
ND_FORMULA(int, __double2hiint, (double x), __builtin_bit_cast(long, x) >> 32)
ND_FORMULA(int, __double2loint, (double x), __builtin_bit_cast(long, x))
ND_FORMULA(double, __hiloint2double, (int high, int low), __builtin_bit_cast(double, ND_JOINED(high, low)))

// Integers.

ND_LABELLED(int, __mulhi, (int, int), "_Z6mul_hiii")
ND_LABELLED(uint, __umulhi, (uint, uint), "_Z6mul_hijj")
ND_LABELLED(long long, __mul64hi, (long long, long long), "_Z6mul_hill")
ND_LABELLED(unsigned long long, __umul64hi, (unsigned long long, unsigned long long), "_Z6mul_himm")
ND_LABELLED(int, __hadd, (int, int), "_Z4haddii")
ND_LABELLED(uint, __uhadd, (uint, uint), "_Z4haddjj")
ND_LABELLED(int, __rhadd, (int, int), "_Z5rhaddii")
ND_LABELLED(uint, __urhadd, (uint, uint), "_Z5rhaddjj")
ND_FORMULA(int, __mul24, (int x, int y), (x << 8 >> 8) * (y << 8 >> 8))
ND_FORMULA(uint, __umul24, (uint x, uint y), (x & 0xffffff) * (y & 0xffffff))
ND_FORMULA(uint, __sad, (int x, int y, uint z), z + (x > y ? x - y : y - x))
ND_FORMULA(uint, __usad, (uint x, uint y, uint z), z + (x > y ? x - y : y - x))

ND_FORMULA(int, __popc, (uint x), __builtin_popcountg(x))
ND_FORMULA(int, __popcll, (unsigned long long x), __builtin_popcountg(x))
ND_FORMULA(int, __clz, (int x), __builtin_clzg((uint)x, 32))
ND_FORMULA(int, __clzll, (long long x), __builtin_clzg((ulong)x, 64))
ND_FORMULA(int, __ffs, (int x), __builtin_ctzg((uint)x, -1) + 1)
ND_FORMULA(int, __ffsll, (long long x), __builtin_ctzg((ulong)x, -1) + 1)
ND_FORMULA(uint, __brev, (uint x), __builtin_bitreverse32(x))
ND_FORMULA(unsigned long long, __brevll, (unsigned long long x), __builtin_bitreverse64(x))

ND_FORMULA(uint, __funnelshift_l, (uint low, uint high, uint n), __builtin_elementwise_fshl(high, low, n))
ND_FORMULA(uint, __funnelshift_r, (uint low, uint high, uint n), __builtin_elementwise_fshr(high, low, n))
ND_FORMULA(uint, __funnelshift_lc, (uint low, uint high, uint n),
           n < 32 ? __builtin_elementwise_fshl(high, low, n) : low)
ND_FORMULA(uint, __funnelshift_rc, (uint low, uint high, uint n),
           n < 32 ? __builtin_elementwise_fshr(high, low, n) : high)

#define ND_SUM_BYTES(Term, ...)                                                                                        \
    (Term(0, __VA_ARGS__) + Term(8, __VA_ARGS__) + Term(16, __VA_ARGS__) + Term(24, __VA_ARGS__))
#define ND_PICKED(at, ...) ((uint)(uint8_t)(ND_JOINED(y, x) >> (picks >> at / 2 & 7) * 8) << at)
#define ND_PRODUCT(at, Byte) ((Byte)(x >> at) * (Byte)(y >> at))
ND_FORMULA(uint, __byte_perm, (uint x, uint y, uint picks), ND_SUM_BYTES(ND_PICKED))
ND_FORMULA(int, __dp4a, (int x, int y, int z), z + ND_SUM_BYTES(ND_PRODUCT, int8_t))
ND_FORMULA(uint, __dp4a, (uint x, uint y, uint z), z + ND_SUM_BYTES(ND_PRODUCT, uint8_t))

#pragma clang force_cuda_host_device end
