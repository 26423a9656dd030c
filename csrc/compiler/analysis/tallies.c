#include "compiler/analysis/tallies.h"

#include "compiler/analysis/ranges.h"
#include "compiler/primitives.h"

// Merging costs about what one contended update does for each element.
enum { LARGEST_TALLY = 4 << 20, ITEMS_PER_ELEMENT = 4, UPDATES_IN_A_LOOP = 16 };

static const nd_tally_kind kinds[] = {
    [LLVMAtomicRMWBinOpAdd] = ND_TALLY_SUM,           [LLVMAtomicRMWBinOpSub] = ND_TALLY_SUM,
    [LLVMAtomicRMWBinOpAnd] = ND_TALLY_AND,           [LLVMAtomicRMWBinOpOr] = ND_TALLY_OR,
    [LLVMAtomicRMWBinOpXor] = ND_TALLY_XOR,           [LLVMAtomicRMWBinOpMin] = ND_TALLY_MIN,
    [LLVMAtomicRMWBinOpMax] = ND_TALLY_MAX,           [LLVMAtomicRMWBinOpUMin] = ND_TALLY_UNSIGNED_MIN,
    [LLVMAtomicRMWBinOpUMax] = ND_TALLY_UNSIGNED_MAX,
};

static nd_tally_kind kind_of(LLVMAtomicRMWBinOp update) {
    return update < ND_COUNT(kinds) ? kinds[update] : ND_TALLY_NONE;
}

bool nd_identity_of(LLVMAtomicRMWBinOp update, unsigned bits, int64_t *identity) {
    nd_tally_kind kind = kind_of(update);
    *identity = kind == ND_TALLY_MIN                                    ? nd_range_of_bits(bits).high
                : kind == ND_TALLY_MAX                                  ? nd_range_of_bits(bits).low
                : kind == ND_TALLY_AND || kind == ND_TALLY_UNSIGNED_MIN ? -1
                                                                        : 0;
    return kind != ND_TALLY_NONE;
}

static bool is_idempotent(nd_tally_kind kind) {
    return kind != ND_TALLY_NONE && kind != ND_TALLY_SUM && kind != ND_TALLY_XOR;
}

bool nd_is_idempotent(LLVMAtomicRMWBinOp update) {
    return is_idempotent(kind_of(update));
}

// Idempotent updates soon stop taking locks anyway.
static bool is_worthwhile(const nd_compilation *c, const nd_tally *tally) {
    double updates = c->kernel->has_loops && !is_idempotent(tally->kind) ? UPDATES_IN_A_LOOP : 1;
    for (size_t d = 0; d < 3; d++)
        updates *= (double)c->request->slots[ND_QUERY_GLOBAL_SIZE + d];
    return tally->size <= LARGEST_TALLY &&
           updates * (double)tally->element_size >= (double)tally->size * ITEMS_PER_ELEMENT;
}

// After such an instruction, whoever it synchronises with must find the earlier updates done.
static bool orders_memory(LLVMValueRef instruction) {
    if (LLVMIsAAtomicCmpXchgInst(instruction))
        return LLVMGetCmpXchgSuccessOrdering(instruction) > LLVMAtomicOrderingMonotonic;
    return LLVMIsAFenceInst(instruction) ||
           (nd_touches_memory(instruction) && LLVMGetOrdering(instruction) > LLVMAtomicOrderingMonotonic);
}

static bool note_use(nd_compilation *c, const nd_origins *origins, LLVMValueRef user, LLVMValueRef object,
                     nd_tally *tally) {
    if (nd_is_kind(user, LLVMPointerTypeKind) && nd_origin_of(origins, user).object == object)
        return true;
    if (!LLVMIsAAtomicRMWInst(user) || LLVMGetFirstUse(user))
        return false;
    LLVMAtomicRMWBinOp update = LLVMGetAtomicRMWBinOp(user);
    size_t size = nd_size_of(c, LLVMTypeOf(user));
    if (size < 4 || !nd_identity_of(update, 8 * (unsigned)size, &tally->identity) ||
        (tally->kind && (tally->kind != kind_of(update) || tally->element_size != size)))
        return false;
    tally->kind = kind_of(update);
    tally->element_size = size;
    return true;
}

bool nd_find_tally(nd_compilation *c, const nd_origins *origins, LLVMValueRef object, nd_tally *tally) {
    size_t index = nd_object_parameter(object), slot = c->kernel->first_slot[index];
    const nd_parameter *parameter = &c->kernel->signature->parameters[index];
    uint64_t overlaps, shared, size, start;
    if (parameter->kind != ND_PARAMETER_POINTER || parameter->space != ND_SPACE_GLOBAL || c->kernel->may_wait ||
        !nd_fixed_slot(c, ND_SLOT_OVERLAPS, &overlaps) || !nd_fixed_slot(c, ND_SLOT_SHARED_WITH_HOST, &shared) ||
        (overlaps | shared) & nd_overlap_bit(index) || !nd_fixed_slot(c, slot + ND_POINTER_SIZE, &size) ||
        !nd_fixed_slot(c, slot + ND_POINTER_START, &start) || start)
        return false;
    *tally = (nd_tally){.parameter = index, .size = size};
    ND_EACH_INSTRUCTION_OF (user, c->function) {
        if (orders_memory(user))
            return false;
        for (unsigned i = 0; i < nd_operand_count(user); i++) {
            if (!nd_is_kind(LLVMGetOperand(user, i), LLVMPointerTypeKind))
                continue;
            nd_origin origin = nd_origin_of(origins, LLVMGetOperand(user, i));
            if (origin.kind == ND_ORIGIN_LOST ||
                (origin.object == object && !note_use(c, origins, user, object, tally)))
                return false;
        }
    }
    return tally->kind && size && size % tally->element_size == 0 && is_worthwhile(c, tally);
}
