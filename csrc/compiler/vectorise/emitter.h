// Writes vector code for one region and one tile. control.c walks the blocks; the other files each widen one kind of
// instruction.
//
// A block with accesses runs only if some lane is in it, so uniform code needs no mask.
#pragma once

#include "compiler/analysis/expressions.h"
#include "compiler/analysis/interleave.h"

enum { ND_MAX_PARTS = 16, ND_MOST_OPERANDS = 4 };

// A value in all lanes, as several LLVM vectors. Booleans are masks: see nd_to_mask.
typedef struct {
    LLVMValueRef part[ND_MAX_PARTS];
} nd_vector;

// The function that is being written, and what is known at the place where a region goes.
typedef struct {
    nd_compilation *c;
    LLVMValueRef function, worker, slots;
    LLVMValueRef answers[ND_SLOT_UNEVEN]; // ids and local sizes, for lane 0
    LLVMValueRef item, item_count;
    LLVMValueRef *state, *kept; // the state words as they were, and the variables that hold them
    LLVMValueRef poll_budget;   // a variable
    LLVMBasicBlockRef stop;
    bool streams;
    nd_map loaded; // words of the worker and the slots, each loaded once
    nd_map tables; // by their contents
} nd_frame;

typedef struct {
    nd_compilation *c;
    LLVMBuilderRef b;
    nd_frame *frame;
    const nd_shapes *shapes;
    unsigned lanes, part_lanes, parts;
    LLVMBasicBlockRef restart; // general code, for when an assumption fails; may be NULL
    const nd_block *block;
    LLVMValueRef instruction;
    const nd_vector *mask; // NULL if all lanes are here
    nd_map values;
    nd_neighbours neighbours;
    unsigned scope, block_scope, scopes; // vectors built in a side branch are of no use outside it
} nd_emitter;

#define ND_EACH_PART(p, e) for (unsigned p = 0; (p) < (e)->parts; (p)++)

// control.c. Goes on from the builder's position, and leaves it at the end. `columns_left`, if given, bounds the lanes.
void nd_emit_region(nd_frame *frame, const nd_shapes *shapes, LLVMValueRef columns_left, LLVMBasicBlockRef restart);

// frame.c
LLVMValueRef nd_answer(nd_frame *frame, int64_t query);
LLVMValueRef nd_worker_field(nd_frame *frame, size_t offset);
LLVMValueRef nd_worker_word(nd_frame *frame, size_t offset);
LLVMValueRef nd_new_variable(nd_frame *frame, LLVMTypeRef type);
LLVMValueRef nd_read_variable(nd_compilation *c, LLVMValueRef variable);
void nd_branch_likely(nd_compilation *c, LLVMValueRef condition, LLVMBasicBlockRef likely, LLVMBasicBlockRef unlikely);
LLVMValueRef nd_build_service(nd_frame *frame, nd_call call, LLVMValueRef lanes, LLVMValueRef base, LLVMValueRef bound);
// Tells the runtime the global id in lane 0.
void nd_tell_ids(nd_frame *frame, const LLVMValueRef *global_id);
// Counts an iteration of a loop, and now and then asks whether to stop.
void nd_build_poll(nd_frame *frame, LLVMValueRef weight);

// values.c
typedef struct {
    LLVMValueRef base;  // of a uniform or affine value
    LLVMValueRef holds; // whether a conditional one is affine; NULL if it is sure to be
    nd_vector vector;
    unsigned scope; // in which `vector` may be used; 0 for wherever the value may
} nd_value;

nd_value *nd_define(nd_emitter *e, LLVMValueRef scalar);
LLVMValueRef nd_base_of(nd_emitter *e, LLVMValueRef scalar);
LLVMValueRef nd_holds(nd_emitter *e, LLVMValueRef scalar);
nd_vector nd_vector_of(nd_emitter *e, LLVMValueRef scalar);
bool nd_is_uniform(const nd_emitter *e, LLVMValueRef scalar);
// The value in the last lane that is here, which is what a store to one place leaves.
LLVMValueRef nd_shared_value(nd_emitter *e, LLVMValueRef scalar);
// Either may be NULL, for true.
LLVMValueRef nd_both(nd_emitter *e, LLVMValueRef a, LLVMValueRef b);
// Goes on only if it is true, and else restarts.
void nd_assume(nd_emitter *e, LLVMValueRef condition);

