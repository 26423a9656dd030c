// Runs the code generator, and keeps its diagnostics.
#pragma once

#include <llvm-c/TargetMachine.h>

LLVM_C_EXTERN_C_BEGIN

// `stack_bytes` becomes the largest frame. On failure this gives NULL, and the reason in `message`.
LLVMMemoryBufferRef nd_llvm_emit(LLVMTargetMachineRef machine, LLVMModuleRef module, LLVMCodeGenFileType type,
                                 size_t *stack_bytes, char *message, size_t message_size);

LLVM_C_EXTERN_C_END
