// Works out before a loop how many iterations it will make, where that differs between work-items.
//
//     for (k = i; k < i + m; k++)    =>    last_iteration(m - 1); for (k = i; k < i + m; k++)
//
// If the count is the same in all lanes, the loop is uniform although its counter is not. Otherwise the vectoriser runs
// the least count without comparing lanes. The count is LLVM's exact one for the latch, and this only adds a marker.
#include "compiler/passes/passes.h"

#include "compiler/analysis/shapes.h"

static void count_in(nd_compilation *c, LLVMValueRef region) {
    if (!c->kernel->has_loops)
        return;
    const nd_flow *flow = nd_find_shapes(c, region, NULL, false)->flow;
    ND_EACH (block, flow->blocks) {
        const nd_block *header = *block;
        if (header->loop != header || !header->latch->diverges)
            continue;
        LLVMValueRef last_iteration =
            nd_llvm_build_last_iteration(flow->facts, header->ref, nd_loop_entry(flow, header));
        nd_insert_before(c, nd_loop_entry(flow, header));
        if (last_iteration && nd_bits(LLVMTypeOf(last_iteration)) >= 8 && nd_try_rewrite(c, ND_COUNT_LOOPS))
            nd_build_operation(c, ND_OP_LAST_ITERATION, c->nothing, &last_iteration, 1);
    }
}

void nd_count_loops(nd_compilation *c) {
    ND_EACH_FUNCTION(region, c->module)
    count_in(c, region);
}
