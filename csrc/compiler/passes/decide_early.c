#include "compiler/passes/passes.h"

#include "compiler/analysis/groups.h"
#include "compiler/llvm/rewrite.h"
#include "compiler/primitives.h"

enum { MOST_MOVED = 16 }; // instructions for one decision

static bool is_decision(LLVMValueRef instruction) {
    LLVMIntPredicate predicate;
    return LLVMIsAICmpInst(instruction) || nd_is_min_or_max(instruction, &predicate) ||
           (LLVMIsABinaryOperator(instruction) && nd_is_division(nd_opcode(instruction)));
}

static bool comes_from_queries(LLVMValueRef value, int *budget) {
    if (!LLVMIsAInstruction(value) || nd_query_of(value) >= 0)
        return true;
    bool is_harmless =
        nd_is_cheap(value) && !nd_calls(value, "__nd_divide") &&
        (!nd_is_division(nd_opcode(value)) || nd_is_safe_divisor(nd_opcode(value), LLVMGetOperand(value, 1)));
    for (unsigned i = 0; is_harmless && i < nd_operand_count(value); i++)
        is_harmless = --*budget >= 0 && comes_from_queries(LLVMGetOperand(value, i), budget);
    return is_harmless;
}

// A copy, so that the original keeps the flags that only hold where it stands.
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
        nd_llvm_drop_promises(copy);
    LLVMInsertIntoBuilder(c->builder, copy);
    return copy;
}

void nd_decide_early(nd_compilation *c, LLVMValueRef region) {
    const nd_shapes *shapes = nd_find_shapes(c, region, NULL, true);
    LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(region));
    nd_values late = {0};
    ND_EACH_INSTRUCTION_OF (instruction, region)
        if (is_decision(instruction) && !nd_can_restart_at(shapes, instruction) &&
            nd_map_get(&shapes->indexing, instruction) && nd_shape_of(shapes, instruction)->kind == ND_VARYING &&
            comes_from_queries(instruction, &(int){MOST_MOVED}))
            ND_PUSH(&c->arena, late, instruction);
    nd_insert_before(c, start);
    ND_EACH (decision, late)
        LLVMReplaceAllUsesWith(*decision, copy_here(c, *decision));
}
