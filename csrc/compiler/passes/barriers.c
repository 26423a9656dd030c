#include "compiler/passes/barriers.h"

#include "compiler/llvm/rewrite.h"
#include "compiler/passes/canonical_form.h"
#include "compiler/passes/crossing.h"
#include "compiler/passes/keep_in_step.h"
#include "compiler/primitives.h"

#include <llvm-c/DebugInfo.h>

static bool waits_for_others(LLVMValueRef instruction) {
    return nd_is_barrier(instruction) && nd_kind_of_barrier(instruction) != ND_BARRIER_YIELD;
}

static bool is_sub_group_barrier(LLVMValueRef instruction) {
    return waits_for_others(instruction) && nd_kind_of_barrier(instruction) != ND_BARRIER_GROUP;
}

static bool has_barrier(const nd_block *block) {
    bool found = false;
    ND_EACH_INSTRUCTION (instruction, block->ref)
        found |= waits_for_others(instruction);
    return found;
}

static bool *find_blocks_before_barriers(nd_compilation *c, const nd_flow *flow) {
    bool *reaches = ND_NEW(&c->arena, bool, flow->blocks.count + 1);
    ND_EACH (block, flow->blocks)
        reaches[(*block)->index] = has_barrier(*block);
    for (bool news = true; news;) {
        news = false;
        for (size_t i = flow->blocks.count; i-- > 0;) {
            const nd_block *block = flow->blocks.items[i];
            for (unsigned s = 0; s < block->successor_count; s++)
                if (!reaches[i] && reaches[block->successors[s]->index])
                    reaches[i] = news = true;
        }
    }
    return reaches;
}

static nd_sync find_sync(nd_compilation *c, const nd_flow *flow) {
    const bool *reaches_barrier = find_blocks_before_barriers(c, flow);
    nd_sync sync = ND_SYNC_TOGETHER;
    ND_EACH (block, flow->blocks)
        ND_EACH_INSTRUCTION (instruction, (*block)->ref) {
            // A sub-group's barrier must not hold up a sub-group that another one is waiting for.
            if (is_sub_group_barrier(instruction) && (c->kernel->may_wait || (*block)->waiting.count))
                return ND_SYNC_SCATTERED;
            ND_EACH (waiting, (*block)->waiting)
                if (waits_for_others(instruction))
                    sync = ND_MAX(sync, reaches_barrier[(*waiting)->index] ? ND_SYNC_SCATTERED : ND_SYNC_WITH_EXITS);
        }
    return sync;
}

