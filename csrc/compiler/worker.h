// What generated code shares with the thread that runs it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    ND_MAX_LANES = 64,
    // Local and private memory have a margin of this many bytes on both sides, so that idle lanes need no mask there.
    ND_SCRATCH_MARGIN = 4096,
    ND_POLL_BUDGET = 1 << 14, // Code polls after this much work; see analysis/polls.h.
};

// Generated code may ask the runtime for these services. `lanes` has a bit for each lane that asks.
typedef enum {
    ND_SERVICE_LOAD,                // This loads into `data`. It reports bad lanes and gives them zero.
    ND_SERVICE_STORE,               // This stores from `data`.
    ND_SERVICE_CHECK,               // This only reports bad lanes, and returns the good ones.
    ND_SERVICE_BYTES_LEFT,          // This replaces each address in `data` by the bytes left in its object.
    ND_SERVICE_WRITABLE_BYTES_LEFT, // This does the same, but read-only memory has none left.
    ND_SERVICE_SPACE,               // This replaces each address in `data` by its address space.
    ND_SERVICE_PRINT,               // This takes a word of printf's output from `data` for each lane.
    ND_SERVICE_DIVIDED_BY_ZERO,
    ND_SERVICE_TRAP,   // The reason is passed as `base`.
    ND_SERVICE_POLL,   // This returns whether to stop.
    ND_SERVICE_RESUME, // This picks a barrier to pass; `base` and `bound` point to the work-items' numbers and masks.
    ND_SERVICE_WATCH,  // The services of watch.h start here.
} nd_service;

// A layout tells the runtime where the lanes of an access are.
typedef enum {
    ND_LAYOUT_OFFSETS,   // Each lane is at its `offset` from the base that is passed.
    ND_LAYOUT_PATTERN,   // Each lane is at the first `offset` plus its entry in `pattern`.
    ND_LAYOUT_SCATTERED, // Each lane also has its own entry in `base`, `address` and `bound`.
} nd_layout;

// A call is described in one register.
typedef struct {
    uint32_t location;
    uint8_t service;
    uint8_t columns;    // The lanes form a tile with this many columns.
    uint8_t dimensions; // This is the tile's dimension, plus 4 times its row dimension.
    uint8_t layout;     // This is an nd_layout.
} nd_call;

typedef struct nd_worker nd_worker;

struct nd_worker {
    const uint64_t *slots;
    uint64_t begin[3], end[3]; // These bound the box to run, in global ids or group ids; see nd_code.counts_items.
    char *local_memory, *private_memory;
    // An access is good if its offset, unsigned, is less than `bound`.
    uint64_t (*serve)(nd_worker *worker, nd_call call, uint64_t lanes, uint64_t base, uint64_t bound);

    uint64_t first_item[3]; // This is the global id in lane 0.
    uint64_t local_size[3]; // This is the size of the running group, for ND_SERVICE_RESUME.
    uint32_t resumed[32];   // For each sub-group, this marks the work-items that go on from the chosen barrier.
    uint32_t arrived[32];   // This marks those that met there, or at other barriers that are passed with it.
    const int64_t *pattern;
    uint64_t offset[ND_MAX_LANES], base[ND_MAX_LANES], address[ND_MAX_LANES], bound[ND_MAX_LANES];
    uint64_t data[ND_MAX_LANES]; // The lanes' values are packed by the size of the access.
};
