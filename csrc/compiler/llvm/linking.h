// The linking and the handling of bitcode that LLVM's C API lacks.
#pragma once

#include <llvm-c/Types.h>

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Unlike LLVMLinkModules2, it does not scan the destination anew for each module that it adds.
typedef struct nd_llvm_linker nd_llvm_linker;

nd_llvm_linker *nd_llvm_linker_create(LLVMModuleRef destination);
void nd_llvm_linker_destroy(nd_llvm_linker *linker);

// Consumes `source`. With `only_needed`, takes only what the destination declares. Errors go to the context's handler.
bool nd_llvm_link(nd_llvm_linker *linker, LLVMModuleRef source, bool only_needed);

// Unlike LLVMWriteBitcodeToMemoryBuffer, it writes no table of symbols for a system's linker.
LLVMMemoryBufferRef nd_llvm_write_bitcode(LLVMModuleRef module);

// Reads the body of one function, or of all if `function` is NULL. Returns NULL on failure.
LLVMModuleRef nd_llvm_read_bitcode(const char *bitcode, size_t size, const char *function, LLVMContextRef context);

// Changes a file's name in the line tables.
void nd_llvm_rename_file(LLVMModuleRef module, const char *from, const char *to);

// Makes a copy in the same module, whose private structs and arrays are split into values where they can be.
LLVMValueRef nd_llvm_copy_without_aggregates(LLVMValueRef function);

// Tells whether an alloca is one object, made once in a call.
bool nd_llvm_is_fixed_variable(LLVMValueRef variable);

// The caller frees the result, which is NULL if the name is not mangled.
char *nd_llvm_demangle(const char *name);

void nd_llvm_delete_body(LLVMValueRef function);

// Tells whether anything but dead constants refers to a function or variable.
bool nd_llvm_is_used(LLVMValueRef global);

#ifdef __cplusplus
}
#endif
