// Writes a loop's counter that differs between work-items as its start plus a counter that is the same for all.
//
//     for (i = id; i < n; i += 256)    =>    for (k = 0; i = id + k, i < n; k += 256)
//
// Across a barrier only `k` then has to be kept, once for the group, and `i` stays affine. Without a barrier, a pointer
// that the loop moves on needs no 64-bit lanes. Addition wraps, so the two are always equal.
#include "compiler/passes/passes.h"

#include "compiler/analysis/barriers.h"
#include "compiler/analysis/shapes.h"

static void separate_counter(const nd_shapes *shapes, const nd_block *header, LLVMValueRef phi, bool has_barrier) {
    nd_compilation *c = shapes->c;
    unsigned back = LLVMGetIncomingBlock(phi, 1) == header->latch->ref;
    LLVMValueRef start = LLVMGetIncomingValue(phi, !back), next = LLVMGetIncomingValue(phi, back);
    bool is_from_ids = nd_can_recompute(shapes, start, ND_MOST_RECOMPUTED / 2);
    bool pays = has_barrier ? is_from_ids : !is_from_ids && LLVMTypeOf(phi) == c->i64;
    if (nd_is_uniform_in(shapes, phi) || nd_opcode(next) != LLVMAdd || !pays)
        return;
    unsigned step_operand = LLVMGetOperand(next, 0) == phi;
    LLVMValueRef step = LLVMGetOperand(next, step_operand), zero = LLVMConstNull(LLVMTypeOf(phi));
    if (LLVMGetOperand(next, !step_operand) != phi || !nd_is_uniform_in(shapes, step) ||
        !nd_try_rewrite(c, ND_SEPARATE_COUNTERS))
        return;

    nd_insert_before(c, phi);
    LLVMValueRef count = nd_build_phi(c, zero, LLVMGetIncomingBlock(phi, !back), zero, header->latch->ref);
    nd_insert_before(c, next);
    LLVMSetOperand(count, 1, LLVMBuildAdd(c->builder, count, step, ""));
    nd_insert_after(c, phi);
    LLVMReplaceAllUsesWith(phi, LLVMBuildAdd(c->builder, start, count, ""));
}

void nd_separate_counters(nd_compilation *c) {
    if (!c->kernel->has_loops || !(c->has_barriers || nd_is_tuned(c)))
        return;
    const nd_shapes *shapes = nd_find_shapes(c, c->function, NULL, false);
    if (c->has_barriers && nd_find_sync(c, shapes->flow) == ND_SYNC_SCATTERED)
        return;
    ND_EACH (header, shapes->flow->blocks) {
        if ((*header)->loop != *header)
            continue;
        bool has_barrier = false;
        for (unsigned i = (*header)->index; i <= (*header)->latch->index; i++)
            ND_EACH_INSTRUCTION (instruction, shapes->flow->blocks.items[i]->ref)
                has_barrier |= nd_is_barrier(instruction);
        ND_EACH_INSTRUCTION (phi, (*header)->ref)
            if (LLVMIsAPHINode(phi))
                separate_counter(shapes, *header, phi, has_barrier);
    }
}
