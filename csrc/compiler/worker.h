// What generated code shares with the thread that runs it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    ND_MAX_LANES = 64,
    // Local and private memory have this much room on both sides, so that idle lanes need no mask there.
    ND_SCRATCH_MARGIN = 4096,
    ND_POLL_BUDGET = 1 << 14, // loop iterations between polls
};

// What generated code may ask for. `lanes` has a bit for each lane that asks.
typedef enum {
    ND_SERVICE_LOAD,                // into `data`; reports bad lanes and gives them zero
    ND_SERVICE_STORE,               // from `data`
    ND_SERVICE_CHECK,               // only reports, and returns the good lanes
    ND_SERVICE_BYTES_LEFT,          // replaces each address in `data` by the bytes from there to the end of its object
    ND_SERVICE_WRITABLE_BYTES_LEFT, // likewise, but read-only memory has none
    ND_SERVICE_SPACE,               // replaces each address in `data` by its address space
    ND_SERVICE_PRINT,               // a word from `data` for each lane
    ND_SERVICE_DIVIDED_BY_ZERO,
    ND_SERVICE_TRAP,   // `base` is the reason
    ND_SERVICE_POLL,   // returns whether to stop
    ND_SERVICE_RESUME, // picks a barrier from the work-items' numbers at `base` and masks at `bound`; see barriers.h
    ND_SERVICE_WATCH,  // and on: see watch.h
} nd_service;

// Where the lanes of an access are.
typedef enum {
    ND_LAYOUT_OFFSETS,   // each at its `offset` from the base that is passed
    ND_LAYOUT_PATTERN,   // likewise, but those are the first `offset` plus `pattern`
    ND_LAYOUT_SCATTERED, // `base`, `address` and `bound` hold a value for each lane too
} nd_layout;

// Passed in one register.
typedef struct {
    uint32_t location;
    uint8_t service;
    uint8_t columns;    // of the tile that the lanes form
    uint8_t dimensions; // the tile's dimension, plus 4 times its row dimension
    uint8_t layout;     // nd_layout
} nd_call;

typedef struct nd_worker nd_worker;

struct nd_worker {
    const uint64_t *slots;
    uint64_t begin[3], end[3]; // global ids or group ids: see nd_code.counts_items
    char *local_memory, *private_memory;
    // An access is good if its offset, unsigned, is less than `bound`.
    uint64_t (*serve)(nd_worker *worker, nd_call call, uint64_t lanes, uint64_t base, uint64_t bound);

    uint64_t first_item[3]; // the global id in lane 0
    uint64_t local_size[3]; // of the running group, for ND_SERVICE_RESUME
    uint32_t resumed[32];   // for each sub-group, who goes on from the barrier that was picked,
    uint32_t arrived[32];   // and who met there, or at other barriers that are passed with it
    const int64_t *pattern;
    uint64_t offset[ND_MAX_LANES], base[ND_MAX_LANES], address[ND_MAX_LANES], bound[ND_MAX_LANES];
    uint64_t data[ND_MAX_LANES]; // packed by the size of the access
};
