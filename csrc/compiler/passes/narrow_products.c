// LLVM 22 for x86 gets the high bits of a long product of shorts wrong, in vectors. An int holds it, and is faster.
#include "compiler/passes/passes.h"

#include "compiler/llvm/facts.h"

static bool multiplies_shorts(nd_compilation *c, LLVMValueRef product, bool is_signed) {
    return nd_llvm_fits(LLVMGetOperand(product, 0), 16, is_signed, c->module) &&
           nd_llvm_fits(LLVMGetOperand(product, 1), 16, is_signed, c->module);
}

void nd_narrow_products(nd_compilation *c, LLVMValueRef function) {
    ND_EACH_INSTRUCTION_OF (product, function) {
        LLVMTypeRef wide = LLVMTypeOf(product);
        if (LLVMGetInstructionOpcode(product) != LLVMMul || !nd_is_kind(product, LLVMVectorTypeKind) ||
            nd_bits(wide) <= 32)
            continue;
        bool is_signed = multiplies_shorts(c, product, true);
        if (!is_signed && !multiplies_shorts(c, product, false))
            continue;
        nd_insert_before(c, product);
        LLVMTypeRef narrow = LLVMVectorType(c->i32, LLVMGetVectorSize(wide));
        LLVMValueRef a = LLVMBuildTrunc(c->builder, LLVMGetOperand(product, 0), narrow, "");
        LLVMValueRef b = LLVMBuildTrunc(c->builder, LLVMGetOperand(product, 1), narrow, "");
        nd_replace(product, LLVMBuildIntCast2(c->builder, LLVMBuildMul(c->builder, a, b, ""), wide, is_signed, ""));
    }
}
