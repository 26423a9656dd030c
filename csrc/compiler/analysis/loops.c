#include "compiler/analysis/loops.h"

#include "compiler/analysis/expressions.h"
#include "compiler/targets/target.h"

enum { MOST_UNSURE_TRIPS = 4, LONGEST_EXPRESSION = 256, GREATEST_WEIGHT = 2000 };

static nd_verdict judge_arithmetic(const void *unused, LLVMValueRef value) {
    (void)unused;
    return LLVMIsALoadInst(value) ? ND_REJECT : LLVMIsAPHINode(value) ? ND_ACCEPT : ND_ASK_OPERANDS;
}

bool nd_is_from_memory(LLVMValueRef value) {
    return !nd_is_made_of(value, judge_arithmetic, NULL, LONGEST_EXPRESSION);
}

// A loop of at most a few iterations, as when a group fills an array a little larger than itself, unrolls into guards
// that ranges often settle.
unsigned nd_known_trips(const nd_flow *flow, const nd_block *header) {
    unsigned exact = nd_llvm_exact_trip_count(flow->facts, header->ref);
    unsigned most = nd_llvm_max_trip_count(flow->facts, header->ref);
    return exact ? exact : most <= MOST_UNSURE_TRIPS ? most : 0;
}

static size_t size_of(LLVMValueRef instruction) {
    if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
        return (size_t)nd_host_target()->costs.atomic;
    if (nd_touches_memory(instruction) &&
        nd_is_from_memory(LLVMGetOperand(instruction, nd_pointer_operand(instruction))))
        return (size_t)nd_host_target()->costs.gather;
    return !LLVMIsAPHINode(instruction) && !LLVMIsATerminatorInst(instruction);
}

nd_loop_survey nd_survey_loop(const nd_flow *flow, const nd_block *header) {
    nd_loop_survey s = {0};
    for (unsigned i = header->index; i <= header->latch->index; i++) {
        const nd_block *block = flow->blocks.items[i];
        if (block->loop == block && block != header)
            *(nd_known_trips(flow, block) ? &s.has_fixed_inner_loop : &s.has_other_inner_loop) = true;
        size_t weight = 1;
        for (const nd_block *loop = block->loop; loop != header && weight < GREATEST_WEIGHT; loop = loop->outer)
            weight *= ND_GUESSED_TRIPS;
        ND_EACH_INSTRUCTION (instruction, block->ref) {
            bool is_address = LLVMIsAGetElementPtrInst(instruction);
            s.size += weight * size_of(instruction);
            s.is_promising |=
                nd_is_barrier(instruction) || (is_address && nd_is(LLVMGetOperand(instruction, 0), ND_OP_GUARD));
        }
    }
    return s;
}
