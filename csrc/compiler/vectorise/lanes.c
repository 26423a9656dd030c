// Moves values between lanes, parts, masks and memory.
#include "compiler/vectorise/emitter.h"

#include "compiler/targets/target.h"

static unsigned length_of(LLVMValueRef vector) {
    return LLVMGetVectorSize(LLVMTypeOf(vector));
}

static LLVMTypeRef element_type(LLVMValueRef vector) {
    return LLVMGetElementType(LLVMTypeOf(vector));
}

LLVMTypeRef nd_part_type(const nd_emitter *e, LLVMTypeRef scalar) {
    const nd_target *target = nd_host_target();
    if (scalar == e->c->i1 && !target->has_mask_registers && e->part_lanes > 1)
        scalar = LLVMIntTypeInContext(e->c->context, ND_MIN(ND_MAX(target->vector_bits / e->part_lanes, 8), 64));
    return LLVMVectorType(scalar, e->part_lanes);
}

LLVMValueRef nd_shuffle(nd_emitter *e, LLVMValueRef first, LLVMValueRef second, const int *picks, unsigned count) {
    LLVMValueRef *indices = ND_NEW(&e->c->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        indices[i] = picks[i] < 0 ? LLVMGetPoison(e->c->i32) : nd_i32(e->c, picks[i]);
    return LLVMBuildShuffleVector(e->b, first, second ? second : LLVMGetPoison(LLVMTypeOf(first)),
                                  LLVMConstVector(indices, count), "");
}

LLVMValueRef nd_splat(nd_emitter *e, LLVMValueRef scalar, unsigned count) {
    LLVMValueRef empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), count));
    LLVMValueRef first = LLVMBuildInsertElement(e->b, empty, scalar, nd_i32(e->c, 0), "");
    return LLVMBuildShuffleVector(e->b, first, empty, LLVMConstNull(LLVMVectorType(e->c->i32, count)), "");
}

nd_vector nd_broadcast(nd_emitter *e, LLVMValueRef scalar) {
    if (LLVMTypeOf(scalar) == e->c->i1)
        scalar = LLVMBuildSExt(e->b, scalar, LLVMGetElementType(nd_part_type(e, e->c->i1)), "");
    nd_vector result = {{nd_splat(e, scalar, e->part_lanes)}};
    ND_EACH_PART (p, e)
        result.part[p] = result.part[0];
    return result;
}

nd_vector nd_spread(nd_emitter *e, LLVMValueRef base, const int64_t *offsets) {
    nd_vector result = nd_broadcast(e, base);
    ND_EACH_PART (p, e) {
        LLVMValueRef lanes[ND_MAX_LANES];
        for (unsigned i = 0; i < e->part_lanes; i++)
            lanes[i] = nd_constant(LLVMTypeOf(base), offsets[p * e->part_lanes + i]);
        LLVMValueRef steps = LLVMConstVector(lanes, e->part_lanes);
        if (!LLVMIsNull(steps))
            result.part[p] = LLVMBuildAdd(e->b, result.part[p], steps, "");
    }
    return result;
}

LLVMValueRef nd_slice(nd_emitter *e, LLVMValueRef vector, unsigned first, unsigned count) {
    if (!first && count == length_of(vector))
        return vector;
    int *picks = ND_NEW(&e->c->arena, int, count);
    for (unsigned i = 0; i < count; i++)
        picks[i] = first + i < length_of(vector) ? (int)(first + i) : -1;
    return nd_shuffle(e, vector, NULL, picks, count);
}

LLVMValueRef nd_concatenate(nd_emitter *e, const LLVMValueRef *vectors, unsigned count) {
    if (count == 1)
        return vectors[0];
    unsigned half = (count + 1) / 2, total = count * length_of(vectors[0]);
    LLVMValueRef low = nd_concatenate(e, vectors, half), high = nd_concatenate(e, vectors + half, count - half);
    int *picks = ND_NEW(&e->c->arena, int, total);
    for (unsigned i = 0; i < total; i++)
        picks[i] = (int)i;
    return nd_shuffle(e, low, nd_slice(e, high, 0, length_of(low)), picks, total);
}

