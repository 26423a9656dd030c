// Work-group functions. Values are combined in order of id, so a sum has the same bits on every run.
#include "collective.h"

ND_HELPER local ulong *group_slots(void) {
    return __nd_exchange() + ND_MAX_GROUP_SIZE;
}

ND_HELPER ulong from_work_item(ulong bits, size_t id) {
    group_slots()[get_local_linear_id()] = bits;
    __nd_barrier();
    bits = group_slots()[id % ND_MAX_GROUP_SIZE];
    __nd_barrier();
    return bits;
}

// One thread runs the whole group, so the first work-item scans all the slots.
#define DEFINE_FOLD_GROUP(T, ...)                                                                                      \
    ND_HELPER T fold_group(T x, enum operation operation, enum result result) {                                        \
        local ulong *slots = group_slots();                                                                            \
        size_t id = get_local_linear_id();                                                                             \
        slots[id] = TO_SLOT(T, x);                                                                                     \
        __nd_barrier();                                                                                                \
        if (id == 0) {                                                                                                 \
            T total = identity_##T(operation);                                                                         \
            for (uint i = 0; i < nd_group_size(); i++) {                                                               \
                T before = total;                                                                                      \
                total = combined(total, FROM_SLOT(T, slots[i]), operation);                                            \
                slots[i] = TO_SLOT(T, (T)(result == SCAN_EXCLUSIVE ? before : total));                                 \
            }                                                                                                          \
        }                                                                                                              \
        __nd_barrier();                                                                                                \
        ulong bits = slots[result == REDUCE ? nd_group_size() - 1 : id];                                               \
        if (result == REDUCE)                                                                                          \
            __nd_barrier();                                                                                            \
        return FROM_SLOT(T, bits);                                                                                     \
    }
ND_NUMBERS(DEFINE_FOLD_GROUP)

#define DEFINE_WORK_GROUP(T, ...)                                                                                      \
    DEFINE_FAMILY(T, work_group_, add, fold_group(x, OP_add, result))                                                  \
    DEFINE_FAMILY(T, work_group_, min, fold_group(x, OP_min, result))                                                  \
    DEFINE_FAMILY(T, work_group_, max, fold_group(x, OP_max, result))                                                  \
    ND_BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {                                         \
        return FROM_SLOT(T, from_work_item(TO_SLOT(T, value), nd_linear_id(x, y, z)));                                 \
    }                                                                                                                  \
    ND_BUILTIN T work_group_broadcast(T value, size_t x, size_t y) {                                                   \
        return work_group_broadcast(value, x, y, 0);                                                                   \
    }                                                                                                                  \
    ND_BUILTIN T work_group_broadcast(T value, size_t x) {                                                             \
        return work_group_broadcast(value, x, 0, 0);                                                                   \
    }

DEFINE_WORK_GROUP(int)
DEFINE_WORK_GROUP(uint)
DEFINE_WORK_GROUP(long)
DEFINE_WORK_GROUP(ulong)
ND_FLOATS(DEFINE_WORK_GROUP)

// Work-items that have finished are left out, as CUDA requires, so this relies on none of them in particular.
ND_BUILTIN int __work_group_count(int predicate) {
    volatile local uint *count = (local uint *)group_slots();
    *(local uint *)count = 0;
    __nd_barrier();
    atomic_add(count, predicate != 0);
    __nd_barrier();
    int total = *(local uint *)count;
    __nd_barrier();
    return total;
}

ND_BUILTIN int work_group_any(int predicate) {
    return __work_group_count(predicate) != 0;
}

ND_BUILTIN int work_group_all(int predicate) {
    return __work_group_count(!predicate) == 0;
}
