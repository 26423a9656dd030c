// A kernel that is cut at its barriers is a list of regions, each of which runs for all of a group's work-items before
// the next.
#pragma once

#include "compiler/ir/values.h"

typedef enum {
    ND_SYNC_TOGETHER,   // All work-items reach every barrier that any does.
    ND_SYNC_WITH_EXITS, // Each work-item reaches every such barrier, or else finishes.
    ND_SYNC_SCATTERED,  // They may wait at different barriers, so ND_SERVICE_RESUME picks the next region.
} nd_sync;

typedef struct {
    LLVMValueRef function;
    ND_LIST(unsigned) next; // These regions may follow it, where 0 stands for the end of the group.
} nd_region;

// These are the first words of the state that `__nd_keep(word, value)` leaves for the next region. They start as 0.
enum { ND_NEXT_REGION_WORD, ND_HAS_YIELDED_WORD, ND_FIRST_CARRIED_WORD };

// Barriers are numbered from 1 in the order of the code, each like the region after it, and the yields follow. A
// work-item keeps the number of the one that it waits at: always at a yield, and elsewhere unless all stay together.
typedef struct {
    ND_LIST(nd_region) list; // The first is the kernel's entry.
    nd_region after_yields;  // All yields share this, so the code is copied once. With none it has no function.
    size_t yield_count;
    nd_sync sync;
    size_t state_words;
    // These locate the work-items' numbers and masks, 32 bits each, in private memory.
    size_t waiting_offset, masks_offset;
    uint32_t first_location; // This is the location of barrier 1, and the others follow it.
} nd_regions;
