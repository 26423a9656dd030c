#include "compiler/analysis/shapes.h"

#include "compiler/analysis/expressions.h"

#include <string.h>

static const int64_t zeros[ND_MAX_LANES];
static const nd_shape unseen = {.offsets = zeros}, varying = {.kind = ND_VARYING, .offsets = zeros};
static const nd_shape constant = {.kind = ND_UNIFORM, .offsets = zeros};

const nd_shape *nd_shape_of(const nd_shapes *shapes, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value))
        return &constant;
    const nd_shape *shape = nd_map_get(&shapes->by_value, value);
    return shape ? shape : &unseen;
}

nd_shape_kind nd_address_kind(const nd_shapes *shapes, LLVMValueRef access) {
    nd_shape_kind kind = ND_UNIFORM;
    for (unsigned i = ND_ACCESS_BASE; i < ND_ACCESS_BOUND; i++)
        kind = ND_MAX(kind, nd_shape_of(shapes, LLVMGetOperand(access, i))->kind);
    return nd_shape_of(shapes, LLVMGetOperand(access, ND_ACCESS_BOUND))->kind == ND_UNIFORM ? kind : ND_VARYING;
}

bool nd_has_hoisted_checks(const nd_shapes *shapes, const nd_block *header) {
    LLVMValueRef call = nd_marker_of(shapes->flow, header, ND_OP_HOISTED_CHECK);
    return call && nd_can_restart_at(shapes, call);
}

bool nd_is_proven(const nd_shapes *shapes, LLVMValueRef access, const nd_block *block) {
    nd_access flags;
    nd_is_access(access, &flags);
    return flags.is_unchecked || (flags.is_hoisted && nd_has_hoisted_checks(shapes, block->loop)) ||
           nd_stays_in_range(shapes->ranges, access, block, 0);
}

LLVMValueRef nd_last_iteration(const nd_shapes *shapes, const nd_block *latch) {
    LLVMValueRef call = latch->loop && latch->loop->latch == latch
                            ? nd_marker_of(shapes->flow, latch->loop, ND_OP_LAST_ITERATION)
                            : NULL;
    return call ? LLVMGetOperand(call, 0) : NULL;
}

bool nd_is_uniform_in(const nd_shapes *shapes, LLVMValueRef value) {
    return shapes && nd_shape_of(shapes, value)->kind == ND_UNIFORM;
}

static nd_verdict judge_recomputed(const void *shapes, LLVMValueRef value) {
    return nd_is_uniform_in(shapes, value) ? ND_ACCEPT : nd_is_cheap(value) ? ND_ASK_OPERANDS : ND_REJECT;
}

bool nd_can_recompute(const nd_shapes *shapes, LLVMValueRef value, int budget) {
    return nd_is_made_of(value, judge_recomputed, shapes, budget);
}

static unsigned trailing_zeros(uint64_t value) {
    return value ? (unsigned)__builtin_ctzll(value) : 64;
}

static unsigned alignment_of(const nd_shapes *shapes, LLVMValueRef value) {
    int64_t number;
    return nd_is_constant(value, &number) ? trailing_zeros((uint64_t)number) : nd_shape_of(shapes, value)->alignment;
}

static unsigned base_alignment(const nd_shapes *shapes, LLVMValueRef instruction) {
    LLVMOpcode opcode = nd_opcode(instruction);
    if (opcode == LLVMTrunc || opcode == LLVMSExt || opcode == LLVMZExt || opcode == LLVMFreeze)
        return alignment_of(shapes, LLVMGetOperand(instruction, 0));
    if (!LLVMIsABinaryOperator(instruction))
        return 0;
    unsigned a = alignment_of(shapes, LLVMGetOperand(instruction, 0));
    unsigned b = alignment_of(shapes, LLVMGetOperand(instruction, 1));
    int64_t amount = 0;
    bool constant_amount = nd_is_constant(LLVMGetOperand(instruction, 1), &amount) && amount >= 0 && amount < 64;
    switch (opcode) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMXor:
        return ND_MIN(a, b);
    case LLVMAnd:
        return ND_MAX(a, b);
    case LLVMMul:
        return ND_MIN(a + b, 64);
    case LLVMShl:
        return ND_MIN(a + (constant_amount ? (unsigned)amount : 0), 64);
    case LLVMLShr:
    case LLVMAShr:
        return constant_amount && a > amount ? a - (unsigned)amount : 0;
    default:
        return 0;
    }
}

