// A look-up in a table that fits a few registers is a permutation of them, which beats any gather.
#include "compiler/vectorise/memory.h"

#include "compiler/target.h"

enum { MOST_PAGES = 4, BYTES_IN_A_PAGE = 16 };

// How many elements one permutation picks among, and how many lanes it serves; 0 if there is none for this size.
static unsigned page_length(const nd_emitter *e, const nd_memory_op *op) {
    const nd_target *target = nd_host_target();
    if (op->size == 1)
        return target->permute_bytes && e->part_lanes >= BYTES_IN_A_PAGE / 2 ? BYTES_IN_A_PAGE : 0;
    return op->size == 4 && target->permute_words && e->part_lanes >= 4 ? target->vector_bits / 32 : 0;
}

// The elements that a good index can reach; 0 if unknown.
static int64_t reachable(const nd_emitter *e, const nd_memory_op *op) {
    int64_t room, last = nd_range_at(e->shapes->ranges, op->offset, e->block).high;
    return nd_is_constant(op->room, &room) && room > 0 && last >= 0 ? ND_MIN(room - 1, last) / op->size + 1 : 0;
}

bool nd_is_small_table(const nd_emitter *e, const nd_memory_op *op, const nd_addressing *addressing) {
    int64_t count =
        e->shapes->ranges && addressing->counts_elements && !op->extra && !op->before ? reachable(e, op) : 0;
    return count && count <= MOST_PAGES * (int64_t)page_length(e, op);
}

static LLVMValueRef permute(nd_emitter *e, const nd_memory_op *op, LLVMValueRef page, LLVMValueRef index) {
    const nd_target *target = nd_host_target();
    unsigned id = nd_intrinsic_id(op->size == 1 ? target->permute_bytes : target->permute_words);
    return nd_build_overloaded(e->c, id, NULL, 0, ND_ARGUMENTS(page, index));
}

nd_vector nd_look_up(nd_emitter *e, const nd_memory_op *op, const nd_addressing *addressing) {
    LLVMTypeRef element = LLVMIntTypeInContext(e->c->context, nd_bits(op->type));
    unsigned length = page_length(e, op), count = (unsigned)reachable(e, op);
    LLVMValueRef table = nd_load_unaligned(e, LLVMVectorType(element, count), addressing->start);
    LLVMValueRef indices = nd_concatenate(e, addressing->index.part, e->parts), found[ND_MAX_LANES];
    indices = LLVMBuildTrunc(e->b, indices, LLVMVectorType(element, e->lanes), "");
    unsigned slices = ND_DIVIDE_UP(e->lanes, length);
    for (unsigned slice = 0; slice < slices; slice++) {
        LLVMValueRef index = nd_slice(e, indices, slice * length, length);
        for (unsigned first = 0; first < count; first += length) {
            LLVMValueRef picked = permute(e, op, LLVMBuildFreeze(e->b, nd_slice(e, table, first, length), ""), index);
            LLVMValueRef is_here = LLVMBuildICmp(e->b, LLVMIntSGE, index, nd_constant(LLVMTypeOf(index), first), "");
            found[slice] = first ? LLVMBuildSelect(e->b, is_here, picked, found[slice], "") : picked;
        }
    }
    LLVMValueRef all = nd_concatenate(e, found, slices);
    nd_vector result = {0};
    ND_EACH_PART (p, e)
        result.part[p] =
            LLVMBuildBitCast(e->b, nd_slice(e, all, p * e->part_lanes, e->part_lanes), nd_part_type(e, op->type), "");
    return result;
}
