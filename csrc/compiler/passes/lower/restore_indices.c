// Undoes two of LLVM's canonical forms, which hide from our analyses that an index has 32 bits or is clamped.
//
//     ((long)i << 32) + (1L << 32) >> 32    =>    (long)((int)i + 1)
//     sub_sat(i, 1u)                        =>    max(i, 1u) - 1
//
// Both sides are equal for all inputs. This comes after the last run of instcombine, which would turn them back.
#include "compiler/passes/passes.h"

#include "compiler/analysis/expressions.h"

enum { HALF = 32 };

// Builds the upper half of a value whose lower half is zero, and gives NULL for any other value.
static LLVMValueRef upper_half(nd_compilation *c, LLVMValueRef value, int depth) {
    LLVMBuilderRef b = c->builder;
    LLVMOpcode opcode = nd_opcode(value);
    int64_t number;
    if (nd_is_constant(value, &number))
        return (int32_t)number ? NULL : nd_i32(c, number >> HALF);
    if (opcode == LLVMShl && nd_is_constant(LLVMGetOperand(value, 1), &number) && number >= HALF &&
        number < 2 * (int64_t)HALF) {
        LLVMValueRef low = nd_build_low_word(c, LLVMGetOperand(value, 0));
        return number == HALF ? low : LLVMBuildShl(b, low, nd_i32(c, number - HALF), "");
    }
    if (depth == ND_DEEPEST_EXPRESSION || !(nd_is_ring_operation(value) || opcode == LLVMOr))
        return NULL;
    LLVMValueRef first = upper_half(c, LLVMGetOperand(value, 0), depth + 1),
                 second = upper_half(c, LLVMGetOperand(value, 1), depth + 1);
    if (opcode == LLVMMul && (first || second))
        return LLVMBuildMul(b, first ? first : second, nd_build_low_word(c, LLVMGetOperand(value, first ? 1 : 0)), "");
    if (opcode == LLVMOr && LLVMGetIsDisjoint(value))
        opcode = LLVMAdd;
    return first && second ? LLVMBuildBinOp(b, opcode, first, second, "") : NULL;
}

static void restore_extension(nd_compilation *c, LLVMValueRef shift) {
    LLVMOpcode opcode = nd_opcode(shift);
    int64_t amount;
    if (LLVMTypeOf(shift) != c->i64 || !nd_is_constant(LLVMGetOperand(shift, 1), &amount) || amount < 0 ||
        amount >= 2 * (int64_t)HALF)
        return;
    LLVMValueRef narrow = upper_half(c, LLVMGetOperand(shift, 0), 0);
    if (!narrow || !nd_try_rewrite(c, ND_RESTORE_EXTENSIONS))
        return;
    if (amount > HALF)
        narrow = LLVMBuildBinOp(c->builder, opcode, narrow, nd_i32(c, amount - HALF), "");
    LLVMValueRef wide = LLVMBuildIntCast2(c->builder, narrow, c->i64, opcode == LLVMAShr, "");
    nd_replace(shift, amount < HALF ? LLVMBuildShl(c->builder, wide, nd_i64(c, HALF - amount), "") : wide);
}

static void restore_clamp(nd_compilation *c, LLVMValueRef saturation) {
    LLVMValueRef x = LLVMGetOperand(saturation, 0), y = LLVMGetOperand(saturation, 1);
    if (nd_bits(LLVMTypeOf(x)) >= HALF && nd_try_rewrite(c, ND_RESTORE_CLAMPS))
        nd_replace(saturation, LLVMBuildSub(c->builder, nd_build_intrinsic(c, "llvm.umax", ND_ARGUMENTS(x, y)), y, ""));
}

void nd_restore_indices(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (instruction, c->function) {
        nd_insert_before(c, instruction);
        if (nd_opcode(instruction) == LLVMAShr || nd_opcode(instruction) == LLVMLShr)
            restore_extension(c, instruction);
        else if (nd_calls(instruction, "llvm.usub.sat."))
            restore_clamp(c, instruction);
    }
}
