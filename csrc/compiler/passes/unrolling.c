#include "compiler/passes/passes.h"

#include "compiler/analysis/flow.h"
#include "compiler/llvm/rewrite.h"
#include "compiler/primitives.h"

// Instructions after unrolling. Indexing a private array by the counter earns more: the array may become registers.
enum { UNROLLED_SIZE = 400, UNROLLED_SIZE_WITH_ARRAYS = 1500, MOST_TRIPS = 64 };
enum { ROW_STRETCH = 4, ROW_LOOP_SIZE = 40 };

static size_t measure(const nd_flow *flow, const nd_block *header, bool *indexes_array) {
    size_t size = 0;
    for (unsigned i = header->index; i <= header->latch->index; i++) {
        const nd_block *block = flow->blocks.items[i];
        if (block->loop != header)
            return SIZE_MAX;
        ND_EACH_INSTRUCTION (instruction, block->ref) {
            size += !LLVMIsAPHINode(instruction) && !LLVMIsATerminatorInst(instruction);
            *indexes_array |=
                LLVMIsAGetElementPtrInst(instruction) && LLVMIsAAllocaInst(LLVMGetOperand(instruction, 0));
        }
    }
    return size;
}

bool nd_choose_unrolling(nd_compilation *c) {
    const nd_flow *flow = nd_flow_create(c, c->function);
    bool any = false;
    ND_EACH (block, flow->blocks) {
        const nd_block *header = *block;
        if (header->loop != header)
            continue;
        bool indexes_array = false;
        size_t size = measure(flow, header, &indexes_array), trips = nd_llvm_exact_trip_count(flow->facts, header->ref);
        if (trips && trips <= MOST_TRIPS &&
            size <= (indexes_array ? UNROLLED_SIZE_WITH_ARRAYS : UNROLLED_SIZE) / trips) {
            nd_llvm_request_unrolling(header->latch->ref, 0);
            any = true;
        }
    }
    return any;
}

static bool walks_along_a_row(nd_compilation *c, const nd_flow *flow, const nd_block *header) {
    for (unsigned i = header->index; i <= header->latch->index; i++)
        ND_EACH_INSTRUCTION (instruction, flow->blocks.items[i]->ref) {
            if (nd_is_barrier(instruction))
                return false;
            if (LLVMIsALoadInst(instruction) &&
                nd_llvm_step(flow->facts, LLVMGetOperand(instruction, 0), header->ref) ==
                    (int64_t)nd_size_of(c, LLVMTypeOf(instruction)))
                return true;
        }
    return false;
}

bool nd_choose_partial_unrolling(nd_compilation *c) {
    const nd_flow *flow = nd_flow_create(c, c->function);
    bool any = false;
    ND_EACH (block, flow->blocks) {
        const nd_block *header = *block;
        if (header->loop == header && header->latch == header && measure(flow, header, &(bool){0}) <= ROW_LOOP_SIZE &&
            nd_llvm_exact_trip_count(flow->facts, header->ref) >= 2 * ROW_STRETCH &&
            walks_along_a_row(c, flow, header)) {
            nd_llvm_request_unrolling(header->ref, ROW_STRETCH);
            any = true;
        }
    }
    return any;
}