LLVMValueRef nd_lane(nd_emitter *e, const nd_vector *vector, unsigned lane) {
    return LLVMBuildExtractElement(e->b, vector->part[lane / e->part_lanes], nd_i32(e->c, lane % e->part_lanes), "");
}

LLVMValueRef nd_to_mask(nd_emitter *e, LLVMValueRef booleans) {
    return LLVMBuildSExt(e->b, booleans, nd_part_type(e, e->c->i1), "");
}

LLVMValueRef nd_to_booleans(nd_emitter *e, LLVMValueRef mask) {
    if (element_type(mask) == e->c->i1)
        return mask;
    return LLVMBuildICmp(e->b, LLVMIntSLT, mask, LLVMConstNull(LLVMTypeOf(mask)), "");
}

// An idle lane's condition may be poison, which `and` would pass on to the mask.
nd_vector nd_where(nd_emitter *e, nd_vector condition, bool wanted) {
    ND_EACH_PART (p, e) {
        if (e->mask)
            condition.part[p] = LLVMBuildFreeze(e->b, condition.part[p], "");
        if (!wanted)
            condition.part[p] = LLVMBuildNot(e->b, condition.part[p], "");
        if (e->mask)
            condition.part[p] = LLVMBuildAnd(e->b, condition.part[p], e->mask->part[p], "");
    }
    return condition;
}

nd_vector nd_blend(nd_emitter *e, const nd_vector *mask, nd_vector chosen, nd_vector otherwise) {
    ND_EACH_PART (p, e)
        if (mask)
            chosen.part[p] =
                LLVMBuildSelect(e->b, nd_to_booleans(e, mask->part[p]), chosen.part[p], otherwise.part[p], "");
    return chosen;
}

static LLVMValueRef part_bits(nd_emitter *e, LLVMValueRef mask) {
    return LLVMBuildBitCast(e->b, nd_to_booleans(e, mask), LLVMIntTypeInContext(e->c->context, e->part_lanes), "");
}

static LLVMValueRef fold_parts(nd_emitter *e, const nd_vector *mask, LLVMOpcode opcode) {
    nd_vector folded = *mask;
    for (unsigned count = e->parts; count > 1; count = (count + 1) / 2)
        for (unsigned p = 0; p < count / 2; p++)
            folded.part[p] = LLVMBuildBinOp(e->b, opcode, folded.part[p], folded.part[count - 1 - p], "");
    return part_bits(e, folded.part[0]);
}

LLVMValueRef nd_any(nd_emitter *e, const nd_vector *mask) {
    return LLVMBuildIsNotNull(e->b, fold_parts(e, mask, LLVMOr), "");
}

LLVMValueRef nd_all(nd_emitter *e, const nd_vector *mask) {
    LLVMValueRef bits = fold_parts(e, mask, LLVMAnd);
    return LLVMBuildICmp(e->b, LLVMIntEQ, bits, LLVMConstAllOnes(LLVMTypeOf(bits)), "");
}

LLVMValueRef nd_extreme(nd_emitter *e, nd_vector vector, bool is_greatest) {
    vector =
        nd_blend(e, e->mask, vector, nd_broadcast(e, nd_constant(element_type(vector.part[0]), is_greatest ? 0 : -1)));
    LLVMValueRef all = nd_concatenate(e, vector.part, e->parts);
    return nd_build_intrinsic(e->c, is_greatest ? "llvm.vector.reduce.umax" : "llvm.vector.reduce.umin", &all, 1);
}

