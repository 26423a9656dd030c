// Widens atomics. They go lane by lane, unless the lanes' updates of one address can be combined first.
#include "compiler/vectorise/memory.h"

#include "compiler/analysis/reductions.h"

static const LLVMAtomicOrdering ORDER = LLVMAtomicOrderingSequentiallyConsistent;

typedef struct {
    LLVMOpcode opcode;     // This instruction applies the update,
    const char *intrinsic; // or else this intrinsic does.
    const char *reduction; // This combines the lanes' operands. It is NULL if their order matters.
} update_kind;

static const update_kind updates[] = {
    [LLVMAtomicRMWBinOpAdd] = {LLVMAdd, NULL, "llvm.vector.reduce.add"},
    [LLVMAtomicRMWBinOpSub] = {LLVMSub, NULL, "llvm.vector.reduce.add"},
    [LLVMAtomicRMWBinOpAnd] = {LLVMAnd, NULL, "llvm.vector.reduce.and"},
    [LLVMAtomicRMWBinOpOr] = {LLVMOr, NULL, "llvm.vector.reduce.or"},
    [LLVMAtomicRMWBinOpXor] = {LLVMXor, NULL, "llvm.vector.reduce.xor"},
    [LLVMAtomicRMWBinOpMax] = {0, "llvm.smax", "llvm.vector.reduce.smax"},
    [LLVMAtomicRMWBinOpMin] = {0, "llvm.smin", "llvm.vector.reduce.smin"},
    [LLVMAtomicRMWBinOpUMax] = {0, "llvm.umax", "llvm.vector.reduce.umax"},
    [LLVMAtomicRMWBinOpUMin] = {0, "llvm.umin", "llvm.vector.reduce.umin"},
    [LLVMAtomicRMWBinOpFAdd] = {LLVMFAdd, NULL, NULL},
    [LLVMAtomicRMWBinOpFSub] = {LLVMFSub, NULL, NULL},
    [LLVMAtomicRMWBinOpFMax] = {0, "llvm.maxnum", NULL},
    [LLVMAtomicRMWBinOpFMin] = {0, "llvm.minnum", NULL},
};

void nd_order_access(const nd_memory_op *op, LLVMValueRef move) {
    if (op->access.is_atomic) {
        LLVMSetOrdering(move, ORDER);
        LLVMSetAlignment(move, (unsigned)op->size);
    }
}

static LLVMValueRef updated(nd_emitter *e, const nd_memory_op *op, LLVMValueRef old, LLVMValueRef value) {
    const update_kind *kind = &updates[op->access.update];
    return kind->opcode      ? LLVMBuildBinOp(e->b, kind->opcode, old, value, "")
           : kind->intrinsic ? nd_build_intrinsic(e->c, kind->intrinsic, ND_ARGUMENTS(old, value))
                             : value;
}

// Many updates change nothing: a failed exchange, or a minimum that is no lower. Those need no lock.
static LLVMValueRef change_if_needed(nd_emitter *e, const nd_memory_op *op, LLVMValueRef address, LLVMValueRef old,
                                     LLVMValueRef value, LLVMValueRef expected) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->b), change = nd_new_block(e->c, "change"),
                      done = nd_new_block(e->c, "changed");
    LLVMValueRef is_needed = expected ? LLVMBuildICmp(e->b, LLVMIntEQ, old, expected, "")
                                      : LLVMBuildICmp(e->b, LLVMIntNE, old, updated(e, op, old, value), "");
    LLVMBuildCondBr(e->b, is_needed, change, done);
    LLVMPositionBuilderAtEnd(e->b, change);
    LLVMValueRef found = old;
    if (!op->access.is_atomic)
        nd_store_unaligned(e, value, address);
    else if (expected)
        found = LLVMBuildExtractValue(e->b, LLVMBuildAtomicCmpXchg(e->b, address, expected, value, ORDER, ORDER, false),
                                      0, "");
    else
        found = LLVMBuildAtomicRMW(e->b, op->access.update, address, value, ORDER, false);
    LLVMBuildBr(e->b, done);
    LLVMPositionBuilderAtEnd(e->b, done);
    return nd_build_phi(e->c, old, before, found, change);
}

