// The pass `vectorise`: writes one function that loops over groups, regions and tiles, with the regions' code inside.
//
//     y[i] = 2 * x[i];    =>    for (i = begin; i < end; i += 32) y[i .. i + 31] = 2 * x[i .. i + 31];
//
// Work-items may run in any order between barriers, so a tile of them can share the lanes of a vector. plan.c chooses
// the tile, this file writes the loops, and emitter.h lists the files that write what is inside them. The method is
// that of Karrenberg and Hack's "Whole-Function Vectorization", except that uniform branches stay branches.
#include "compiler/vectorise/vectorise.h"

#include "compiler/analysis/polls.h"
#include "compiler/targets/target.h"
#include "compiler/vectorise/emitter.h"
#include "compiler/vectorise/explain.h"

typedef struct {
    nd_frame frame;
    const nd_regions *regions;
    const nd_plan *plan;
    LLVMValueRef origin[3]; // This is the global id of the work-item at coordinate 0.
    LLVMValueRef begin[3], end[3];
    LLVMValueRef at[3]; // These coordinates are local ids, or for a flat kernel global ids.
    bool is_bounded_at_a_tile[3];
    int64_t poll_weight; // This weighs one tile in all regions. It is 0 until it is needed.
} driver;

// Such a loop runs at least once.
typedef struct {
    LLVMValueRef counter, end;
    LLVMBasicBlockRef body;
    int64_t step;
} loop;

static loop begin_loop(nd_compilation *c, LLVMValueRef begin, LLVMValueRef end, int64_t step) {
    int64_t first, last;
    if (nd_is_constant(begin, &first) && nd_is_constant(end, &last) && last - first <= step)
        return (loop){.counter = begin};
    LLVMBasicBlockRef before = LLVMGetInsertBlock(c->builder), body = nd_new_block(c, "loop");
    LLVMBuildBr(c->builder, body);
    LLVMPositionBuilderAtEnd(c->builder, body);
    LLVMValueRef counter = LLVMBuildPhi(c->builder, c->i64, "");
    LLVMAddIncoming(counter, &begin, &before, 1);
    return (loop){counter, end, body, step};
}

static void end_loop(nd_compilation *c, loop l) {
    if (!l.body)
        return;
    LLVMBuilderRef b = c->builder;
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(b), after = nd_new_block(c, "after");
    LLVMValueRef next = LLVMBuildAdd(b, l.counter, nd_i64(c, l.step), "");
    LLVMAddIncoming(l.counter, &next, &latch, 1);
    // The test is of a difference, because ids may lie at the very top of their type.
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntSGT, LLVMBuildSub(b, l.end, next, ""), nd_i64(c, 0), ""), l.body, after);
    LLVMPositionBuilderAtEnd(b, after);
}

static LLVMValueRef least(nd_compilation *c, LLVMValueRef a, LLVMValueRef b) {
    int64_t x, y;
    if (nd_is_constant(a, &x) && nd_is_constant(b, &y))
        return nd_i64(c, ND_MIN(x, y));
    return nd_build_intrinsic(c, "llvm.smin", ND_ARGUMENTS(a, b));
}

static void emit_tile(driver *d, const nd_shapes *shapes, LLVMValueRef columns_left, LLVMBasicBlockRef restart) {
    nd_frame *frame = &d->frame;
    nd_compilation *c = frame->c;
    LLVMBuilderRef b = c->builder;
    frame->item = nd_i64(c, 0);
    for (unsigned i = 3; i-- > 0;) {
        frame->answers[ND_QUERY_LOCAL_ID + i] = d->at[i];
        frame->answers[ND_QUERY_GLOBAL_ID + i] = nd_build_add(c, d->origin[i], d->at[i]);
        if (c->has_barriers)
            frame->item =
                nd_build_add(c, LLVMBuildMul(b, frame->item, frame->answers[ND_QUERY_LOCAL_SIZE + i], ""), d->at[i]);
    }
    nd_emit_region(frame, shapes, columns_left, restart);
}

