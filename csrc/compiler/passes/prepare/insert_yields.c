// Lets the other work-items run while one waits for them in a loop.
//
//     while (atomic_xchg(lock, 1))    =>    for (int n = 1; atomic_xchg(lock, 1); n++)
//         ;                                     if (n % 16 == 0) yield();
//
// One thread runs a whole group, and the lanes of a vector leave a loop together, so a loop that waits for one of them
// would never end. A yield is a barrier that waits for nobody: the work-item is put aside until all others that can run
// have had their turn. That changes only the order of work-items, which nothing promises. Most loops end before their
// first yield, and pay only for the counter.
#include "compiler/passes/passes.h"

#include "compiler/analysis/waiting.h"
#include "compiler/llvm/rewrite.h"

enum { ITERATIONS_PER_YIELD = 16 };

static void insert_yield(nd_compilation *c, LLVMBasicBlockRef header, LLVMValueRef entry, LLVMBasicBlockRef latch) {
    LLVMBuilderRef b = c->builder;
    LLVMBasicBlockRef count = nd_llvm_split_edge(latch, header);
    LLVMBasicBlockRef go_on = nd_llvm_split_block(LLVMGetBasicBlockTerminator(count));
    nd_insert_before(c, LLVMGetFirstInstruction(header));
    LLVMValueRef iteration = nd_build_phi(c, nd_i32(c, 0), LLVMGetInstructionParent(entry), nd_i32(c, 0), go_on);
    nd_replace(LLVMGetBasicBlockTerminator(count), NULL);
    LLVMPositionBuilderAtEnd(b, count);
    LLVMValueRef next = LLVMBuildAdd(b, iteration, nd_i32(c, 1), "");
    LLVMSetOperand(iteration, 1, next);
    LLVMBasicBlockRef yield = nd_new_block(c, "yield");
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, LLVMBuildURem(b, next, nd_i32(c, ITERATIONS_PER_YIELD), ""), ""), yield,
                    go_on);
    LLVMPositionBuilderAtEnd(b, yield);
    nd_build_operation(c, ND_OP_YIELD, c->nothing, NULL, 0);
    LLVMBuildBr(b, go_on);
}

void nd_insert_yields(nd_compilation *c) {
    const nd_flow *flow = nd_flow_create(c, c->function);
    nd_provenances provenances = nd_find_provenances(c);
    nd_blocks loops = {0};
    nd_values entries = {0};
    ND_EACH (block, flow->blocks)
        if ((*block)->loop == *block && nd_may_wait(c, flow, &provenances, *block)) {
            ND_PUSH(&c->arena, loops, *block);
            ND_PUSH(&c->arena, entries, nd_loop_entry(flow, *block));
        }
    for (size_t i = 0; i < loops.count; i++)
        insert_yield(c, loops.items[i]->ref, entries.items[i], loops.items[i]->latch->ref);
    c->may_wait = loops.count;
    c->change_count += loops.count;
}
