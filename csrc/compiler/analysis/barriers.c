#include "compiler/analysis/barriers.h"

bool nd_waits_for_others(LLVMValueRef instruction) {
    return nd_is_barrier(instruction) && nd_kind_of_barrier(instruction) != ND_BARRIER_YIELD;
}

bool nd_is_sub_group_barrier(LLVMValueRef instruction) {
    return nd_waits_for_others(instruction) && nd_kind_of_barrier(instruction) != ND_BARRIER_GROUP;
}

static bool has_barrier(const nd_block *block) {
    bool found = false;
    ND_EACH_INSTRUCTION (instruction, block->ref)
        found |= nd_waits_for_others(instruction);
    return found;
}

static bool *find_blocks_before_barriers(nd_compilation *c, const nd_flow *flow) {
    bool *reaches = ND_NEW(&c->arena, bool, flow->blocks.count + 1);
    ND_EACH (block, flow->blocks)
        reaches[(*block)->index] = has_barrier(*block);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = flow->blocks.count; i-- > 0;) {
            const nd_block *block = flow->blocks.items[i];
            for (unsigned s = 0; s < block->successor_count; s++)
                if (!reaches[i] && reaches[block->successors[s]->index])
                    reaches[i] = changed = true;
        }
    }
    return reaches;
}

nd_sync nd_find_sync(nd_compilation *c, const nd_flow *flow) {
    const bool *reaches_barrier = find_blocks_before_barriers(c, flow);
    nd_sync sync = ND_SYNC_TOGETHER;
    ND_EACH (block, flow->blocks)
        ND_EACH_INSTRUCTION (instruction, (*block)->ref) {
            // A sub-group's barrier must not hold up a sub-group that another one is waiting for.
            if (nd_is_sub_group_barrier(instruction) && (c->kernel->may_wait || (*block)->waiting.count))
                return ND_SYNC_SCATTERED;
            ND_EACH (waiting, (*block)->waiting)
                if (nd_waits_for_others(instruction))
                    sync = ND_MAX(sync, reaches_barrier[(*waiting)->index] ? ND_SYNC_SCATTERED : ND_SYNC_WITH_EXITS);
        }
    return sync;
}
