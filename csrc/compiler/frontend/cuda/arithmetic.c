// Gives the shifts and conversions that C++ leaves undefined the results that they have on a GPU.
#include "compiler/frontend/cuda/cuda.h"

// A GPU reads the low 32 bits of a count, and can shift every bit out. All that is added here folds away if the count
// is known to be small.
static LLVMValueRef shift(nd_frontend *f, LLVMOpcode opcode, LLVMValueRef x, LLVMValueRef count) {
    LLVMBuilderRef b = f->builder;
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef last = nd_constant(type, nd_bits(type) - 1);
    if (nd_bits(type) > 32)
        count = LLVMBuildAnd(b, count, nd_constant(type, UINT32_MAX), "");
    LLVMValueRef fits = LLVMBuildICmp(b, LLVMIntULE, count, last, "");
    if (opcode == LLVMAShr)
        return LLVMBuildAShr(b, x, LLVMBuildSelect(b, fits, count, last, ""), "");
    return LLVMBuildSelect(b, fits, LLVMBuildBinOp(b, opcode, x, count, ""), LLVMConstNull(type), "");
}

static bool is_in_range(LLVMValueRef instruction) {
    int64_t count;
    return nd_is_constant(LLVMGetOperand(instruction, 1), &count) && (uint64_t)count < nd_bits(LLVMTypeOf(instruction));
}

// A GPU saturates to 32 or 64 bits, and a narrower result is the low part of that. NaN gives the top bit alone, except
// that from a float to 32 bits it gives zero.
static LLVMValueRef convert(nd_frontend *f, LLVMValueRef x, LLVMTypeRef result, bool is_signed) {
    LLVMBuilderRef b = f->builder;
    LLVMContextRef context = f->context;
    if (nd_is_kind(x, LLVMHalfTypeKind))
        x = LLVMBuildFPExt(b, x, LLVMFloatTypeInContext(context), "");
    unsigned bits = nd_bits(result) > 32 ? 64 : 32;
    LLVMTypeRef type = LLVMIntTypeInContext(context, bits);
    uint64_t top_bit = UINT64_C(1) << (bits - 1), of_nan = bits == 32 && nd_is_kind(x, LLVMFloatTypeKind) ? 0 : top_bit;
    double end = (double)top_bit * (is_signed ? 1 : 2);
    LLVMValueRef lowest = LLVMConstReal(LLVMTypeOf(x), is_signed ? -end : 0);

    LLVMValueRef raised = LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOGT, x, lowest, ""), x, lowest, "");
    LLVMValueRef value = LLVMBuildCast(b, is_signed ? LLVMFPToSI : LLVMFPToUI, raised, type, "");
    value = LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOGE, x, LLVMConstReal(LLVMTypeOf(x), end), ""),
                            nd_constant(type, is_signed ? (int64_t)(top_bit - 1) : -1), value, "");
    if (of_nan != (is_signed ? top_bit : 0) && (!of_nan || nd_bits(result) == bits))
        value =
            LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, x, x, ""), nd_constant(type, (int64_t)of_nan), value, "");
    return LLVMBuildIntCast2(b, value, result, is_signed, "");
}

void nd_define_cuda_arithmetic(nd_frontend *f, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool to_signed = nd_calls(instruction, "llvm.fptosi.sat.i");
    if ((opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr) && !is_in_range(instruction))
        nd_replace(instruction, shift(f, opcode, LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1)));
    else if (to_signed || nd_calls(instruction, "llvm.fptoui.sat.i"))
        nd_replace(instruction, convert(f, LLVMGetOperand(instruction, 0), LLVMTypeOf(instruction), to_signed));
}
