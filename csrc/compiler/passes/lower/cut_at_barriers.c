// Cuts the kernel at its barriers into regions, each a function that runs for the whole group before the next one does.
//
//     t = x[i];                     region 0:  kept_t[item] = x[i]; tile[l] = kept_t[item]; next = 1;
//     tile[l] = t;           =>
//     barrier(...);                 region 1:  y[i] = tile[l ^ 1] + kept_t[item];
//     y[i] = tile[l ^ 1] + t;
//
// That order is what a barrier asks for. A region is a copy of all that can be reached from a barrier without passing
// another, so barriers in loops and branches need no special case. crossing.c carries the values that live across one.
// The result is `c->regions`. The method is that of Karrenberg and Hack's "Improving Performance of OpenCL on CPUs".
#include "compiler/passes/passes.h"

#include "compiler/analysis/barriers.h"
#include "compiler/llvm/rewrite.h"
#include "compiler/passes/lower/crossing.h"

// Adds a barrier at the latch of each loop that holds a sub-group's barrier. The earliest barrier is resumed first, so
// work-items that start another iteration would otherwise overtake the rest.
static void meet_at_latches(nd_compilation *c, const nd_flow *flow) {
    ND_EACH (header, flow->blocks) {
        if ((*header)->loop != *header)
            continue;
        LLVMValueRef inside = NULL;
        bool must_converge = false;
        for (unsigned i = (*header)->index; i <= (*header)->latch->index; i++)
            ND_EACH_INSTRUCTION (instruction, flow->blocks.items[i]->ref)
                if (nd_is_sub_group_barrier(instruction)) {
                    inside = instruction;
                    must_converge |= nd_kind_of_barrier(instruction) == ND_BARRIER_CONVERGED;
                }
        if (!inside)
            continue;
        LLVMValueRef barrier = LLVMInstructionClone(inside);
        LLVMSetOperand(barrier, 0, nd_i32(c, must_converge ? ND_BARRIER_CONVERGED : ND_BARRIER_ACTIVE));
        LLVMSetOperand(barrier, 1, nd_i32(c, -1));
        nd_insert_before(c, LLVMGetBasicBlockTerminator((*header)->latch->ref));
        LLVMInsertIntoBuilder(c->builder, barrier);
    }
}

// Reads this sub-group's word from one of the worker's arrays.
static LLVMValueRef build_sub_group_word(nd_compilation *c, size_t field) {
    LLVMBuilderRef b = c->builder;
    LLVMValueRef first = LLVMBuildAnd(b, nd_build_query(c, ND_QUERY_ITEM), nd_i64(c, -ND_SUB_GROUP_SIZE), "");
    LLVMValueRef offset = LLVMBuildUDiv(b, first, nd_i64(c, ND_SUB_GROUP_SIZE / sizeof(uint32_t)), "");
    nd_location location = {.file = "", .object = -1, .size = sizeof(uint32_t)};
    nd_access access = {(uint32_t)ND_PUSH(&c->code->arena, c->code->locations, location), ND_LOAD,
                        .space = ND_SPACE_GLOBAL, .is_unchecked = true};
    LLVMValueRef base = LLVMBuildAdd(b, nd_build_query(c, ND_QUERY_WORKER), nd_i64(c, (int64_t)field), "");
    LLVMValueRef bound = nd_i64(c, ND_MAX_GROUP_SIZE / 8 - 3);
    return nd_build_access(c, access, c->i32, (LLVMValueRef[]){base, offset, offset, bound, NULL, NULL});
}

static LLVMValueRef build_is_resumed(nd_compilation *c) {
    LLVMBuilderRef b = c->builder;
    LLVMValueRef item = LLVMBuildTrunc(b, nd_build_query(c, ND_QUERY_ITEM), c->i32, "");
    LLVMValueRef bit = LLVMBuildShl(b, nd_i32(c, 1), LLVMBuildAnd(b, item, nd_i32(c, ND_SUB_GROUP_SIZE - 1), ""), "");
    return LLVMBuildIsNotNull(b, LLVMBuildAnd(b, build_sub_group_word(c, offsetof(nd_worker, resumed)), bit, ""), "");
}

