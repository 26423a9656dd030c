#include "compiler/analysis/guards.h"

#include "compiler/analysis/expressions.h"

enum { LONGEST_LIMIT = 8 }; // A guard's limit may take this many instructions to compute.

static bool may_report(LLVMValueRef instruction) {
    return nd_is(instruction, ND_OP_PRINT) || nd_is(instruction, ND_OP_DIVIDE) || nd_is(instruction, ND_OP_REPORT_TRAP);
}

static bool has_effects(const nd_block *block) {
    nd_access access;
    ND_EACH_INSTRUCTION (instruction, block->ref)
        if (nd_is_access(instruction, &access) || may_report(instruction))
            return true;
    return false;
}

static bool is_idle_from(const nd_flow *flow, const nd_block *first) {
    for (size_t i = first->index; i < flow->blocks.count; i++)
        if (has_effects(flow->blocks.items[i]) || flow->blocks.items[i]->loop)
            return false;
    return true;
}

static bool keeps_its_value(LLVMValueRef value) {
    return LLVMIsAZExtInst(value) || LLVMIsASExtInst(value) ||
           (LLVMIsATruncInst(value) && nd_bits(LLVMTypeOf(value)) >= 16);
}

// Gives the dimension of a local id, and -1 for any other value.
static int dimension_of(LLVMValueRef value) {
    while (keeps_its_value(value))
        value = LLVMGetOperand(value, 0);
    int64_t dimension = nd_query_of(value) - ND_QUERY_LOCAL_ID;
    return dimension >= 0 && dimension < 3 ? (int)dimension : -1;
}

static nd_verdict judge_limit(const void *unused, LLVMValueRef value) {
    (void)unused;
    int64_t query = nd_query_of(value);
    if (query >= 0)
        return (query < ND_QUERY_GLOBAL_ID || query >= ND_QUERY_GROUP_ID) && query != ND_QUERY_ITEM ? ND_ACCEPT
                                                                                                    : ND_REJECT;
    bool is_arithmetic = LLVMIsABinaryOperator(value) || LLVMIsACastInst(value);
    return is_arithmetic && !nd_is_division(nd_opcode(value)) ? ND_ASK_OPERANDS : ND_REJECT;
}

// Records the limits on local ids that follow if work is done only where `condition` is `wanted`.
static void learn_from(LLVMValueRef condition, bool wanted, nd_id_limit *guards) {
    if (nd_opcode(condition) == (wanted ? LLVMAnd : LLVMOr)) {
        learn_from(LLVMGetOperand(condition, 0), wanted, guards);
        learn_from(LLVMGetOperand(condition, 1), wanted, guards);
    }
    for (unsigned side = 0; side < 2 && LLVMIsAICmpInst(condition); side++) {
        int dimension = dimension_of(LLVMGetOperand(condition, side));
        LLVMValueRef bound = LLVMGetOperand(condition, !side);
        if (dimension < 0 || !nd_is_made_of(bound, judge_limit, NULL, LONGEST_LIMIT))
            continue;
        LLVMIntPredicate p = LLVMGetICmpPredicate(condition);
        bool if_less = p == LLVMIntULT || p == LLVMIntSLT || p == LLVMIntULE || p == LLVMIntSLE || p == LLVMIntNE;
        bool if_greater = p == LLVMIntUGT || p == LLVMIntSGT || p == LLVMIntUGE || p == LLVMIntSGE || p == LLVMIntNE;
        bool if_equal = p == LLVMIntEQ || p == LLVMIntULE || p == LLVMIntSLE || p == LLVMIntUGE || p == LLVMIntSGE;
        if ((side ? if_less : if_greater) != wanted)
            guards[dimension] = (nd_id_limit){bound, if_equal == wanted, nd_is_signed(p)};
    }
}

void nd_find_id_limits(nd_compilation *c, LLVMValueRef region, nd_id_limit guards[3]) {
    const nd_flow *flow = nd_flow_create(c, region);
    const nd_block *entry = flow->blocks.items[0];
    if (entry->successor_count != 2)
        return;
    bool wanted = entry->successors[0]->index < entry->successors[1]->index;
    const nd_block *idle = entry->successors[wanted];
    // What is loaded before the guard was kept across the barrier, so it cannot fault.
    ND_EACH_INSTRUCTION (instruction, entry->ref) {
        nd_access access;
        bool is_harmless = nd_is_access(instruction, &access) ? access.kind == ND_LOAD && access.is_unchecked
                                                              : !may_report(instruction);
        if (!is_harmless)
            return;
    }
    nd_id_limit found[3] = {0};
    if (is_idle_from(flow, idle))
        learn_from(nd_branch_condition(entry), wanted, found);
    for (unsigned d = 0; d < 3; d++)
        if (found[d].value && nd_try_rewrite(c, ND_SKIP_IDLE_TILES))
            guards[d] = found[d];
}
