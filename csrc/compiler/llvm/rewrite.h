// Edits of IR that LLVM's C API lacks.
#pragma once

#include <llvm-c/Core.h>

#include <stdbool.h>

LLVM_C_EXTERN_C_BEGIN

// Moves `first` and all after it to a new block, to which the old one jumps.
LLVMBasicBlockRef nd_llvm_split_block(LLVMValueRef first);

// Puts a new block, which holds only a jump, on the edge.
LLVMBasicBlockRef nd_llvm_split_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to);

// Replaces each of `blocks`, and each of `values`, by its copy. In the copies, phis name `now` where they named `was`.
void nd_llvm_copy_blocks(LLVMBasicBlockRef *blocks, size_t block_count, LLVMValueRef *values, size_t value_count,
                         LLVMBasicBlockRef was, LLVMBasicBlockRef now);

// Copies into an empty function all that can be reached from `start`, and the allocas of the function that holds it.
void nd_llvm_copy_reachable(LLVMBasicBlockRef start, LLVMValueRef to);

// Finds an outermost cycle that has several entries, fills `entries` with them and returns their number; else 0.
size_t nd_llvm_irreducible_entries(LLVMValueRef function, LLVMBasicBlockRef *entries);

void nd_llvm_remove_unreachable_blocks(LLVMValueRef function);

// Works out the constant expressions that need the data layout, such as a vector's bits as a scalar.
void nd_llvm_fold_constant_operands(LLVMValueRef function);

// Turns constant expressions over the module's variables into instructions.
void nd_llvm_expand_constant_expressions(LLVMModuleRef module);

// Builds the bytes that a getelementptr adds, as wrapping arithmetic.
LLVMValueRef nd_llvm_build_gep_offset(LLVMBuilderRef builder, LLVMValueRef gep);

// Gives false unless the bytes that a getelementptr adds are constant.
bool nd_llvm_constant_offset(LLVMValueRef gep, int64_t *offset);

// Strips casts and constant offsets from a pointer, adding the latter to `offset`.
LLVMValueRef nd_llvm_strip_constant_offsets(LLVMModuleRef module, LLVMValueRef pointer, int64_t *offset);

// Promises are the flags and metadata that make a result poison if they do not hold.
void nd_llvm_drop_poison_flags(LLVMValueRef instruction);
void nd_llvm_keep_common_promises(LLVMValueRef instruction, LLVMValueRef other);

// Tells whether two instructions are the same apart from their operands.
bool nd_llvm_is_same_operation(LLVMValueRef a, LLVMValueRef b);
// Reading memory counts as an effect too.
bool nd_llvm_has_effects(LLVMValueRef instruction);

void nd_llvm_clear_fast_math_flags(LLVMValueRef instruction);

LLVM_C_EXTERN_C_END
