// Moves the tests that ids alone decide ahead of a region's first side effect.
//
//     y[i] = 0;                             j = min(i + 1, n - 1);
//     z[i] = x[min(i + 1, n - 1)];    =>    y[i] = 0;
//                                           z[i] = x[j];
//
// Fast code may assume an outcome only where it can still start the tile again, which is before that effect. What is
// moved cannot fault, and loses the flags that held only where it stood.
#include "compiler/passes/passes.h"

#include "compiler/analysis/expressions.h"
#include "compiler/analysis/shapes.h"
#include "compiler/llvm/rewrite.h"

enum { MOST_MOVED = 10 }; // One decision may take this many instructions with it.

static bool is_decision(LLVMValueRef instruction) {
    LLVMIntPredicate predicate;
    return LLVMIsAICmpInst(instruction) || nd_is_min_or_max(instruction, &predicate) ||
           (LLVMIsABinaryOperator(instruction) && nd_is_division(nd_opcode(instruction)));
}

static nd_verdict judge_harmless(const void *unused, LLVMValueRef value) {
    (void)unused;
    bool may_fault = nd_is(value, ND_OP_DIVIDE) || (nd_is_division(nd_opcode(value)) &&
                                                    !nd_is_safe_divisor(nd_opcode(value), LLVMGetOperand(value, 1)));
    return nd_query_of(value) >= 0 ? ND_ACCEPT : nd_is_cheap(value) && !may_fault ? ND_ASK_OPERANDS : ND_REJECT;
}

// This makes a copy, so that the original keeps the flags that hold only where it stands.
static LLVMValueRef copy_here(nd_compilation *c, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value))
        return value;
    if (nd_is_sum(value)) {
        LLVMValueRef first = copy_here(c, LLVMGetOperand(value, 0));
        return LLVMBuildAdd(c->builder, first, copy_here(c, LLVMGetOperand(value, 1)), "");
    }
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (unsigned i = 0; i < nd_operand_count(value); i++)
        LLVMSetOperand(copy, i, copy_here(c, LLVMGetOperand(value, i)));
    if (nd_query_of(value) < 0)
        nd_llvm_drop_poison_flags(copy);
    LLVMInsertIntoBuilder(c->builder, copy);
    return copy;
}

static void decide_in(nd_compilation *c, LLVMValueRef region) {
    const nd_shapes *shapes = nd_find_shapes(c, region, NULL, true);
    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(region));
    nd_values late = {0};
    ND_EACH_INSTRUCTION_OF (instruction, region)
        if (is_decision(instruction) && !nd_can_restart_at(shapes, instruction) &&
            nd_map_get(&shapes->indexing, instruction) && nd_shape_of(shapes, instruction)->kind == ND_VARYING &&
            nd_is_made_of(instruction, judge_harmless, NULL, MOST_MOVED) && nd_try_rewrite(c, ND_DECIDE_EARLY))
            ND_PUSH(&c->arena, late, instruction);
    nd_insert_before(c, start);
    ND_EACH (decision, late)
        LLVMReplaceAllUsesWith(*decision, copy_here(c, *decision));
}

void nd_decide_early(nd_compilation *c) {
    ND_EACH_FUNCTION(region, c->module)
    decide_in(c, region);
}
