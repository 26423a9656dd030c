// Works out the ids of groups that are too small to fill a vector from the global id.
//
//     get_local_id(0), get_group_id(0)    =>    get_global_id(0) % 4, get_global_id(0) / 4
//
// The kernel then asks nothing about its group, so it is flat and a tile can span several groups. That is safe only if
// the group's work-items do not work together, so barriers, local memory and waiting rule it out.
#include "compiler/passes/passes.h"

enum { SMALLEST_GROUP = 16 };

void nd_dissolve_small_groups(nd_compilation *c) {
    const nd_signature *signature = c->kernel->signature;
    uint64_t size = nd_fixed_local_size(c, 0) * nd_fixed_local_size(c, 1) * nd_fixed_local_size(c, 2);
    if (!size || size >= SMALLEST_GROUP || signature->uses_barriers || signature->uses_local_memory ||
        c->kernel->may_wait)
        return;
    ND_EACH_INSTRUCTION_OF (call, c->function) {
        int64_t query = nd_query_of(call);
        if (query < ND_QUERY_LOCAL_ID || query >= ND_QUERY_GROUP_ID + 3 || !nd_try_rewrite(c, ND_DISSOLVE_SMALL_GROUPS))
            continue;
        unsigned d = (unsigned)(query - ND_QUERY_LOCAL_ID) % 3;
        nd_insert_before(c, call);
        nd_replace(call,
                   LLVMBuildBinOp(c->builder, query < ND_QUERY_GROUP_ID ? LLVMURem : LLVMUDiv,
                                  nd_build_id_from_zero(c, d), nd_i64(c, (int64_t)nd_fixed_local_size(c, d)), ""));
    }
}
