#include "compiler/passes/passes.h"

#include "compiler/analysis/groups.h"
#include "compiler/primitives.h"

// If the value is a constant times the query, modulo its width: that constant. Else 0.
static uint64_t multiple_of(LLVMValueRef value, int64_t query) {
    if (nd_query_of(value) == query)
        return 1;
    if (LLVMIsATruncInst(value))
        return multiple_of(LLVMGetOperand(value, 0), query);
    int64_t factor = nd_constant_factor(value);
    if (factor)
        return (uint64_t)factor * multiple_of(LLVMGetOperand(value, 0), query);
    bool commuted = nd_opcode(value) == LLVMMul && nd_is_constant(LLVMGetOperand(value, 0), &factor) && factor > 0 &&
                    factor < 1 << 24;
    return commuted ? (uint64_t)factor * multiple_of(LLVMGetOperand(value, 1), query) : 0;
}

void nd_recover_global_ids(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (sum, c->function)
        for (unsigned i = 0; i < 6 && nd_is_sum(sum); i++) {
            unsigned d = i / 2;
            uint64_t size;
            if (!nd_fixed_slot(c, ND_QUERY_ENQUEUED_LOCAL_SIZE + d, &size) || nd_bits(LLVMTypeOf(sum)) > 64 ||
                multiple_of(LLVMGetOperand(sum, i % 2), ND_QUERY_LOCAL_ID + d) != 1 ||
                multiple_of(LLVMGetOperand(sum, 1 - i % 2), ND_QUERY_GROUP_ID + d) != size)
                continue;
            nd_insert_before(c, sum);
            LLVMValueRef id = nd_build_query(c, ND_QUERY_GLOBAL_ID + d),
                         offset = nd_build_query(c, ND_QUERY_GLOBAL_OFFSET + d);
            nd_replace(sum, LLVMBuildTrunc(c->builder, LLVMBuildSub(c->builder, id, offset, ""), LLVMTypeOf(sum), ""));
            break;
        }
}