// Performs one lane's access, and returns the old value.
static LLVMValueRef perform(nd_emitter *e, const nd_memory_op *op, LLVMValueRef address, LLVMValueRef value,
                            LLVMValueRef expected) {
    if (op->access.kind == ND_STORE) {
        nd_order_access(op, nd_store_unaligned(e, value, address));
        return value;
    }
    bool is_locked_update = op->access.kind == ND_UPDATE && op->access.is_atomic;
    if (is_locked_update && !nd_is_idempotent(op->access.update))
        return LLVMBuildAtomicRMW(e->b, op->access.update, address, value, ORDER, false);
    LLVMValueRef old = nd_load_unaligned(e, op->type, address);
    nd_order_access(op, old);
    if (op->access.kind == ND_COMPARE_EXCHANGE || is_locked_update)
        return change_if_needed(e, op, address, old, value, expected);
    if (op->access.kind == ND_UPDATE)
        nd_store_unaligned(e, updated(e, op, old, value), address);
    return old;
}

static LLVMValueRef expected_of(const nd_memory_op *op) {
    return op->access.kind == ND_COMPARE_EXCHANGE ? LLVMGetOperand(op->instruction, ND_ACCESS_EXPECTED) : NULL;
}

static LLVMValueRef spill_operand(nd_emitter *e, LLVMValueRef operand) {
    return operand && !nd_is_uniform(e, operand) ? nd_spill(e, nd_vector_of(e, operand)) : NULL;
}

static LLVMValueRef operand_in_lane(nd_emitter *e, LLVMValueRef operand, LLVMValueRef spilled, LLVMValueRef lane) {
    return spilled ? nd_read_spilled(e, spilled, lane) : operand ? nd_base_of(e, operand) : NULL;
}

// Performs the access for each of `lanes`, at one `address` or else at those of `addressing`.
static nd_vector perform_in_lanes(nd_emitter *e, const nd_memory_op *op, LLVMValueRef lanes, LLVMValueRef address,
                                  const nd_addressing *addressing) {
    LLVMValueRef values = spill_operand(e, op->value), expected = spill_operand(e, expected_of(op));
    LLVMValueRef indices = address ? NULL : nd_spill(e, addressing->index);
    LLVMValueRef results =
        LLVMGetFirstUse(op->instruction) ? nd_spill(e, nd_broadcast(e, LLVMConstNull(op->type))) : NULL;
    nd_lane_loop loop = nd_begin_lanes(e, lanes);
    if (!address)
        address = nd_address_at(e, addressing, nd_read_spilled(e, indices, loop.lane));
    LLVMValueRef old = perform(e, op, address, operand_in_lane(e, op->value, values, loop.lane),
                               operand_in_lane(e, expected_of(op), expected, loop.lane));
    if (results)
        nd_store_unaligned(e, old, nd_spilled_lane(e, results, loop.lane));
    nd_end_lanes(e, loop);
    return results ? nd_read_lanes(e, op->type, results) : (nd_vector){0};
}

// Updates every lane in straight-line code, which suits a histogram's inner step.
static nd_vector update_every_lane(nd_emitter *e, const nd_memory_op *op, const nd_addressing *addressing) {
    LLVMValueRef values = spill_operand(e, op->value), indices = nd_spill(e, addressing->index);
    nd_vector results = nd_broadcast(e, LLVMConstNull(op->type));
    for (unsigned i = 0; i < e->lanes; i++) {
        LLVMValueRef lane = nd_i64(e->c, i), index = nd_read_spilled(e, indices, lane),
                     *part = &results.part[i / e->part_lanes];
        LLVMSetVolatile(index, true); // Reading the index back is quicker than extracting it.
        LLVMValueRef old =
            perform(e, op, nd_address_at(e, addressing, index), operand_in_lane(e, op->value, values, lane), NULL);
        *part = LLVMBuildInsertElement(e->b, *part, old, nd_i32(e->c, i % e->part_lanes), "");
    }
    return results;
}