// The earliest barrier is resumed first. Without these, those who go round a loop would overtake the others.
static void meet_at_latches(nd_compilation *c, const nd_flow *flow) {
    ND_EACH (header, flow->blocks) {
        if ((*header)->loop != *header)
            continue;
        LLVMValueRef inside = NULL;
        bool must_converge = false;
        for (unsigned i = (*header)->index; i <= (*header)->latch->index; i++)
            ND_EACH_INSTRUCTION (instruction, flow->blocks.items[i]->ref)
                if (is_sub_group_barrier(instruction)) {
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
    nd_site site = {.file = "", .object = -1, .size = sizeof(uint32_t)};
    nd_access access = {(uint32_t)ND_PUSH(&c->code->arena, c->code->sites, site), ND_LOAD, .space = ND_SPACE_GLOBAL,
                        .is_unchecked = true};
    LLVMValueRef base = LLVMBuildAdd(b, nd_build_query(c, ND_QUERY_WORKER), nd_i64(c, (int64_t)field), "");
    LLVMValueRef room = nd_i64(c, ND_MAX_GROUP_SIZE / 8 - 3);
    return nd_build_access(c, access, c->i32, (LLVMValueRef[]){base, offset, offset, room, NULL, NULL});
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
            if (waits_for_others(call))
                ND_PUSH(&c->arena, barriers, (nd_barrier){call, NULL, nd_kind_of_barrier(call), 0});
            else if (nd_is_barrier(call))
                ND_PUSH(&c->arena, yields, (nd_barrier){call, NULL, ND_BARRIER_YIELD, (unsigned)barriers.count});
    ND_EACH (yield, yields)
        ND_PUSH(&c->arena, barriers, *yield);
    regions->yield_count = yields.count;
    regions->first_site = (uint32_t)c->code->sites.count;
    ND_EACH (barrier, barriers)
        nd_add_site(c, barrier->call,
                    (nd_site){.object = -1, .barrier = barrier->kind, .barriers_before = barrier->barriers_before});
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

// Starts a block that sends the work-items whose turn it is not to a return, which is what this gives.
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
static LLVMBasicBlockRef *disconnect(nd_compilation *c, nd_regions *regions, nd_barriers barriers, nd_map *leads_to) {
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
        nd_map_put(leads_to, block, (void *)(yields ? 0 : number));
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

static LLVMValueRef copy_of(nd_compilation *c, nd_map *copies, LLVMValueRef value, LLVMValueRef function) {
    LLVMValueRef copy = nd_map_get(copies, value);
    if (!copy && LLVMIsAAllocaInst(value)) {
        nd_insert_at_entry(c, function);
        nd_map_put(copies, value, copy = LLVMBuildAlloca(c->builder, LLVMGetAllocatedType(value), ""));
    }
    return copy ? copy : value;
}

static void connect_copy(nd_compilation *c, nd_map *copies, LLVMValueRef original, LLVMValueRef function) {
    LLVMValueRef copy = nd_map_get(copies, original);
    for (unsigned i = 0; i < nd_operand_count(original); i++) {
        LLVMValueRef operand = copy_of(c, copies, LLVMGetOperand(original, i), function);
        LLVMBasicBlockRef from =
            LLVMIsAPHINode(original) ? nd_map_get(copies, LLVMGetIncomingBlock(original, i)) : NULL;
        if (from)
            LLVMAddIncoming(copy, &operand, &from, 1);
        else if (!LLVMIsAPHINode(original))
            LLVMSetOperand(copy, i, operand);
    }
}

static nd_region copy_region(nd_compilation *c, LLVMBasicBlockRef start, const nd_map *leads_to) {
    LLVMBuilderRef b = c->builder;
    nd_region region = {LLVMAddFunction(c->module, "region", LLVMFunctionType(c->nothing, NULL, 0, false)), {0}};
    LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(c->context, region.function, "");
    nd_map copies = {.arena = &c->arena};
    ND_LIST(LLVMBasicBlockRef) blocks = {0};
    ND_PUSH(&c->arena, blocks, start);
    nd_map_put(&copies, start, LLVMAppendBasicBlockInContext(c->context, region.function, ""));
    LLVMSetCurrentDebugLocation2(b, NULL);
    LLVMPositionBuilderAtEnd(b, entry);
    LLVMBuildBr(b, nd_map_get(&copies, start));
    for (size_t i = 0; i < blocks.count; i++) {
        LLVMBasicBlockRef block = blocks.items[i];
        LLVMPositionBuilderAtEnd(b, nd_map_get(&copies, block));
        ND_EACH_INSTRUCTION (instruction, block) {
            bool is_phi = LLVMIsAPHINode(instruction);
            LLVMValueRef copy =
                is_phi ? LLVMBuildPhi(b, LLVMTypeOf(instruction), "") : LLVMInstructionClone(instruction);
            if (!is_phi)
                LLVMInsertIntoBuilder(b, copy);
            if (LLVMIsAAllocaInst(copy))
                nd_replace(copy, NULL);
            else
                nd_map_put(&copies, instruction, copy);
        }
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        if (LLVMIsAReturnInst(terminator))
            ND_PUSH(&c->arena, region.next, (unsigned)(uintptr_t)nd_map_get(leads_to, block));
        for (unsigned s = 0; s < LLVMGetNumSuccessors(terminator); s++)
            if (!nd_map_get(&copies, LLVMGetSuccessor(terminator, s))) {
                ND_PUSH(&c->arena, blocks, LLVMGetSuccessor(terminator, s));
                nd_map_put(&copies, LLVMGetSuccessor(terminator, s), nd_new_block(c, ""));
            }
    }
    ND_EACH (block, blocks)
        ND_EACH_INSTRUCTION (instruction, *block)
            if (!LLVMIsAAllocaInst(instruction))
                connect_copy(c, &copies, instruction, region.function);
    return region;
}

nd_regions nd_cut_at_barriers(nd_compilation *c) {
    nd_regions regions = {.state_words = ND_FIRST_CARRIED_WORD};
    bool is_tuned = c->request->tier == ND_TIER_TUNED && c->kernel->has_loops;
    c->has_barriers = c->kernel->signature->uses_barriers || c->kernel->may_wait;
    nd_shapes *shapes = c->has_barriers || is_tuned ? nd_find_shapes(c, c->function, NULL, false) : NULL;
    regions.sync = c->has_barriers ? find_sync(c, shapes->flow) : ND_SYNC_TOGETHER;
    if (is_tuned && regions.sync == ND_SYNC_TOGETHER && nd_keep_in_step(shapes)) {
        c->has_barriers = true;
        shapes = nd_find_shapes(c, c->function, NULL, false);
    }
    if (!c->has_barriers) {
        if (is_tuned && nd_separate_counters(shapes))
            nd_run_passes(c, "adce,lcssa");
        ND_PUSH(&c->arena, regions.list, (nd_region){c->function, {0}});
        return regions;
    }
    if (regions.sync == ND_SYNC_SCATTERED)
        meet_at_latches(c, shapes->flow);
    else if (nd_separate_counters(shapes))
        shapes = nd_find_shapes(c, c->function, NULL, false);
    nd_forget_facts(c);

    nd_barriers barriers = list_barriers(c, shapes->flow, &regions);
    split_after_barriers(c, barriers, &regions);
    regions.state_words = nd_carry_across_barriers(c, regions.sync == ND_SYNC_SCATTERED ? NULL : shapes, barriers);
    nd_map leads_to = {.arena = &c->arena};
    LLVMBasicBlockRef *starts = disconnect(c, &regions, barriers, &leads_to);
    for (size_t i = 0; i <= barriers.count - regions.yield_count; i++)
        ND_PUSH(&c->arena, regions.list, copy_region(c, starts[i], &leads_to));
    if (regions.yield_count)
        regions.after_yields = copy_region(c, starts[regions.list.count], &leads_to);
    LLVMDeleteFunction(c->function);
    c->function = NULL;

    nd_run_passes(c, "mem2reg");
    ND_EACH (region, regions.list)
        nd_drop_unchanged_carries(region->function);
    nd_canonicalise_after(c, "early-cse,adce,simplifycfg");
    return regions;
}
