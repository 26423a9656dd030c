// This is the part of cut_at_barriers that carries values across barriers.
#pragma once

#include "compiler/analysis/shapes.h"

// A barrier's block ends with the call and a jump to `resume`.
typedef struct {
    LLVMValueRef call;
    LLVMBasicBlockRef resume;
    enum nd_barrier_kind kind;
    unsigned barriers_before; // For a yield, this counts the barriers that come before it in the code.
} nd_barrier;

typedef ND_LIST(nd_barrier) nd_barriers;

// Afterwards only allocas are live across a barrier. A value is recomputed, or kept once if `shapes` says that it is
// uniform and the whole group crosses together, or else kept for each work-item. Returns the number of state words.
size_t nd_carry_across_barriers(nd_compilation *c, const nd_shapes *shapes, nd_barriers barriers);

// An item array holds one value for each work-item, in private memory.
typedef struct {
    LLVMTypeRef type;
    size_t offset;
    uint32_t location;
} nd_item_array;

nd_item_array nd_add_item_array(nd_compilation *c, LLVMTypeRef type);
// Stores `value`, or loads if that is NULL.
LLVMValueRef nd_build_item_access(nd_compilation *c, nd_item_array array, LLVMValueRef value);
void nd_build_keep(nd_compilation *c, size_t word, LLVMValueRef value);
