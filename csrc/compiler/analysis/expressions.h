// Answers questions about the tree of instructions that computes a value.
#pragma once

#include "compiler/ir/operations.h"

// This is true of integer arithmetic and of queries, which are better done again than kept.
bool nd_is_cheap(LLVMValueRef value);
// This is true of additions, and of `or`s that stand for them.
bool nd_is_sum(LLVMValueRef value);
// Gives 0 unless the value multiplies its first operand by a modest constant.
int64_t nd_constant_factor(LLVMValueRef value);

typedef enum { ND_REJECT, ND_ACCEPT, ND_ASK_OPERANDS } nd_verdict;

// Tells whether every path up from the value ends in a constant or in an instruction that `judge` accepts. The answer
// is no if that takes the operands of more than `budget` instructions.
bool nd_is_made_of(LLVMValueRef value, nd_verdict (*judge)(const void *context, LLVMValueRef instruction),
                   const void *context, int budget);

// This is true of sums, differences and products, whose low bits depend only on their operands' low bits.
bool nd_is_ring_operation(LLVMValueRef value);
// Builds the low 32 bits of a value, with 32-bit arithmetic in place of what nothing else uses.
LLVMValueRef nd_build_low_word(nd_compilation *c, LLVMValueRef value);
