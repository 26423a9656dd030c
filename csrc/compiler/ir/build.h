// Builds IR at the compilation's builder.
#pragma once

#include "compiler/ir/compilation.h"

LLVMValueRef nd_i32(nd_compilation *c, int64_t value);
LLVMValueRef nd_i64(nd_compilation *c, int64_t value);
size_t nd_size_of(nd_compilation *c, LLVMTypeRef type);

// New instructions take the line of `instruction`.
void nd_insert_before(nd_compilation *c, LLVMValueRef instruction);
// This also goes past any phis that follow it.
void nd_insert_after(nd_compilation *c, LLVMValueRef instruction);
void nd_insert_at_entry(nd_compilation *c, LLVMValueRef function);
LLVMBasicBlockRef nd_new_block(nd_compilation *c, const char *name);

// This says what LLVM may assume about a call. A pure one can be merged or dropped, but not run where it was not.
typedef enum { ND_SPECULATABLE, ND_PURE, ND_READS, ND_WRITES } nd_effects;

// Declares the function on first use. Other types get the name with a number after a dot.
LLVMValueRef nd_build_call(nd_compilation *c, const char *name, nd_effects effects, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count);
// The intrinsic must be overloaded on the type of its first argument alone.
LLVMValueRef nd_build_intrinsic(nd_compilation *c, const char *name, LLVMValueRef *arguments, unsigned count);
LLVMValueRef nd_build_overloaded(nd_compilation *c, unsigned id, LLVMTypeRef *types, unsigned type_count,
                                 LLVMValueRef *arguments, unsigned count);
unsigned nd_intrinsic_id(const char *name);

// Gives the same bits as another scalar type. Integers are zero-extended or truncated on the way.
LLVMValueRef nd_build_reinterpret(nd_compilation *c, LLVMValueRef value, LLVMTypeRef type);
// These two take an integer of more than 64 bits apart into words, and put it together.
LLVMValueRef nd_build_half(nd_compilation *c, LLVMValueRef wide, unsigned index);
LLVMValueRef nd_build_from_halves(nd_compilation *c, const LLVMValueRef halves[2], LLVMTypeRef type);
LLVMValueRef nd_build_difference_or_zero(nd_compilation *c, LLVMValueRef non_negative, int64_t less);
// These two build nothing to add a zero.
LLVMValueRef nd_build_add(nd_compilation *c, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef nd_build_offset(nd_compilation *c, LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef nd_build_phi(nd_compilation *c, LLVMValueRef first, LLVMBasicBlockRef from_first, LLVMValueRef second,
                          LLVMBasicBlockRef from_second);

// Gives NULL if there is none.
LLVMValueRef nd_metadata(nd_compilation *c, LLVMValueRef instruction, const char *kind);
void nd_set_metadata(nd_compilation *c, LLVMValueRef instruction, const char *kind, LLVMValueRef *items,
                     unsigned count);
void nd_add_attribute(nd_compilation *c, LLVMValueRef function, const char *name, uint64_t value);
