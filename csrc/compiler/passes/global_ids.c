#include "compiler/passes/passes.h"

#include "compiler/analysis/groups.h"
#include "compiler/primitives.h"

enum { SMALLEST_GROUP = 16 };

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

static LLVMValueRef build_position(nd_compilation *c, unsigned dimension) {
    LLVMValueRef id = nd_build_query(c, ND_QUERY_GLOBAL_ID + dimension);
    return LLVMBuildSub(c->builder, id, nd_build_query(c, ND_QUERY_GLOBAL_OFFSET + dimension), "");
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
            nd_replace(sum, LLVMBuildTrunc(c->builder, build_position(c, d), LLVMTypeOf(sum), ""));
            break;
        }
}

void nd_dissolve_small_groups(nd_compilation *c) {
    const nd_signature *signature = c->kernel->signature;
    uint64_t size = nd_fixed_local_size(c, 0) * nd_fixed_local_size(c, 1) * nd_fixed_local_size(c, 2);
    if (!size || size >= SMALLEST_GROUP || signature->uses_barriers || signature->uses_local_memory ||
        c->kernel->may_wait)
        return;
    ND_EACH_INSTRUCTION_OF (call, c->function) {
        int64_t query = nd_query_of(call);
        if (query < ND_QUERY_LOCAL_ID || query >= ND_QUERY_GROUP_ID + 3)
            continue;
        unsigned d = (unsigned)(query - ND_QUERY_LOCAL_ID) % 3;
        nd_insert_before(c, call);
        nd_replace(call, LLVMBuildBinOp(c->builder, query < ND_QUERY_GROUP_ID ? LLVMURem : LLVMUDiv,
                                        build_position(c, d), nd_i64(c, (int64_t)nd_fixed_local_size(c, d)), ""));
    }
}