// Runs general code over `rows` by `columns` work-items from `d->at`, one row at a time.
static void emit_general(driver *d, const nd_region_plan *plan, LLVMValueRef columns, LLVMValueRef rows,
                         bool is_whole) {
    nd_compilation *c = d->frame.c;
    const nd_tile *tile = &plan->general->tile;
    LLVMValueRef *row = &d->at[tile->row_dimension], *column = &d->at[tile->dimension];
    LLVMValueRef first_row = *row, first_column = *column;
    loop down = begin_loop(c, nd_i64(c, 0), rows, 1), across = begin_loop(c, nd_i64(c, 0), columns, tile->columns);
    *row = nd_build_add(c, first_row, down.counter);
    *column = nd_build_add(c, first_column, across.counter);
    bool needs_mask = !is_whole && tile->columns > 1;
    emit_tile(d, plan->general, needs_mask ? LLVMBuildSub(c->builder, columns, across.counter, "") : NULL, NULL);
    end_loop(c, across);
    end_loop(c, down);
    *row = first_row;
    *column = first_column;
}

// Tells whether the work-items along a dimension always come in whole steps.
static bool divides(driver *d, unsigned dimension, unsigned step) {
    nd_compilation *c = d->frame.c;
    int64_t begin, end;
    uint64_t size;
    if (nd_is_constant(d->begin[dimension], &begin) && nd_is_constant(d->end[dimension], &end))
        return (end - begin) % step == 0;
    return step == 1 || d->is_bounded_at_a_tile[dimension] ||
           (c->is_flat && nd_fixed_slot(c, ND_QUERY_GLOBAL_SIZE + dimension, &size) && size % step == 0);
}

static void emit_tiles(driver *d, const nd_region_plan *plan) {
    nd_compilation *c = d->frame.c;
    LLVMBuilderRef b = c->builder;
    const nd_tile *tile = &plan->fast->tile;
    unsigned x = tile->dimension, y = tile->row_dimension;
    unsigned outer = d->plan->goes_down ? x : y, inner = x + y - outer;
    loop slow = begin_loop(c, d->begin[outer], d->end[outer], outer == x ? tile->columns : tile->rows);
    loop quick = begin_loop(c, d->begin[inner], d->end[inner], inner == x ? tile->columns : tile->rows);
    d->at[outer] = slow.counter;
    d->at[inner] = quick.counter;
    LLVMValueRef columns = nd_i64(c, tile->columns), rows = nd_i64(c, tile->rows), is_whole = NULL;
    if (!divides(d, x, tile->columns)) {
        LLVMValueRef left = LLVMBuildSub(b, d->end[x], d->at[x], "");
        is_whole = LLVMBuildICmp(b, LLVMIntSGE, left, columns, "");
        columns = least(c, columns, left);
    }
    if (!divides(d, y, tile->rows)) {
        LLVMValueRef left = LLVMBuildSub(b, d->end[y], d->at[y], ""),
                     has_all = LLVMBuildICmp(b, LLVMIntSGE, left, rows, "");
        is_whole = is_whole ? LLVMBuildAnd(b, is_whole, has_all, "") : has_all;
        rows = least(c, rows, left);
    }
    LLVMBasicBlockRef general = nd_new_block(c, "general"), done = nd_new_block(c, "tile_done");
    if (is_whole) {
        LLVMBasicBlockRef whole = nd_new_block(c, "whole");
        nd_branch_likely(c, is_whole, whole, general);
        LLVMPositionBuilderAtEnd(b, whole);
    }
    emit_tile(d, plan->fast, NULL, general);
    LLVMBuildBr(b, done);
    LLVMPositionBuilderAtEnd(b, general);
    if (LLVMGetFirstUse(LLVMBasicBlockAsValue(general)))
        emit_general(d, plan, columns, rows, divides(d, x, plan->general->tile.columns));
    LLVMBuildBr(b, done);
    LLVMPositionBuilderAtEnd(b, done);
    end_loop(c, quick);
    end_loop(c, slow);
}

