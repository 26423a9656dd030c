// Chooses how a load or store is done, and checks those whose lanes lie at constant distances.
#include "compiler/vectorise/memory.h"

#include "compiler/targets/target.h"

nd_fork_point nd_fork(nd_emitter *e, LLVMValueRef condition, nd_likelihood likelihood) {
    nd_fork_point fork = {.scope = e->scope};
    if (!nd_both(e, condition, NULL))
        return fork;
    if (likelihood == ND_RESTART_IF_POSSIBLE && nd_can_restart_at(e->shapes, e->instruction)) {
        nd_assume(e, condition);
        return fork;
    }
    LLVMBasicBlockRef fast = nd_new_block(e->c, "fast");
    fork.merge = nd_new_block(e->c, "merge");
    fork.slow = nd_new_block(e->c, "slow");
    if (likelihood == ND_OFTEN_SLOW)
        LLVMBuildCondBr(e->b, condition, fast, fork.slow);
    else
        nd_branch_likely(e->c, condition, fast, fork.slow);
    LLVMPositionBuilderAtEnd(e->b, fast);
    e->scope = ++e->scopes;
    return fork;
}

bool nd_else(nd_emitter *e, nd_fork_point *fork) {
    if (!fork->slow)
        return false;
    fork->fast_end = LLVMGetInsertBlock(e->b);
    LLVMBuildBr(e->b, fork->merge);
    LLVMPositionBuilderAtEnd(e->b, fork->slow);
    e->scope = ++e->scopes;
    return true;
}

nd_vector nd_merge(nd_emitter *e, const nd_fork_point *fork, nd_vector fast, nd_vector slow) {
    LLVMBasicBlockRef slow_end = LLVMGetInsertBlock(e->b);
    LLVMBuildBr(e->b, fork->merge);
    LLVMPositionBuilderAtEnd(e->b, fork->merge);
    e->scope = fork->scope;
    ND_EACH_PART (p, e)
        if (fast.part[p])
            fast.part[p] = nd_build_phi(e->c, fast.part[p], fork->fast_end, slow.part[p], slow_end);
    return fast;
}

LLVMValueRef nd_uniform_address(nd_emitter *e, const nd_memory_op *op) {
    LLVMValueRef base = LLVMBuildIntToPtr(e->b, nd_base_of(e, op->base), e->c->pointer, "");
    const nd_anchor *anchor = nd_map_get(&e->neighbours.anchors, op->instruction);
    if (!anchor)
        return nd_build_offset(e->c, base, nd_base_of(e, op->displacement));
    return nd_build_offset(e->c, nd_build_offset(e->c, base, nd_base_of(e, anchor->offset)),
                           nd_i64(e->c, anchor->distance));
}

LLVMValueRef nd_all_in_range(nd_emitter *e, const nd_memory_op *op) {
    const nd_shape *shape = nd_shape_of(e->shapes, op->offset);
    int64_t span = shape->high - shape->low;
    bool idle_lanes_are_safe =
        !e->mask || !span || (op->access.space == ND_SPACE_LOCAL && span + op->extra < ND_SCRATCH_MARGIN - 8);
    if (op->is_proven && idle_lanes_are_safe)
        return NULL;
    int64_t bound, scale = nd_constant_factor(op->offset);
    LLVMValueRef index = scale ? LLVMGetOperand(op->offset, 0) : NULL;
    // Testing the index, not the offset, leaves its scaling to the access itself.
    if (!span && !op->before && !op->extra && index && nd_is_constant(op->bound, &bound) && bound >= 0 &&
        nd_range_within(nd_range_at(e->shapes->ranges, index, e->block), INT32_MIN, UINT32_MAX))
        return LLVMBuildICmp(e->b, LLVMIntULT, nd_base_of(e, index), nd_i64(e->c, bound / scale + (bound % scale > 0)),
                             "");
    LLVMValueRef first = nd_base_of(e, op->offset);
    if (shape->low != op->before)
        first = LLVMBuildAdd(e->b, first, nd_i64(e->c, shape->low - op->before), "");
    return LLVMBuildICmp(e->b, LLVMIntULT, first,
                         nd_build_difference_or_zero(e->c, nd_base_of(e, op->bound), span + op->extra), "");
}

static void pass_lanes(nd_emitter *e, nd_vector vector, size_t field) {
    nd_write_lanes(e, vector, nd_worker_field(e->frame, field));
}

