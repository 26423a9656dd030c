// Writes vector code for one region and one tile. control.c walks the blocks; the other files each widen one kind of
// instruction.
//
// A block with accesses runs only if some lane is active, so uniform code needs no mask.
#pragma once

#include "compiler/analysis/expressions.h"
#include "compiler/analysis/interleave.h"

enum { ND_MAX_PARTS = 16, ND_MOST_OPERANDS = 4 };

// This is a value in all lanes, as several LLVM vectors called parts. Booleans are masks; see nd_to_mask.
typedef struct {
    LLVMValueRef part[ND_MAX_PARTS];
} nd_vector;

// A frame is the function that is being written, and what is known at the place where a region goes.
typedef struct {
    nd_compilation *c;
    LLVMValueRef function, worker, slots;
    LLVMValueRef answers[ND_SLOT_UNEVEN]; // These answer the queries for ids and local sizes in lane 0.
    LLVMValueRef item, item_count;
    LLVMValueRef *state, *kept; // These are the state words as the region found them, and the variables that hold them.
    LLVMValueRef poll_budget;   // This variable holds the work that is left until the next poll.
    LLVMBasicBlockRef stop;
    bool streams;
    nd_map loaded; // This holds the words of the worker and the slots, so that each is loaded once.
    nd_map tables; // This holds the constant tables, keyed by their contents.
} nd_frame;

typedef struct {
    nd_compilation *c;
    LLVMBuilderRef b;
    nd_frame *frame;
    const nd_shapes *shapes;
    unsigned lanes, part_lanes, parts;
    LLVMBasicBlockRef restart; // A failed assumption jumps to this general code. It may be NULL.
    const nd_block *block;
    LLVMValueRef instruction;
    const nd_vector *mask; // This marks the active lanes, and is NULL if all are.
    nd_map values;
    nd_neighbours neighbours;
    unsigned scope, block_scope, scopes; // These number the paths, as a vector built in one is of no use outside it.
} nd_emitter;

#define ND_EACH_PART(p, e) for (unsigned p = 0; (p) < (e)->parts; (p)++)

// control.c writes a region at the builder's position, and leaves the builder after it. If `columns_left` is given,
// only that many lanes are active.
void nd_emit_region(nd_frame *frame, const nd_shapes *shapes, LLVMValueRef columns_left, LLVMBasicBlockRef restart);

// frame.c builds what all regions share.
LLVMValueRef nd_answer(nd_frame *frame, int64_t query);
LLVMValueRef nd_worker_field(nd_frame *frame, size_t offset);
LLVMValueRef nd_worker_word(nd_frame *frame, size_t offset);
LLVMValueRef nd_new_variable(nd_frame *frame, LLVMTypeRef type);
LLVMValueRef nd_read_variable(nd_compilation *c, LLVMValueRef variable);
void nd_branch_likely(nd_compilation *c, LLVMValueRef condition, LLVMBasicBlockRef likely, LLVMBasicBlockRef unlikely);
LLVMValueRef nd_build_service(nd_frame *frame, nd_call call, LLVMValueRef lanes, LLVMValueRef base, LLVMValueRef bound);
// Tells the runtime the global id in lane 0.
void nd_tell_ids(nd_frame *frame, const LLVMValueRef *global_id);
// Takes `weight` from the poll budget, and asks whether to stop once that is spent.
void nd_build_poll(nd_frame *frame, LLVMValueRef weight);

// values.c keeps what has been emitted for each scalar value.
typedef struct {
    LLVMValueRef base;  // A uniform or affine value has this.
    LLVMValueRef holds; // This is true at run time if a conditional value is affine. It is NULL if that is certain.
    nd_vector vector;
    unsigned scope; // `vector` may be used only in this scope, or wherever the value may if this is 0.
} nd_value;

nd_value *nd_define(nd_emitter *e, LLVMValueRef scalar);
LLVMValueRef nd_base_of(nd_emitter *e, LLVMValueRef scalar);
LLVMValueRef nd_holds(nd_emitter *e, LLVMValueRef scalar);
nd_vector nd_vector_of(nd_emitter *e, LLVMValueRef scalar);
bool nd_is_uniform(const nd_emitter *e, LLVMValueRef scalar);
// Gives the value in the last active lane, which is what a store to one place leaves.
LLVMValueRef nd_shared_value(nd_emitter *e, LLVMValueRef scalar);
// Builds the conjunction of two conditions, in which NULL stands for true.
LLVMValueRef nd_both(nd_emitter *e, LLVMValueRef a, LLVMValueRef b);
// Goes on if the condition holds, and else starts the tile again in general code.
void nd_assume(nd_emitter *e, LLVMValueRef condition);

