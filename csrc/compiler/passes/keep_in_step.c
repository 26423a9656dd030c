#include "compiler/passes/keep_in_step.h"

#include "compiler/llvm/rewrite.h"
#include "compiler/passes/canonical_form.h"
#include "compiler/primitives.h"

enum { TURNS_PER_STEP = 4, LEAST_TURNS = 8, LEAST_STRIDE = 4096, LEAST_SPAN = 1 << 20 };

typedef struct {
    const nd_block *header;
    int64_t sure_turns; // that every work-item takes, less one
} strided_loop;

static int64_t widest_stride(const nd_shapes *shapes, const nd_block *header) {
    int64_t widest = 0;
    nd_access access;
    for (unsigned i = header->index; i <= header->latch->index; i++)
        ND_EACH_INSTRUCTION (instruction, shapes->flow->blocks.items[i]->ref) {
            if (nd_is_barrier(instruction))
                return 0;
            if (nd_is_access(instruction, &access) && access.space == ND_SPACE_GLOBAL &&
                nd_address_kind(shapes, instruction) == ND_VARYING) {
                int64_t stride =
                    nd_llvm_step(shapes->flow->facts, LLVMGetOperand(instruction, ND_ACCESS_OFFSET), header->ref);
                widest = ND_MAX(widest, stride);
            }
        }
    return widest;
}

static int64_t count_sure_turns(const nd_shapes *shapes, const nd_block *header) {
    const nd_block *before = shapes->flow->blocks.items[header->index - 1];
    int64_t stride = before->waiting.count || header->outer ? 0 : widest_stride(shapes, header);
    if (stride < LEAST_STRIDE || nd_leaves_early(shapes->flow, header))
        return 0;
    LLVMValueRef last_turn =
        nd_llvm_build_last_turn(shapes->flow->facts, header->ref, LLVMGetBasicBlockTerminator(before->ref));
    int64_t turns = last_turn ? nd_range_at(nd_ranges_create(shapes->c, shapes->flow), last_turn, before).low : 0;
    return turns >= LEAST_TURNS && turns >= LEAST_SPAN / stride ? turns : 0;
}

// Ends a copy's latch: it goes round `turns` times, with a barrier now and then.
static void count_turns(nd_compilation *c, LLVMBasicBlockRef before, LLVMBasicBlockRef header, LLVMBasicBlockRef latch,
                        LLVMBasicBlockRef after, int64_t turns) {
    LLVMBuilderRef b = c->builder;
    LLVMBasicBlockRef go_on = nd_llvm_split_block(LLVMGetBasicBlockTerminator(latch));
    nd_insert_before(c, LLVMGetFirstInstruction(header));
    LLVMValueRef turn = nd_build_phi(c, nd_i64(c, 0), before, nd_i64(c, 0), go_on);
    nd_replace(LLVMGetBasicBlockTerminator(latch), NULL);
    LLVMPositionBuilderAtEnd(b, latch);
    LLVMValueRef next = LLVMBuildAdd(b, turn, nd_i64(c, 1), "");
    LLVMSetOperand(turn, 1, next);
    LLVMBasicBlockRef wait = nd_new_block(c, "in_step");
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, LLVMBuildAnd(b, next, nd_i64(c, TURNS_PER_STEP - 1), ""), ""), wait, go_on);
    LLVMPositionBuilderAtEnd(b, wait);
    nd_build_call(c, "__nd_barrier_in_step", ND_WRITES, c->nothing, NULL, 0);
    LLVMBuildBr(b, go_on);
    nd_replace(LLVMGetBasicBlockTerminator(go_on), NULL);
    LLVMPositionBuilderAtEnd(b, go_on);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, next, nd_i64(c, turns), ""), header, after);
}

// The turns that all take go to a copy of the loop, ahead of it.
static void peel_sure_turns(nd_compilation *c, const nd_flow *flow, strided_loop loop) {
    const nd_block *header = loop.header;
    LLVMBasicBlockRef before = nd_llvm_immediate_dominator(flow->facts, header->ref);
    LLVMBasicBlockRef between = nd_llvm_split_block(LLVMGetBasicBlockTerminator(before));
    ND_LIST(LLVMBasicBlockRef) blocks = {0};
    nd_values carried = {0};
    for (unsigned i = header->index; i <= header->latch->index; i++)
        ND_PUSH(&c->arena, blocks, flow->blocks.items[i]->ref);
    ND_EACH_INSTRUCTION (phi, header->ref)
        if (LLVMIsAPHINode(phi))
            ND_PUSH(&c->arena, carried, LLVMGetIncomingValue(phi, LLVMGetIncomingBlock(phi, 0) == between));
    nd_llvm_copy_blocks(blocks.items, blocks.count, carried.items, carried.count, between, before);
    LLVMValueRef phi = LLVMGetFirstInstruction(header->ref);
    for (size_t i = 0; i < carried.count; i++, phi = LLVMGetNextInstruction(phi))
        LLVMSetOperand(phi, LLVMGetIncomingBlock(phi, 0) != between, carried.items[i]);
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(before), 0, blocks.items[0]);
    count_turns(c, before, blocks.items[0], blocks.items[blocks.count - 1], between, loop.sure_turns);
}

bool nd_keep_in_step(const nd_shapes *shapes) {
    nd_compilation *c = shapes->c;
    uint64_t height, depth;
    if (!nd_fixed_slot(c, ND_QUERY_GLOBAL_SIZE + 1, &height) || !nd_fixed_slot(c, ND_QUERY_GLOBAL_SIZE + 2, &depth) ||
        height * depth != 1)
        return false;

    ND_LIST(strided_loop) loops = {0};
    ND_EACH (block, shapes->flow->blocks) {
        int64_t turns = (*block)->loop == *block ? count_sure_turns(shapes, *block) : 0;
        if (turns)
            ND_PUSH(&c->arena, loops, (strided_loop){*block, turns});
    }
    if (!loops.count || !nd_is_past_the_draft(c))
        return false;
    ND_EACH (loop, loops)
        peel_sure_turns(c, shapes->flow, *loop);
    nd_canonicalise_after(c, "adce");
    return true;
}
