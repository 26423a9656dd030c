// Finds the global id where a kernel has put it together, as CUDA kernels always do.
//
//     blockIdx.x * 256 + threadIdx.x    =>    get_global_id(0)    if groups have 256 work-items
//
// That is how the id is defined, apart from the launch's offset. A kernel that then asks nothing else about its group
// is flat, so its tiles can be wider than a group.
#include "compiler/passes/passes.h"

#include "compiler/analysis/linear.h"

static bool has_term(const nd_linear *form, int64_t query, uint64_t scale) {
    for (unsigned i = 0; i < form->count; i++)
        if (nd_query_of(form->terms[i].value) == query && (uint64_t)form->terms[i].scale == scale)
            return true;
    return false;
}

void nd_recover_global_ids(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (sum, c->function) {
        nd_linear form;
        if (!nd_is_sum(sum) || nd_bits(LLVMTypeOf(sum)) > 64 ||
            !nd_linearise(sum, (nd_linear_rules){.through_truncations = true}, &form) || form.count != 2 ||
            form.constant)
            continue;
        for (unsigned d = 0; d < 3; d++) {
            uint64_t size;
            if (nd_fixed_slot(c, ND_QUERY_ENQUEUED_LOCAL_SIZE + d, &size) &&
                has_term(&form, ND_QUERY_LOCAL_ID + d, 1) && has_term(&form, ND_QUERY_GROUP_ID + d, size) &&
                nd_try_rewrite(c, ND_RECOVER_GLOBAL_IDS)) {
                nd_insert_before(c, sum);
                nd_replace(sum, LLVMBuildTrunc(c->builder, nd_build_id_from_zero(c, d), LLVMTypeOf(sum), ""));
            }
        }
    }
}