static void emit_items(driver *d, const nd_region_plan *plan) {
    nd_compilation *c = d->frame.c;
    unsigned x = plan->general->tile.dimension, y = plan->general->tile.row_dimension, z = 3 - x - y;
    loop layers = begin_loop(c, d->begin[z], d->end[z], 1);
    d->at[z] = layers.counter;
    if (plan->fast) {
        emit_tiles(d, plan);
    } else {
        d->at[x] = d->begin[x];
        d->at[y] = d->begin[y];
        emit_general(d, plan, LLVMBuildSub(c->builder, d->end[x], d->begin[x], ""),
                     LLVMBuildSub(c->builder, d->end[y], d->begin[y], ""), divides(d, x, plan->general->tile.columns));
    }
    end_loop(c, layers);
}

static LLVMValueRef evaluate(driver *d, LLVMValueRef value) {
    LLVMBuilderRef b = d->frame.c->builder;
    if (!LLVMIsAInstruction(value))
        return value;
    if (nd_query_of(value) >= 0)
        return nd_answer(&d->frame, nd_query_of(value));
    LLVMValueRef first = evaluate(d, LLVMGetOperand(value, 0));
    return LLVMIsACastInst(value)
               ? LLVMBuildCast(b, nd_opcode(value), first, LLVMTypeOf(value), "")
               : LLVMBuildBinOp(b, nd_opcode(value), first, evaluate(d, LLVMGetOperand(value, 1)), "");
}

// Runs only the work-items that the region's guards let in. The guards stay in the code, so the range may be rounded up
// to a whole tile. At least one tile runs, to set the group's state.
static void emit_guarded_items(driver *d, const nd_region_plan *plan) {
    nd_compilation *c = d->frame.c;
    LLVMBuilderRef b = c->builder;
    const nd_tile *tile = &(plan->fast ? plan->fast : plan->general)->tile;
    LLVMValueRef whole[] = {d->end[0], d->end[1], d->end[2]};
    for (unsigned i = 0; i < 3; i++) {
        nd_id_limit bound = plan->guards[i];
        if (!bound.value)
            continue;
        int64_t step = i == tile->dimension ? tile->columns : i == tile->row_dimension ? tile->rows : 1;
        LLVMValueRef end = LLVMBuildIntCast2(b, evaluate(d, bound.value), c->i64, bound.is_signed, "");
        end = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, end, whole[i], ""), end, whole[i], "");
        end = LLVMBuildAnd(b, LLVMBuildAdd(b, end, nd_i64(c, bound.slack + step - 1), ""), nd_i64(c, -step), "");
        d->end[i] = least(c, LLVMBuildSelect(b, LLVMBuildIsNull(b, end, ""), nd_i64(c, step), end, ""), whole[i]);
        d->is_bounded_at_a_tile[i] = LLVMIsAConstantInt(whole[i]) && LLVMConstIntGetSExtValue(whole[i]) % step == 0;
    }
    emit_items(d, plan);
    for (unsigned i = 0; i < 3; i++) {
        d->end[i] = whole[i];
        d->is_bounded_at_a_tile[i] = false;
    }
}

static LLVMValueRef item_array(driver *d, size_t offset) {
    nd_compilation *c = d->frame.c;
    return nd_build_add(c, nd_answer(&d->frame, ND_QUERY_PRIVATE_MEMORY),
                        LLVMBuildMul(c->builder, d->frame.item_count, nd_i64(c, (int64_t)offset), ""));
}

static LLVMValueRef choose_barrier(driver *d) {
    nd_frame *frame = &d->frame;
    nd_compilation *c = frame->c;
    nd_tell_ids(frame, d->origin);
    for (unsigned i = 0; i < 3; i++)
        LLVMBuildStore(c->builder, d->end[i], nd_worker_field(frame, offsetof(nd_worker, local_size) + 8 * (size_t)i));
    nd_call call = {.location = d->regions->first_location, .service = ND_SERVICE_RESUME};
    return nd_build_service(frame, call, NULL, item_array(d, d->regions->waiting_offset),
                            item_array(d, d->regions->masks_offset));
}