LLVMValueRef nd_mask_bits(nd_emitter *e, const nd_vector *mask) {
    if (!mask)
        return nd_i64(e->c, (int64_t)(UINT64_MAX >> (64 - e->lanes)));
    LLVMValueRef all = NULL;
    ND_EACH_PART (p, e) {
        LLVMValueRef bits = LLVMBuildZExt(e->b, part_bits(e, mask->part[p]), e->c->i64, "");
        all = p ? LLVMBuildOr(e->b, all, LLVMBuildShl(e->b, bits, nd_i64(e->c, (int64_t)p * e->part_lanes), ""), "")
                : bits;
    }
    return all;
}

LLVMValueRef nd_load_unaligned(nd_emitter *e, LLVMTypeRef type, LLVMValueRef pointer) {
    LLVMValueRef load = LLVMBuildLoad2(e->b, type, pointer, "");
    LLVMSetAlignment(load, 1);
    return load;
}

LLVMValueRef nd_store_unaligned(nd_emitter *e, LLVMValueRef value, LLVMValueRef pointer) {
    LLVMValueRef store = LLVMBuildStore(e->b, value, pointer);
    LLVMSetAlignment(store, 1);
    return store;
}

static LLVMValueRef part_address(nd_emitter *e, LLVMValueRef array, LLVMTypeRef scalar, unsigned part) {
    return nd_build_offset(e->c, array, nd_i64(e->c, (int64_t)part * e->part_lanes * nd_bits(scalar) / 8));
}

void nd_write_lanes(nd_emitter *e, nd_vector vector, LLVMValueRef array) {
    ND_EACH_PART (p, e)
        nd_store_unaligned(e, vector.part[p], part_address(e, array, element_type(vector.part[p]), p));
}

nd_vector nd_read_lanes(nd_emitter *e, LLVMTypeRef scalar, LLVMValueRef array) {
    nd_vector result = {0};
    ND_EACH_PART (p, e)
        result.part[p] = nd_load_unaligned(e, nd_part_type(e, scalar), part_address(e, array, scalar, p));
    return result;
}

LLVMValueRef nd_spill(nd_emitter *e, nd_vector vector) {
    LLVMValueRef array = nd_new_variable(e->frame, LLVMArrayType2(element_type(vector.part[0]), e->lanes));
    nd_write_lanes(e, vector, array);
    return array;
}

LLVMValueRef nd_spilled_lane(nd_emitter *e, LLVMValueRef array, LLVMValueRef lane) {
    return LLVMBuildGEP2(e->b, LLVMGetElementType(LLVMGetAllocatedType(array)), array, &lane, 1, "");
}

LLVMValueRef nd_read_spilled(nd_emitter *e, LLVMValueRef array, LLVMValueRef lane) {
    return nd_load_unaligned(e, LLVMGetElementType(LLVMGetAllocatedType(array)), nd_spilled_lane(e, array, lane));
}

nd_lane_loop nd_begin_lanes(nd_emitter *e, LLVMValueRef bits) {
    nd_lane_loop loop = {.body = nd_new_block(e->c, "lane"), .done = nd_new_block(e->c, "lanes_done")};
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->b);
    LLVMBuildCondBr(e->b, LLVMBuildIsNull(e->b, bits, ""), loop.done, loop.body);
    LLVMPositionBuilderAtEnd(e->b, loop.body);
    loop.remaining = LLVMBuildPhi(e->b, e->c->i64, "");
    LLVMAddIncoming(loop.remaining, &bits, &before, 1);
    loop.lane = nd_build_intrinsic(e->c, "llvm.cttz", ND_ARGUMENTS(loop.remaining, nd_constant(e->c->i1, 1)));
    return loop;
}

void nd_end_lanes(nd_emitter *e, nd_lane_loop loop) {
    LLVMValueRef rest = LLVMBuildAnd(e->b, loop.remaining, LLVMBuildSub(e->b, loop.remaining, nd_i64(e->c, 1), ""), "");
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(e->b);
    LLVMAddIncoming(loop.remaining, &rest, &latch, 1);
    LLVMBuildCondBr(e->b, LLVMBuildIsNull(e->b, rest, ""), loop.done, loop.body);
    LLVMPositionBuilderAtEnd(e->b, loop.done);
}
