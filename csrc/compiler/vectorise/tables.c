// Looks up a table that fits a few registers by permuting them, which beats any gather.
#include "compiler/vectorise/memory.h"

#include "compiler/targets/target.h"

enum { MOST_WORD_PAGES = 4, MOST_BYTE_PAGES = 16, BYTES_IN_A_PAGE = 16 };

// A page is the elements that one permutation picks among. Its length is 0 if this size has no permutation.
static unsigned page_length(const nd_emitter *e, const nd_memory_op *op) {
    const nd_target *target = nd_host_target();
    if (op->size == 1)
        return target->permute_bytes && e->part_lanes >= BYTES_IN_A_PAGE / 2 ? BYTES_IN_A_PAGE : 0;
    return op->size == 4 && target->permute_words && e->part_lanes >= 4 ? target->vector_bits / 32 : 0;
}

// Gives the number of elements that an index in range can reach, or 0 if that is unknown.
static int64_t reachable(const nd_emitter *e, const nd_memory_op *op) {
    int64_t bound, last = nd_range_at(e->shapes->ranges, op->offset, e->block).high;
    return nd_is_constant(op->bound, &bound) && bound > 0 && last >= 0 ? ND_MIN(bound - 1, last) / op->size + 1 : 0;
}

bool nd_is_small_table(const nd_emitter *e, const nd_memory_op *op, const nd_addressing *addressing) {
    int64_t count =
        nd_is_tuned(e->c) && addressing->counts_elements && !op->extra && !op->before ? reachable(e, op) : 0;
    // Many pages pay only with a register full of bytes.
    bool is_wide = op->size == 1 && 8 * e->lanes >= nd_host_target()->permute_bytes_bits;
    return count && count <= (is_wide ? MOST_BYTE_PAGES : MOST_WORD_PAGES) * (int64_t)page_length(e, op);
}

// Picks among the elements from `first` to `first + count`, halving them by one bit of the index until a page is left.
static LLVMValueRef pick(nd_emitter *e, const nd_memory_op *op, LLVMValueRef table, LLVMValueRef index, unsigned first,
                         unsigned count) {
    const nd_target *target = nd_host_target();
    LLVMTypeRef type = LLVMTypeOf(index);
    unsigned length = page_length(e, op), entries = (unsigned)reachable(e, op);
    if (count > length) {
        LLVMValueRef low = pick(e, op, table, index, first, count / 2);
        if (first + count / 2 >= entries)
            return low;
        LLVMValueRef bit = LLVMBuildShl(e->b, index, nd_constant(type, nd_bits(type) - __builtin_ctz(count)), "");
        return LLVMBuildSelect(e->b, LLVMBuildICmp(e->b, LLVMIntSLT, bit, LLVMConstNull(type), ""),
                               pick(e, op, table, index, first + count / 2, count / 2), low, "");
    }
    int picks[ND_MAX_LANES];
    unsigned filled = ND_MIN(length, entries - first);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++)
        picks[i] = (int)ND_MIN(i % length, filled - 1);
    LLVMValueRef address = nd_build_offset(e->c, table, nd_i64(e->c, first * op->size));
    LLVMValueRef page = nd_load_unaligned(e, LLVMVectorType(LLVMGetElementType(type), filled), address);
    page = nd_shuffle(e, page, NULL, picks, LLVMGetVectorSize(type));
    LLVMValueRef within = op->size == 1 ? LLVMBuildAnd(e->b, index, nd_constant(type, length - 1), "") : index;
    unsigned id = nd_intrinsic_id(op->size == 1 ? target->permute_bytes : target->permute_words);
    return nd_build_overloaded(e->c, id, NULL, 0, ND_ARGUMENTS(page, within));
}

nd_vector nd_look_up(nd_emitter *e, const nd_memory_op *op, const nd_addressing *addressing) {
    LLVMTypeRef element = LLVMIntTypeInContext(e->c->context, nd_bits(op->type));
    unsigned count = (unsigned)reachable(e, op), rounded = page_length(e, op);
    unsigned length = op->size == 1 ? nd_host_target()->permute_bytes_bits / 8 : rounded;
    while (rounded < count)
        rounded *= 2;

    LLVMValueRef indices = nd_concatenate(e, addressing->index.part, e->parts), found[ND_MAX_LANES];
    indices = LLVMBuildTrunc(e->b, indices, LLVMVectorType(element, e->lanes), "");
    unsigned slices = ND_DIVIDE_UP(e->lanes, length);
    for (unsigned slice = 0; slice < slices; slice++)
        found[slice] = pick(e, op, addressing->start,
                            LLVMBuildFreeze(e->b, nd_slice(e, indices, slice * length, length), ""), 0, rounded);
    LLVMValueRef all = nd_concatenate(e, found, slices);
    nd_vector result = {0};
    ND_EACH_PART (p, e)
        result.part[p] =
            LLVMBuildBitCast(e->b, nd_slice(e, all, p * e->part_lanes, e->part_lanes), nd_part_type(e, op->type), "");
    return result;
}