// A loop with barriers may have taken the whole group through every region.
static void poll_between_regions(driver *d) {
    enum { FEW_LANES_BITS = 3 };
    nd_compilation *c = d->frame.c;
    if (!d->poll_weight)
        for (size_t i = 0; i < d->regions->list.count; i++)
            d->poll_weight += nd_region_poll_weight(d->plan->regions[i].general);
    LLVMValueRef tiles = LLVMBuildLShr(c->builder, d->frame.item_count, nd_i64(c, FEW_LANES_BITS), "");
    nd_build_poll(&d->frame,
                  LLVMBuildMul(c->builder, nd_build_add(c, tiles, nd_i64(c, 1)), nd_i64(c, d->poll_weight), ""));
}

// `starts[0]` is the end of the group, since nothing leads back to the kernel's entry.
static void go_to_next_region(driver *d, unsigned current, const LLVMBasicBlockRef *starts,
                              LLVMBasicBlockRef dispatch) {
    nd_compilation *c = d->frame.c;
    const nd_region *region = &d->regions->list.items[current];
    if (dispatch) {
        LLVMBuildBr(c->builder, dispatch);
        return;
    }
    bool may_go_back = false;
    ND_EACH (next, region->next)
        may_go_back |= *next && *next <= current;
    if (may_go_back)
        poll_between_regions(d);
    if (region->next.count == 1 && d->regions->sync == ND_SYNC_TOGETHER) {
        LLVMBuildBr(c->builder, starts[region->next.items[0]]);
        return;
    }
    LLVMValueRef choice =
        LLVMBuildSwitch(c->builder, nd_read_variable(c, d->frame.kept[ND_NEXT_REGION_WORD]), starts[0], 0);
    ND_EACH (next, region->next)
        if (*next)
            LLVMAddCase(choice, nd_i64(c, *next), starts[*next]);
}

// Work-items that have yielded run until none is left, unless the runtime picks which go on.
static void emit_dispatch(driver *d, const LLVMBasicBlockRef *starts, LLVMBasicBlockRef dispatch) {
    nd_frame *frame = &d->frame;
    nd_compilation *c = frame->c;
    LLVMBuilderRef b = c->builder;
    size_t count = d->regions->list.count, yield_count = d->regions->yield_count;
    LLVMBasicBlockRef after_yields = NULL;
    if (yield_count) {
        LLVMPositionBuilderAtEnd(b, after_yields = nd_new_block(c, "after_yields"));
        LLVMBuildStore(b, nd_i64(c, 0), frame->kept[ND_HAS_YIELDED_WORD]);
        emit_items(d, &d->plan->after_yields);
        LLVMBuildBr(b, dispatch);
    }
    LLVMPositionBuilderAtEnd(b, dispatch);
    poll_between_regions(d);
    LLVMValueRef number;
    if (d->regions->sync == ND_SYNC_SCATTERED) {
        number = choose_barrier(d);
    } else {
        number = nd_read_variable(c, frame->kept[ND_HAS_YIELDED_WORD]);
        number = LLVMBuildSelect(b, LLVMBuildIsNull(b, number, ""),
                                 nd_read_variable(c, frame->kept[ND_NEXT_REGION_WORD]), number, "");
    }
    LLVMValueRef choice = LLVMBuildSwitch(b, number, starts[0], 0);
    for (size_t i = 1; i < count + yield_count; i++)
        LLVMAddCase(choice, nd_i64(c, (int64_t)i), i < count ? starts[i] : after_yields);
}

