// A kernel that is cut at its barriers is a list of regions, each of which runs for all of a group's work-items before
// the next.
#pragma once

#include "compiler/ir/values.h"

typedef enum {
    ND_SYNC_TOGETHER,   // all work-items reach every barrier that any does
    ND_SYNC_WITH_EXITS, // or else they finish
    ND_SYNC_SCATTERED,  // they may wait at different barriers, so ND_SERVICE_RESUME picks the next region
} nd_sync;

typedef struct {
    LLVMValueRef function;
    ND_LIST(unsigned) next; // regions that may follow it; 0 if the group may be finished
} nd_region;

// The first words of the state that `__nd_keep(word, value)` leaves for the next region. They start as 0.
enum { ND_NEXT_REGION_WORD, ND_HAS_YIELDED_WORD, ND_FIRST_CARRIED_WORD };

// Barriers are numbered from 1 in the order of the code, each like the region after it, and the yields follow. A
// work-item keeps the number of the one that it waits at: always at a yield, and elsewhere unless all stay together.
typedef struct {
    ND_LIST(nd_region) list; // the first is the kernel's entry
    nd_region after_yields; // one for all of them, so that the code is copied only once; without any it has no function
    size_t yield_count;
    nd_sync sync;
    size_t state_words;
    size_t waiting_offset, masks_offset; // of those numbers and of the barriers' masks in private memory, 32 bits each
    uint32_t first_location;             // of barrier 1; the others follow
} nd_regions;
