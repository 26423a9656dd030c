// Rewrites the IR that Clang gives for CUDA into the IR that OpenCL C would have given.
#include "compiler/frontend/cuda/cuda.h"
#include "compiler/llvm/rewrite.h"

#define SPIR64_LAYOUT "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"

// Clang reaches each variable through a generic pointer, which would keep it in memory. It also stores a kernel's
// global pointers where it then loads generic ones.
static void access_directly(nd_frontend *f, LLVMValueRef access) {
    unsigned operand = nd_pointer_operand(access);
    LLVMValueRef cast = LLVMIsAAddrSpaceCastInst(LLVMGetOperand(access, operand));
    LLVMValueRef variable = cast ? LLVMIsAAllocaInst(LLVMGetOperand(cast, 0)) : NULL;
    if (!variable)
        return;
    LLVMSetOperand(access, operand, variable);
    if (!LLVMGetFirstUse(cast))
        nd_replace(cast, NULL);
    LLVMValueRef value = LLVMGetOperand(access, 0);
    LLVMTypeRef type = LLVMGetAllocatedType(variable);
    if (LLVMIsAArgument(value) && nd_is_kind(value, LLVMPointerTypeKind) &&
        LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        LLVMSetOperand(access, 0, LLVMBuildPointerCast(f->builder, value, type, ""));
}

void nd_normalise_cuda(nd_frontend *f, LLVMModuleRef module) {
    LLVMSetTarget(module, "spir64");
    LLVMSetDataLayout(module, SPIR64_LAYOUT);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        ND_EACH_INSTRUCTION_OF (instruction, function) {
            LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
            nd_build_before(f, instruction);
            if (opcode == LLVMLoad || opcode == LLVMStore)
                access_directly(f, instruction);
            else
                nd_define_cuda_arithmetic(f, instruction);
        }
}

// Dynamic shared memory and constants without a value come from the launch, in parameters of the same names.
static void bind_variables(nd_frontend *f, LLVMValueRef kernel) {
    for (LLVMValueRef parameter = LLVMGetFirstParam(kernel); parameter; parameter = LLVMGetNextParam(parameter)) {
        LLVMValueRef variable = LLVMGetNamedGlobal(f->ir, nd_name_of(parameter));
        if (!variable)
            continue;
        ND_EACH_INSTRUCTION_OF (instruction, kernel)
            for (unsigned i = 0; i < nd_operand_count(instruction); i++)
                if (LLVMGetOperand(instruction, i) == variable)
                    LLVMSetOperand(instruction, i, parameter);
    }
}

void nd_complete_cuda_kernels(nd_frontend *f) {
    bool is_expanded = false;
    for (size_t i = 0; i < f->kernels.count; i++) {
        if (!f->product.declarations.kernels.items[i].is_cuda)
            continue;
        if (!is_expanded)
            nd_llvm_expand_constant_expressions(f->ir);
        is_expanded = true;
        bind_variables(f, f->kernels.items[i]);
        nd_keep_warps_in_step(f, f->kernels.items[i]);
    }
}
