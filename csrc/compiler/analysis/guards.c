#include "compiler/analysis/guards.h"

#include "compiler/primitives.h"

enum { DEEPEST_EXPRESSION = 4 };

static bool may_report(LLVMValueRef instruction) {
    return nd_calls(instruction, "__nd_print") || nd_calls(instruction, "__nd_divide") ||
           nd_calls(instruction, "__nd_report_trap");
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

// -1 unless it is a local id.
static int dimension_of(LLVMValueRef value) {
    while (keeps_its_value(value))
        value = LLVMGetOperand(value, 0);
    int64_t dimension = nd_query_of(value) - ND_QUERY_LOCAL_ID;
    return dimension >= 0 && dimension < 3 ? (int)dimension : -1;
}

static bool is_made_of_uniform_queries(LLVMValueRef value, int depth) {
    int64_t query = nd_query_of(value);
    if (query >= 0)
        return (query < ND_QUERY_GLOBAL_ID || query >= ND_QUERY_GROUP_ID) && query != ND_QUERY_ITEM;
    if (LLVMIsAConstantInt(value))
        return true;
    if (depth == DEEPEST_EXPRESSION || nd_is_division(nd_opcode(value)) ||
        !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value)))
        return false;
    for (unsigned i = 0; i < nd_operand_count(value); i++)
        if (!is_made_of_uniform_queries(LLVMGetOperand(value, i), depth + 1))
            return false;
    return true;
}

// Work is done only where `condition` is `wanted`.
static void learn_from(LLVMValueRef condition, bool wanted, nd_bound *bounds) {
    if (nd_opcode(condition) == (wanted ? LLVMAnd : LLVMOr)) {
        learn_from(LLVMGetOperand(condition, 0), wanted, bounds);
        learn_from(LLVMGetOperand(condition, 1), wanted, bounds);
    }
    for (unsigned side = 0; side < 2 && LLVMIsAICmpInst(condition); side++) {
        int dimension = dimension_of(LLVMGetOperand(condition, side));
        LLVMValueRef bound = LLVMGetOperand(condition, !side);
        if (dimension < 0 || !is_made_of_uniform_queries(bound, 0))
            continue;
        LLVMIntPredicate p = LLVMGetICmpPredicate(condition);
        bool if_less = p == LLVMIntULT || p == LLVMIntSLT || p == LLVMIntULE || p == LLVMIntSLE || p == LLVMIntNE;
        bool if_greater = p == LLVMIntUGT || p == LLVMIntSGT || p == LLVMIntUGE || p == LLVMIntSGE || p == LLVMIntNE;
        bool if_equal = p == LLVMIntEQ || p == LLVMIntULE || p == LLVMIntSLE || p == LLVMIntUGE || p == LLVMIntSGE;
        if ((side ? if_less : if_greater) != wanted)
            bounds[dimension] = (nd_bound){bound, if_equal == wanted, nd_is_signed(p)};
    }
}

void nd_find_bounds(nd_compilation *c, LLVMValueRef region, nd_bound bounds[3]) {
    const nd_flow *flow = nd_flow_create(c, region);
    const nd_block *entry = flow->blocks.items[0];
    if (entry->successor_count != 2)
        return;
    bool wanted = entry->successors[0]->index < entry->successors[1]->index;
    const nd_block *idle = entry->successors[wanted];
    // What is loaded before the guard was kept across the barrier, so it cannot fault.
    ND_EACH_INSTRUCTION (instruction, entry->ref) {
        nd_access access;
        bool is_harmless = nd_is_access(instruction, &access) ? access.operation == ND_LOAD && access.is_unchecked
                                                              : !may_report(instruction);
        if (!is_harmless)
            return;
    }
    if (is_idle_from(flow, idle))
        learn_from(LLVMGetCondition(LLVMGetBasicBlockTerminator(entry->ref)), wanted, bounds);
}