static int64_t item_stride(const nd_shapes *shapes, unsigned dimension) {
    int64_t stride = 1;
    for (unsigned d = 0; d < dimension; d++)
        stride *= (int64_t)nd_fixed_local_size(shapes->c, d);
    return stride;
}

// Tiles start at multiples of their columns, counted from the start of the group or of the whole range.
static unsigned id_alignment(const nd_shapes *shapes, bool is_global) {
    const nd_compilation *c = shapes->c;
    unsigned alignment = trailing_zeros(shapes->tile.columns), d = shapes->tile.dimension;
    uint64_t offset = 1, local_size = 1;
    if (!is_global)
        return alignment;
    nd_fixed_slot(c, ND_QUERY_GLOBAL_OFFSET + d, &offset);
    nd_fixed_slot(c, ND_QUERY_ENQUEUED_LOCAL_SIZE + d, &local_size);
    return ND_MIN(alignment, trailing_zeros(offset | (c->is_flat ? 0 : local_size)));
}

static nd_shape of_query(const nd_shapes *shapes, int64_t query, int64_t *offsets) {
    const nd_tile *tile = &shapes->tile;
    bool is_id = query >= ND_QUERY_GLOBAL_ID && query < ND_QUERY_GROUP_ID;
    if (!is_id && query != ND_QUERY_ITEM)
        return constant;
    if (!shapes->lanes)
        return varying;
    nd_shape shape = {.kind = ND_AFFINE, .offsets = offsets};
    int64_t across = 1, down = tile->columns;
    if (is_id) {
        unsigned dimension = (unsigned)(query - ND_QUERY_GLOBAL_ID) % 3;
        across = dimension == tile->dimension;
        down = dimension == tile->row_dimension;
        shape.alignment = across ? id_alignment(shapes, query < ND_QUERY_LOCAL_ID) : 0;
    } else if (shapes->c->has_barriers) {
        across = item_stride(shapes, tile->dimension);
        down = item_stride(shapes, tile->row_dimension);
    }
    for (unsigned lane = 0; lane < shapes->lanes; lane++)
        offsets[lane] = lane % tile->columns * across + lane / tile->columns * down;
    return shape;
}

static bool same_offsets(const nd_shapes *shapes, const nd_shape *a, const nd_shape *b) {
    return a->offsets == b->offsets || !memcmp(a->offsets, b->offsets, shapes->lanes * sizeof *a->offsets);
}

static nd_shape of_phi(const nd_shapes *shapes, LLVMValueRef phi, const nd_block *block) {
    nd_shape shape = *nd_shape_of(shapes, phi);
    if (block->is_join)
        return varying;
    for (unsigned i = 0; i < LLVMCountIncoming(phi) && shape.kind != ND_VARYING; i++) {
        const nd_shape *incoming = nd_shape_of(shapes, LLVMGetIncomingValue(phi, i));
        unsigned alignment = alignment_of(shapes, LLVMGetIncomingValue(phi, i));
        if (incoming->kind == ND_UNSEEN)
            continue;
        if (shape.kind == ND_UNSEEN)
            shape = (nd_shape){.alignment = alignment, .offsets = incoming->offsets};
        if (incoming->kind == ND_VARYING || !same_offsets(shapes, &shape, incoming))
            return varying;
        shape.kind = ND_MAX(shape.kind, incoming->kind);
        shape.alignment = ND_MIN(shape.alignment, alignment);
        shape.is_conditional |= incoming->is_conditional;
        shape.often_fails |= incoming->often_fails;
    }
    return shape;
}

