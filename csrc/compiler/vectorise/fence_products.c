// Keeps the x86 code generator of LLVM 22 from seeing that a vector which is shifted right is a product of longs.
//
//     short y = (long)a * b >> 20;
//
// If it finds that both factors fit 16 bits, it takes the high half of a 16-bit product and shifts zeros into that,
// where the sign belongs. It knows more about values than any analysis of the IR does, so the factors are not looked
// at here. The fence is an identity that costs no instruction.
#include "compiler/vectorise/vectorise.h"

#include "compiler/ir/operations.h"
#include "compiler/targets/target.h"

// These instructions are, or may be turned into, a shift to the right.
static bool moves_bits_down(LLVMValueRef instruction) {
    LLVMOpcode opcode = nd_opcode(instruction);
    return opcode == LLVMLShr || opcode == LLVMAShr || nd_is_division(opcode) || opcode == LLVMBitCast ||
           opcode == LLVMCall;
}

static bool is_wide_vector(LLVMValueRef value) {
    return nd_is_kind(value, LLVMVectorTypeKind) &&
           LLVMGetTypeKind(LLVMGetElementType(LLVMTypeOf(value))) == LLVMIntegerTypeKind &&
           nd_bits(LLVMTypeOf(value)) > 32;
}

// LLVM has a fence only for floating-point numbers.
static void fence(nd_compilation *c, LLVMValueRef product) {
    LLVMBuilderRef b = c->builder;
    LLVMTypeRef type = LLVMTypeOf(product);
    unsigned lanes = LLVMGetVectorSize(type), words = ND_DIVIDE_UP(nd_bits(type), 64);
    LLVMTypeRef whole = LLVMVectorType(LLVMIntTypeInContext(c->context, 64 * words), lanes);
    nd_insert_before(c, product);
    LLVMValueRef value = LLVMBuildMul(b, LLVMGetOperand(product, 0), LLVMGetOperand(product, 1), "");
    value = LLVMBuildBitCast(b, LLVMBuildZExt(b, value, whole, ""),
                             LLVMVectorType(LLVMDoubleTypeInContext(c->context), lanes * words), "");
    value = nd_build_intrinsic(c, "llvm.arithmetic.fence", &value, 1);
    nd_replace(product, LLVMBuildTrunc(b, LLVMBuildBitCast(b, value, whole, ""), type, ""));
}

void nd_fence_products(nd_compilation *c) {
    if (!nd_host_target()->shifts_products_wrongly)
        return;
    nd_values pending = {0}, products = {0};
    nd_map seen = {.arena = &c->arena};
    ND_EACH_INSTRUCTION_OF (instruction, LLVMGetNamedFunction(c->module, ND_ENTRY))
        if (moves_bits_down(instruction))
            ND_PUSH(&c->arena, pending, instruction);
    while (pending.count) {
        LLVMValueRef user = pending.items[--pending.count];
        for (unsigned i = 0; i < nd_operand_count(user); i++) {
            LLVMValueRef value = LLVMGetOperand(user, i);
            if (!LLVMIsAInstruction(value) || !is_wide_vector(value) || nd_map_get(&seen, value))
                continue;
            nd_map_put(&seen, value, value);
            if (nd_opcode(value) == LLVMMul)
                ND_PUSH(&c->arena, products, value);
            else
                ND_PUSH(&c->arena, pending, value);
        }
    }
    ND_EACH (product, products)
        fence(c, *product);
}
