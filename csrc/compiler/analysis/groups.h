// Finds accesses with which each work-item moves neighbouring elements, such as the fields of a struct or a stretch of
// its own row. Together they are wide moves and a transposition; apart, each is a gather.
#pragma once

#include "compiler/analysis/shapes.h"
#include "compiler/primitives.h"

enum { ND_MOST_GROUP_MEMBERS = 32 };

typedef struct {
    LLVMValueRef members[ND_MOST_GROUP_MEMBERS]; // in the order of their addresses; NULL in a gap between loads
    unsigned count;
    unsigned leader; // the first load or the last store, at which they all happen

    bool is_proven, can_restart;
} nd_group;

// An access at a constant distance from an earlier offset, which saves a register and the arithmetic.
typedef struct {
    LLVMValueRef offset;
    int64_t distance;
} nd_anchor;

typedef struct {
    nd_map groups, anchors; // by access
} nd_neighbours;

void nd_find_neighbours(const nd_shapes *shapes, const nd_block *block, nd_neighbours *neighbours);

// Whether no work-item that runs `block` can be out of range.
bool nd_is_proven(const nd_shapes *shapes, LLVMValueRef access, const nd_block *block);

// A store to a buffer that the kernel never reads, and that would not stay in the cache anyway.
bool nd_is_worth_streaming(const nd_compilation *c, LLVMValueRef access);

// How far each turn of a loop moves a load through a large buffer, if that is too far for the processor to foresee;
// else 0.
int64_t nd_leap_of(const nd_shapes *shapes, LLVMValueRef access);

// Additions, and `or`s that stand for them.
bool nd_is_sum(LLVMValueRef value);
// 0 unless it multiplies its first operand by a modest constant.
int64_t nd_constant_factor(LLVMValueRef value);