// Tells whether memory may change between one work-item's load and another's. Under a lock, even ordinary memory may.
static bool may_change_meanwhile(const nd_compilation *c, nd_access access) {
    int object = c->code->locations.items[access.location].object;
    return access.is_volatile || access.is_atomic ||
           (c->kernel->may_wait && (object < 0 || !c->code->objects.items[object].is_read_only));
}

static nd_shape of_instruction(const nd_shapes *shapes, LLVMValueRef instruction, int64_t *offsets) {
    if (shapes->lanes == 1)
        return constant;
    if (nd_query_of(instruction) >= 0)
        return of_query(shapes, nd_query_of(instruction), offsets);
    nd_access access;
    bool is_access = nd_is_access(instruction, &access);
    if (nd_is_barrier(instruction) || (is_access && access.kind > ND_STORE) ||
        (is_access && !shapes->lanes && may_change_meanwhile(shapes->c, access)))
        return varying;

    nd_shape_kind kind = ND_UNIFORM;
    for (unsigned i = 0; i < nd_operand_count(instruction); i++)
        kind = ND_MAX(kind, nd_shape_of(shapes, LLVMGetOperand(instruction, i))->kind);
    bool is_integer = nd_is_kind(instruction, LLVMIntegerTypeKind) && nd_bits(LLVMTypeOf(instruction)) <= 64;
    if (kind == ND_VARYING || (kind == ND_AFFINE && (is_access || !is_integer)))
        return varying;
    nd_shape shape = kind == ND_UNIFORM ? constant : nd_affine_shape(shapes, instruction, offsets);
    if (shape.kind != ND_VARYING)
        shape.alignment = base_alignment(shapes, instruction);
    return shape;
}

// Records the shape of a value, and tells whether it has changed.
static bool record(nd_shapes *shapes, LLVMValueRef value, nd_shape shape) {
    shape.low = shape.high = shape.kind == ND_AFFINE ? shape.offsets[0] : 0;
    for (unsigned lane = 1; shape.kind == ND_AFFINE && lane < shapes->lanes; lane++) {
        shape.low = ND_MIN(shape.low, shape.offsets[lane]);
        shape.high = ND_MAX(shape.high, shape.offsets[lane]);
    }
    if (shape.low < -(INT64_C(1) << 40) || shape.high > INT64_C(1) << 40)
        shape = varying;
    if (!shape.low && !shape.high) {
        shape.offsets = zeros;
        shape.kind = shape.kind == ND_AFFINE && !shape.is_conditional ? ND_UNIFORM : shape.kind;
    }

    nd_shape *kept = nd_map_get(&shapes->by_value, value);
    if (!kept) {
        kept = ND_NEW(&shapes->c->arena, nd_shape, 1);
        *kept = unseen;
        nd_map_put(&shapes->by_value, value, kept);
    }
    bool same = same_offsets(shapes, kept, &shape);
    bool changed = !same || kept->kind != shape.kind || kept->alignment != shape.alignment ||
                   kept->is_conditional != shape.is_conditional || kept->often_fails != shape.often_fails;
    if (same)
        shape.offsets = kept->offsets;
    else if (shape.offsets != zeros)
        shape.offsets =
            memcpy(ND_NEW(&shapes->c->arena, int64_t, shapes->lanes), shape.offsets, shapes->lanes * sizeof(int64_t));
    *kept = shape;
    return changed;
}

static bool visit(nd_shapes *shapes, nd_block *block) {
    bool changed = false;
    ND_EACH_INSTRUCTION (instruction, block->ref) {
        int64_t offsets[ND_MAX_LANES];
        if (!nd_is_kind(instruction, LLVMVoidTypeKind))
            changed |= record(shapes, instruction,
                              LLVMIsAPHINode(instruction) ? of_phi(shapes, instruction, block)
                                                          : of_instruction(shapes, instruction, offsets));
    }
    LLVMValueRef condition = nd_branch_condition(block);
    LLVMValueRef last_iteration = nd_last_iteration(shapes, block);
    block->diverges |= condition && nd_shape_of(shapes, condition)->kind != ND_UNIFORM &&
                       (!last_iteration || nd_shape_of(shapes, last_iteration)->kind != ND_UNIFORM);
    return nd_spread_waiting(shapes->c, block) | changed;
}

