// Builds gathers and scatters, which are the loads and stores whose lanes may be anywhere.
#include "compiler/vectorise/memory.h"

#include "compiler/targets/target.h"

static LLVMValueRef active_lanes(nd_emitter *e, unsigned part) {
    return e->mask ? nd_to_booleans(e, e->mask->part[part]) : LLVMConstAllOnes(LLVMVectorType(e->c->i1, e->part_lanes));
}

// Tells whether the index counts from near the start of an object so small that 32-bit arithmetic on it cannot wrap.
static bool counts_from_the_start(const nd_memory_op *op, const nd_addressing *addressing) {
    int64_t bound, first;
    bool is_small = op->access.space == ND_SPACE_PRIVATE || (nd_is_constant(op->bound, &bound) && bound < 1 << 30);
    return is_small && nd_is_constant(addressing->safe_index, &first) &&
           first >= (addressing->is_signed ? -(1 << 20) : 0) && first < 1 << 20 && addressing->scale < 1 << 9;
}

// Processors gather only whole words, and scale an index only by up to 8.
static nd_addressing for_instruction(nd_emitter *e, const nd_memory_op *op, nd_addressing addressing) {
    int64_t low_bit = ND_MIN(addressing.scale & -addressing.scale, 8);
    if (addressing.scale == low_bit || !counts_from_the_start(op, &addressing))
        return addressing;
    ND_EACH_PART (p, e) {
        LLVMValueRef index = addressing.index.part[p];
        addressing.index.part[p] =
            LLVMBuildMul(e->b, index, nd_constant(LLVMTypeOf(index), addressing.scale / low_bit), "");
    }
    addressing.scale = low_bit;
    return addressing;
}

static nd_vector gather_words(nd_emitter *e, LLVMTypeRef type, const nd_addressing *addressing) {
    nd_vector result = nd_broadcast(e, LLVMConstNull(type));
    LLVMTypeRef types[] = {nd_part_type(e, type), nd_part_type(e, e->c->pointer)};
    ND_EACH_PART (p, e) {
        LLVMValueRef addresses = nd_address_at(e, addressing, addressing->index.part[p]);
        result.part[p] = nd_build_overloaded(e->c, nd_intrinsic_id("llvm.masked.gather"), types, 2,
                                             ND_ARGUMENTS(addresses, active_lanes(e, p), result.part[p]));
    }
    return result;
}

// Fetches the aligned word that each byte lies in, which is always on the byte's own page.
static nd_vector gather_bytes(nd_emitter *e, const nd_memory_op *op, nd_addressing addressing) {
    nd_compilation *c = e->c;
    LLVMValueRef lag = LLVMBuildAnd(e->b, nd_build_reinterpret(c, addressing.start, c->i64), nd_i64(c, 3), "");
    nd_vector place = nd_broadcast(e, LLVMBuildTrunc(e->b, lag, c->i32, ""));
    LLVMTypeRef words = nd_part_type(e, c->i32);
    ND_EACH_PART (p, e) {
        place.part[p] = LLVMBuildAdd(e->b, place.part[p], addressing.index.part[p], "");
        addressing.index.part[p] = LLVMBuildAnd(e->b, place.part[p], nd_constant(words, -4), "");
    }
    addressing.start = nd_build_offset(c, addressing.start, LLVMBuildNeg(e->b, lag, ""));
    nd_vector result = gather_words(e, c->i32, &addressing);
    ND_EACH_PART (p, e) {
        LLVMValueRef shift =
            LLVMBuildShl(e->b, LLVMBuildAnd(e->b, place.part[p], nd_constant(words, 3), ""), nd_constant(words, 3), "");
        result.part[p] =
            LLVMBuildTrunc(e->b, LLVMBuildLShr(e->b, result.part[p], shift, ""), nd_part_type(e, op->type), "");
    }
    return result;
}

nd_vector nd_gather(nd_emitter *e, const nd_memory_op *op, nd_addressing addressing) {
    const nd_target *target = nd_host_target();
    if (nd_is_small_table(e, op, &addressing) && nd_try_rewrite(e->c, ND_PERMUTE_TABLES))
        return nd_look_up(e, op, &addressing);
    // Even a slow gather instruction is quick to compile, so only fast code does without it.
    if (target->has_gather && e->part_lanes >= 4 && !(target->gathers_slowly && e->restart)) {
        if (op->size >= 4) {
            addressing = for_instruction(e, op, addressing);
            return gather_words(e, op->type, &addressing);
        }
        bool has_narrow_index = addressing.start && nd_bits(LLVMTypeOf(addressing.index.part[0])) == 32;
        if (op->size == 1 && addressing.scale == 1 && has_narrow_index && addressing.is_signed &&
            counts_from_the_start(op, &addressing) && nd_try_rewrite(e->c, ND_GATHER_BYTES))
            return gather_bytes(e, op, addressing);
    }
    nd_vector result = nd_broadcast(e, LLVMConstNull(op->type));
    addressing.index = nd_blend(e, e->mask, addressing.index, nd_broadcast(e, addressing.safe_index));
    for (unsigned lane = 0; lane < e->lanes; lane++) {
        LLVMValueRef element = nd_load_unaligned(e, op->type, nd_address_in_lane(e, &addressing, lane));
        LLVMValueRef *part = &result.part[lane / e->part_lanes];
        *part = LLVMBuildInsertElement(e->b, *part, element, nd_i32(e->c, lane % e->part_lanes), "");
    }
    return result;
}

void nd_scatter(nd_emitter *e, const nd_memory_op *op, nd_vector value, const nd_addressing *addressing) {
    if (nd_host_target()->has_scatter && op->size >= 4 && e->part_lanes >= 4) {
        LLVMTypeRef types[] = {nd_part_type(e, op->type), nd_part_type(e, e->c->pointer)};
        nd_addressing scaled = addressing->safe_index ? for_instruction(e, op, *addressing) : *addressing;
        ND_EACH_PART (p, e)
            nd_build_overloaded(
                e->c, nd_intrinsic_id("llvm.masked.scatter"), types, 2,
                ND_ARGUMENTS(value.part[p], nd_address_at(e, &scaled, scaled.index.part[p]), active_lanes(e, p)));
    } else if (!e->mask) {
        for (unsigned lane = 0; lane < e->lanes; lane++)
            nd_store_unaligned(e, nd_lane(e, &value, lane), nd_address_in_lane(e, addressing, lane));
    } else {
        LLVMValueRef values = nd_spill(e, value), indices = nd_spill(e, addressing->index);
        nd_lane_loop loop = nd_begin_lanes(e, nd_mask_bits(e, e->mask));
        nd_store_unaligned(e, nd_read_spilled(e, values, loop.lane),
                           nd_address_at(e, addressing, nd_read_spilled(e, indices, loop.lane)));
        nd_end_lanes(e, loop);
    }
}

nd_vector nd_gather_or_scatter(nd_emitter *e, const nd_memory_op *op) {
    nd_addressing addressing = nd_address_lanes(e, op);
    nd_fork_point fork = nd_fork(e, addressing.all_in_range, ND_RESTART_IF_POSSIBLE);
    nd_vector result = {0};
    if (op->value)
        nd_scatter(e, op, nd_vector_of(e, op->value), &addressing);
    else
        result = nd_gather(e, op, addressing);
    return nd_else(e, &fork) ? nd_merge(e, &fork, result, nd_move_in_runtime(e, op)) : result;
}
