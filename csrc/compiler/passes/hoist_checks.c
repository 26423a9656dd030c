#include "compiler/passes/passes.h"

#include "compiler/analysis/ranges.h"
#include "compiler/primitives.h"

enum { MOST_TURNS = 1 << 20 }; // that may pass without a poll

static bool runs_every_turn(const nd_flow *flow, const nd_block *block) {
    LLVMBasicBlockRef dominator = block->loop->latch->ref;
    while (dominator != block->ref && dominator != block->loop->ref)
        dominator = nd_llvm_immediate_dominator(flow->facts, dominator);
    return dominator == block->ref;
}

// An offset that moves by a modest constant step is in range throughout if it is on the first turn and the last.
static LLVMValueRef cover_access(nd_compilation *c, const nd_flow *flow, LLVMValueRef instruction,
                                 LLVMValueRef last_turn, LLVMValueRef place) {
    LLVMBuilderRef b = c->builder;
    const nd_block *header = nd_block_of(flow, instruction)->loop;
    LLVMValueRef room = LLVMGetOperand(instruction, ND_ACCESS_ROOM);
    int64_t step;
    if (LLVMIsAInstruction(room) && nd_loop_holds(header, nd_block_of(flow, room)))
        return NULL;
    LLVMValueRef first =
        nd_llvm_build_start(flow->facts, LLVMGetOperand(instruction, ND_ACCESS_OFFSET), header->ref, place, &step);
    if (!first || step < INT32_MIN || step > INT32_MAX)
        return NULL;
    LLVMValueRef last = LLVMBuildAdd(b, first, LLVMBuildMul(b, last_turn, nd_i64(c, step), ""), "");
    return LLVMBuildAnd(b, LLVMBuildICmp(b, LLVMIntULT, first, room, ""), LLVMBuildICmp(b, LLVMIntULT, last, room, ""),
                        "");
}

static void hoist_from(nd_compilation *c, const nd_flow *flow, nd_ranges *ranges, const nd_block *header) {
    LLVMValueRef place = nd_way_into(flow, header);
    LLVMValueRef last_turn = nd_llvm_build_last_turn(flow->facts, header->ref, place);
    if (!last_turn)
        return;
    nd_insert_before(c, place);
    last_turn = LLVMBuildZExt(c->builder, last_turn, c->i64, "");
    LLVMValueRef holds = LLVMBuildICmp(c->builder, LLVMIntULT, last_turn, nd_i64(c, MOST_TURNS), "");
    for (unsigned i = header->index; i <= header->latch->index; i++) {
        const nd_block *block = flow->blocks.items[i];
        ND_EACH_INSTRUCTION (instruction, block->ref) {
            nd_access access;
            if (!nd_is_access(instruction, &access) || access.is_unchecked || !runs_every_turn(flow, block) ||
                nd_stays_in_range(ranges, instruction, block, 0))
                continue;
            LLVMValueRef is_covered = cover_access(c, flow, instruction, last_turn, place);
            if (!is_covered)
                continue;
            holds = LLVMBuildAnd(c->builder, holds, is_covered, "");
            access.is_foreseen = true;
            LLVMSetOperand(instruction, ND_ACCESS_KIND, nd_pack_access(c, access));
        }
    }
    if (holds != nd_constant(c->i1, 1))
        nd_build_call(c, "__nd_foresee", ND_WRITES, c->nothing, ND_ARGUMENTS(holds, last_turn));
}

void nd_hoist_checks(nd_compilation *c, LLVMValueRef region) {
    const nd_flow *flow = nd_flow_create(c, region);
    nd_ranges *ranges = nd_ranges_create(c, flow);
    ND_EACH (block, flow->blocks)
        if ((*block)->loop == *block && nd_is_innermost(flow, *block) && !nd_leaves_early(flow, *block))
            hoist_from(c, flow, ranges, *block);
}
