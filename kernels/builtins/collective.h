// What work-group and sub-group functions share.
//
// Values pass through slots of 64 bits. Each work-item has one for work-group functions and one for sub-group
// functions, because others may be inside a function of the other kind at the same time. A function that reads another
// work-item's slot ends with a barrier, so that the next function cannot overwrite it too early.
#pragma once

#include "group.h"

enum operation { OP_add, OP_mul, OP_min, OP_max, OP_and, OP_or, OP_xor };
enum result { REDUCE, SCAN_INCLUSIVE, SCAN_EXCLUSIVE };

#define TO_SLOT(T, x) (ulong) ND_JOIN(as_, ND_UNSIGNED(T))(x)
#define FROM_SLOT(T, bits) as_##T((ND_UNSIGNED(T))(bits))

// For sub-group functions.
ND_HELPER local ulong *own_slot(void) {
    return __nd_exchange() + get_local_linear_id();
}

ND_HELPER local ulong *lane_slot(uint lane) {
    return __nd_exchange() + (get_sub_group_id() * ND_SUB_GROUP_SIZE + lane % ND_SUB_GROUP_SIZE);
}

#define DEFINE_OPERATIONS(T, lowest, highest, Arithmetic)                                                              \
    ND_HELPER T identity_##T(enum operation operation) {                                                               \
        return operation == OP_min   ? highest                                                                         \
               : operation == OP_max ? lowest                                                                          \
               : operation == OP_and ? (T) - 1                                                                         \
                                     : (T)(operation == OP_mul);                                                       \
    }                                                                                                                  \
    ND_HELPER T combined(T a, T b, enum operation operation) {                                                         \
        switch (operation) {                                                                                           \
        case OP_add:                                                                                                   \
            return (Arithmetic)a + (Arithmetic)b;                                                                      \
        case OP_mul:                                                                                                   \
            return (Arithmetic)a * (Arithmetic)b;                                                                      \
        case OP_min:                                                                                                   \
            return ((b < a) | (a != a)) ? b : a;                                                                       \
        case OP_max:                                                                                                   \
            return ((b > a) | (a != a)) ? b : a;                                                                       \
        case OP_and:                                                                                                   \
            return FROM_SLOT(T, TO_SLOT(T, a) & TO_SLOT(T, b));                                                        \
        case OP_or:                                                                                                    \
            return FROM_SLOT(T, TO_SLOT(T, a) | TO_SLOT(T, b));                                                        \
        default:                                                                                                       \
            return FROM_SLOT(T, TO_SLOT(T, a) ^ TO_SLOT(T, b));                                                        \
        }                                                                                                              \
    }
#define DEFINE_INTEGER_OPERATIONS(T, ...) DEFINE_OPERATIONS(T, ND_LOWEST(T), ND_HIGHEST(T), ulong)
#define DEFINE_FLOAT_OPERATIONS(T, ...) DEFINE_OPERATIONS(T, (T) - INFINITY, (T)INFINITY, T)
ND_INTEGERS(DEFINE_INTEGER_OPERATIONS)
ND_FLOATS(DEFINE_FLOAT_OPERATIONS)

// `fold` is an expression in `x` and `result`.
#define DEFINE_FOLD(T, name, which, fold)                                                                              \
    ND_BUILTIN T name(T x) {                                                                                           \
        const enum result result = which;                                                                              \
        return fold;                                                                                                   \
    }
#define DEFINE_FAMILY(T, prefix, suffix, fold)                                                                         \
    DEFINE_FOLD(T, prefix##reduce_##suffix, REDUCE, fold)                                                              \
    DEFINE_FOLD(T, prefix##scan_inclusive_##suffix, SCAN_INCLUSIVE, fold)                                              \
    DEFINE_FOLD(T, prefix##scan_exclusive_##suffix, SCAN_EXCLUSIVE, fold)
