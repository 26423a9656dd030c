// Takes the guard off each private array whose accesses are all at constant offsets inside it.
//
//     int storage[2], *a = guard(storage);          int a[2];
//     a[0] = x; a[1] = y;                     =>    a[0] = x; a[1] = y;
//
// There is then nothing for LLVM to exploit, and its SROA can keep the array in registers. That may make other offsets
// constant or free a pointer that the array held, so the pipeline repeats the two.
#include "compiler/passes/passes.h"

#include "compiler/ir/verify.h"

void nd_release_private_arrays(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (guard, c->function)
        if (nd_is(guard, ND_OP_GUARD) && nd_is_plainly_in_range(c, LLVMGetOperand(guard, 0)) &&
            nd_try_rewrite(c, ND_PROMOTE_ARRAYS))
            nd_replace(guard, LLVMGetOperand(guard, 0));
}