// Passes the lanes' distances as a constant table, which is far less code than the vectors.
static void pass_pattern(nd_emitter *e, const nd_memory_op *op) {
    nd_compilation *c = e->c;
    LLVMValueRef offsets[ND_MAX_LANES];
    for (unsigned lane = 0; lane < e->lanes; lane++)
        offsets[lane] = nd_i64(c, nd_shape_of(e->shapes, op->offset)->offsets[lane] - op->before);
    LLVMValueRef pattern = LLVMConstArray2(c->i64, offsets, e->lanes), table = nd_map_get(&e->frame->tables, pattern);
    if (!table) {
        table = LLVMAddGlobal(c->module, LLVMTypeOf(pattern), "pattern");
        LLVMSetInitializer(table, pattern);
        LLVMSetGlobalConstant(table, true);
        LLVMSetLinkage(table, LLVMPrivateLinkage);
        nd_map_put(&e->frame->tables, pattern, table);
    }
    LLVMBuildStore(e->b, table, nd_worker_field(e->frame, offsetof(nd_worker, pattern)));
    LLVMBuildStore(e->b, nd_base_of(e, op->offset), nd_worker_field(e->frame, offsetof(nd_worker, offset)));
}

LLVMValueRef nd_serve_access(nd_emitter *e, const nd_memory_op *op, nd_service service) {
    nd_call call = {.location = op->access.location, .service = (uint8_t)service};
    const nd_shape *shape = nd_shape_of(e->shapes, op->offset);
    if (!nd_is_uniform(e, op->base) || !nd_is_uniform(e, op->bound) ||
        (op->displacement != op->offset && service != ND_SERVICE_CHECK))
        call.layout = ND_LAYOUT_SCATTERED;
    else if (shape->kind != ND_VARYING && !shape->is_conditional && e->lanes > 1)
        call.layout = ND_LAYOUT_PATTERN;
    if (call.layout == ND_LAYOUT_PATTERN)
        pass_pattern(e, op);
    else
        pass_lanes(e, nd_offsets_before(e, op->offset, op->before), offsetof(nd_worker, offset));
    if (service == ND_SERVICE_STORE)
        pass_lanes(e, nd_vector_of(e, op->value), offsetof(nd_worker, data));
    LLVMValueRef lanes = nd_mask_bits(e, e->mask);
    if (call.layout != ND_LAYOUT_SCATTERED)
        return nd_serve(e, call, lanes, nd_base_of(e, op->base), nd_base_of(e, op->bound));
    nd_vector base = nd_vector_of(e, op->base), address = nd_vector_of(e, op->displacement);
    ND_EACH_PART (p, e)
        address.part[p] = LLVMBuildAdd(e->b, base.part[p], address.part[p], "");
    pass_lanes(e, base, offsetof(nd_worker, base));
    pass_lanes(e, address, offsetof(nd_worker, address));
    pass_lanes(e, nd_vector_of(e, op->bound), offsetof(nd_worker, bound));
    return nd_serve(e, call, lanes, NULL, NULL);
}

nd_vector nd_move_in_runtime(nd_emitter *e, const nd_memory_op *op) {
    nd_serve_access(e, op, op->value ? ND_SERVICE_STORE : ND_SERVICE_LOAD);
    return op->value ? (nd_vector){0}
                     : nd_read_lanes(e, op->type, nd_worker_field(e->frame, offsetof(nd_worker, data)));
}

static void move_uniform(nd_emitter *e, const nd_memory_op *op) {
    nd_fork_point fork = nd_fork(e, nd_all_in_range(e, op), ND_RESTART_IF_POSSIBLE);
    nd_vector result = {0};
    LLVMValueRef address = nd_uniform_address(e, op);
    if (op->value)
        nd_order_access(op, nd_store_unaligned(e, nd_shared_value(e, op->value), address));
    else
        nd_order_access(op, result.part[0] = nd_load_unaligned(e, op->type, address));
    if (nd_else(e, &fork)) {
        nd_serve_access(e, op, ND_SERVICE_CHECK);
        result = nd_merge(e, &fork, result, (nd_vector){{LLVMConstNull(op->type)}});
    }
    nd_define(e, op->instruction)->base = result.part[0];
}

