#include "compiler/analysis/waiting.h"

#include "compiler/analysis/flow.h"
#include "compiler/primitives.h"

enum { DEEPEST_ADDRESS = 12 };

static bool stays_put(const nd_flow *flow, const nd_block *header, LLVMValueRef value, int depth) {
    if (!LLVMIsAInstruction(value) || !nd_loop_holds(header, nd_block_of(flow, value)) || nd_query_of(value) >= 0)
        return true;
    bool stays = depth < DEEPEST_ADDRESS && !LLVMIsAPHINode(value);
    for (unsigned i = 0; stays && i < nd_operand_count(value); i++)
        stays = stays_put(flow, header, LLVMGetOperand(value, i), depth + 1);
    return stays;
}

// It offers one value to one place until that is taken.
static bool takes_a_lock(const nd_flow *flow, const nd_block *header, LLVMValueRef swap, nd_access access) {
    bool offers = access.operation == ND_COMPARE_EXCHANGE
                      ? LLVMIsAConstant(LLVMGetOperand(swap, ND_ACCESS_EXPECTED)) != NULL
                      : access.operation == ND_UPDATE && access.update == LLVMAtomicRMWBinOpXchg;
    return offers && stays_put(flow, header, LLVMGetOperand(swap, ND_ACCESS_OFFSET), 0) &&
           stays_put(flow, header, LLVMGetOperand(swap, ND_ACCESS_VALUE), 0);
}

static bool only_looks(LLVMValueRef instruction, nd_access access) {
    return access.operation == ND_LOAD
               ? access.is_atomic || access.is_volatile
               : access.operation == ND_UPDATE && LLVMIsNull(LLVMGetOperand(instruction, ND_ACCESS_VALUE));
}

// A loop that looks at a place in order to swap it is lock-free, and some lane always gets through.
static bool waits(const nd_flow *flow, const nd_block *header) {
    bool looks = false, swaps = false;
    for (unsigned i = header->index; i <= header->latch->index; i++)
        ND_EACH_INSTRUCTION (instruction, flow->blocks.items[i]->ref) {
            nd_access access;
            if (flow->blocks.items[i]->loop != header || !nd_is_access(instruction, &access) ||
                !LLVMGetFirstUse(instruction))
                continue;
            if (takes_a_lock(flow, header, instruction, access))
                return true;
            looks |= only_looks(instruction, access);
            swaps |= access.operation == ND_COMPARE_EXCHANGE;
        }
    return looks && !swaps;
}

bool nd_may_wait_for_others(nd_compilation *c, const nd_regions *regions) {
    for (size_t i = 0; c->kernel->has_loops && i < regions->list.count; i++) {
        const nd_flow *flow = nd_flow_create(c, regions->list.items[i].function);
        ND_EACH (block, flow->blocks)
            if ((*block)->loop == *block && waits(flow, *block))
                return true;
    }
    return false;
}
