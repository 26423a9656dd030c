// Orders a function's blocks as a vector visits them, and finds where lanes may wait while another block runs.
//
// A vector always runs the earliest block at which lanes wait. The order keeps each loop, and each block with those it
// dominates, together, so lanes that part meet again as early as they can.
#pragma once

#include "compiler/ir/operations.h"

typedef struct nd_block nd_block;
typedef ND_LIST(nd_block *) nd_blocks;

struct nd_block {
    LLVMBasicBlockRef ref; // This is NULL for the exit, which follows every return.
    unsigned index;
    nd_block *successors[2];
    unsigned successor_count;
    nd_block *loop;          // This is the header of the innermost loop that holds the block.
    nd_block *outer, *latch; // A header has these: the enclosing loop's header, and its own loop's last block.
    nd_blocks children;      // It dominates these immediately, but a loop's exits count as its preheader's.

    nd_blocks waiting; // Other lanes may be at these blocks, in order, while it runs. If none, all lanes are active.
    bool diverges;     // Lanes may disagree on its branch.
    bool is_join;      // Lanes may arrive at different times.
    bool may_be_empty; // It may come to run with no active lane.
};

typedef struct {
    LLVMValueRef function;
    nd_llvm_facts *facts;
    nd_blocks blocks; // The exit is not among these.
    nd_block exit;
    nd_map by_ref;
} nd_flow;

// The function must be in canonical form; see passes/prepare/make_reducible.c.
nd_flow *nd_flow_create(nd_compilation *c, LLVMValueRef function);
nd_block *nd_block_of(const nd_flow *flow, LLVMValueRef instruction);
bool nd_loop_holds(const nd_block *header, const nd_block *block);

// Gives the immediate dominator, or NULL for the entry.
nd_block *nd_dominator_of(const nd_flow *flow, const nd_block *block);
// Tells whether the block runs in every iteration of the innermost loop that holds it.
bool nd_runs_every_iteration(const nd_flow *flow, const nd_block *block);
// Gives NULL if the block has one successor.
LLVMValueRef nd_branch_condition(const nd_block *block);

bool nd_is_innermost(const nd_flow *flow, const nd_block *header);
// Tells whether lanes may leave the loop elsewhere than at its latch.
bool nd_leaves_early(const nd_flow *flow, const nd_block *header);

// These give the jump into a loop from outside, and the last call of `operation` before it in its block, or NULL.
LLVMValueRef nd_loop_entry(const nd_flow *flow, const nd_block *header);
LLVMValueRef nd_marker_of(const nd_flow *flow, const nd_block *header, nd_operation operation);

// Gives the block that runs next after lanes have gone from `from` to `to`. `to` is NULL if `from` had no lanes.
nd_block *nd_next_to_run(const nd_block *from, nd_block *to);

// Spreads what waits at a block to the blocks that may follow it, and tells whether that changed anything.
bool nd_spread_waiting(nd_compilation *c, nd_block *block);
