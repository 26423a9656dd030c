// A thread counts into its own copy of a buffer that the kernel only ever adds to, and adds the copy in at the end.
#include "devices/cpu/run.h"

#include "base/numbers.h"

#include <string.h>

#define MERGE(name, type, signed_type)                                                                                 \
    static void name(const nd_tally *tally, type *shared, const type *own) {                                           \
        for (size_t i = 0; i < tally->size / sizeof(type); i++) {                                                      \
            type value = own[i], merged;                                                                               \
            if (value == (type)tally->identity)                                                                        \
                continue;                                                                                              \
            type old = __atomic_load_n(&shared[i], __ATOMIC_RELAXED);                                                  \
            do                                                                                                         \
                merged = (type)combine(tally->kind, old, value, (signed_type)old < (signed_type)value);                \
            while (merged != old &&                                                                                    \
                   !__atomic_compare_exchange_n(&shared[i], &old, merged, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));  \
        }                                                                                                              \
    }

static uint64_t combine(nd_tally_kind kind, uint64_t a, uint64_t b, bool is_less_signed) {
    switch (kind) {
    case ND_TALLY_SUM:
        return a + b;
    case ND_TALLY_AND:
        return a & b;
    case ND_TALLY_OR:
        return a | b;
    case ND_TALLY_XOR:
        return a ^ b;
    case ND_TALLY_MIN:
    case ND_TALLY_MAX:
        return is_less_signed == (kind == ND_TALLY_MIN) ? a : b;
    default:
        return (a < b) == (kind == ND_TALLY_UNSIGNED_MIN) ? a : b;
    }
}

MERGE(merge_words, uint32_t, int32_t)
MERGE(merge_long_words, uint64_t, int64_t)

void nd_start_tallies(nd_member *member) {
    ND_EACH (tally, member->run->code->tallies) {
        char *own = member->shared.local_memory + tally->offset;
        memcpy(own, &tally->identity, tally->element_size);
        for (size_t filled = tally->element_size; tally->identity && filled < tally->size; filled *= 2)
            memcpy(own + filled, own, ND_MIN(filled, tally->size - filled));
    }
}

void nd_merge_tallies(nd_member *member) {
    const nd_run *run = member->run;
    ND_EACH (tally, run->code->tallies) {
        void *shared = (void *)run->slots[run->kernel->first_slot[tally->parameter] + ND_POINTER_BASE];
        const void *own = member->shared.local_memory + tally->offset;
        if (tally->element_size == sizeof(uint32_t))
            merge_words(tally, shared, own);
        else
            merge_long_words(tally, shared, own);
    }
}
