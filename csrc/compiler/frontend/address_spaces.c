// Answers __nd_address_space where a pointer's type tells. That is faster than asking at run time, and also right for
// a local or private pointer that another thread made.
#include "compiler/frontend/frontend.h"

static LLVMOpcode opcode_of(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

static void fold(LLVMValueRef call) {
    LLVMValueRef address = LLVMGetOperand(call, 0);
    if (opcode_of(address) != LLVMPtrToInt)
        return;
    LLVMValueRef pointer = LLVMGetOperand(address, 0);
    while (nd_space_of(pointer) == ND_SPACE_GENERIC &&
           (opcode_of(pointer) == LLVMAddrSpaceCast || opcode_of(pointer) == LLVMGetElementPtr))
        pointer = LLVMGetOperand(pointer, 0);
    if (nd_space_of(pointer) != ND_SPACE_GENERIC && nd_space_of(pointer) != ND_SPACE_CONSTANT)
        nd_replace(call, nd_constant(LLVMTypeOf(call), nd_space_of(pointer)));
}

void nd_fold_address_spaces(nd_frontend *f) {
    if (!LLVMGetNamedFunction(f->ir, "__nd_address_space"))
        return;
    ND_EACH (kernel, f->kernels)
        ND_EACH_INSTRUCTION_OF (instruction, *kernel)
            if (nd_is(instruction, ND_OP_ADDRESS_SPACE))
                fold(instruction);
}