// lanes.c
LLVMTypeRef nd_part_type(const nd_emitter *e, LLVMTypeRef scalar);
LLVMValueRef nd_splat(nd_emitter *e, LLVMValueRef scalar, unsigned count);
nd_vector nd_broadcast(nd_emitter *e, LLVMValueRef scalar);
// `base` plus a constant for each lane.
nd_vector nd_spread(nd_emitter *e, LLVMValueRef base, const int64_t *offsets);
// Picks -1 leave a lane undefined. `second` may be NULL.
LLVMValueRef nd_shuffle(nd_emitter *e, LLVMValueRef first, LLVMValueRef second, const int *picks, unsigned count);
// Lanes from `first` on; any past the end are undefined.
LLVMValueRef nd_slice(nd_emitter *e, LLVMValueRef vector, unsigned first, unsigned count);
LLVMValueRef nd_concatenate(nd_emitter *e, const LLVMValueRef *vectors, unsigned count);
LLVMValueRef nd_lane(nd_emitter *e, const nd_vector *vector, unsigned lane);
// Without mask registers, a mask is a vector of integers that fills a register: LLVM would pack and unpack i1.
LLVMValueRef nd_to_mask(nd_emitter *e, LLVMValueRef booleans);
LLVMValueRef nd_to_booleans(nd_emitter *e, LLVMValueRef mask);
// Of the lanes that are here.
nd_vector nd_where(nd_emitter *e, nd_vector condition, bool wanted);
nd_vector nd_blend(nd_emitter *e, const nd_vector *mask, nd_vector chosen, nd_vector otherwise);
LLVMValueRef nd_any(nd_emitter *e, const nd_vector *mask);
LLVMValueRef nd_all(nd_emitter *e, const nd_vector *mask);
// The least or the greatest, unsigned, of the lanes that are here.
LLVMValueRef nd_extreme(nd_emitter *e, nd_vector vector, bool is_greatest);
// An i64 with a bit for each lane; for all of them if `mask` is NULL.
LLVMValueRef nd_mask_bits(nd_emitter *e, const nd_vector *mask);
LLVMValueRef nd_load_unaligned(nd_emitter *e, LLVMTypeRef type, LLVMValueRef pointer);
LLVMValueRef nd_store_unaligned(nd_emitter *e, LLVMValueRef value, LLVMValueRef pointer);
void nd_write_lanes(nd_emitter *e, nd_vector vector, LLVMValueRef array);
nd_vector nd_read_lanes(nd_emitter *e, LLVMTypeRef scalar, LLVMValueRef array);
// A new array on the stack that holds the vector.
LLVMValueRef nd_spill(nd_emitter *e, nd_vector vector);
LLVMValueRef nd_spilled_lane(nd_emitter *e, LLVMValueRef array, LLVMValueRef lane);
LLVMValueRef nd_read_spilled(nd_emitter *e, LLVMValueRef array, LLVMValueRef lane);

// A loop over the set bits of a word, from the lowest.
typedef struct {
    LLVMValueRef lane, remaining;
    LLVMBasicBlockRef body, done;
} nd_lane_loop;

nd_lane_loop nd_begin_lanes(nd_emitter *e, LLVMValueRef bits);
void nd_end_lanes(nd_emitter *e, nd_lane_loop loop);

// arithmetic.c. `operands` are scalars or vectors of one length, and booleans are i1.
LLVMValueRef nd_apply(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *operands);
nd_vector nd_widen(nd_emitter *e, LLVMValueRef instruction);

// addressing.c. A 64-bit value modulo 2^32.
nd_vector nd_low_half(nd_emitter *e, LLVMValueRef value);

// bases.c
void nd_emit_base(nd_emitter *e, LLVMValueRef instruction);

// services.c
LLVMValueRef nd_serve(nd_emitter *e, nd_call call, LLVMValueRef lanes, LLVMValueRef base, LLVMValueRef bound);
// False if it is no call for the runtime.
bool nd_emit_service(nd_emitter *e, LLVMValueRef instruction);
void nd_warn_of_zero_divisor(nd_emitter *e, LLVMValueRef division);

// memory.c
void nd_emit_access(nd_emitter *e, LLVMValueRef instruction, nd_access access);
