#include "compiler/passes/passes.h"

#include "compiler/analysis/groups.h"
#include "compiler/primitives.h"

#include <stdlib.h>

enum { DEEPEST_EXPRESSION = 8 };

typedef struct {
    nd_compilation *c;
    const nd_flow *flow;
    nd_ranges *ranges;
    const nd_block *header;
    LLVMValueRef last_turn;
    LLVMValueRef holds;
    nd_values modest; // extensions and steps that cannot wrap if it does
} forecast;

// What a value is on the first turn, and what each turn adds.
typedef struct {
    LLVMValueRef first;
    int64_t step;
} progress;

static bool is_invariant(const forecast *f, LLVMValueRef value) {
    return !LLVMIsAInstruction(value) || !nd_loop_holds(f->header, nd_block_of(f->flow, value));
}

// With a modest step, a value is below the end throughout if it is on the first turn and the last.
static void require_below(forecast *f, progress value, LLVMValueRef end) {
    LLVMBuilderRef b = f->c->builder;
    LLVMValueRef last = LLVMBuildAdd(b, value.first, LLVMBuildMul(b, f->last_turn, nd_i64(f->c, value.step), ""), "");
    f->holds = LLVMBuildAnd(b, f->holds, LLVMBuildICmp(b, LLVMIntULT, value.first, end, ""), "");
    f->holds = LLVMBuildAnd(b, f->holds, LLVMBuildICmp(b, LLVMIntULT, last, end, ""), "");
}

static progress ask_llvm(const forecast *f, LLVMValueRef value) {
    progress found;
    found.first =
        nd_llvm_build_start(f->flow->facts, value, f->header->ref, nd_way_into(f->flow, f->header), &found.step);
    return found;
}

// LLVM would take it on trust that a signed index does not overflow, and give up on an unsigned one.
static progress follow_extension(forecast *f, LLVMValueRef extension) {
    LLVMBuilderRef b = f->c->builder;
    LLVMValueRef index = LLVMGetOperand(extension, 0);
    progress narrow = LLVMTypeOf(index) == f->c->i32 ? ask_llvm(f, index) : (progress){0};
    if (!narrow.first)
        return narrow;
    int64_t least = LLVMIsASExtInst(extension) ? -ND_MODEST_INDEX : 0;
    narrow.first = LLVMBuildSExt(b, narrow.first, f->c->i64, "");
    if (!nd_range_within(nd_range_at(f->ranges, index, f->header->latch), least, ND_MODEST_INDEX - 1))
        require_below(f, (progress){LLVMBuildSub(b, narrow.first, nd_i64(f->c, least), ""), narrow.step},
                      nd_i64(f->c, ND_MODEST_INDEX - least));
    ND_PUSH(&f->c->arena, f->modest, extension);
    if (LLVMIsAPHINode(index) && LLVMGetInstructionParent(index) == f->header->ref &&
        llabs(narrow.step) < ND_MODEST_INDEX) {
        LLVMValueRef next = LLVMGetIncomingValue(index, LLVMGetIncomingBlock(index, 1) == f->header->latch->ref);
        if (nd_opcode(next) == LLVMAdd && LLVMGetOperand(next, 0) == index)
            ND_PUSH(&f->c->arena, f->modest, next);
    }
    return narrow;
}

// `first` is NULL if the value does not move by a modest constant step.
static progress follow(forecast *f, LLVMValueRef value, int depth) {
    LLVMBuilderRef b = f->c->builder;
    progress found = {0};
    if (is_invariant(f, value)) {
        found.first = value;
    } else if (LLVMIsASExtInst(value) || LLVMIsAZExtInst(value)) {
        found = follow_extension(f, value);
    } else if (LLVMIsAPHINode(value)) {
        found = ask_llvm(f, value);
    } else if (depth < DEEPEST_EXPRESSION && nd_constant_factor(value)) {
        progress part = follow(f, LLVMGetOperand(value, 0), depth + 1);
        int64_t factor = nd_constant_factor(value);
        if (part.first)
            found = (progress){LLVMBuildMul(b, part.first, nd_i64(f->c, factor), ""), part.step * factor};
    } else if (depth < DEEPEST_EXPRESSION && (nd_is_sum(value) || nd_opcode(value) == LLVMSub)) {
        progress x = follow(f, LLVMGetOperand(value, 0), depth + 1), y = follow(f, LLVMGetOperand(value, 1), depth + 1);
        if (x.first && y.first)
            found = nd_is_sum(value) ? (progress){LLVMBuildAdd(b, x.first, y.first, ""), x.step + y.step}
                                     : (progress){LLVMBuildSub(b, x.first, y.first, ""), x.step - y.step};
    }
    return found.step < INT32_MIN || found.step > INT32_MAX ? (progress){0} : found;
}

static void cover_access(forecast *f, LLVMValueRef instruction, nd_access access) {
    LLVMValueRef room = LLVMGetOperand(instruction, ND_ACCESS_ROOM);
    forecast before = *f;
    progress offset =
        is_invariant(f, room) ? follow(f, LLVMGetOperand(instruction, ND_ACCESS_OFFSET), 0) : (progress){0};
    if (!offset.first) {
        *f = before;
        return;
    }
    require_below(f, offset, room);
    access.is_foreseen = true;
    LLVMSetOperand(instruction, ND_ACCESS_KIND, nd_pack_access(f->c, access));
}

static void hoist_from(nd_compilation *c, const nd_flow *flow, nd_ranges *ranges, const nd_block *header) {
    LLVMValueRef last_turn = nd_llvm_build_last_turn(flow->facts, header->ref, nd_way_into(flow, header));
    if (!last_turn)
        return;
    nd_insert_before(c, nd_way_into(flow, header));
    forecast f = {c, flow, ranges, header, .last_turn = LLVMBuildZExt(c->builder, last_turn, c->i64, "")};
    f.holds = LLVMBuildICmp(c->builder, LLVMIntULT, f.last_turn, nd_i64(c, ND_MOST_FORESEEN_TURNS), "");
    for (unsigned i = header->index; i <= header->latch->index; i++) {
        const nd_block *block = flow->blocks.items[i];
        nd_access access;
        ND_EACH_INSTRUCTION (instruction, block->ref)
            if (nd_is_access(instruction, &access) && !access.is_unchecked && nd_runs_every_iteration(flow, block) &&
                !nd_stays_in_range(ranges, instruction, block, 0))
                cover_access(&f, instruction, access);
    }
    if (f.holds == nd_constant(c->i1, 1))
        return;
    nd_build_call(c, "__nd_foresee", ND_WRITES, c->nothing, ND_ARGUMENTS(f.holds, f.last_turn));
    ND_EACH (value, f.modest)
        nd_set_metadata(c, *value, ND_FORESEEN, NULL, 0);
}

void nd_hoist_checks(nd_compilation *c, LLVMValueRef region) {
    const nd_flow *flow = nd_flow_create(c, region);
    nd_ranges *ranges = nd_ranges_create(c, flow);
    ND_EACH (block, flow->blocks)
        if ((*block)->loop == *block && nd_is_innermost(flow, *block) && !nd_leaves_early(flow, *block))
            hoist_from(c, flow, ranges, *block);
}
