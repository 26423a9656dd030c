// <math.h>, with the overloads of <cmath> and CUDA's additions.
#pragma clang force_cuda_host_device begin

// `code` is the mangled type.
#define ND_INNER_FUNCTIONS(T, code)                                                                                    \
    T sincos(T, T *) __asm__("_Z6sincos" code "PU3AS4" code);                                                          \
    int ilogb(T) __asm__("_Z5ilogb" code);                                                                             \
    T ldexp(T, int) __asm__("_Z5ldexp" code "i");                                                                      \
    T min(T, T) __asm__("_Z14__ordered_fmin" code code);                                                               \
    T max(T, T) __asm__("_Z14__ordered_fmax" code code);                                                               \
    T round(T) __asm__("_Z5round" code);                                                                               \
    T erfc(T) __asm__("_Z4erfc" code);                                                                                 \
    T cbrt(T) __asm__("_Z4cbrt" code);                                                                                 \
    T sinpi(T) __asm__("_Z5sinpi" code);                                                                               \
    T cospi(T) __asm__("_Z5cospi" code);
namespace __cl {
ND_INNER_FUNCTIONS(float, "f")
ND_INNER_FUNCTIONS(double, "d")
} // namespace __cl

// A function of one name, in the three forms that C and C++ give it. Arguments of other or mixed types become doubles.
// `Define` takes the name of the form, its type, the mangled type and what follows here.
// clang-format off
#define ND_OVERLOADS(name, Mixed, Define, ...)                                                                         \
    Define(name, float, "f", __VA_ARGS__) Define(name, double, "d", __VA_ARGS__) Mixed(name)
