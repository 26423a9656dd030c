// Unrolls in part the loops in which each work-item walks along a row of its own.
//
//     for (k = 0; k < n; k++)           for (k = 0; k + 3 < n; k += 4)
//         sum += a[i * n + k];    =>        sum = sum + a[i * n + k] + ... + a[i * n + k + 3];
//                                       the loop as it was, for the rest
//
// One such load is a gather, but four neighbours are wide loads and a transposition; see analysis/interleave.h. LLVM
// does the unrolling, which keeps the order of the arithmetic.
#include "compiler/passes/passes.h"

#include "compiler/analysis/expressions.h"
#include "compiler/analysis/loops.h"

enum { STRETCH_BYTES = 16, LEAST_STRETCH = 4, STRETCHED_SIZE = 256, TINY_LOOP = 16 };

typedef enum { NO_ID, SCALED_ID, PLAIN_ID } id_use;

// An id that is simply added to an address makes neighbouring work-items read neighbouring elements.
static id_use find_id(LLVMValueRef value, int depth) {
    if (nd_query_of(value) >= 0)
        return nd_query_of(value) >= ND_QUERY_GLOBAL_ID && nd_query_of(value) < ND_QUERY_GROUP_ID ? PLAIN_ID : NO_ID;
    if (!LLVMIsAInstruction(value) || depth == ND_DEEPEST_EXPRESSION)
        return NO_ID;
    id_use use = NO_ID;
    for (unsigned i = 0; i < nd_operand_count(value); i++) {
        id_use part = find_id(LLVMGetOperand(value, i), depth + 1);
        use = ND_MAX(use, part);
    }
    LLVMIntPredicate predicate;
    bool adds = nd_is_sum(value) || LLVMIsACastInst(value) || LLVMIsAPHINode(value) ||
                LLVMIsAGetElementPtrInst(value) || nd_is_min_or_max(value, &predicate) ||
                nd_calls(value, "llvm.usub.sat.");
    return adds ? use : ND_MIN(use, SCALED_ID);
}

// Gives the iterations that an access takes to move a stretch of its own row, or 0 if it walks along none.
static unsigned iterations_for_access(nd_compilation *c, const nd_flow *flow, const nd_block *header,
                                      LLVMValueRef access, bool is_tiny) {
    LLVMValueRef address = LLVMGetOperand(access, nd_pointer_operand(access));
    uint64_t size = nd_size_of(c, nd_moved_type(access));
    int64_t step = nd_llvm_step(flow->facts, address, header->ref);
    uint64_t distance = step < 0 ? -(uint64_t)step : (uint64_t)step;
    id_use use = find_id(address, 0);
    if (!distance || distance > ND_MAX(STRETCH_BYTES / 2, size) || (use != SCALED_ID && !is_tiny))
        return 0;
    return (unsigned)ND_MAX(STRETCH_BYTES / distance, distance == size ? LEAST_STRETCH : 2);
}

static unsigned iterations_per_stretch(nd_compilation *c, const nd_flow *flow, const nd_block *header) {
    size_t size = nd_survey_loop(flow, header).size;
    bool is_tiny = size <= TINY_LOOP && nd_llvm_exact_trip_count(flow->facts, header->ref);
    unsigned iterations = 0;
    ND_EACH_INSTRUCTION (instruction, header->ref) {
        if (nd_is_barrier(instruction))
            return 0;
        bool is_move = LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
        unsigned own = is_move ? iterations_for_access(c, flow, header, instruction, is_tiny) : 0;
        iterations = ND_MAX(iterations, own);
    }
    while (iterations > LEAST_STRETCH && iterations * size > STRETCHED_SIZE)
        iterations /= 2;
    return iterations * size > STRETCHED_SIZE ? 0 : iterations;
}

// Lengths that are read from memory tend to be short and uneven, so the remainder loop costs more than is saved.
static bool may_be_long(const nd_flow *flow, const nd_block *loop, unsigned stretch) {
    unsigned most = nd_llvm_max_trip_count(flow->facts, loop->ref);
    if (most && most < stretch)
        return false;
    LLVMValueRef last_iteration = nd_llvm_build_last_iteration(flow->facts, loop->ref, nd_loop_entry(flow, loop));
    return last_iteration && !nd_is_from_memory(last_iteration);
}

void nd_unroll_along_rows(nd_compilation *c) {
    const nd_flow *flow = nd_flow_create(c, c->function);
    ND_LIST(nd_unrolling) chosen = {0};
    ND_EACH (block, flow->blocks) {
        const nd_block *loop = *block;
        unsigned stretch = loop->loop == loop && loop->latch == loop ? iterations_per_stretch(c, flow, loop) : 0;
        if (stretch && may_be_long(flow, loop, stretch) && nd_try_rewrite(c, ND_UNROLL_ALONG_ROWS))
            ND_PUSH(&c->arena, chosen, (nd_unrolling){loop->ref, stretch});
    }
    ND_EACH (loop, chosen)
        nd_llvm_unroll(flow->facts, loop->header, loop->copies);
}
