// Kernels mix `int` with `size_t`. These keep what is 32-bit arithmetic looking like it, since the analyses of shapes,
// ranges and loops depend on that, and 32-bit lanes are twice as many.
#include "compiler/passes/passes.h"

#include "compiler/primitives.h"

enum { HALF = 32, DEEPEST_EXPRESSION = 6 };

static bool is_ring_operation(LLVMValueRef value) {
    LLVMOpcode opcode = nd_opcode(value);
    return opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul;
}

static bool has_one_use(LLVMValueRef value) {
    return !LLVMGetNextUse(LLVMGetFirstUse(value));
}

static LLVMValueRef truncated(nd_compilation *c, LLVMValueRef value, int depth) {
    if ((LLVMIsASExtInst(value) || LLVMIsAZExtInst(value)) && LLVMTypeOf(LLVMGetOperand(value, 0)) == c->i32)
        return LLVMGetOperand(value, 0);
    if (depth == DEEPEST_EXPRESSION || !is_ring_operation(value) || !has_one_use(value))
        return LLVMBuildTrunc(c->builder, value, c->i32, "");
    LLVMValueRef a = truncated(c, LLVMGetOperand(value, 0), depth + 1),
                 b = truncated(c, LLVMGetOperand(value, 1), depth + 1);
    return LLVMBuildBinOp(c->builder, nd_opcode(value), a, b, "");
}

void nd_truncate_early(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (cast, c->function) {
        LLVMValueRef wide = LLVMIsATruncInst(cast) && LLVMTypeOf(cast) == c->i32 ? LLVMGetOperand(cast, 0) : NULL;
        if (wide && LLVMTypeOf(wide) == c->i64 && is_ring_operation(wide) && has_one_use(wide)) {
            nd_insert_before(c, cast);
            nd_replace(cast, truncated(c, wide, 0));
        }
    }
}

// The upper half of a value whose lower half is zero; NULL for any other.
static LLVMValueRef upper_half(nd_compilation *c, LLVMValueRef value, int depth) {
    LLVMBuilderRef b = c->builder;
    LLVMOpcode opcode = nd_opcode(value);
    int64_t number;
    if (nd_is_constant(value, &number))
        return (int32_t)number ? NULL : nd_i32(c, number >> HALF);
    if (opcode == LLVMShl && nd_is_constant(LLVMGetOperand(value, 1), &number) && number >= HALF &&
        number < 2 * (int64_t)HALF) {
        LLVMValueRef low = truncated(c, LLVMGetOperand(value, 0), 0);
        return number == HALF ? low : LLVMBuildShl(b, low, nd_i32(c, number - HALF), "");
    }
    if (depth == DEEPEST_EXPRESSION || !(is_ring_operation(value) || opcode == LLVMOr))
        return NULL;
    LLVMValueRef first = upper_half(c, LLVMGetOperand(value, 0), depth + 1),
                 second = upper_half(c, LLVMGetOperand(value, 1), depth + 1);
    if (opcode == LLVMMul && (first || second))
        return LLVMBuildMul(b, first ? first : second, truncated(c, LLVMGetOperand(value, first ? 1 : 0), 0), "");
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
    if (!narrow)
        return;
    if (amount > HALF)
        narrow = LLVMBuildBinOp(c->builder, opcode, narrow, nd_i32(c, amount - HALF), "");
    LLVMValueRef wide = LLVMBuildIntCast2(c->builder, narrow, c->i64, opcode == LLVMAShr, "");
    nd_replace(shift, amount < HALF ? LLVMBuildShl(c->builder, wide, nd_i64(c, HALF - amount), "") : wide);
}

static void restore_clamp(nd_compilation *c, LLVMValueRef saturation) {
    LLVMValueRef x = LLVMGetOperand(saturation, 0), y = LLVMGetOperand(saturation, 1);
    if (nd_bits(LLVMTypeOf(x)) >= HALF)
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