static LLVMValueRef build_arrivals(nd_compilation *c, nd_sync sync) {
    if (sync == ND_SYNC_SCATTERED)
        return build_sub_group_word(c, offsetof(nd_worker, arrived));
    LLVMBuilderRef b = c->builder;
    LLVMValueRef item = nd_build_query(c, ND_QUERY_ITEM), one = nd_i64(c, 1), size = one;
    LLVMValueRef first = LLVMBuildAnd(b, item, nd_i64(c, -ND_SUB_GROUP_SIZE), "");
    for (unsigned d = 0; d < 3; d++) {
        uint64_t fixed = nd_fixed_local_size(c, d);
        size =
            LLVMBuildMul(b, size, fixed ? nd_i64(c, (int64_t)fixed) : nd_build_query(c, ND_QUERY_LOCAL_SIZE + d), "");
    }
    int64_t fixed_size;
    if (nd_is_constant(size, &fixed_size) && fixed_size % ND_SUB_GROUP_SIZE == 0)
        return nd_i32(c, -1);
    LLVMValueRef count = nd_build_intrinsic(
        c, "llvm.umin", ND_ARGUMENTS(LLVMBuildSub(b, size, first, ""), nd_i64(c, ND_SUB_GROUP_SIZE)));
    return LLVMBuildTrunc(b, LLVMBuildSub(b, LLVMBuildShl(b, one, count, ""), one, ""), c->i32, "");
}

static nd_barriers list_barriers(nd_compilation *c, const nd_flow *flow, nd_regions *regions) {
    nd_barriers barriers = {0}, yields = {0};
    ND_EACH (block, flow->blocks)
        ND_EACH_INSTRUCTION (call, (*block)->ref)
            if (nd_waits_for_others(call))
                ND_PUSH(&c->arena, barriers, (nd_barrier){call, NULL, nd_kind_of_barrier(call), 0});
            else if (nd_is_barrier(call))
                ND_PUSH(&c->arena, yields, (nd_barrier){call, NULL, ND_BARRIER_YIELD, (unsigned)barriers.count});
    ND_EACH (yield, yields)
        ND_PUSH(&c->arena, barriers, *yield);
    regions->yield_count = yields.count;
    regions->first_location = (uint32_t)c->code->locations.count;
    ND_EACH (barrier, barriers)
        nd_add_location(
            c, barrier->call,
            (nd_location){.object = -1, .barrier = barrier->kind, .barriers_before = barrier->barriers_before});
    return barriers;
}

static void split_after_barriers(nd_compilation *c, nd_barriers barriers, nd_regions *regions) {
    nd_item_array masks = {0};
    ND_EACH (barrier, barriers) {
        if (regions->sync == ND_SYNC_SCATTERED && barrier->kind >= ND_BARRIER_MASKED) {
            masks = masks.type ? masks : nd_add_item_array(c, c->i32);
            nd_insert_before(c, barrier->call);
            nd_build_item_access(c, masks, LLVMGetOperand(barrier->call, 1));
        }
        barrier->resume = nd_llvm_split_block(LLVMGetNextInstruction(barrier->call));
        nd_insert_before(c, LLVMGetFirstInstruction(barrier->resume));
        if (LLVMGetFirstUse(barrier->call))
            LLVMReplaceAllUsesWith(barrier->call, build_arrivals(c, regions->sync));
    }
    regions->masks_offset = masks.offset;
}

// Starts a block for a region to resume at, and gives a block that returns, for the work-items that are not resumed.
static LLVMBasicBlockRef start_resumption(nd_compilation *c, LLVMBasicBlockRef *start) {
    LLVMBasicBlockRef idle = nd_new_block(c, "idle");
    *start = nd_new_block(c, "resume");
    LLVMPositionBuilderAtEnd(c->builder, idle);
    LLVMBuildRetVoid(c->builder);
    LLVMPositionBuilderAtEnd(c->builder, *start);
    return idle;
}

static LLVMBasicBlockRef resume_yields(nd_compilation *c, nd_barriers barriers, nd_item_array waiting) {
    LLVMBasicBlockRef start, idle = start_resumption(c, &start);
    LLVMValueRef choice = LLVMBuildSwitch(c->builder, nd_build_item_access(c, waiting, NULL), idle, 0);
    ND_EACH (barrier, barriers)
        if (barrier->kind == ND_BARRIER_YIELD) {
            LLVMAddCase(choice, nd_i32(c, barrier - barriers.items + 1), barrier->resume);
            nd_insert_before(c, LLVMGetFirstInstruction(barrier->resume));
            nd_build_item_access(c, waiting, nd_i32(c, 0));
        }
    return start;
}