static void combine_updates(nd_emitter *e, const nd_memory_op *op, LLVMValueRef address) {
    const update_kind *kind = &updates[op->access.update];
    int64_t identity;
    nd_identity_of(op->access.update, nd_bits(op->type), &identity);
    nd_vector values =
        nd_blend(e, e->mask, nd_vector_of(e, op->value), nd_broadcast(e, nd_constant(op->type, identity)));
    LLVMValueRef all = nd_concatenate(e, values.part, e->parts);
    perform(e, op, address, nd_build_intrinsic(e->c, kind->reduction, &all, 1), NULL);
}

// The lanes add to a private counter, and then one atomic adds the total.
static nd_vector combine_counts(nd_emitter *e, const nd_memory_op *op, LLVMValueRef address) {
    nd_memory_op own = *op, total = *op;
    own.access.is_atomic = false;
    total.access.update = LLVMAtomicRMWBinOpAdd;
    LLVMValueRef counter = nd_new_variable(e->frame, op->type);
    LLVMBuildStore(e->b, LLVMConstNull(op->type), counter);
    nd_vector before = perform_in_lanes(e, &own, nd_mask_bits(e, e->mask), counter, NULL);
    nd_vector first = nd_broadcast(e, perform(e, &total, address, nd_read_variable(e->c, counter), NULL));
    ND_EACH_PART (p, e)
        before.part[p] = LLVMBuildAdd(e->b, before.part[p], first.part[p], "");
    return before;
}

// For a single lane, the result is a scalar in the first part.
static nd_vector perform_at_one_address(nd_emitter *e, const nd_memory_op *op) {
    LLVMValueRef address = nd_uniform_address(e, op);
    if (e->lanes == 1) {
        LLVMValueRef expected = operand_in_lane(e, expected_of(op), NULL, NULL);
        return (nd_vector){{perform(e, op, address, nd_base_of(e, op->value), expected)}};
    }
    const update_kind *kind = op->access.kind == ND_UPDATE ? &updates[op->access.update] : NULL;
    if (kind && kind->reduction && !LLVMGetFirstUse(op->instruction) && nd_try_rewrite(e->c, ND_COMBINE_ATOMICS)) {
        combine_updates(e, op, address);
        return (nd_vector){0};
    }
    if (kind && (kind->opcode == LLVMAdd || kind->opcode == LLVMSub) && nd_try_rewrite(e->c, ND_COMBINE_ATOMICS))
        return combine_counts(e, op, address);
    return perform_in_lanes(e, op, nd_mask_bits(e, e->mask), address, NULL);
}

void nd_emit_atomic(nd_emitter *e, const nd_memory_op *op) {
    nd_value *result = nd_define(e, op->instruction);
    if (nd_address_kind(e->shapes, op->instruction) == ND_UNIFORM) {
        nd_fork_point fork = nd_fork(e, nd_all_in_range(e, op), ND_RESTART_IF_POSSIBLE);
        nd_vector old = perform_at_one_address(e, op), zero = {{LLVMConstNull(op->type)}};
        if (nd_else(e, &fork)) {
            nd_serve_access(e, op, ND_SERVICE_CHECK);
            old = nd_merge(e, &fork, old, e->lanes == 1 ? zero : nd_broadcast(e, zero.part[0]));
        }
        *result = e->lanes == 1 ? (nd_value){.base = old.part[0]} : (nd_value){.vector = old};
        return;
    }
    nd_addressing addressing = nd_address_lanes(e, op);
    // A checked index counts from the first good one, and the runtime may pass one that lies 2^31 or more beyond.
    addressing.is_signed &= !addressing.all_in_range;
    nd_vector lanes = {{nd_mask_bits(e, e->mask)}};
    nd_fork_point fork = nd_fork(e, addressing.all_in_range, ND_RESTART_IF_POSSIBLE);
    if (nd_else(e, &fork))
        lanes = nd_merge(e, &fork, lanes, (nd_vector){{nd_serve_access(e, op, ND_SERVICE_CHECK)}});
    if (LLVMIsAConstantInt(lanes.part[0]) && !op->access.is_atomic && op->access.kind == ND_UPDATE &&
        nd_try_rewrite(e->c, ND_UNROLL_ATOMICS))
        result->vector = update_every_lane(e, op, &addressing);
    else
        result->vector = perform_in_lanes(e, op, lanes.part[0], NULL, &addressing);
}
