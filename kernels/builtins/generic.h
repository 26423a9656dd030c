// Stamps a definition out over types and widths. A builtin is written once, for scalars, and lifted:
//
//     #define DEFINE_MIX(T, ...) ND_BUILTIN T mix(T x, T y, T a) { return x + (y - x) * a; }
//     ND_FLOATS(DEFINE_MIX)
//     ND_FLOATS(ND_TERNARY, mix)
#pragma once

#include "primitives.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define ND_BUILTIN __attribute__((overloadable))
#define ND_HELPER static inline __attribute__((overloadable, unused))

// Pastes after expanding: ND_JOIN(as_, ND_SIGNED(float))(x).
#define ND_JOIN(a, b) ND_PASTE(a, b)
#define ND_PASTE(a, b) a##b

// The integer types of the same size as a scalar type.
#define ND_SIGNED(T) ND_SIGNED_##T
#define ND_UNSIGNED(T) ND_JOIN(u, ND_SIGNED_##T)
#define ND_SIGNED_char char
#define ND_SIGNED_uchar char
#define ND_SIGNED_short short
#define ND_SIGNED_ushort short
#define ND_SIGNED_half short
#define ND_SIGNED_int int
#define ND_SIGNED_uint int
#define ND_SIGNED_float int
#define ND_SIGNED_long long
#define ND_SIGNED_ulong long
#define ND_SIGNED_double long

#define ND_BITS(T) (8 * (int)sizeof(T))

// The range of an integer type.
#define ND_IS_SIGNED(T) ((T) - 1 < 0)
#define ND_HIGHEST(T) ((T)(ULONG_MAX >> (64 - ND_BITS(T) + ND_IS_SIGNED(T))))
#define ND_LOWEST(T) ((T)~ND_HIGHEST(T))

// clang-format off

// Lists. Each calls M(item, ...) for each of its items, with an empty argument if there are no others.
#define ND_SIGNED_INTEGERS(M, ...) M(char, __VA_ARGS__) M(short, __VA_ARGS__) M(int, __VA_ARGS__) M(long, __VA_ARGS__)
#define ND_UNSIGNED_INTEGERS(M, ...) \
    M(uchar, __VA_ARGS__) M(ushort, __VA_ARGS__) M(uint, __VA_ARGS__) M(ulong, __VA_ARGS__)
#define ND_INTEGERS(M, ...) ND_SIGNED_INTEGERS(M, __VA_ARGS__) ND_UNSIGNED_INTEGERS(M, __VA_ARGS__)
#define ND_FLOATS(M, ...) M(half, __VA_ARGS__) M(float, __VA_ARGS__) M(double, __VA_ARGS__)
#define ND_NUMBERS(M, ...) ND_INTEGERS(M, __VA_ARGS__) ND_FLOATS(M, __VA_ARGS__)

#define ND_VECTOR_WIDTHS(M, ...) \
    M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)
// The scalar's width is empty, so that T##n names its type too.
#define ND_WIDTHS(M, ...) M(, __VA_ARGS__) ND_VECTOR_WIDTHS(M, __VA_ARGS__)

#define ND_WRITABLE_SPACES(M, ...) \
    M(private, __VA_ARGS__) M(global, __VA_ARGS__) M(local, __VA_ARGS__) M(generic, __VA_ARGS__)
#define ND_READABLE_SPACES(M, ...) ND_WRITABLE_SPACES(M, __VA_ARGS__) M(constant, __VA_ARGS__)

// Each vector width as two narrower parts: M(width, first part's width, its swizzle, second's width, its swizzle, ...).
#define ND_SPLITS(M, ...) \
    M(2, , s0, , s1, __VA_ARGS__) \
    M(3, 2, s01, , s2, __VA_ARGS__) \
    M(4, 2, lo, 2, hi, __VA_ARGS__) \
    M(8, 4, lo, 4, hi, __VA_ARGS__) \
    M(16, 8, lo, 8, hi, __VA_ARGS__)

// clang-format on

// Defines every vector form of a scalar function `R name(A, B, C)`, component by component.
#define ND_LIFT_1(R, name, A) ND_SPLITS(ND_SPLIT_1, R, name, A)
#define ND_LIFT_2(R, name, A, B) ND_SPLITS(ND_SPLIT_2, R, name, A, B)
#define ND_LIFT_3(R, name, A, B, C) ND_SPLITS(ND_SPLIT_3, R, name, A, B, C)

// The same where all types are one, in the form that lists take.
#define ND_UNARY(T, name) ND_LIFT_1(T, name, T)
#define ND_BINARY(T, name) ND_LIFT_2(T, name, T, T)
#define ND_TERNARY(T, name) ND_LIFT_3(T, name, T, T, T)

