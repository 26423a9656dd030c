// vload and vstore, and their forms for halves.
#include "generic.h"

// Three components are moved one by one, because an access through a vector of three may touch a fourth.
#define WHOLE_WIDTHS(M, ...) M(2, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)

#define DECLARE_UNALIGNED(n, T) typedef T##n __attribute__((aligned(sizeof(T)))) unaligned_##T##n;

#define DEFINE_LOAD(n, T, space)                                                                                       \
    ND_BUILTIN T##n vload##n(size_t offset, const space T *p) {                                                        \
        return ((const space unaligned_##T##n *)p)[offset];                                                            \
    }
#define DEFINE_LOADS(space, T)                                                                                         \
    WHOLE_WIDTHS(DEFINE_LOAD, T, space)                                                                                \
    ND_BUILTIN T##3 vload3(size_t offset, const space T *p) {                                                          \
        p += 3 * offset;                                                                                               \
        return (T##3)(p[0], p[1], p[2]);                                                                               \
    }

#define DEFINE_STORE(n, T, space)                                                                                      \
    ND_BUILTIN void vstore##n(T##n x, size_t offset, space T *p) {                                                     \
        ((space unaligned_##T##n *)p)[offset] = x;                                                                     \
    }
#define DEFINE_STORES(space, T)                                                                                        \
    WHOLE_WIDTHS(DEFINE_STORE, T, space)                                                                               \
    ND_BUILTIN void vstore3(T##3 x, size_t offset, space T *p) {                                                       \
        p += 3 * offset;                                                                                               \
        p[0] = x.s0;                                                                                                   \
        p[1] = x.s1;                                                                                                   \
        p[2] = x.s2;                                                                                                   \
    }

#define DEFINE_FOR_TYPE(T, ...)                                                                                        \
    WHOLE_WIDTHS(DECLARE_UNALIGNED, T)                                                                                 \
    ND_READABLE_SPACES(DEFINE_LOADS, T)                                                                                \
    ND_WRITABLE_SPACES(DEFINE_STORES, T)
ND_NUMBERS(DEFINE_FOR_TYPE)

// The `a` forms step by whole vectors, so by four for a width of three.
#define DEFINE_HALF_LOAD(n, space)                                                                                     \
    ND_BUILTIN float##n vload_half##n(size_t offset, const space half *p) {                                            \
        return convert_float##n(vload##n(offset, p));                                                                  \
    }                                                                                                                  \
    ND_BUILTIN float##n vloada_half##n(size_t offset, const space half *p) {                                           \
        return vload_half##n(0, p + offset * vec_step(half##n));                                                       \
    }
#define DEFINE_HALF_LOADS(space, ...)                                                                                  \
    ND_BUILTIN float vload_half(size_t offset, const space half *p) {                                                  \
        return p[offset];                                                                                              \
    }                                                                                                                  \
    ND_VECTOR_WIDTHS(DEFINE_HALF_LOAD, space)
ND_READABLE_SPACES(DEFINE_HALF_LOADS)

#define DEFINE_HALF_STORE(n, space, T, rounding)                                                                       \
    ND_BUILTIN void vstore_half##n##rounding(T##n x, size_t offset, space half *p) {                                   \
        vstore##n(convert_half##n##rounding(x), offset, p);                                                            \
    }                                                                                                                  \
    ND_BUILTIN void vstorea_half##n##rounding(T##n x, size_t offset, space half *p) {                                  \
        vstore_half##n##rounding(x, 0, p + offset * vec_step(half##n));                                                \
    }
#define DEFINE_HALF_STORES(space, T, rounding)                                                                         \
    ND_BUILTIN void vstore_half##rounding(T x, size_t offset, space half *p) {                                         \
        p[offset] = convert_half##rounding(x);                                                                         \
    }                                                                                                                  \
    ND_VECTOR_WIDTHS(DEFINE_HALF_STORE, space, T, rounding)
#define DEFINE_ROUNDING(rounding)                                                                                      \
    ND_WRITABLE_SPACES(DEFINE_HALF_STORES, float, rounding)                                                            \
    ND_WRITABLE_SPACES(DEFINE_HALF_STORES, double, rounding)

DEFINE_ROUNDING()
DEFINE_ROUNDING(_rte)
DEFINE_ROUNDING(_rtz)
DEFINE_ROUNDING(_rtp)
DEFINE_ROUNDING(_rtn)
