#include "compiler/passes/passes.h"

#include "compiler/analysis/flow.h"
#include "compiler/llvm/rewrite.h"
#include "compiler/primitives.h"

// Instructions after unrolling. More are worth it where counters index a private array, which may then become
// registers, or set the strides between barriers.
enum { UNROLLED_SIZE = 400, PROMISING_SIZE = 2000, FIRST_PLAN_SIZE = 500, MOST_TRIPS = 64, GUESSED_TRIPS = 5 };
enum { ROW_STRETCH = 4, ROW_LOOP_SIZE = 40 };

typedef struct {
    size_t size;
    bool is_promising;
    bool has_fixed_inner_loop, has_other_inner_loop;
} loop_survey;

static loop_survey survey(const nd_flow *flow, const nd_block *header) {
    loop_survey s = {0};
    for (unsigned i = header->index; i <= header->latch->index; i++) {
        const nd_block *block = flow->blocks.items[i];
        if (block->loop == block && block != header)
            *(nd_llvm_exact_trip_count(flow->facts, block->ref) ? &s.has_fixed_inner_loop : &s.has_other_inner_loop) =
                true;
        size_t weight = 1;
        for (const nd_block *loop = block->loop; loop != header && weight < PROMISING_SIZE; loop = loop->outer)
            weight *= GUESSED_TRIPS;
        ND_EACH_INSTRUCTION (instruction, block->ref) {
            bool is_address = LLVMIsAGetElementPtrInst(instruction);
            s.size += LLVMIsAPHINode(instruction) || LLVMIsATerminatorInst(instruction) ? 0 : weight;
            s.is_promising |=
                nd_is_barrier(instruction) || (is_address && LLVMIsAAllocaInst(LLVMGetOperand(instruction, 0)));
        }
    }
    return s;
}

// Inner loops go first, unless it takes unrolling the outer one to know their lengths.
bool nd_choose_unrolling(nd_compilation *c) {
    const nd_flow *flow = nd_flow_create(c, c->function);
    bool any = false;
    ND_EACH (block, flow->blocks) {
        const nd_block *header = *block;
        size_t trips = header->loop == header ? nd_llvm_exact_trip_count(flow->facts, header->ref) : 0;
        if (!trips || trips > MOST_TRIPS)
            continue;
        loop_survey s = survey(flow, header);
        bool is_short = trips <= 2 * GUESSED_TRIPS || !s.has_other_inner_loop;
        if (s.has_fixed_inner_loop || (s.has_other_inner_loop && !s.is_promising) || !is_short ||
            s.size * trips > (s.is_promising ? PROMISING_SIZE : UNROLLED_SIZE))
            continue;
        if (!c->request->choice && s.size * trips > FIRST_PLAN_SIZE) {
            c->code->is_draft = true;
        } else {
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
        if (header->loop == header && header->latch == header && survey(flow, header).size <= ROW_LOOP_SIZE &&
            nd_llvm_exact_trip_count(flow->facts, header->ref) >= 2 * ROW_STRETCH &&
            walks_along_a_row(c, flow, header)) {
            nd_llvm_request_unrolling(header->ref, ROW_STRETCH);
            any = true;
        }
    }
    return any;
}
