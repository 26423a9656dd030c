// Adds barriers to a loop that strides by the global size, so that the tiles read memory side by side.
//
//     for (i = id; i < n; i += size)          for (i = id, k = 1; k <= minimum trip count; i += size, k++) {
//         sum += x[i];                  =>        sum += x[i];
//                                                 if (k % 4 == 0) barrier(...);
//                                             }
//                                             the loop as it was, for the rest
//
// A tile that ran to the end before the next one started would take a sliver from every page. The barriers go only into
// a copy of the loop for the iterations that every work-item is sure to make, so all of them reach each one.
#include "compiler/passes/passes.h"

#include "compiler/analysis/barriers.h"
#include "compiler/analysis/shapes.h"
#include "compiler/llvm/rewrite.h"

enum { ITERATIONS_PER_STEP = 4, LEAST_ITERATIONS = 8, LEAST_STRIDE = 4096, LEAST_SPAN = 1 << 20 };

typedef struct {
    const nd_block *header;
    int64_t minimum_trips; // Every work-item makes at least one iteration more than this.
} strided_loop;

static int64_t widest_stride(const nd_shapes *shapes, const nd_block *header) {
    int64_t widest = 0;
    nd_access access;
    for (unsigned i = header->index; i <= header->latch->index; i++)
        ND_EACH_INSTRUCTION (instruction, shapes->flow->blocks.items[i]->ref) {
            if (nd_is_barrier(instruction))
                return 0;
            if (nd_is_access(instruction, &access) && access.space == ND_SPACE_GLOBAL &&
                nd_address_kind(shapes, instruction) == ND_VARYING) {
                int64_t stride =
                    nd_llvm_step(shapes->flow->facts, LLVMGetOperand(instruction, ND_ACCESS_OFFSET), header->ref);
                widest = ND_MAX(widest, stride);
            }
        }
    return widest;
}

static int64_t minimum_trip_count(const nd_shapes *shapes, const nd_block *header) {
    const nd_block *before = shapes->flow->blocks.items[header->index - 1];
    int64_t stride = before->waiting.count || header->outer ? 0 : widest_stride(shapes, header);
    if (stride < LEAST_STRIDE || nd_leaves_early(shapes->flow, header))
        return 0;
    LLVMValueRef last_iteration =
        nd_llvm_build_last_iteration(shapes->flow->facts, header->ref, LLVMGetBasicBlockTerminator(before->ref));
    int64_t iterations =
        last_iteration ? nd_range_at(nd_ranges_create(shapes->c, shapes->flow), last_iteration, before).low : 0;
    return iterations >= LEAST_ITERATIONS && iterations >= LEAST_SPAN / stride ? iterations : 0;
}

// Ends the copied loop's latch, so that the copy runs `iterations` times with a barrier now and then.
static void count_iterations(nd_compilation *c, LLVMBasicBlockRef before, LLVMBasicBlockRef header,
                             LLVMBasicBlockRef latch, LLVMBasicBlockRef after, int64_t iterations) {
    LLVMBuilderRef b = c->builder;
    LLVMBasicBlockRef go_on = nd_llvm_split_block(LLVMGetBasicBlockTerminator(latch));
    nd_insert_before(c, LLVMGetFirstInstruction(header));
    LLVMValueRef iteration = nd_build_phi(c, nd_i64(c, 0), before, nd_i64(c, 0), go_on);
    nd_replace(LLVMGetBasicBlockTerminator(latch), NULL);
    LLVMPositionBuilderAtEnd(b, latch);
    LLVMValueRef next = LLVMBuildAdd(b, iteration, nd_i64(c, 1), "");
    LLVMSetOperand(iteration, 1, next);
    LLVMBasicBlockRef wait = nd_new_block(c, "in_step");
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, LLVMBuildAnd(b, next, nd_i64(c, ITERATIONS_PER_STEP - 1), ""), ""), wait,
                    go_on);
    LLVMPositionBuilderAtEnd(b, wait);
    nd_build_operation(c, ND_OP_BARRIER, c->nothing, NULL, 0);
    LLVMBuildBr(b, go_on);
    nd_replace(LLVMGetBasicBlockTerminator(go_on), NULL);
    LLVMPositionBuilderAtEnd(b, go_on);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, next, nd_i64(c, iterations), ""), header, after);
}

// The iterations that every work-item makes go to a copy of the loop, ahead of it.
static void peel_minimum_trips(nd_compilation *c, const nd_flow *flow, strided_loop loop) {
    const nd_block *header = loop.header;
    LLVMBasicBlockRef before = nd_llvm_immediate_dominator(flow->facts, header->ref);
    LLVMBasicBlockRef between = nd_llvm_split_block(LLVMGetBasicBlockTerminator(before));
    ND_LIST(LLVMBasicBlockRef) blocks = {0};
    nd_values carried = {0};
    for (unsigned i = header->index; i <= header->latch->index; i++)
        ND_PUSH(&c->arena, blocks, flow->blocks.items[i]->ref);
    ND_EACH_INSTRUCTION (phi, header->ref)
        if (LLVMIsAPHINode(phi))
            ND_PUSH(&c->arena, carried, LLVMGetIncomingValue(phi, LLVMGetIncomingBlock(phi, 0) == between));
    nd_llvm_copy_blocks(blocks.items, blocks.count, carried.items, carried.count, between, before);
    LLVMValueRef phi = LLVMGetFirstInstruction(header->ref);
    for (size_t i = 0; i < carried.count; i++, phi = LLVMGetNextInstruction(phi))
        LLVMSetOperand(phi, LLVMGetIncomingBlock(phi, 0) != between, carried.items[i]);
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(before), 0, blocks.items[0]);
    count_iterations(c, before, blocks.items[0], blocks.items[blocks.count - 1], between, loop.minimum_trips);
}

void nd_keep_in_step(nd_compilation *c) {
    uint64_t height, depth;
    if (!nd_fixed_slot(c, ND_QUERY_GLOBAL_SIZE + 1, &height) || !nd_fixed_slot(c, ND_QUERY_GLOBAL_SIZE + 2, &depth) ||
        height * depth != 1 || !c->kernel->has_loops || c->kernel->may_wait)
        return;
    const nd_shapes *shapes = nd_find_shapes(c, c->function, NULL, false);
    if (nd_find_sync(c, shapes->flow) != ND_SYNC_TOGETHER)
        return;

    ND_LIST(strided_loop) loops = {0};
    ND_EACH (block, shapes->flow->blocks) {
        int64_t iterations = (*block)->loop == *block ? minimum_trip_count(shapes, *block) : 0;
        if (iterations)
            ND_PUSH(&c->arena, loops, (strided_loop){*block, iterations});
    }
    if (!loops.count || !nd_try_rewrite(c, ND_KEEP_IN_STEP))
        return;
    ND_EACH (loop, loops)
        peel_minimum_trips(c, shapes->flow, *loop);
    c->has_barriers = true;
}
