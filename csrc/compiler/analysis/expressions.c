#include "compiler/analysis/expressions.h"

bool nd_is_cheap(LLVMValueRef value) {
    LLVMIntPredicate predicate;
    return nd_is_kind(value, LLVMIntegerTypeKind) &&
           (LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsAICmpInst(value) ||
            LLVMIsASelectInst(value) || LLVMIsAFreezeInst(value) || nd_is_min_or_max(value, &predicate) ||
            nd_calls(value, "llvm.usub.sat") || nd_is(value, ND_OP_DIVIDE) || nd_query_of(value) >= 0);
}

bool nd_is_sum(LLVMValueRef value) {
    return nd_opcode(value) == LLVMAdd || (nd_opcode(value) == LLVMOr && LLVMGetIsDisjoint(value));
}

int64_t nd_constant_factor(LLVMValueRef value) {
    int64_t number;
    LLVMOpcode opcode = nd_opcode(value);
    if ((opcode != LLVMMul && opcode != LLVMShl) || !nd_is_constant(LLVMGetOperand(value, 1), &number) || number < 0)
        return 0;
    return opcode == LLVMShl ? (number < 24 ? INT64_C(1) << number : 0) : number < 1 << 24 ? number : 0;
}

static bool walk(LLVMValueRef value, nd_verdict (*judge)(const void *, LLVMValueRef), const void *context,
                 int *budget) {
    nd_verdict verdict = LLVMIsAInstruction(value) ? judge(context, value) : ND_ACCEPT;
    bool holds = verdict == ND_ACCEPT || (verdict == ND_ASK_OPERANDS && --*budget >= 0);
    for (unsigned i = 0; holds && verdict == ND_ASK_OPERANDS && i < nd_operand_count(value); i++)
        holds = walk(LLVMGetOperand(value, i), judge, context, budget);
    return holds;
}

bool nd_is_made_of(LLVMValueRef value, nd_verdict (*judge)(const void *context, LLVMValueRef instruction),
                   const void *context, int budget) {
    return walk(value, judge, context, &budget);
}

bool nd_is_ring_operation(LLVMValueRef value) {
    LLVMOpcode opcode = nd_opcode(value);
    return opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul;
}

static bool has_one_use(LLVMValueRef value) {
    return !LLVMGetNextUse(LLVMGetFirstUse(value));
}

static LLVMValueRef truncated(nd_compilation *c, LLVMValueRef value, int depth) {
    if ((LLVMIsASExtInst(value) || LLVMIsAZExtInst(value)) && LLVMTypeOf(LLVMGetOperand(value, 0)) == c->i32)
        return LLVMGetOperand(value, 0);
    if (depth == ND_DEEPEST_EXPRESSION || !nd_is_ring_operation(value) || !has_one_use(value))
        return LLVMBuildTrunc(c->builder, value, c->i32, "");
    LLVMValueRef a = truncated(c, LLVMGetOperand(value, 0), depth + 1),
                 b = truncated(c, LLVMGetOperand(value, 1), depth + 1);
    return LLVMBuildBinOp(c->builder, nd_opcode(value), a, b, "");
}

LLVMValueRef nd_build_low_word(nd_compilation *c, LLVMValueRef value) {
    return truncated(c, value, 0);
}
