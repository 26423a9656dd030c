#include "compiler/passes/passes.h"

#include "compiler/analysis/shapes.h"

void nd_mark_counted_loops(nd_compilation *c, LLVMValueRef region) {
    if (!c->kernel->has_loops)
        return;
    const nd_flow *flow = nd_find_shapes(c, region, NULL, false)->flow;
    ND_EACH (block, flow->blocks) {
        const nd_block *header = *block;
        if (header->loop != header || !header->latch->diverges)
            continue;
        LLVMValueRef last_turn = nd_llvm_build_last_turn(flow->facts, header->ref, nd_way_into(flow, header));
        nd_insert_before(c, nd_way_into(flow, header));
        if (last_turn && nd_bits(LLVMTypeOf(last_turn)) >= 8)
            nd_build_call(c, "__nd_count", ND_WRITES, c->nothing, &last_turn, 1);
    }
}
