#include "compiler/analysis/waiting.h"

#include "compiler/analysis/expressions.h"

enum { LONGEST_ADDRESS = 24 }; // An address is searched for at most this many instructions.

typedef struct {
    nd_compilation *c;
    const nd_flow *flow;
    const nd_block *header;
    nd_values pending; // The loop's end depends on these values, which are yet to be looked at.
    nd_map seen;
} slice;

static bool is_inside(const slice *s, LLVMValueRef value) {
    return LLVMIsAInstruction(value) && nd_loop_holds(s->header, nd_block_of(s->flow, value));
}

static bool is_exiting(const slice *s, const nd_block *block) {
    return block->successor_count == 2 &&
           !(nd_loop_holds(s->header, block->successors[0]) && nd_loop_holds(s->header, block->successors[1]));
}

static bool runs_once_an_iteration(const slice *s, const nd_block *block) {
    return block->loop == s->header && nd_runs_every_iteration(s->flow, block);
}

static LLVMValueRef without_casts(LLVMValueRef value) {
    while (LLVMIsABitCastInst(value) || LLVMIsAAddrSpaceCastInst(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

static nd_verdict judge_invariant(const void *s, LLVMValueRef value) {
    return !is_inside(s, value)                           ? ND_ACCEPT
           : nd_is_cheap(value) || nd_derived_from(value) ? ND_ASK_OPERANDS
                                                          : ND_REJECT;
}

static bool is_member(LLVMValueRef value, LLVMValueRef pair, unsigned index) {
    value = without_casts(value);
    return LLVMIsAExtractValueInst(value) && LLVMGetOperand(value, 0) == pair && *LLVMGetIndices(value) == index;
}

typedef enum { FAILURE = -1, UNKNOWN, SUCCESS } outcome;

// Gives the outcome of the swap that a non-zero condition implies. A zero one implies the opposite.
static outcome outcome_if(LLVMValueRef condition, LLVMValueRef swap) {
    if (is_member(condition, swap, 1))
        return SUCCESS;
    if (LLVMIsAZExtInst(condition))
        return outcome_if(LLVMGetOperand(condition, 0), swap);
    if (nd_opcode(condition) == LLVMXor && LLVMGetOperand(condition, 1) == nd_constant(LLVMTypeOf(condition), -1) &&
        nd_bits(LLVMTypeOf(condition)) == 1)
        return -outcome_if(LLVMGetOperand(condition, 0), swap);
    if (!LLVMIsAICmpInst(condition) || LLVMGetICmpPredicate(condition) > LLVMIntNE)
        return UNKNOWN;
    outcome if_equal =
        LLVMIsNull(LLVMGetOperand(condition, 1)) ? -outcome_if(LLVMGetOperand(condition, 0), swap) : UNKNOWN;
    for (unsigned side = 0; side < 2; side++)
        if (is_member(LLVMGetOperand(condition, side), swap, 0) &&
            without_casts(LLVMGetOperand(condition, !side)) == without_casts(LLVMGetOperand(swap, 1)))
            if_equal = SUCCESS;
    return LLVMGetICmpPredicate(condition) == LLVMIntEQ ? if_equal : -if_equal;
}

// Tells whether the swap expects the last value seen at its address, by a load in this iteration or itself in the last.
static bool expects_the_latest(const slice *s, LLVMValueRef swap) {
    LLVMValueRef address = without_casts(LLVMGetOperand(swap, 0)), expected = without_casts(LLVMGetOperand(swap, 1));
    if (LLVMIsAPHINode(expected) && LLVMGetInstructionParent(expected) == s->header->ref &&
        nd_is_made_of(address, judge_invariant, s, LONGEST_ADDRESS))
        expected = without_casts(nd_incoming_value(expected, s->header->latch->ref));
    if (LLVMIsASelectInst(expected) && outcome_if(LLVMGetOperand(expected, 0), swap))
        expected = LLVMGetOperand(expected, outcome_if(LLVMGetOperand(expected, 0), swap) == FAILURE ? 1 : 2);
    return is_member(expected, swap, 0) || (LLVMIsALoadInst(expected) && is_inside(s, expected) &&
                                            without_casts(LLVMGetOperand(expected, 0)) == address);
}

static bool repeats_only_after_losing(const slice *s, LLVMValueRef swap) {
    for (unsigned i = s->header->index; i <= s->header->latch->index; i++) {
        const nd_block *block = s->flow->blocks.items[i];
        if (is_exiting(s, block) && runs_once_an_iteration(s, block) &&
            outcome_if(nd_branch_condition(block), swap) ==
                (nd_loop_holds(s->header, block->successors[0]) ? FAILURE : SUCCESS))
            return expects_the_latest(s, swap);
    }
    return false;
}

static void add(slice *s, LLVMValueRef value) {
    if (value && is_inside(s, value) && !nd_map_get(&s->seen, value)) {
        nd_map_put(&s->seen, value, value);
        ND_PUSH(&s->c->arena, s->pending, value);
    }
}

static void add_branches(slice *s, unsigned first, unsigned end) {
    for (unsigned i = first; i < end; i++)
        add(s, nd_branch_condition(s->flow->blocks.items[i]));
}

static bool end_depends_on_memory(slice *s, const nd_provenances *provenances) {
    for (unsigned i = s->header->index; i <= s->header->latch->index; i++) {
        const nd_block *block = s->flow->blocks.items[i];
        if (is_exiting(s, block))
            add_branches(s, runs_once_an_iteration(s, block) ? i : s->header->index,
                         (block->loop == s->header ? i : s->header->latch->index) + 1);
    }
    while (s->pending.count) {
        LLVMValueRef value = s->pending.items[--s->pending.count];
        if (nd_touches_memory(value) &&
            (LLVMGetVolatile(value) || LLVMIsAtomic(value) ||
             !nd_is_read_only(s->c, nd_provenance_of(provenances, LLVMGetOperand(value, 0)).object)))
            return true;
        for (unsigned i = 0; i < nd_operand_count(value); i++)
            add(s, LLVMGetOperand(value, i));
        // The branches since its block's dominator decide which value a phi takes.
        const nd_block *block = nd_block_of(s->flow, value);
        if (LLVMIsAPHINode(value) && block->loop != block)
            add_branches(s, nd_dominator_of(s->flow, block)->index, block->index);
    }
    return false;
}

static bool looks_for_others(LLVMValueRef instruction) {
    return LLVMIsAFenceInst(instruction) || (nd_touches_memory(instruction) && LLVMGetFirstUse(instruction) &&
                                             (LLVMGetVolatile(instruction) || LLVMIsAtomic(instruction)));
}

bool nd_may_wait(nd_compilation *c, const nd_flow *flow, const nd_provenances *provenances, const nd_block *header) {
    slice s = {c, flow, header, .seen.arena = &c->arena};
    bool looks = false;
    for (unsigned i = header->index; i <= header->latch->index; i++)
        ND_EACH_INSTRUCTION (instruction, flow->blocks.items[i]->ref) {
            if (LLVMIsAAtomicCmpXchgInst(instruction) && flow->blocks.items[i]->loop == header &&
                repeats_only_after_losing(&s, instruction))
                return false;
            looks |= looks_for_others(instruction);
        }
    return looks && end_depends_on_memory(&s, provenances);
}