// Mixed forms, from those on vectors alone. V is a vector and S a scalar: ND_MIXED_VS is `Tn name(Tn, B)`.
#define ND_MIXED_VS(T, name, B) ND_VECTOR_WIDTHS(ND_SPLAT_2, T, name, V, S, B)
#define ND_MIXED_SV(T, name) ND_VECTOR_WIDTHS(ND_SPLAT_2, T, name, S, V, T)
#define ND_MIXED_VSS(T, name) ND_VECTOR_WIDTHS(ND_SPLAT_3, T, name, V, S, S)
#define ND_MIXED_VVS(T, name) ND_VECTOR_WIDTHS(ND_SPLAT_3, T, name, V, V, S)
#define ND_MIXED_SSV(T, name) ND_VECTOR_WIDTHS(ND_SPLAT_3, T, name, S, S, V)

// From a scalar `T name(T, private P *)` or `T name(T, T, private P *)`: every width, in every address space.
#define ND_LIFT_1_POINTER(T, name, P)                                                                                  \
    ND_SPLITS(ND_SPLIT_POINTER, T, name, P, ND_ONE)                                                                    \
    ND_WIDTHS(ND_OTHER_SPACES, T, name, P, ND_ONE)
#define ND_LIFT_2_POINTER(T, name, P)                                                                                  \
    ND_SPLITS(ND_SPLIT_POINTER, T, name, P, ND_TWO)                                                                    \
    ND_WIDTHS(ND_OTHER_SPACES, T, name, P, ND_TWO)

// What follows serves the macros above.

#define ND_SPLIT_1(n, m, first, k, second, R, name, A)                                                                 \
    ND_BUILTIN R##n name(A##n a) {                                                                                     \
        return (R##n)(name(a.first), name(a.second));                                                                  \
    }
#define ND_SPLIT_2(n, m, first, k, second, R, name, A, B)                                                              \
    ND_BUILTIN R##n name(A##n a, B##n b) {                                                                             \
        return (R##n)(name(a.first, b.first), name(a.second, b.second));                                               \
    }
#define ND_SPLIT_3(n, m, first, k, second, R, name, A, B, C)                                                           \
    ND_BUILTIN R##n name(A##n a, B##n b, C##n c) {                                                                     \
        return (R##n)(name(a.first, b.first, c.first), name(a.second, b.second, c.second));                            \
    }

#define ND_FORM_V(T, n) T##n
#define ND_FORM_S(T, n) T
#define ND_SPLAT_2(n, T, name, a_form, b_form, B)                                                                      \
    ND_BUILTIN T##n name(ND_FORM_##a_form(T, n) a, ND_FORM_##b_form(B, n) b) {                                         \
        return name((T##n)a, (B##n)b);                                                                                 \
    }
#define ND_SPLAT_3(n, T, name, a_form, b_form, c_form)                                                                 \
    ND_BUILTIN T##n name(ND_FORM_##a_form(T, n) a, ND_FORM_##b_form(T, n) b, ND_FORM_##c_form(T, n) c) {               \
        return name((T##n)a, (T##n)b, (T##n)c);                                                                        \
    }

#define ND_ONE(a, b) a
#define ND_TWO(a, b) a, b
#define ND_SPLIT_POINTER(n, m, first, k, second, T, name, P, ARITY)                                                    \
    ND_BUILTIN T##n name(ARITY(T##n a, T##n b), private P##n *out) {                                                   \
        P##m low;                                                                                                      \
        P##k high;                                                                                                     \
        T##n result = (T##n)(name(ARITY(a.first, b.first), &low), name(ARITY(a.second, b.second), &high));             \
        *out = (P##n)(low, high);                                                                                      \
        return result;                                                                                                 \
    }
#define ND_OTHER_SPACES(n, T, name, P, ARITY)                                                                          \
    ND_OTHER_SPACE(global, T##n, name, P##n, ARITY)                                                                    \
    ND_OTHER_SPACE(local, T##n, name, P##n, ARITY)                                                                     \
    ND_OTHER_SPACE(generic, T##n, name, P##n, ARITY)
#define ND_OTHER_SPACE(space, T, name, P, ARITY)                                                                       \
    ND_BUILTIN T name(ARITY(T a, T b), space P *out) {                                                                 \
        P value;                                                                                                       \
        T result = name(ARITY(a, b), &value);                                                                          \
        *out = value;                                                                                                  \
        return result;                                                                                                 \
    }
