// Finds accesses with which each work-item moves neighbouring elements, such as the fields of a struct or a stretch of
// its own row. Together they are wide moves and a transposition; apart, each is a gather.
#pragma once

#include "compiler/analysis/shapes.h"

enum { ND_MOST_INTERLEAVED = 32 };

typedef struct {
    LLVMValueRef members[ND_MOST_INTERLEAVED]; // in the order of their addresses; NULL in a gap between loads
    unsigned count;
    unsigned leader; // the first load or the last store, at which they all happen

    bool is_proven, can_restart;
} nd_interleave_group;

// An access at a constant distance from an earlier offset, which saves a register and the arithmetic.
typedef struct {
    LLVMValueRef offset;
    int64_t distance;
} nd_anchor;

typedef struct {
    nd_map groups, anchors; // by access
} nd_neighbours;

void nd_find_neighbours(const nd_shapes *shapes, const nd_block *block, nd_neighbours *neighbours);
