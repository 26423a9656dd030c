// Checks before a counted inner loop that its accesses will all be in range.
//
//     for (k = 0; k < n; k++)          hoisted_check(a < size of x && a + n - 1 < size of x);
//         sum += x[a + k];       =>    for (k = 0; k < n; k++)
//                                          sum += x[a + k];    with no check of its own
//
// An offset that moves by a modest constant step lies between its first value and its last. This only adds a marker and
// flags the accesses. Fast code tests the marker, and if it fails starts the tile again in general code, where every
// access keeps its check. The marker also limits the trip count, so such a loop needs no poll.
#include "compiler/passes/passes.h"

#include "compiler/analysis/linear.h"

#include <stdlib.h>

typedef struct {
    nd_compilation *c;
    const nd_flow *flow;
    nd_ranges *ranges;
    const nd_block *header;
    LLVMValueRef last_iteration;
    LLVMValueRef holds;
    nd_values modest; // These extensions and steps cannot wrap if the check holds.
} hoisted_check;

// An induction has a value on the first iteration, and a step that each iteration adds.
typedef struct {
    LLVMValueRef first;
    int64_t step;
} progress;

static bool is_invariant(const void *check, LLVMValueRef value) {
    const hoisted_check *f = check;
    return !LLVMIsAInstruction(value) || !nd_loop_holds(f->header, nd_block_of(f->flow, value));
}

// With a modest step, a value is below the end throughout if it is on the first iteration and the last.
static void require_below(hoisted_check *f, progress value, LLVMValueRef end) {
    LLVMBuilderRef b = f->c->builder;
    LLVMValueRef last =
        LLVMBuildAdd(b, value.first, LLVMBuildMul(b, f->last_iteration, nd_i64(f->c, value.step), ""), "");
    f->holds = LLVMBuildAnd(b, f->holds, LLVMBuildICmp(b, LLVMIntULT, value.first, end, ""), "");
    f->holds = LLVMBuildAnd(b, f->holds, LLVMBuildICmp(b, LLVMIntULT, last, end, ""), "");
}

static progress ask_llvm(const hoisted_check *f, LLVMValueRef value) {
    progress found;
    found.first =
        nd_llvm_build_start(f->flow->facts, value, f->header->ref, nd_loop_entry(f->flow, f->header), &found.step);
    return found;
}

// LLVM would take it on trust that a signed index does not overflow, and give up on an unsigned one.
static progress follow_extension(hoisted_check *f, LLVMValueRef extension) {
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
static progress follow(hoisted_check *f, LLVMValueRef value) {
    nd_linear form;
    __int128 step = 0;
    if (!nd_linearise(value, (nd_linear_rules){.is_term = is_invariant, .context = f}, &form))
        return (progress){0};
    for (nd_term *term = form.terms; term < form.terms + form.count; term++) {
        progress part = is_invariant(f, term->value) ? (progress){term->value, 0}
                        : LLVMIsASExtInst(term->value) || LLVMIsAZExtInst(term->value)
                            ? follow_extension(f, term->value)
                        : LLVMIsAPHINode(term->value) ? ask_llvm(f, term->value)
                                                      : (progress){0};
        if (!part.first)
            return part;
        term->value = part.first;
        step += (__int128)part.step * term->scale;
    }
    return step < INT32_MIN || step > INT32_MAX ? (progress){0}
                                                : (progress){nd_build_linear(f->c, &form), (int64_t)step};
}

static void cover_access(hoisted_check *f, LLVMValueRef instruction, nd_access access) {
    LLVMValueRef bound = LLVMGetOperand(instruction, ND_ACCESS_BOUND);
    hoisted_check before = *f;
    progress offset = is_invariant(f, bound) ? follow(f, LLVMGetOperand(instruction, ND_ACCESS_OFFSET)) : (progress){0};
    if (!offset.first) {
        *f = before;
        return;
    }
    require_below(f, offset, bound);
    access.is_hoisted = true;
    LLVMSetOperand(instruction, ND_ACCESS_FLAGS, nd_pack_access(f->c, access));
}

static void hoist_from(nd_compilation *c, const nd_flow *flow, nd_ranges *ranges, const nd_block *header) {
    LLVMValueRef last_iteration = nd_llvm_build_last_iteration(flow->facts, header->ref, nd_loop_entry(flow, header));
    if (!last_iteration || !nd_try_rewrite(c, ND_HOIST_CHECKS))
        return;
    nd_insert_before(c, nd_loop_entry(flow, header));
    hoisted_check f = {c, flow, ranges, header,
                       .last_iteration = LLVMBuildZExt(c->builder, last_iteration, c->i64, "")};
    f.holds = LLVMBuildICmp(c->builder, LLVMIntULT, f.last_iteration, nd_i64(c, ND_MOST_HOISTED_ITERATIONS), "");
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
    nd_build_operation(c, ND_OP_HOISTED_CHECK, c->nothing, ND_ARGUMENTS(f.holds, f.last_iteration));
    ND_EACH (value, f.modest)
        nd_set_metadata(c, *value, ND_HOISTED, NULL, 0);
}

static void hoist_in(nd_compilation *c, LLVMValueRef region) {
    const nd_flow *flow = nd_flow_create(c, region);
    nd_ranges *ranges = nd_ranges_create(c, flow);
    ND_EACH (block, flow->blocks)
        if ((*block)->loop == *block && nd_is_innermost(flow, *block) && !nd_leaves_early(flow, *block))
            hoist_from(c, flow, ranges, *block);
}

void nd_hoist_checks(nd_compilation *c) {
    ND_EACH_FUNCTION(region, c->module)
    hoist_in(c, region);
}
