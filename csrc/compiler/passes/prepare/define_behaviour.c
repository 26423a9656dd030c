// Gives a meaning to the arithmetic that LLVM could take for impossible, and settles how it is rounded.
//
//     a / b         =>    divide(a, b)      which is 0 if b is, and does not overflow
//     (int)x        =>    truncate(x)       which is some int whatever x is
//     a * b + c     =>    fma(a, b, c)      in every tier alike
//
// Undefined values become zero, `unreachable` returns, and promises such as `inbounds` and __builtin_assume are
// dropped. Each change picks one of the behaviours that the language allows. So no mistake in a kernel can make LLVM
// drop a bounds check, or make two tiers disagree. LLVM's SROA leaves undefined values, so this runs again after it.
#include "compiler/passes/passes.h"

#include "compiler/llvm/rewrite.h"
#include "compiler/targets/target.h"

// These hints are dropped because the user may have got them wrong.
static bool is_dropped(LLVMValueRef call) {
    static const char *const names[] = {"llvm.assume", "llvm.experimental.noalias", "llvm.prefetch", "llvm.sideeffect"};
    for (size_t i = 0; i < ND_COUNT(names); i++)
        if (nd_calls(call, names[i]))
            return true;
    return false;
}

static void zero_undefined_operands(LLVMValueRef instruction) {
    for (unsigned i = 0; i < nd_operand_count(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (LLVMIsUndef(operand) && !nd_is_kind(operand, LLVMTargetExtTypeKind))
            LLVMSetOperand(instruction, i, LLVMConstNull(LLVMTypeOf(operand)));
    }
}

static void drop_promises(nd_compilation *c, LLVMValueRef instruction) {
    if (LLVMIsAGetElementPtrInst(instruction))
        LLVMGEPSetNoWrapFlags(instruction, 0);
    if (LLVMCanValueUseFastMathFlags(instruction) && LLVMGetFastMathFlags(instruction))
        nd_llvm_clear_fast_math_flags(instruction);
    // The last operand of these says that zero, or the least integer, never comes.
    if (nd_calls(instruction, "llvm.ctlz.") || nd_calls(instruction, "llvm.cttz.") ||
        nd_calls(instruction, "llvm.abs."))
        LLVMSetOperand(instruction, 1, nd_constant(c->i1, 0));
    if (LLVMIsALoadInst(instruction))
        LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(c->context, "range", sizeof "range" - 1), NULL);
}

static LLVMValueRef multiply_add(nd_compilation *c, LLVMValueRef call) {
    LLVMValueRef x = LLVMGetOperand(call, 0), y = LLVMGetOperand(call, 1), z = LLVMGetOperand(call, 2);
    if (nd_host_target()->has_fma && !nd_is_kind(call, LLVMHalfTypeKind))
        return nd_build_intrinsic(c, "llvm.fma", ND_ARGUMENTS(x, y, z));
    return LLVMBuildFAdd(c->builder, LLVMBuildFMul(c->builder, x, y, ""), z, "");
}

// A vector is divided by components, because LLVM's scalariser cannot split a call of ours.
static LLVMValueRef divide(nd_compilation *c, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    if (!nd_is_kind(a, LLVMVectorTypeKind))
        return nd_is_safe_divisor(opcode, b)
                   ? LLVMBuildBinOp(c->builder, opcode, a, b, "")
                   : nd_build_operation(c, ND_OP_DIVIDE, LLVMTypeOf(a), ND_ARGUMENTS(a, b, nd_i32(c, opcode)));
    LLVMValueRef result = LLVMConstNull(LLVMTypeOf(a));
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(a)); i++) {
        LLVMValueRef at = nd_i32(c, i);
        LLVMValueRef x = LLVMBuildExtractElement(c->builder, a, at, "");
        LLVMValueRef y = LLVMBuildExtractElement(c->builder, b, at, "");
        result = LLVMBuildInsertElement(c->builder, result, divide(c, opcode, x, y), at, "");
    }
    return result;
}