static nd_vector move_affine(nd_emitter *e, const nd_memory_op *op) {
    LLVMValueRef operands[] = {op->base, op->displacement, op->offset}, holds = NULL;
    bool is_tuned = nd_is_tuned(e->c), often_fails = false;
    for (size_t i = 0; i < ND_COUNT(operands); i++) {
        holds = nd_both(e, holds, nd_holds(e, operands[i]));
        often_fails |= nd_shape_of(e->shapes, operands[i])->often_fails;
    }
    int64_t offsets[ND_MAX_LANES];
    for (unsigned lane = 0; lane < e->lanes; lane++)
        offsets[lane] =
            nd_shape_of(e->shapes, op->base)->offsets[lane] + nd_shape_of(e->shapes, op->displacement)->offsets[lane];

    bool is_global = op->access.space == ND_SPACE_GLOBAL, diverged = e->block->waiting.count;
    bool only_active = e->mask && is_global && op->is_proven && !op->value && nd_is_contiguous(e, op, offsets) &&
                       op->size >= nd_host_target()->least_masked_bytes;
    LLVMValueRef in_range = only_active ? NULL : nd_all_in_range(e, op);
    bool fails_together = !holds && nd_is_uniform(e, op->offset);
    // Idle lanes may well be out of range: that is often why they are idle.
    often_fails =
        is_tuned && !fails_together && (often_fails || (in_range && (diverged || (e->mask && e->block->loop))));
    // The quick tier leaves the last, partial vector of a row to the runtime.
    const nd_vector *mask = e->mask;
    bool needs_all = !is_tuned && mask && !diverged && op->value && is_global;
    LLVMValueRef is_fast = nd_both(e, nd_both(e, holds, in_range), needs_all ? nd_all(e, mask) : NULL);

    nd_fork_point fork = nd_fork(e, is_fast, often_fails ? ND_OFTEN_SLOW : ND_RESTART_IF_POSSIBLE);
    LLVMValueRef start = nd_uniform_address(e, op);
    nd_vector fast = {0}, slow = {0};
    e->mask = needs_all ? NULL : mask;
    if (op->value)
        nd_store_pattern(e, op, start, offsets);
    else
        fast = only_active ? nd_move_masked(e, op, start, offsets, nd_broadcast(e, LLVMConstNull(op->type)))
                           : nd_load_pattern(e, op, start, offsets);
    e->mask = mask;
    if (!nd_else(e, &fork))
        return fast;
    if (fails_together && !needs_all) {
        nd_serve_access(e, op, ND_SERVICE_CHECK);
        slow = nd_broadcast(e, LLVMConstNull(op->type));
    } else {
        slow = often_fails ? nd_gather_or_scatter(e, op) : nd_move_in_runtime(e, op);
    }
    return nd_merge(e, &fork, fast, slow);
}

nd_memory_op nd_describe_access(nd_emitter *e, LLVMValueRef instruction) {
    nd_memory_op op = {instruction, .type = nd_access_type(instruction),
                       .is_proven = nd_is_proven(e->shapes, instruction, e->block)};
    nd_is_access(instruction, &op.access);
    op.size = nd_bits(op.type) / 8;
    op.base = LLVMGetOperand(instruction, ND_ACCESS_BASE);
    op.displacement = LLVMGetOperand(instruction, ND_ACCESS_DISPLACEMENT);
    op.offset = LLVMGetOperand(instruction, ND_ACCESS_OFFSET);
    op.bound = LLVMGetOperand(instruction, ND_ACCESS_BOUND);
    op.value = op.access.kind == ND_LOAD ? NULL : LLVMGetOperand(instruction, ND_ACCESS_VALUE);
    return op;
}

nd_vector nd_move_lanes(nd_emitter *e, const nd_memory_op *op) {
    // No check of the offset says that an idle lane's base is valid.
    bool is_affine =
        nd_address_kind(e->shapes, op->instruction) == ND_AFFINE && (!e->mask || nd_is_uniform(e, op->base));
    return is_affine ? move_affine(e, op) : nd_gather_or_scatter(e, op);
}

void nd_emit_access(nd_emitter *e, LLVMValueRef instruction, nd_access access) {
    nd_memory_op op = nd_describe_access(e, instruction);
    const nd_interleave_group *group = nd_map_get(&e->neighbours.groups, instruction);
    if (group) {
        if (group->members[group->leader] == instruction)
            nd_move_interleaved(e, op, group);
        return;
    }
    nd_shape_kind kind = nd_address_kind(e->shapes, instruction);
    if (access.kind > ND_STORE || (access.is_atomic && kind != ND_UNIFORM))
        nd_emit_atomic(e, &op);
    else if (kind == ND_UNIFORM)
        move_uniform(e, &op);
    else
        nd_define(e, instruction)->vector = nd_move_lanes(e, &op);
    // This costs no instruction, but LLVM moves and merges no access across it.
    if (access.is_volatile && access.kind <= ND_STORE)
        LLVMBuildFence(e->b, LLVMAtomicOrderingSequentiallyConsistent, true, "");
}
