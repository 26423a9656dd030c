#include "compiler/analysis/flow.h"

static nd_block *find(const nd_flow *flow, LLVMBasicBlockRef ref) {
    return ref ? nd_map_get(&flow->by_ref, ref) : NULL;
}

nd_block *nd_block_of(const nd_flow *flow, LLVMValueRef instruction) {
    return find(flow, LLVMGetInstructionParent(instruction));
}

bool nd_loop_holds(const nd_block *header, const nd_block *block) {
    const nd_block *loop = block->loop;
    while (loop && loop != header)
        loop = loop->outer;
    return loop == header;
}

bool nd_is_innermost(const nd_flow *flow, const nd_block *header) {
    for (unsigned i = header->index; i <= header->latch->index; i++)
        if (flow->blocks.items[i]->loop != header)
            return false;
    return true;
}

bool nd_leaves_early(const nd_flow *flow, const nd_block *header) {
    for (unsigned i = header->index; i < header->latch->index; i++)
        for (unsigned s = 0; s < flow->blocks.items[i]->successor_count; s++)
            if (!nd_loop_holds(header, flow->blocks.items[i]->successors[s]))
                return true;
    return false;
}

nd_block *nd_dominator_of(const nd_flow *flow, const nd_block *block) {
    return find(flow, nd_llvm_immediate_dominator(flow->facts, block->ref));
}

bool nd_runs_every_iteration(const nd_flow *flow, const nd_block *block) {
    const nd_block *dominator = block->loop->latch;
    while (dominator != block && dominator != block->loop)
        dominator = nd_dominator_of(flow, dominator);
    return dominator == block;
}

LLVMValueRef nd_branch_condition(const nd_block *block) {
    return block->successor_count == 2 ? LLVMGetCondition(LLVMGetBasicBlockTerminator(block->ref)) : NULL;
}

LLVMValueRef nd_loop_entry(const nd_flow *flow, const nd_block *header) {
    return LLVMGetBasicBlockTerminator(nd_llvm_immediate_dominator(flow->facts, header->ref));
}

LLVMValueRef nd_marker_of(const nd_flow *flow, const nd_block *header, nd_operation operation) {
    LLVMValueRef call = nd_loop_entry(flow, header);
    while (call && !nd_is(call, operation))
        call = LLVMGetPreviousInstruction(call);
    return call;
}

static void link_block(nd_compilation *c, nd_flow *flow, nd_block *block) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->ref);
    block->successor_count = LLVMGetNumSuccessors(terminator);
    if (block->successor_count && !LLVMIsABranchInst(terminator))
        nd_fail_on(c, terminator, "a jump");
    for (unsigned i = 0; i < block->successor_count; i++)
        block->successors[i] = find(flow, LLVMGetSuccessor(terminator, i));
    if (!block->successor_count)
        block->successors[0] = &flow->exit;
    if (!block->successor_count || block->successors[0] == block->successors[1])
        block->successor_count = 1;

    block->loop = find(flow, nd_llvm_loop_header(flow->facts, block->ref));
    nd_block *parent = nd_dominator_of(flow, block);
    if (block->loop == block)
        block->outer = parent->loop;
    for (unsigned i = 0; i < block->successor_count; i++)
        if (block->successors[i] == block->loop)
            block->loop->latch = block;
    if (!parent)
        return;
    while (!nd_loop_holds(parent->loop, block))
        parent = nd_dominator_of(flow, parent->loop);
    ND_PUSH(&c->arena, parent->children, block);
}

nd_flow *nd_flow_create(nd_compilation *c, LLVMValueRef function) {
    nd_flow *flow = ND_NEW(&c->arena, nd_flow, 1);
    *flow = (nd_flow){.function = function, .facts = nd_facts(c, function), .by_ref.arena = &c->arena};
    LLVMBasicBlockRef *refs = ND_NEW(&c->arena, LLVMBasicBlockRef, LLVMCountBasicBlocks(function));
    size_t count = nd_llvm_reverse_post_order(function, refs);
    nd_block *blocks = ND_NEW(&c->arena, nd_block, count);
    for (size_t i = 0; i < count; i++) {
        blocks[i].ref = refs[i];
        nd_map_put(&flow->by_ref, refs[i], &blocks[i]);
    }
    for (size_t i = 0; i < count; i++)
        link_block(c, flow, &blocks[i]);

    nd_blocks stack = {0};
    ND_PUSH(&c->arena, stack, blocks);
    while (stack.count) {
        nd_block *block = stack.items[--stack.count];
        block->index = (unsigned)ND_PUSH(&c->arena, flow->blocks, block);
        for (size_t i = block->children.count; i-- > 0;)
            ND_PUSH(&c->arena, stack, block->children.items[i]);
    }
    flow->exit.index = (unsigned)count;
    return flow;
}

nd_block *nd_next_to_run(const nd_block *from, nd_block *to) {
    nd_block *first = from->waiting.count ? from->waiting.items[0] : NULL;
    return !to || (first && first->index < to->index) ? first : to;
}

static bool add_waiting(nd_compilation *c, nd_block *at, nd_block *waiting) {
    if (!waiting || waiting == at)
        return false;
    ND_EACH (known, at->waiting)
        if (*known == waiting)
            return false;
    size_t i = ND_PUSH(&c->arena, at->waiting, waiting);
    for (; i > 0 && at->waiting.items[i - 1]->index > waiting->index; i--)
        at->waiting.items[i] = at->waiting.items[i - 1];
    at->waiting.items[i] = waiting;
    return true;
}

static bool raise_flag(bool *flag) {
    bool changed = !*flag;
    *flag = true;
    return changed;
}

static bool pass_on(nd_compilation *c, const nd_block *from, nd_block *next, nd_block *first, nd_block *second) {
    bool changed = add_waiting(c, next, first);
    changed |= add_waiting(c, next, second);
    for (size_t i = 0; i < from->waiting.count; i++)
        changed |= add_waiting(c, next, from->waiting.items[i]);
    return changed;
}

// Notes that lanes have gone to `first` and `second`, either of which may be NULL. `certain` gets at least one lane.
static bool route(nd_compilation *c, const nd_block *from, nd_block *first, nd_block *second, const nd_block *certain) {
    nd_block *next = nd_next_to_run(from, first);
    if (!next)
        return false;
    bool changed = pass_on(c, from, next, first, second);
    return next == certain ? changed : raise_flag(&next->may_be_empty) | changed;
}

bool nd_spread_waiting(nd_compilation *c, nd_block *block) {
    bool changed = block->may_be_empty && route(c, block, NULL, NULL, NULL);
    nd_block *const *to = block->successors;
    for (unsigned i = 0; i < block->successor_count; i++) {
        ND_EACH (waiting, block->waiting)
            if (*waiting == to[i])
                changed |= raise_flag(&to[i]->is_join);
        if (!block->diverges)
            changed |= route(c, block, to[i], NULL, to[i]);
    }
    if (!block->diverges)
        return changed;
    nd_block *early = to[to[1]->index < to[0]->index], *late = to[to[1]->index >= to[0]->index];
    if (early != block->loop)
        return route(c, block, early, late, NULL) | changed;
    // A latch tests for itself whether any lane goes round again.
    changed |= route(c, block, early, late, early);
    return route(c, block, late, NULL, NULL) | changed;
}
