#include "compiler/analysis/reductions.h"

#include "compiler/analysis/ranges.h"

// Merging costs about what one contended update does for each element.
enum { LARGEST_REDUCTION = 4 << 20, ITEMS_PER_ELEMENT = 4, UPDATES_IN_A_LOOP = 16 };

static const nd_reduction_kind kinds[] = {
    [LLVMAtomicRMWBinOpAdd] = ND_REDUCTION_SUM,           [LLVMAtomicRMWBinOpSub] = ND_REDUCTION_SUM,
    [LLVMAtomicRMWBinOpAnd] = ND_REDUCTION_AND,           [LLVMAtomicRMWBinOpOr] = ND_REDUCTION_OR,
    [LLVMAtomicRMWBinOpXor] = ND_REDUCTION_XOR,           [LLVMAtomicRMWBinOpMin] = ND_REDUCTION_MIN,
    [LLVMAtomicRMWBinOpMax] = ND_REDUCTION_MAX,           [LLVMAtomicRMWBinOpUMin] = ND_REDUCTION_UNSIGNED_MIN,
    [LLVMAtomicRMWBinOpUMax] = ND_REDUCTION_UNSIGNED_MAX,
};

static nd_reduction_kind kind_of(LLVMAtomicRMWBinOp update) {
    return update < ND_COUNT(kinds) ? kinds[update] : ND_REDUCTION_NONE;
}

bool nd_identity_of(LLVMAtomicRMWBinOp update, unsigned bits, int64_t *identity) {
    nd_reduction_kind kind = kind_of(update);
    *identity = kind == ND_REDUCTION_MIN                                        ? nd_range_of_bits(bits).high
                : kind == ND_REDUCTION_MAX                                      ? nd_range_of_bits(bits).low
                : kind == ND_REDUCTION_AND || kind == ND_REDUCTION_UNSIGNED_MIN ? -1
                                                                                : 0;
    return kind != ND_REDUCTION_NONE;
}

static bool is_idempotent(nd_reduction_kind kind) {
    return kind != ND_REDUCTION_NONE && kind != ND_REDUCTION_SUM && kind != ND_REDUCTION_XOR;
}

bool nd_is_idempotent(LLVMAtomicRMWBinOp update) {
    return is_idempotent(kind_of(update));
}

// Idempotent updates soon stop taking locks anyway.
static bool is_worthwhile(const nd_compilation *c, const nd_reduction *reduction) {
    double updates = c->kernel->has_loops && !is_idempotent(reduction->kind) ? UPDATES_IN_A_LOOP : 1;
    for (size_t d = 0; d < 3; d++)
        updates *= (double)c->request->slots[ND_QUERY_GLOBAL_SIZE + d];
    return reduction->size <= LARGEST_REDUCTION &&
           updates * (double)reduction->element_size >= (double)reduction->size * ITEMS_PER_ELEMENT;
}

// After an instruction that orders memory, whoever it synchronises with must find the earlier updates done.
static bool orders_memory(LLVMValueRef instruction) {
    if (LLVMIsAAtomicCmpXchgInst(instruction))
        return LLVMGetCmpXchgSuccessOrdering(instruction) > LLVMAtomicOrderingMonotonic;
    return LLVMIsAFenceInst(instruction) ||
           (nd_touches_memory(instruction) && LLVMGetOrdering(instruction) > LLVMAtomicOrderingMonotonic);
}

static bool note_use(nd_compilation *c, const nd_provenances *provenances, LLVMValueRef user, LLVMValueRef object,
                     nd_reduction *reduction) {
    if (nd_is_kind(user, LLVMPointerTypeKind) && nd_provenance_of(provenances, user).object == object)
        return true;
    if (!LLVMIsAAtomicRMWInst(user) || LLVMGetFirstUse(user))
        return false;
    LLVMAtomicRMWBinOp update = LLVMGetAtomicRMWBinOp(user);
    size_t size = nd_size_of(c, LLVMTypeOf(user));
    if (size < 4 || !nd_identity_of(update, 8 * (unsigned)size, &reduction->identity) ||
        (reduction->kind && (reduction->kind != kind_of(update) || reduction->element_size != size)))
        return false;
    reduction->kind = kind_of(update);
    reduction->element_size = size;
    return true;
}

bool nd_find_reduction(nd_compilation *c, const nd_provenances *provenances, LLVMValueRef object,
                       nd_reduction *reduction) {
    size_t index = nd_object_parameter(object), slot = c->kernel->first_slot[index];
    const nd_parameter *parameter = &c->kernel->signature->parameters[index];
    uint64_t overlaps, shared, size, start;
    if (parameter->kind != ND_PARAMETER_POINTER || parameter->space != ND_SPACE_GLOBAL || c->kernel->may_wait ||
        !nd_fixed_slot(c, ND_SLOT_OVERLAPS, &overlaps) || !nd_fixed_slot(c, ND_SLOT_SHARED_WITH_HOST, &shared) ||
        (overlaps | shared) & nd_overlap_bit(index) || !nd_fixed_slot(c, slot + ND_POINTER_SIZE, &size) ||
        !nd_fixed_slot(c, slot + ND_POINTER_START, &start) || start)
        return false;
    *reduction = (nd_reduction){.parameter = index, .size = size};
    ND_EACH_INSTRUCTION_OF (user, c->function) {
        if (orders_memory(user))
            return false;
        for (unsigned i = 0; i < nd_operand_count(user); i++) {
            if (!nd_is_kind(LLVMGetOperand(user, i), LLVMPointerTypeKind))
                continue;
            nd_provenance provenance = nd_provenance_of(provenances, LLVMGetOperand(user, i));
            if (provenance.kind == ND_UNKNOWN_OBJECT ||
                (provenance.object == object && !note_use(c, provenances, user, object, reduction)))
                return false;
        }
    }
    return reduction->kind && size && size % reduction->element_size == 0 && is_worthwhile(c, reduction);
}
