// Drops a region's stores of the values that it merely passes on from one barrier to the next.
//
//     t = kept_t[item]; ...; kept_t[item] = t;    =>    t = kept_t[item]; ...
//
// Each kept value has a place and a source location of its own, so a store of what was loaded with the same location
// changes nothing.
#include "compiler/passes/passes.h"

static void drop_from(nd_compilation *c, LLVMValueRef region) {
    ND_EACH_INSTRUCTION_OF (instruction, region) {
        nd_access store, load;
        int64_t word;
        if (nd_is_access(instruction, &store) && store.kind == ND_STORE) {
            if (nd_is_access(LLVMGetOperand(instruction, ND_ACCESS_VALUE), &load) && load.location == store.location &&
                nd_try_rewrite(c, ND_DROP_UNCHANGED_CARRIES))
                nd_replace(instruction, NULL);
        } else if (nd_is(instruction, ND_OP_KEEP) && nd_is_constant(LLVMGetOperand(instruction, 0), &word) &&
                   nd_query_of(LLVMGetOperand(instruction, 1)) == ND_QUERY_STATE + word &&
                   nd_try_rewrite(c, ND_DROP_UNCHANGED_CARRIES)) {
            nd_replace(instruction, NULL);
        }
    }
}

void nd_drop_unchanged_carries(nd_compilation *c) {
    ND_EACH_FUNCTION(region, c->module)
    drop_from(c, region);
}
