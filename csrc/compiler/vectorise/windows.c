// An index that is worked out from the ids, as in resampling, tends to change by less than one from lane to lane. A
// part's elements then lie in one register's worth of memory, and a load and a permutation replace a gather.
#include "compiler/vectorise/memory.h"

#include "compiler/target.h"

bool nd_may_use_windows(const nd_emitter *e, const nd_memory_op *op, const nd_addressing *addressing) {
    int64_t room;
    return e->frame->uses_windows && e->restart && !op->value && op->size == 4 && addressing->start &&
           addressing->scale == op->size && 32 * e->part_lanes == nd_host_target()->vector_bits &&
           nd_bits(LLVMTypeOf(addressing->index.part[0])) == 32 && addressing->is_signed &&
           op->position == op->offset && nd_is_constant(op->room, &room) &&
           room >= (e->part_lanes + 1) * op->size + op->extra && nd_is_smooth(e->shapes, op->offset);
}

nd_windows nd_place_windows(nd_emitter *e, const nd_memory_op *op, const nd_addressing *addressing) {
    nd_compilation *c = e->c;
    LLVMBuilderRef b = e->b;
    nd_windows windows = {0};
    nd_vector is_outside = {0};
    LLVMValueRef object = nd_base_of(e, op->base);
    LLVMValueRef origin = LLVMBuildSub(b, nd_build_reinterpret(c, addressing->start, c->i64), object, "");
    LLVMValueRef room =
        nd_build_difference_or_zero(c, nd_base_of(e, op->room), (e->part_lanes - 1) * op->size + op->extra);
    ND_EACH_PART (p, e) {
        // Idle lanes may hold anything, which only makes the test fail.
        LLVMValueRef index = LLVMBuildFreeze(b, addressing->index.part[p], "");
        LLVMValueRef ends[] = {LLVMBuildExtractElement(b, index, nd_i32(c, 0), ""),
                               LLVMBuildExtractElement(b, index, nd_i32(c, e->part_lanes - 1), "")};
        LLVMValueRef first = nd_build_intrinsic(c, "llvm.smin", ends, 2);
        LLVMValueRef bytes = LLVMBuildMul(b, LLVMBuildSExt(b, first, c->i64, ""), nd_i64(c, op->size), "");
        windows.start[p] = nd_build_offset(c, addressing->start, bytes);
        windows.index.part[p] = LLVMBuildSub(b, index, nd_splat(e, first, e->part_lanes), "");
        windows.holds =
            nd_both(e, windows.holds, LLVMBuildICmp(b, LLVMIntULT, LLVMBuildAdd(b, origin, bytes, ""), room, ""));
        is_outside.part[p] =
            LLVMBuildAnd(b, windows.index.part[p], nd_constant(LLVMTypeOf(index), -(int64_t)e->part_lanes), "");
    }
    is_outside = nd_blend(e, e->mask, is_outside, nd_broadcast(e, nd_i32(c, 0)));
    for (unsigned p = 1; p < e->parts; p++)
        is_outside.part[0] = LLVMBuildOr(b, is_outside.part[0], is_outside.part[p], "");
    LLVMValueRef any =
        LLVMBuildBitCast(b, is_outside.part[0], LLVMIntTypeInContext(c->context, 32 * e->part_lanes), "");
    windows.holds = nd_both(e, windows.holds, LLVMBuildIsNull(b, any, ""));
    return windows;
}

nd_vector nd_load_windows(nd_emitter *e, const nd_memory_op *op, const nd_windows *windows, int64_t bytes) {
    nd_vector result = {0};
    unsigned id = nd_intrinsic_id(nd_host_target()->permute_words);
    ND_EACH_PART (p, e) {
        LLVMValueRef address = nd_build_offset(e->c, windows->start[p], nd_i64(e->c, bytes));
        LLVMValueRef window = nd_load_unaligned(e, nd_part_type(e, e->c->i32), address);
        LLVMValueRef picked = nd_build_overloaded(e->c, id, NULL, 0, ND_ARGUMENTS(window, windows->index.part[p]));
        result.part[p] = LLVMBuildBitCast(e->b, picked, nd_part_type(e, op->type), "");
    }
    return result;
}
