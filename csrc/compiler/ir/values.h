// Small helpers for reading and editing IR through LLVM's C API. They need no compilation, so the front end has them
// too.
#pragma once

#include "base/arena.h"
#include "base/numbers.h"

#include <llvm-c/Core.h>

#include <stdbool.h>

typedef ND_LIST(LLVMValueRef) nd_values;

enum { ND_LOCAL_ADDRESS_SPACE = 3 };

// A walk over operands that remembers nothing takes exponential time, so it stops at this depth.
enum { ND_DEEPEST_EXPRESSION = 8 };

#define ND_EACH_FUNCTION(function, module)                                                                             \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; (function) = LLVMGetNextFunction(function))   \
        if (!LLVMIsDeclaration(function))
// These allow the current instruction to be erased, and skip what is inserted just after it.
#define ND_EACH_BLOCK(block, function)                                                                                 \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; (block) = LLVMGetNextBasicBlock(block))
#define ND_EACH_INSTRUCTION(instruction, block)                                                                        \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block), instruction##_next;                                \
         (instruction) && (instruction##_next = LLVMGetNextInstruction(instruction), true);                            \
         (instruction) = instruction##_next)
#define ND_EACH_INSTRUCTION_OF(instruction, function)                                                                  \
    ND_EACH_BLOCK (instruction##_block, function)                                                                      \
        ND_EACH_INSTRUCTION (instruction, instruction##_block)
#define ND_EACH_USER(user, value)                                                                                      \
    for (LLVMValueRef user = (LLVMValueRef)LLVMGetFirstUse(value), user##_use = user;                                  \
         user##_use && ((user) = LLVMGetUser((LLVMUseRef)user##_use));                                                 \
         user##_use = (LLVMValueRef)LLVMGetNextUse((LLVMUseRef)user##_use))

#define ND_ARGUMENTS(...) (LLVMValueRef[]){__VA_ARGS__}, (unsigned)ND_COUNT(((LLVMValueRef[]){__VA_ARGS__}))

// The type is an integer or a vector of them, and the value is truncated to fit.
LLVMValueRef nd_constant(LLVMTypeRef type, int64_t value);
bool nd_is_constant(LLVMValueRef value, int64_t *signed_value);
// Gives a value for where none is needed: zero, unless the type has no zero.
LLVMValueRef nd_any_value(LLVMTypeRef type);

bool nd_is_kind(LLVMValueRef value, LLVMTypeKind kind);
// Gives the width of a scalar, or of a vector's element.
unsigned nd_bits(LLVMTypeRef type);
// These two take a vector, an array or a struct.
unsigned nd_member_count(LLVMTypeRef type);
LLVMTypeRef nd_member_type(LLVMTypeRef type, unsigned index);
const char *nd_name_of(LLVMValueRef value);

// Gives "" for all but a call.
const char *nd_callee(LLVMValueRef instruction);
// This is for LLVM's intrinsics, whose names end in their types. Our own operations have nd_is.
bool nd_calls(LLVMValueRef instruction, const char *prefix);
// A call's callee does not count.
unsigned nd_operand_count(LLVMValueRef instruction);
LLVMValueRef nd_incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from);
// Erases the instruction. `replacement` may be NULL if nothing uses it.
void nd_replace(LLVMValueRef instruction, LLVMValueRef replacement);

// Recognises smin, smax, umin and umax, and gives the comparison under which the first operand is the result.
bool nd_is_min_or_max(LLVMValueRef instruction, LLVMIntPredicate *picks_first);
bool nd_is_signed(LLVMIntPredicate predicate);

// This is true of loads, stores and atomics, which the next two take.
bool nd_touches_memory(LLVMValueRef instruction);
unsigned nd_pointer_operand(LLVMValueRef access);
LLVMTypeRef nd_moved_type(LLVMValueRef access);
