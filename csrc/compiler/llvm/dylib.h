// Gives each loaded object a JIT library of its own, so that all may use one name and each can be removed.
#pragma once

#include <llvm-c/LLJIT.h>

LLVM_C_EXTERN_C_BEGIN

// The new library finds what it lacks in the JIT's main library.
LLVMOrcJITDylibRef nd_llvm_create_dylib(LLVMOrcLLJITRef jit, const char *name);
LLVMErrorRef nd_llvm_look_up(LLVMOrcLLJITRef jit, LLVMOrcJITDylibRef library, const char *name, void **address);
LLVMErrorRef nd_llvm_remove_dylib(LLVMOrcLLJITRef jit, LLVMOrcJITDylibRef library);

LLVM_C_EXTERN_C_END
