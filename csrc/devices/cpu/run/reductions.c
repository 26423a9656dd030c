// Privatised reductions: each thread accumulates into its own copy of a buffer that the kernel only accumulates into,
// and merges that copy into the buffer at the end.
#include "devices/cpu/run/run.h"

#include "base/numbers.h"

#include <string.h>

#define MERGE(name, type, signed_type)                                                                                 \
    static void name(const nd_reduction *reduction, type *shared, const type *own) {                                   \
        for (size_t i = 0; i < reduction->size / sizeof(type); i++) {                                                  \
            type value = own[i], merged;                                                                               \
            if (value == (type)reduction->identity)                                                                    \
                continue;                                                                                              \
            type old = __atomic_load_n(&shared[i], __ATOMIC_RELAXED);                                                  \
            do                                                                                                         \
                merged = (type)combine(reduction->kind, old, value, (signed_type)old < (signed_type)value);            \
            while (merged != old &&                                                                                    \
                   !__atomic_compare_exchange_n(&shared[i], &old, merged, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));  \
        }                                                                                                              \
    }

static uint64_t combine(nd_reduction_kind kind, uint64_t a, uint64_t b, bool is_less_signed) {
    switch (kind) {
    case ND_REDUCTION_SUM:
        return a + b;
    case ND_REDUCTION_AND:
        return a & b;
    case ND_REDUCTION_OR:
        return a | b;
    case ND_REDUCTION_XOR:
        return a ^ b;
    case ND_REDUCTION_MIN:
    case ND_REDUCTION_MAX:
        return is_less_signed == (kind == ND_REDUCTION_MIN) ? a : b;
    default:
        return (a < b) == (kind == ND_REDUCTION_UNSIGNED_MIN) ? a : b;
    }
}

MERGE(merge_words, uint32_t, int32_t)
MERGE(merge_long_words, uint64_t, int64_t)

void nd_start_reductions(nd_member *member) {
    ND_EACH (reduction, member->run->code->reductions) {
        char *own = member->shared.local_memory + reduction->offset;
        memcpy(own, &reduction->identity, reduction->element_size);
        for (size_t filled = reduction->element_size; reduction->identity && filled < reduction->size; filled *= 2)
            memcpy(own + filled, own, ND_MIN(filled, reduction->size - filled));
    }
}

void nd_merge_reductions(nd_member *member) {
    const nd_run *run = member->run;
    ND_EACH (reduction, run->code->reductions) {
        void *shared = (void *)run->slots[run->kernel->first_slot[reduction->parameter] + ND_POINTER_BASE];
        const void *own = member->shared.local_memory + reduction->offset;
        if (reduction->element_size == sizeof(uint32_t))
            merge_words(reduction, shared, own);
        else
            merge_long_words(reduction, shared, own);
    }
}
