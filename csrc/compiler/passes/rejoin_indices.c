#include "compiler/passes/passes.h"

#include "compiler/analysis/groups.h"

enum { DEEPEST_EXPRESSION = 6 };

// An extended quotient or remainder among the terms of an offset.
typedef struct {
    LLVMValueRef extension, division;
    int64_t scale;
} term;

static bool find_term(LLVMValueRef value, LLVMOpcode opcode, int64_t scale, int depth, term *found) {
    if (depth == DEEPEST_EXPRESSION || scale > INT32_MAX)
        return false;
    if (nd_is_sum(value))
        return find_term(LLVMGetOperand(value, 0), opcode, scale, depth + 1, found) ||
               find_term(LLVMGetOperand(value, 1), opcode, scale, depth + 1, found);
    if (nd_constant_factor(value))
        return find_term(LLVMGetOperand(value, 0), opcode, scale * nd_constant_factor(value), depth + 1, found);
    *found = (term){value, LLVMIsAZExtInst(value) ? LLVMGetOperand(value, 0) : value, scale};
    return LLVMIsABinaryOperator(found->division) && nd_opcode(found->division) == opcode;
}

// A copy of the sum without the first occurrence of a term, which is then set to NULL.
static LLVMValueRef without(nd_compilation *c, LLVMValueRef sum, LLVMValueRef *unwanted, int depth) {
    if (sum == *unwanted) {
        *unwanted = NULL;
        return nd_i64(c, 0);
    }
    if (!*unwanted || depth + 1 == DEEPEST_EXPRESSION || !(nd_is_sum(sum) || nd_constant_factor(sum)))
        return sum;
    LLVMValueRef first = without(c, LLVMGetOperand(sum, 0), unwanted, depth + 1);
    LLVMValueRef second = without(c, LLVMGetOperand(sum, 1), unwanted, depth + 1);
    return LLVMBuildBinOp(c->builder, nd_is_sum(sum) ? LLVMAdd : nd_opcode(sum), first, second, "");
}

static LLVMValueRef unfrozen(LLVMValueRef value) {
    return LLVMIsAFreezeInst(value) ? LLVMGetOperand(value, 0) : value;
}

void nd_rejoin_indices(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (instruction, c->function) {
        nd_access access;
        LLVMValueRef offset = nd_is_access(instruction, &access) ? LLVMGetOperand(instruction, ND_ACCESS_OFFSET) : NULL;
        term row, column;
        int64_t length;
        if (!offset || offset != LLVMGetOperand(instruction, ND_ACCESS_POSITION) ||
            !find_term(offset, LLVMUDiv, 1, 0, &row) || !find_term(offset, LLVMURem, 1, 0, &column))
            continue;
        LLVMValueRef index = unfrozen(LLVMGetOperand(row.division, 0)), divisor = LLVMGetOperand(row.division, 1);
        if (index != unfrozen(LLVMGetOperand(column.division, 0)) || divisor != LLVMGetOperand(column.division, 1) ||
            !nd_is_constant(divisor, &length) || length <= 0 || length > INT32_MAX ||
            row.scale != length * column.scale)
            continue;
        nd_insert_before(c, instruction);
        LLVMValueRef whole = LLVMBuildZExt(c->builder, index, c->i64, "");
        offset = without(c, without(c, offset, &row.extension, 0), &column.extension, 0);
        offset = LLVMBuildAdd(c->builder, offset, LLVMBuildMul(c->builder, whole, nd_i64(c, column.scale), ""), "");
        LLVMSetOperand(instruction, ND_ACCESS_POSITION, offset);
        LLVMSetOperand(instruction, ND_ACCESS_OFFSET, offset);
    }
}