// lanes.c moves values between lanes, parts, masks and memory.
LLVMTypeRef nd_part_type(const nd_emitter *e, LLVMTypeRef scalar);
LLVMValueRef nd_splat(nd_emitter *e, LLVMValueRef scalar, unsigned count);
nd_vector nd_broadcast(nd_emitter *e, LLVMValueRef scalar);
// Builds `base` plus a constant for each lane.
nd_vector nd_spread(nd_emitter *e, LLVMValueRef base, const int64_t *offsets);
// A pick of -1 leaves its lane undefined. `second` may be NULL.
LLVMValueRef nd_shuffle(nd_emitter *e, LLVMValueRef first, LLVMValueRef second, const int *picks, unsigned count);
// Gives `count` lanes from `first` on. Any past the end are undefined.
LLVMValueRef nd_slice(nd_emitter *e, LLVMValueRef vector, unsigned first, unsigned count);
LLVMValueRef nd_concatenate(nd_emitter *e, const LLVMValueRef *vectors, unsigned count);
LLVMValueRef nd_lane(nd_emitter *e, const nd_vector *vector, unsigned lane);
// Without mask registers, a mask is a vector of integers that fills a register: LLVM would pack and unpack i1.
LLVMValueRef nd_to_mask(nd_emitter *e, LLVMValueRef booleans);
LLVMValueRef nd_to_booleans(nd_emitter *e, LLVMValueRef mask);
// Gives the mask of the active lanes in which the condition is `wanted`.
nd_vector nd_where(nd_emitter *e, nd_vector condition, bool wanted);
nd_vector nd_blend(nd_emitter *e, const nd_vector *mask, nd_vector chosen, nd_vector otherwise);
LLVMValueRef nd_any(nd_emitter *e, const nd_vector *mask);
LLVMValueRef nd_all(nd_emitter *e, const nd_vector *mask);
// Gives the unsigned minimum or maximum over the active lanes.
LLVMValueRef nd_extreme(nd_emitter *e, nd_vector vector, bool is_greatest);
// Gives an i64 with a bit for each lane of the mask, or for every lane if `mask` is NULL.
LLVMValueRef nd_mask_bits(nd_emitter *e, const nd_vector *mask);
LLVMValueRef nd_load_unaligned(nd_emitter *e, LLVMTypeRef type, LLVMValueRef pointer);
LLVMValueRef nd_store_unaligned(nd_emitter *e, LLVMValueRef value, LLVMValueRef pointer);
void nd_write_lanes(nd_emitter *e, nd_vector vector, LLVMValueRef array);
nd_vector nd_read_lanes(nd_emitter *e, LLVMTypeRef scalar, LLVMValueRef array);
// Writes the vector to a new array on the stack, and gives the array.
LLVMValueRef nd_spill(nd_emitter *e, nd_vector vector);
LLVMValueRef nd_spilled_lane(nd_emitter *e, LLVMValueRef array, LLVMValueRef lane);
LLVMValueRef nd_read_spilled(nd_emitter *e, LLVMValueRef array, LLVMValueRef lane);

// A lane loop visits the set bits of a word, from the lowest.
typedef struct {
    LLVMValueRef lane, remaining;
    LLVMBasicBlockRef body, done;
} nd_lane_loop;

nd_lane_loop nd_begin_lanes(nd_emitter *e, LLVMValueRef bits);
void nd_end_lanes(nd_emitter *e, nd_lane_loop loop);

// arithmetic.c works lane by lane. `operands` are scalars or vectors of one length, and booleans are i1.
LLVMValueRef nd_apply(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *operands);
nd_vector nd_widen(nd_emitter *e, LLVMValueRef instruction);

// addressing.c builds the lanes of a 64-bit value modulo 2^32.
nd_vector nd_low_half(nd_emitter *e, LLVMValueRef value);

// bases.c emits a uniform or affine instruction as scalar code.
void nd_emit_base(nd_emitter *e, LLVMValueRef instruction);

// services.c calls the runtime.
LLVMValueRef nd_serve(nd_emitter *e, nd_call call, LLVMValueRef lanes, LLVMValueRef base, LLVMValueRef bound);
// Gives false if the instruction is not a call of the runtime.
bool nd_emit_service(nd_emitter *e, LLVMValueRef instruction);
void nd_warn_of_zero_divisor(nd_emitter *e, LLVMValueRef division);

// memory.c widens an access.
void nd_emit_access(nd_emitter *e, LLVMValueRef instruction, nd_access access);