#define ND_IN_STD(name) namespace std { using ::name, ::name##f; }
#define ND_FORMS(name, Mixed, Define, ...)                                                                             \
    ND_IF_NAMED(name, name##f)(                                                                                        \
        ND_OVERLOADS(name, Mixed, Define, __VA_ARGS__) Define(name##f, float, "f", __VA_ARGS__) ND_IN_STD(name))
// Here the form for float is a plain function, so that its name alone can be a template's argument.
#define ND_PLAIN_FORMS(name, parameters, arguments, ...)                                                               \
    ND_IF_NAMED(name, name##f)(                                                                                        \
        ND_OVERLOADS(name, __VA_ARGS__) inline float name##f parameters { return name arguments; } ND_IN_STD(name))
#define ND_FORMS_1(name, ...) ND_PLAIN_FORMS(name, (float x), (x), ND_ONE, __VA_ARGS__)
#define ND_FORMS_2(name, ...) ND_PLAIN_FORMS(name, (float x, float y), (x, y), ND_TWO, __VA_ARGS__)

#define ND_NONE(name)
#define ND_ONE(name)                                                                                                   \
    template <int = 0, class A, __cl::for_numbers<int, A> = 0> auto name(A x) { return name((double)x); }
#define ND_TWO(name)                                                                                                   \
    template <int = 0, class A, class B> __cl::for_numbers<double, A, B> name(A x, B y) {                              \
        return name((double)x, (double)y);                                                                             \
    }
#define ND_THREE(name)                                                                                                 \
    template <int = 0, class A, class B, class C> __cl::for_numbers<double, A, B, C> name(A x, B y, C z) {             \
        return name((double)x, (double)y, (double)z);                                                                  \
    }
// Only the first argument decides.
#define ND_FIRST(name)                                                                                                 \
    template <int = 0, class A, class B> typename __cl::only_if<__is_integral(A), double>::type name(A x, B y) {       \
        return name((double)x, y);                                                                                     \
    }

#define ND_BUILTIN_1(name, T, code, label) ND_FUNCTION T name(T) __asm__("_Z" #label code);
#define ND_BUILTIN_2(name, T, code, label) ND_FUNCTION T name(T, T) __asm__("_Z" #label code code);
#define ND_BUILTIN_3(name, T, code, label) ND_FUNCTION T name(T, T, T) __asm__("_Z" #label code code code);
#define ND_UNARY(length, name) ND_FORMS_1(name, ND_BUILTIN_1, length##name)
#define ND_BINARY(length, name) ND_FORMS_2(name, ND_BUILTIN_2, length##name)

ND_UNARY(3, cos) ND_UNARY(3, erf) ND_UNARY(3, exp) ND_UNARY(3, log) ND_UNARY(3, sin) ND_UNARY(3, tan)
ND_UNARY(4, acos) ND_UNARY(4, asin) ND_UNARY(4, atan) ND_UNARY(4, cbrt) ND_UNARY(4, ceil) ND_UNARY(4, cosh)
ND_UNARY(4, erfc) ND_UNARY(4, exp2) ND_UNARY(4, fabs) ND_UNARY(4, log2) ND_UNARY(4, logb) ND_UNARY(4, rint)
ND_UNARY(4, sinh) ND_UNARY(4, sqrt) ND_UNARY(4, tanh)
ND_UNARY(5, acosh) ND_UNARY(5, asinh) ND_UNARY(5, atanh) ND_UNARY(5, cospi) ND_UNARY(5, exp10) ND_UNARY(5, expm1)
ND_UNARY(5, floor) ND_UNARY(5, log10) ND_UNARY(5, log1p) ND_UNARY(5, round) ND_UNARY(5, rsqrt) ND_UNARY(5, sinpi)
ND_UNARY(5, trunc) ND_UNARY(6, lgamma) ND_UNARY(6, tgamma)
ND_BINARY(3, pow) ND_BINARY(4, fdim) ND_BINARY(4, fmod) ND_BINARY(5, atan2) ND_BINARY(5, hypot) ND_BINARY(8, copysign)
ND_BINARY(9, nextafter) ND_BINARY(9, remainder)
ND_FORMS_1(nearbyint, ND_BUILTIN_1, 4rint)
ND_FORMS(fma, ND_THREE, ND_BUILTIN_3, 3fma)

#define ND_SCALING(name, T, code, ...) ND_FUNCTION T name(T, int) __asm__("_Z5ldexp" code "i");
#define ND_FREXP(name, T, code, ...) ND_FUNCTION T name(T, int *) __asm__("_Z5frexp" code "PU3AS4i");
#define ND_MODF(name, T, code, ...) ND_FUNCTION T name(T, T *) __asm__("_Z4modf" code "PU3AS4" code);
#define ND_REMQUO(name, T, code, ...) ND_FUNCTION T name(T, T, int *) __asm__("_Z6remquo" code code "PU3AS4i");
ND_FORMS(ldexp, ND_FIRST, ND_SCALING)
ND_FORMS(scalbn, ND_FIRST, ND_SCALING)
ND_FORMS(frexp, ND_FIRST, ND_FREXP)
ND_FORMS(modf, ND_NONE, ND_MODF)
ND_FORMS(remquo, ND_NONE, ND_REMQUO)

#define ND_OF_X(name, T, code, ...) ND_FUNCTION auto name(T x) { return __VA_ARGS__; }
#define ND_OF_X_Y(name, T, code, ...) ND_FUNCTION T name(T x, T y) { return __VA_ARGS__; }
#define ND_OF_X_N(name, T, code, ...) ND_FUNCTION T name(T x, long n) { return __VA_ARGS__; }
#define ND_INTO_TWO(name, T, code, ...) ND_FUNCTION void name(T x, T *sine, T *cosine) { __VA_ARGS__; }
ND_FORMS(lrint, ND_ONE, ND_OF_X, (long)__builtin_elementwise_roundeven(x))
ND_FORMS(llrint, ND_ONE, ND_OF_X, (long long)__builtin_elementwise_roundeven(x))
ND_FORMS(lround, ND_ONE, ND_OF_X, (long)__cl::round(x))
ND_FORMS(llround, ND_ONE, ND_OF_X, (long long)__cl::round(x))
ND_FORMS(ilogb, ND_ONE, ND_OF_X, x == x ? __cl::ilogb(x) : INT_MIN)
ND_FORMS_1(normcdf, ND_OF_X, __cl::erfc(x * (decltype(x))-M_SQRT1_2) / 2)
ND_FORMS(rcbrt, ND_ONE, ND_OF_X, 1 / __cl::cbrt(x))
ND_FORMS(isnan, ND_ONE, ND_OF_X, x != x)
ND_FORMS(isinf, ND_ONE, ND_OF_X, __builtin_elementwise_abs(x) == INFINITY)
ND_FORMS(isfinite, ND_ONE, ND_OF_X, __builtin_elementwise_abs(x) < INFINITY)
ND_FORMS(signbit, ND_ONE, ND_OF_X, __builtin_elementwise_copysign((decltype(x))1, x) < 0)
ND_FORMS_2(fmin, ND_OF_X_Y, __cl::min(x, y))
ND_FORMS_2(fmax, ND_OF_X_Y, __cl::max(x, y))
ND_FORMS(scalbln, ND_FIRST, ND_OF_X_N, __cl::ldexp(x, n < INT_MIN ? INT_MIN : n > INT_MAX ? INT_MAX : n))
ND_FORMS(sincos, ND_NONE, ND_INTO_TWO, *sine = __cl::sincos(x, cosine))
ND_FORMS(sincospi, ND_NONE, ND_INTO_TWO, *sine = __cl::sinpi(x), *cosine = __cl::cospi(x))

ND_FORMULA(float, fdividef, (float x, float y), x / y)
ND_FORMULA(float, nanf, (const char *), NAN)
ND_FORMULA(double, nan, (const char *), NAN)

#define ND_EXTREME(T, name, operation) ND_FORMULA(T, name, (T x, T y), __builtin_elementwise_##operation(x, y))
#define ND_EXTREMES(name)                                                                                              \
    ND_EXTREME(int, name, name)                                                                                        \
    ND_EXTREME(uint, name, name)                                                                                       \
    ND_EXTREME(long, name, name)                                                                                       \
    ND_EXTREME(ulong, name, name)                                                                                      \
    ND_EXTREME(long long, name, name)                                                                                  \
    ND_EXTREME(unsigned long long, name, name)                                                                         \
    ND_FORMULA(float, name, (float x, float y), __cl::name(x, y))                                                      \
    ND_FORMULA(double, name, (double x, double y), __cl::name(x, y))                                                   \
    ND_EXTREME(uint, u##name, name)                                                                                    \
    ND_EXTREME(long long, ll##name, name)                                                                              \
    ND_EXTREME(unsigned long long, ull##name, name)                                                                    \
    ND_IF_NAMED(name, name)(ND_MIXED_EXTREME(name))
// The second serves only calls that spell out the type, as in std::min<int>(a, b).
#define ND_MIXED_EXTREME(name)                                                                                         \
    template <int = 0, class A, class B> __cl::for_numbers<decltype(A() + B()), A, B> name(A x, B y) {                 \
        return name((decltype(x + y))x, (decltype(x + y))y);                                                           \
    }                                                                                                                  \
    namespace std {                                                                                                    \
    using ::name;                                                                                                      \
    template <class T> T name(__cl::for_numbers<T, T> x, __cl::for_numbers<T, T> y) { return ::name(x, y); }           \
    }
ND_EXTREMES(min)
ND_EXTREMES(max)

#define ND_ABS(T, name) ND_FORMULA(T, name, (T x), __builtin_elementwise_abs(x))
ND_ABS(int, abs) ND_ABS(long, abs) ND_ABS(long long, abs) ND_ABS(float, abs) ND_ABS(double, abs)
ND_ABS(long, labs) ND_ABS(long long, llabs)

#pragma clang force_cuda_host_device end

namespace std {
ND_IF_NAMED(abs, abs)(using ::abs;)
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
using ::memcpy, ::memset, ::printf, ::ptrdiff_t, ::size_t;
} // namespace std