// Left to LLVM, `(uchar)x` could exceed 255 and still be trusted as an index, and would differ between widths.
static LLVMValueRef convert_to_integer(nd_compilation *c, LLVMValueRef cast) {
    LLVMBuilderRef b = c->builder;
    LLVMValueRef x = LLVMGetOperand(cast, 0);
    LLVMTypeRef type = LLVMTypeOf(cast), wide = nd_bits(type) > 32 ? c->i64 : c->i32;
    if (nd_is_kind(x, LLVMHalfTypeKind))
        x = LLVMBuildFPExt(b, x, LLVMFloatTypeInContext(c->context), "");
    if (nd_bits(type) > 64)
        return nd_build_overloaded(c, nd_intrinsic_id(LLVMIsAFPToUIInst(cast) ? "llvm.fptoui.sat" : "llvm.fptosi.sat"),
                                   (LLVMTypeRef[]){type, LLVMTypeOf(x)}, 2, &x, 1);
    LLVMValueRef result = nd_build_truncation(c, x, wide);
    if (LLVMIsAFPToUIInst(cast) && type == wide) {
        LLVMValueRef top_bit = LLVMConstReal(LLVMTypeOf(x), wide == c->i64 ? 0x1p63 : 0x1p31);
        LLVMValueRef rest = nd_build_truncation(c, LLVMBuildFSub(b, x, top_bit, ""), wide);
        LLVMValueRef is_large = LLVMBuildAShr(b, result, nd_constant(wide, nd_bits(wide) - 1), "");
        result = LLVMBuildOr(b, result, LLVMBuildAnd(b, rest, is_large, ""), "");
    }
    return LLVMBuildIntCast2(b, result, type, true, "");
}

// LLVM's minnum and maxnum may pick either of two zeros, so this spells out the choice. For a constant `y`, it is just
// the processor's own instruction.
static LLVMValueRef pick_number(nd_compilation *c, LLVMValueRef call) {
    LLVMBuilderRef b = c->builder;
    unsigned first = LLVMIsAConstant(LLVMGetOperand(call, 0)) != NULL;
    LLVMValueRef x = LLVMGetOperand(call, first), y = LLVMGetOperand(call, !first);
    LLVMValueRef wins = LLVMBuildFCmp(b, nd_calls(call, "llvm.minnum.") ? LLVMRealOLT : LLVMRealOGT, x, y, "");
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, y, y, ""), x, LLVMBuildSelect(b, wins, x, y, ""), "");
}

void nd_define_behaviour(nd_compilation *c) {
    nd_llvm_fold_constant_operands(c->function);
    ND_EACH_INSTRUCTION_OF (instruction, c->function) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
        zero_undefined_operands(instruction);
        drop_promises(c, instruction);
        nd_insert_before(c, instruction);
        if (is_dropped(instruction)) {
            nd_replace(instruction, NULL);
        } else if (opcode == LLVMUnreachable) {
            LLVMBuildRetVoid(c->builder);
            nd_replace(instruction, NULL);
        } else if (nd_calls(instruction, "llvm.fmuladd.")) {
            nd_replace(instruction, multiply_add(c, instruction));
        } else if (nd_calls(instruction, "llvm.minnum.") || nd_calls(instruction, "llvm.maxnum.")) {
            nd_replace(instruction, pick_number(c, instruction));
        } else if ((opcode == LLVMFPToSI || opcode == LLVMFPToUI) && !nd_is_kind(instruction, LLVMVectorTypeKind)) {
            nd_replace(instruction, convert_to_integer(c, instruction));
        } else if (nd_is_division(opcode) && !nd_is_safe_divisor(opcode, LLVMGetOperand(instruction, 1))) {
            LLVMValueRef a = LLVMGetOperand(instruction, 0), b = LLVMGetOperand(instruction, 1);
            nd_replace(instruction, divide(c, opcode, a, b));
        }
    }
}
