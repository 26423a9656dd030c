// Puts together an index that the kernel took apart to address a two-dimensional array.
//
//     tile[i / 16][i % 16]    =>    ((float *)tile)[i]    if its rows have 16 elements
//
// The offset is the same number, but it is now plainly affine in `i`, so the access is contiguous across lanes.
#include "compiler/passes/passes.h"

#include "compiler/analysis/linear.h"

// Gives the unsigned quotient or remainder that a term is, or is an extension of; else NULL.
static LLVMValueRef division_in(const nd_term *term, LLVMOpcode opcode) {
    LLVMValueRef value = LLVMIsAZExtInst(term->value) ? LLVMGetOperand(term->value, 0) : term->value;
    return LLVMIsABinaryOperator(value) && nd_opcode(value) == opcode ? value : NULL;
}

static LLVMValueRef dividend_of(LLVMValueRef division) {
    LLVMValueRef value = LLVMGetOperand(division, 0);
    return LLVMIsAFreezeInst(value) ? LLVMGetOperand(value, 0) : value;
}

static bool are_row_and_column(const nd_term *row, const nd_term *column) {
    LLVMValueRef quotient = division_in(row, LLVMUDiv), remainder = division_in(column, LLVMURem);
    int64_t length;
    return quotient && remainder && dividend_of(quotient) == dividend_of(remainder) &&
           LLVMGetOperand(quotient, 1) == LLVMGetOperand(remainder, 1) &&
           nd_is_constant(LLVMGetOperand(quotient, 1), &length) && length > 0 &&
           (uint64_t)row->scale == (uint64_t)length * (uint64_t)column->scale;
}

static void rejoin(nd_compilation *c, LLVMValueRef access, nd_linear form) {
    for (nd_term *row = form.terms; row < form.terms + form.count; row++)
        for (nd_term *column = form.terms; column < form.terms + form.count; column++) {
            if (!are_row_and_column(row, column) || !nd_try_rewrite(c, ND_REJOIN_INDICES))
                continue;
            nd_insert_before(c, access);
            column->value = LLVMBuildZExt(c->builder, dividend_of(division_in(row, LLVMUDiv)), c->i64, "");
            row->scale = 0;
            LLVMValueRef offset = nd_build_linear(c, &form);
            LLVMSetOperand(access, ND_ACCESS_DISPLACEMENT, offset);
            LLVMSetOperand(access, ND_ACCESS_OFFSET, offset);
            return;
        }
}

void nd_rejoin_indices(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (instruction, c->function) {
        nd_access access;
        nd_linear form;
        LLVMValueRef offset = nd_is_access(instruction, &access) ? LLVMGetOperand(instruction, ND_ACCESS_OFFSET) : NULL;
        if (offset && offset == LLVMGetOperand(instruction, ND_ACCESS_DISPLACEMENT) &&
            nd_linearise(offset, (nd_linear_rules){0}, &form))
            rejoin(c, instruction, form);
    }
}