static void find_indexing(nd_shapes *shapes) {
    nd_arena *arena = &shapes->c->arena;
    nd_values pending = {0};
    nd_access access;
    ND_EACH (each, shapes->flow->blocks) {
        const nd_block *block = *each;
        ND_EACH_INSTRUCTION (instruction, block->ref)
            for (unsigned i = ND_ACCESS_BASE; i < ND_ACCESS_BOUND && nd_is_access(instruction, &access); i++)
                ND_PUSH(arena, pending, LLVMGetOperand(instruction, i));
        // Lanes disagree on a loop's exit sooner or later, and by then starting again is costly.
        if (nd_branch_condition(block) && nd_loop_holds(block->loop, block->successors[0]) &&
            nd_loop_holds(block->loop, block->successors[1]))
            ND_PUSH(arena, pending, nd_branch_condition(block));
        LLVMValueRef hoisted_check =
            block->loop == block ? nd_marker_of(shapes->flow, block, ND_OP_HOISTED_CHECK) : NULL;
        if (hoisted_check && nd_can_restart_at(shapes, hoisted_check))
            ND_PUSH(arena, pending, LLVMGetOperand(hoisted_check, 0));
        if (nd_last_iteration(shapes, block))
            ND_PUSH(arena, pending, nd_last_iteration(shapes, block));
    }
    while (pending.count) {
        LLVMValueRef value = pending.items[--pending.count];
        if (!LLVMIsAInstruction(value) || !nd_is_kind(value, LLVMIntegerTypeKind) || nd_is_access(value, &access) ||
            nd_map_get(&shapes->indexing, value))
            continue;
        nd_map_put(&shapes->indexing, value, value);
        for (unsigned i = 0; i < nd_operand_count(value); i++)
            ND_PUSH(arena, pending, LLVMGetOperand(value, i));
    }
}

// Without barriers, nothing in private memory outlives a work-item that starts again.
static bool cannot_be_repeated(const nd_shapes *shapes, LLVMValueRef instruction) {
    nd_access access;
    if (nd_is_access(instruction, &access))
        return access.kind != ND_LOAD && (access.space != ND_SPACE_PRIVATE || shapes->c->has_barriers);
    return nd_is(instruction, ND_OP_PRINT);
}

static void find_restartable(nd_shapes *shapes) {
    const nd_block *first_effect = &shapes->flow->exit;
    ND_EACH (block, shapes->flow->blocks)
        ND_EACH_INSTRUCTION (instruction, (*block)->ref)
            if (first_effect == &shapes->flow->exit && cannot_be_repeated(shapes, instruction))
                first_effect = *block;
    const nd_block *repeats_effect = first_effect->loop;
    while (repeats_effect && repeats_effect->outer)
        repeats_effect = repeats_effect->outer;
    ND_EACH (block, shapes->flow->blocks) {
        if (*block == repeats_effect)
            return;
        ND_EACH_INSTRUCTION (instruction, (*block)->ref) {
            nd_map_put(&shapes->restartable, instruction, instruction);
            if (cannot_be_repeated(shapes, instruction))
                return;
        }
    }
}

nd_shapes *nd_find_shapes(nd_compilation *c, LLVMValueRef function, const nd_tile *tile, bool may_restart) {
    nd_shapes *shapes = ND_NEW(&c->arena, nd_shapes, 1);
    nd_map empty = {.arena = &c->arena};
    *shapes = (nd_shapes){c, nd_flow_create(c, function), .may_restart = may_restart, empty, empty, empty};
    if (tile) {
        shapes->tile = *tile;
        shapes->lanes = tile->columns * tile->rows;
        shapes->ranges = nd_is_tuned(c) ? nd_ranges_create(c, shapes->flow) : NULL;
    }
    if (may_restart)
        find_restartable(shapes);
    if (tile || may_restart)
        find_indexing(shapes);
    for (bool changed = true; changed;) {
        changed = false;
        ND_EACH (block, shapes->flow->blocks)
            changed |= visit(shapes, *block);
    }
    return shapes;
}