static void emit_regions(driver *d) {
    nd_frame *frame = &d->frame;
    nd_compilation *c = frame->c;
    size_t count = d->regions->list.count;
    LLVMBasicBlockRef *starts = ND_NEW(&c->arena, LLVMBasicBlockRef, count), dispatch = NULL;
    for (size_t i = 0; i < count; i++)
        starts[i] = nd_new_block(c, "region");
    if (d->regions->sync == ND_SYNC_SCATTERED || d->regions->yield_count)
        dispatch = nd_new_block(c, "dispatch");
    for (size_t word = 0; word < d->regions->state_words; word++)
        LLVMBuildStore(c->builder, nd_i64(c, 0), frame->kept[word]);
    for (unsigned i = 0; i < count; i++) {
        if (i)
            LLVMPositionBuilderAtEnd(c->builder, starts[i]);
        LLVMBuildStore(c->builder, nd_i64(c, 0), frame->kept[ND_NEXT_REGION_WORD]);
        for (size_t word = 0; word < d->regions->state_words; word++)
            frame->state[word] = nd_read_variable(c, frame->kept[word]);
        emit_guarded_items(d, &d->plan->regions[i]);
        go_to_next_region(d, i, starts, dispatch);
    }
    if (dispatch)
        emit_dispatch(d, starts, dispatch);
    LLVMPositionBuilderAtEnd(c->builder, starts[0]);
}

// A dimension of one work-item or group needs no loop.
static void read_box(driver *d, unsigned i, size_t count_slot, LLVMValueRef first) {
    nd_frame *frame = &d->frame;
    uint64_t count;
    bool is_single = nd_fixed_slot(frame->c, count_slot, &count) && count == 1;
    d->begin[i] = is_single ? first : nd_worker_word(frame, offsetof(nd_worker, begin) + 8 * (size_t)i);
    d->end[i] = is_single ? nd_build_add(frame->c, first, nd_i64(frame->c, 1))
                          : nd_worker_word(frame, offsetof(nd_worker, end) + 8 * (size_t)i);
}

static void emit_groups(driver *d) {
    nd_frame *frame = &d->frame;
    nd_compilation *c = frame->c;
    LLVMBuilderRef b = c->builder;
    loop groups[3];
    LLVMValueRef group_size = nd_i64(c, 1);
    for (unsigned i = 3; i-- > 0;) {
        read_box(d, i, ND_QUERY_GROUP_COUNT + i, nd_i64(c, 0));
        groups[i] = begin_loop(c, d->begin[i], d->end[i], 1);
        LLVMValueRef size = nd_answer(frame, ND_QUERY_ENQUEUED_LOCAL_SIZE + i);
        LLVMValueRef before = LLVMBuildMul(b, groups[i].counter, size, "");
        group_size = LLVMBuildMul(b, group_size, size, "");
        if (!nd_fixed_local_size(c, i))
            size = least(c, size, LLVMBuildSub(b, nd_answer(frame, ND_QUERY_GLOBAL_SIZE + i), before, ""));
        frame->answers[ND_QUERY_GROUP_ID + i] = groups[i].counter;
        frame->answers[ND_QUERY_LOCAL_SIZE + i] = d->end[i] = size;
        d->origin[i] = nd_build_add(c, nd_answer(frame, ND_QUERY_GLOBAL_OFFSET + i), before);
        d->begin[i] = nd_i64(c, 0);
    }
    if (c->has_barriers) {
        frame->item_count = group_size;
        emit_regions(d);
    } else {
        emit_items(d, d->plan->regions);
    }
    for (unsigned i = 0; i < 3; i++)
        end_loop(c, groups[i]);
}

// A flat kernel has barriers only to keep a loop in step, and then one dimension. Any stretch of it will do as a group.
static void emit_stretches(driver *d) {
    nd_compilation *c = d->frame.c;
    LLVMValueRef longest = nd_i64(c, ND_MAX_GROUP_SIZE);
    loop stretches = begin_loop(c, d->begin[0], d->end[0], ND_MAX_GROUP_SIZE);
    LLVMValueRef length = least(c, longest, LLVMBuildSub(c->builder, d->end[0], stretches.counter, ""));
    for (unsigned i = 0; i < 3; i++) {
        d->origin[i] = i ? d->begin[i] : stretches.counter;
        d->begin[i] = nd_i64(c, 0);
        d->frame.answers[ND_QUERY_LOCAL_SIZE + i] = d->end[i] = i ? nd_i64(c, 1) : length;
    }
    emit_regions(d);
    end_loop(c, stretches);
}

