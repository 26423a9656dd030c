// Drops the reports of uses whose taint LLVM has folded to zero, as it does for most loops' counters.
//
//     watch(USE, 0);    =>    nothing
//
// The runtime would ignore them.
#include "compiler/passes/passes.h"

void nd_drop_clean_uses(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (call, c->function)
        if (nd_is(call, ND_OP_WATCH) && LLVMGetOperand(call, 0) == nd_i32(c, ND_WATCH_USE) &&
            LLVMIsNull(LLVMGetOperand(call, 2)))
            nd_replace(call, NULL);
}
