// What the files that widen memory accesses share.
#pragma once

#include "compiler/vectorise/emitter.h"

typedef struct {
    LLVMValueRef instruction;
    nd_access access;
    LLVMTypeRef type;
    int64_t size;
    LLVMValueRef base, displacement, offset, bound, value; // These are the scalar operands. A load has no value.
    bool is_proven;                                        // No work-item can be out of range.
    int64_t before, extra; // An interleave group starts `before` bytes ahead of this access, and is `extra` longer.
} nd_memory_op;

// memory.c chooses how an access is done.
nd_memory_op nd_describe_access(nd_emitter *e, LLVMValueRef instruction);
// Loads or stores at an address that is not uniform.
nd_vector nd_move_lanes(nd_emitter *e, const nd_memory_op *op);
LLVMValueRef nd_uniform_address(nd_emitter *e, const nd_memory_op *op);
// Tests that every lane, idle or not, is in range, or gives NULL if that is certain. The offset must not be varying.
LLVMValueRef nd_all_in_range(nd_emitter *e, const nd_memory_op *op);
LLVMValueRef nd_serve_access(nd_emitter *e, const nd_memory_op *op, nd_service service);
nd_vector nd_move_in_runtime(nd_emitter *e, const nd_memory_op *op);

// A fork takes a fast path if a condition holds, and a slow path otherwise. The builder is in the fast path after
// nd_fork, and in the slow path if nd_else returns true. There is no slow path if the condition is NULL, or if
// restarting takes its place.
typedef struct {
    LLVMBasicBlockRef slow, fast_end, merge;
    unsigned scope;
} nd_fork_point;

typedef enum { ND_RESTART_IF_POSSIBLE, ND_RARELY_SLOW, ND_OFTEN_SLOW } nd_likelihood;

nd_fork_point nd_fork(nd_emitter *e, LLVMValueRef condition, nd_likelihood likelihood);
bool nd_else(nd_emitter *e, nd_fork_point *fork);
// Joins the two paths, with a phi for each part that is not NULL.
nd_vector nd_merge(nd_emitter *e, const nd_fork_point *fork, nd_vector fast, nd_vector slow);

// patterns.c moves lanes that are all in range, each at a constant number of bytes from `start`.
nd_vector nd_load_pattern(nd_emitter *e, const nd_memory_op *op, LLVMValueRef start, const int64_t *offsets);
void nd_store_pattern(nd_emitter *e, const nd_memory_op *op, LLVMValueRef start, const int64_t *offsets);
bool nd_is_contiguous(const nd_emitter *e, const nd_memory_op *op, const int64_t *offsets);
// Writing back what an idle lane found is harmless where no other thread can write, if no two lanes share a place.
bool nd_can_write_back(const nd_emitter *e, const nd_memory_op *op, const int64_t *offsets, int64_t bytes);
// Gives `place` for an active lane, and for an idle one a spare place that any interleave group fits. Storing there
// saves a branch that is hard to predict.
LLVMValueRef nd_place_or_spare(nd_emitter *e, LLVMValueRef place, LLVMValueRef lanes, unsigned lane);
// Moves contiguous parts, of which only the active lanes need be in range. A load gives the idle ones `value`.
nd_vector nd_move_masked(nd_emitter *e, const nd_memory_op *op, LLVMValueRef start, const int64_t *offsets,
                         nd_vector value);

// addressing.c puts each lane at `start + index * scale`.
typedef struct {
    LLVMValueRef start; // This is NULL if the index is the whole address.
    nd_vector index;
    int64_t scale;
    bool is_signed;
    LLVMValueRef safe_index;   // This index is in range if any lane is.
    LLVMValueRef all_in_range; // This is true if all active lanes are in range. It is NULL if that is certain.
    bool counts_elements;      // The index counts elements from the start of the object.
} nd_addressing;

nd_vector nd_offsets_before(nd_emitter *e, LLVMValueRef offset, int64_t bytes);
nd_addressing nd_address_lanes(nd_emitter *e, const nd_memory_op *op);
// Builds the address for one index, or for a vector of them.
LLVMValueRef nd_address_at(nd_emitter *e, const nd_addressing *addressing, LLVMValueRef index);

// The lane must be in range.
LLVMValueRef nd_address_in_lane(nd_emitter *e, const nd_addressing *addressing, unsigned lane);

// transpose.c moves an interleave group. `op` describes the group's leader.
void nd_move_interleaved(nd_emitter *e, nd_memory_op op, const nd_interleave_group *group);

// These are for an access that is contiguous down the tile, not along it. A load ignores `value`; a store returns it.
bool nd_runs_down_the_tile(const nd_emitter *e, const nd_memory_op *op, const int64_t *offsets);
nd_vector nd_move_transposed(nd_emitter *e, const nd_memory_op *op, nd_vector value, LLVMValueRef start,
                             const int64_t *offsets);

// tables.c looks up small tables by permuting registers.
bool nd_is_small_table(const nd_emitter *e, const nd_memory_op *op, const nd_addressing *addressing);
nd_vector nd_look_up(nd_emitter *e, const nd_memory_op *op, const nd_addressing *addressing);

// gather.c moves lanes that may be anywhere.
nd_vector nd_gather(nd_emitter *e, const nd_memory_op *op, nd_addressing addressing);
nd_vector nd_gather_or_scatter(nd_emitter *e, const nd_memory_op *op);
void nd_scatter(nd_emitter *e, const nd_memory_op *op, nd_vector value, const nd_addressing *addressing);

// atomics.c widens atomics.
void nd_emit_atomic(nd_emitter *e, const nd_memory_op *op);
// Makes a scalar load or store atomic, if the access is.
void nd_order_access(const nd_memory_op *op, LLVMValueRef move);
