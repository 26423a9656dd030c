// LLVM's dominators, loops and value ranges for one function. They hold until its control flow changes.
#pragma once

#include <llvm-c/Core.h>

#include <stdbool.h>

LLVM_C_EXTERN_C_BEGIN

typedef struct nd_llvm_facts nd_llvm_facts;

nd_llvm_facts *nd_llvm_facts_create(LLVMValueRef function);
void nd_llvm_facts_destroy(nd_llvm_facts *facts);

// Fills `blocks` with the reachable ones, and returns their number.
size_t nd_llvm_reverse_post_order(LLVMValueRef function, LLVMBasicBlockRef *blocks);

LLVMBasicBlockRef nd_llvm_immediate_dominator(nd_llvm_facts *facts, LLVMBasicBlockRef block);

// Gives the header of the innermost loop that holds the block, or NULL if there is none.
LLVMBasicBlockRef nd_llvm_loop_header(nd_llvm_facts *facts, LLVMBasicBlockRef block);

// These count the runs of a loop's header each time that it is entered. They give 0 if that is unknown or huge.
unsigned nd_llvm_max_trip_count(nd_llvm_facts *facts, LLVMBasicBlockRef header);
unsigned nd_llvm_exact_trip_count(nd_llvm_facts *facts, LLVMBasicBlockRef header);

// Gives what each iteration of the loop adds to a value, if that is a constant, and else 0.
int64_t nd_llvm_step(nd_llvm_facts *facts, LLVMValueRef value, LLVMBasicBlockRef header);

// Tells whether an integer depends on a counter of fewer than 32 bits, as `i & 3` does.
bool nd_llvm_counts_in_few_bits(nd_llvm_facts *facts, LLVMValueRef value);

// These build their result before `place`, ahead of the loop, and give NULL if they cannot. The first gives the
// iteration, counted from 0, on which the latch leaves. The second gives the start of a value with a constant step.
LLVMValueRef nd_llvm_build_last_iteration(nd_llvm_facts *facts, LLVMBasicBlockRef header, LLVMValueRef place);
LLVMValueRef nd_llvm_build_start(nd_llvm_facts *facts, LLVMValueRef value, LLVMBasicBlockRef header, LLVMValueRef place,
                                 int64_t *step);

// Makes `copies` of the body. That leaves no loop if it never has more iterations, and else one more for those left
// over. The facts about loops are kept right.
void nd_llvm_unroll(nd_llvm_facts *facts, LLVMBasicBlockRef header, unsigned copies);

// An interval holds both its ends, and reads an integer of at most 64 bits as signed.
typedef struct {
    int64_t low, high;
} nd_interval;

// Gives what the conditions under which `block` runs say about the value.
nd_interval nd_llvm_known_range(nd_llvm_facts *facts, LLVMValueRef value, LLVMBasicBlockRef block);

// Gives the results of a cast, a binary operator or an intrinsic on such operands, whatever flags the instruction has.
nd_interval nd_llvm_apply_to_ranges(LLVMValueRef instruction, LLVMOpcode opcode, nd_interval a, nd_interval b);

LLVM_C_EXTERN_C_END