// Makes each barrier a return, and gives the block that each region starts with. The one after the yields is last.
static LLVMBasicBlockRef *disconnect(nd_compilation *c, nd_regions *regions, nd_barriers barriers) {
    LLVMBuilderRef b = c->builder;
    LLVMBasicBlockRef *starts = ND_NEW(&c->arena, LLVMBasicBlockRef, barriers.count + 1);
    starts[0] = LLVMGetEntryBasicBlock(c->function);
    bool together = regions->sync == ND_SYNC_TOGETHER;
    nd_item_array waiting = together && !regions->yield_count ? (nd_item_array){0} : nd_add_item_array(c, c->i32);
    regions->waiting_offset = waiting.offset;
    ND_EACH_BLOCK (block, c->function)
        if (!together && LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block))) {
            nd_insert_before(c, LLVMGetBasicBlockTerminator(block));
            nd_build_item_access(c, waiting, nd_i32(c, 0));
        }
    for (size_t number = 1; number <= barriers.count; number++) {
        nd_barrier barrier = barriers.items[number - 1];
        bool yields = barrier.kind == ND_BARRIER_YIELD;
        LLVMBasicBlockRef block = LLVMGetInstructionParent(barrier.call);
        nd_replace(LLVMGetBasicBlockTerminator(block), NULL);
        nd_replace(barrier.call, NULL);
        LLVMPositionBuilderAtEnd(b, block);
        nd_build_keep(c, yields ? ND_HAS_YIELDED_WORD : ND_NEXT_REGION_WORD, nd_i64(c, (int64_t)number));
        if (!together || yields)
            nd_build_item_access(c, waiting, nd_i32(c, (int64_t)number));
        LLVMBuildRetVoid(b);
        starts[number] = barrier.resume;
        if (together || yields)
            continue;
        LLVMBasicBlockRef idle = start_resumption(c, &starts[number]);
        LLVMValueRef goes_on = regions->sync == ND_SYNC_SCATTERED
                                   ? build_is_resumed(c)
                                   : LLVMBuildIsNotNull(b, nd_build_item_access(c, waiting, NULL), "");
        LLVMBuildCondBr(b, goes_on, barrier.resume, idle);
    }
    if (regions->yield_count)
        starts[barriers.count + 1 - regions->yield_count] = resume_yields(c, barriers, waiting);
    return starts;
}

static unsigned region_after(LLVMBasicBlockRef last) {
    ND_EACH_INSTRUCTION (call, last)
        if (nd_is(call, ND_OP_KEEP) && LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)) == ND_NEXT_REGION_WORD)
            return (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1));
    return 0;
}

static nd_region copy_region(nd_compilation *c, LLVMBasicBlockRef start) {
    nd_region region = {LLVMAddFunction(c->module, "region", LLVMFunctionType(c->nothing, NULL, 0, false)), {0}};
    nd_llvm_copy_reachable(start, region.function);
    ND_EACH_BLOCK (block, region.function)
        if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
            ND_PUSH(&c->arena, region.next, region_after(block));
    return region;
}

void nd_cut_at_barriers(nd_compilation *c) {
    nd_regions *regions = &c->regions;
    regions->state_words = ND_FIRST_CARRIED_WORD;
    if (!c->has_barriers) {
        ND_PUSH(&c->arena, regions->list, (nd_region){c->function, {0}});
        return;
    }
    const nd_shapes *shapes = nd_find_shapes(c, c->function, NULL, false);
    regions->sync = nd_find_sync(c, shapes->flow);
    if (regions->sync == ND_SYNC_SCATTERED)
        meet_at_latches(c, shapes->flow);
    nd_forget_facts(c);

    nd_barriers barriers = list_barriers(c, shapes->flow, regions);
    split_after_barriers(c, barriers, regions);
    regions->state_words = nd_carry_across_barriers(c, regions->sync == ND_SYNC_SCATTERED ? NULL : shapes, barriers);
    LLVMBasicBlockRef *starts = disconnect(c, regions, barriers);
    for (size_t i = 0; i <= barriers.count - regions->yield_count; i++)
        ND_PUSH(&c->arena, regions->list, copy_region(c, starts[i]));
    if (regions->yield_count)
        regions->after_yields = copy_region(c, starts[regions->list.count]);
    LLVMDeleteFunction(c->function);
    c->function = NULL;
    c->change_count++;
}
