// A function's blocks in the order in which a vector visits them, and where lanes may wait for their turn.
//
// A vector always runs the earliest block at which lanes wait. The order keeps each loop, and each block with those it
// dominates, together, so lanes that part meet again as early as they can.
#pragma once

#include "compiler/ir/operations.h"

typedef struct nd_block nd_block;
typedef ND_LIST(nd_block *) nd_blocks;

struct nd_block {
    LLVMBasicBlockRef ref; // NULL for the exit, which follows every return
    unsigned index;
    nd_block *successors[2];
    unsigned successor_count;
    nd_block *loop;          // the header of the innermost loop that holds it
    nd_block *outer, *latch; // of a header: the next loop's header, and its own loop's last block
    nd_blocks children;      // what it dominates immediately; a loop's exits count as its preheader's

    nd_blocks waiting; // in order: where other lanes may be while it runs. If there are none, all lanes are here
    bool diverges;     // lanes may disagree on its branch
    bool is_join;      // lanes may arrive at different times
    bool may_be_empty; // its turn may come with no lane here
};

typedef struct {
    LLVMValueRef function;
    nd_llvm_facts *facts;
    nd_blocks blocks; // without the exit
    nd_block exit;
    nd_map by_ref;
} nd_flow;

// The function must be in canonical form; see passes/prepare/make_reducible.c.
nd_flow *nd_flow_create(nd_compilation *c, LLVMValueRef function);
nd_block *nd_block_of(const nd_flow *flow, LLVMValueRef instruction);
bool nd_loop_holds(const nd_block *header, const nd_block *block);

// The immediate one; NULL for the entry.
nd_block *nd_dominator_of(const nd_flow *flow, const nd_block *block);
// Of the innermost loop that holds it.
bool nd_runs_every_iteration(const nd_flow *flow, const nd_block *block);
// NULL if the block has one successor.
LLVMValueRef nd_branch_condition(const nd_block *block);

bool nd_is_innermost(const nd_flow *flow, const nd_block *header);
// Whether lanes may leave the loop elsewhere than at its latch.
bool nd_leaves_early(const nd_flow *flow, const nd_block *header);

// The jump to a loop from outside it, and the call of a marker just before that; NULL if there is none.
LLVMValueRef nd_loop_entry(const nd_flow *flow, const nd_block *header);
LLVMValueRef nd_marker_of(const nd_flow *flow, const nd_block *header, nd_operation operation);

// Whose turn it is after lanes have gone from `from` to `to`; with NULL, after `from` had none.
nd_block *nd_next_to_run(const nd_block *from, nd_block *to);

// Spreads what waits at a block to the blocks that may follow it. True if that was news.
bool nd_spread_waiting(nd_compilation *c, nd_block *block);
