// Finds interleave groups: accesses with which each work-item moves neighbouring elements, such as the fields of a
// struct or a stretch of its own row. Together they are wide moves and a transposition; apart, each is a gather.
#pragma once

#include "compiler/analysis/shapes.h"

enum { ND_MOST_INTERLEAVED = 32 };

typedef struct {
    LLVMValueRef members[ND_MOST_INTERLEAVED]; // These are in address order, with NULL in a gap between loads.
    unsigned count;
    unsigned leader; // All members are moved at this one, which is the first load or the last store.

    bool is_proven, can_restart;
} nd_interleave_group;

// An anchor addresses an access at a constant distance from an earlier offset, to save a register and the arithmetic.
typedef struct {
    LLVMValueRef offset;
    int64_t distance;
} nd_anchor;

typedef struct {
    nd_map groups, anchors; // Both are keyed by the access.
} nd_neighbours;

void nd_find_neighbours(const nd_shapes *shapes, const nd_block *block, nd_neighbours *neighbours);
