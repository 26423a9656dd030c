// Cuts a kernel at its barriers into regions, each of which runs for all of a group's work-items before the next.
#pragma once

#include "compiler/compilation.h"

typedef enum {
    ND_SYNC_TOGETHER,   // all work-items reach every barrier that any does
    ND_SYNC_WITH_EXITS, // or else they finish
    ND_SYNC_SCATTERED,  // they may wait at different barriers, so ND_SERVICE_RESUME picks the next region
} nd_sync;

typedef struct {
    LLVMValueRef function;
    ND_LIST(unsigned) next; // regions that may follow it; 0 if the group may be finished
} nd_region;

// A region starts from the state that `__nd_keep(word, value)` left. Word 0 is the region to run next, and starts as 0.
// Unless they stay together, each work-item also keeps the number of the region that it waits for.
typedef struct {
    ND_LIST(nd_region) list; // the first is the kernel's entry
    nd_sync sync;
    size_t state_words;
    size_t waiting_offset; // of those numbers in private memory, 32 bits each
    uint32_t first_site;   // of the barrier before region 1; the others follow
} nd_regions;

nd_regions nd_cut_at_barriers(nd_compilation *c);
