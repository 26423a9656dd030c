// Inlines a kernel's calls from the top down, and drops the branches that constants rule out on the way.
#pragma once

#include <llvm-c/Types.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { ND_INLINED, ND_INLINING_TOO_LARGE, ND_INLINING_FAILED } nd_inlining;

// Inlines until only declarations are called. There must be no recursion. `*size` becomes the number of instructions
// that the function had or was given, less those that proved dead, and the work stops if that would pass `limit`.
// Builtins shrink to fit their constant arguments, and other code is copied as it is. It ends by promoting variables.
nd_inlining nd_llvm_inline_calls(LLVMValueRef function, bool are_builtins, size_t limit, size_t *size);

// Runs mem2reg, after dropping unreachable blocks. Numbers that may be read before they are set stay in memory, where a
// watched launch can see that happen.
void nd_llvm_promote_variables(LLVMValueRef function);

#ifdef __cplusplus
}
#endif