// Runs a flat variant over its box. If the kernel's other variants are not flat, the box still counts groups.
static void emit_box(driver *d) {
    nd_frame *frame = &d->frame;
    nd_compilation *c = frame->c;
    for (unsigned i = 0; i < 3; i++) {
        LLVMValueRef offset = nd_answer(frame, ND_QUERY_GLOBAL_OFFSET + i);
        d->origin[i] = nd_i64(c, 0);
        if (c->code->counts_items) {
            read_box(d, i, ND_QUERY_GLOBAL_SIZE + i, offset);
            continue;
        }
        LLVMValueRef size = nd_i64(c, (int64_t)nd_fixed_local_size(c, i));
        read_box(d, i, ND_QUERY_GROUP_COUNT + i, nd_i64(c, 0));
        d->begin[i] = nd_build_add(c, offset, LLVMBuildMul(c->builder, d->begin[i], size, ""));
        d->end[i] = nd_build_add(c, offset, LLVMBuildMul(c->builder, d->end[i], size, ""));
    }
    if (c->has_barriers)
        emit_stretches(d);
    else
        emit_items(d, d->plan->regions);
}

static void emit_kernel(nd_compilation *c, const nd_regions *regions, const nd_plan *plan) {
    LLVMBuilderRef b = c->builder;
    driver d = {.regions = regions, .plan = plan};
    d.frame = (nd_frame){c,
                         LLVMAddFunction(c->vector, ND_ENTRY, LLVMFunctionType(c->nothing, &c->pointer, 1, false)),
                         .item_count = nd_i64(c, (int64_t)c->code->private_items),
                         .streams = plan->streams,
                         .loaded.arena = &c->arena,
                         .tables.arena = &c->arena};
    nd_frame *frame = &d.frame;
    frame->worker = LLVMGetParam(frame->function, 0);
    nd_add_attribute(c, frame->function, "nounwind", 0);
    nd_target_prepare_function(frame->function);
    LLVMSetCurrentDebugLocation2(b, NULL);
    LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(c->context, frame->function, "entry"));
    frame->slots = LLVMBuildLoad2(b, c->pointer, nd_worker_field(frame, offsetof(nd_worker, slots)), "");
    LLVMBasicBlockRef start = nd_new_block(c, "start");
    frame->stop = nd_new_block(c, "stop");
    LLVMBuildBr(b, start);
    LLVMPositionBuilderAtEnd(b, start);

    frame->state = ND_NEW(&c->arena, LLVMValueRef, regions->state_words);
    frame->kept = ND_NEW(&c->arena, LLVMValueRef, regions->state_words);
    for (size_t word = 0; word < regions->state_words; word++)
        frame->kept[word] = nd_new_variable(frame, c->i64);
    frame->poll_budget = nd_new_variable(frame, c->i64);
    LLVMBuildStore(b, nd_i64(c, ND_POLL_BUDGET), frame->poll_budget);
    if (c->is_flat)
        emit_box(&d);
    else
        emit_groups(&d);
    LLVMBuildBr(b, frame->stop);
    LLVMPositionBuilderAtEnd(b, frame->stop);
    if (plan->streams)
        LLVMBuildFence(b, LLVMAtomicOrderingSequentiallyConsistent, false, "");
    LLVMBuildRetVoid(b);
}

void nd_vectorise(nd_compilation *c) {
    nd_plan plan = nd_choose_plan(c, &c->regions);
    if (c->request->explanation)
        nd_explain_plan(c, &c->regions, &plan);
    c->module = c->vector;
    emit_kernel(c, &c->regions, &plan);
}
