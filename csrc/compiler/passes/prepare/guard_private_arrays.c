// Hides each private array from LLVM before any of its passes can exploit an access that is out of range.
//
//     int a[4];            int storage[4], *a = guard(storage);
//     a[i] = 1;     =>     a[i] = 1;
//
// Knowing an array's size, LLVM drops a store that lies outside it, and an array that nothing can read. The fault would
// then go unreported. Behind the guard the array is memory of unknown size, like a buffer, so every access stays until
// lower_memory gives it its check. That costs nothing in the loops that ranges later prove, whereas a branch at each
// access would keep LLVM from unrolling and merging them. release_private_arrays takes off the guards that are not
// needed.
#include "compiler/passes/passes.h"

void nd_guard_private_arrays(nd_compilation *c) {
    LLVMAttributeRef distinct =
        LLVMCreateEnumAttribute(c->context, LLVMGetEnumAttributeKindForName("noalias", sizeof "noalias" - 1), 0);
    // The inliner marks lifetimes, which only a bare array may have.
    ND_EACH_INSTRUCTION_OF (marker, c->function)
        if (nd_calls(marker, "llvm.lifetime."))
            nd_replace(marker, NULL);
    ND_EACH_INSTRUCTION (array, LLVMGetEntryBasicBlock(c->function)) {
        if (!LLVMIsAAllocaInst(array))
            continue;
        nd_insert_after(c, array);
        LLVMValueRef guard = nd_build_operation(c, ND_OP_GUARD, LLVMTypeOf(array), &array, 1);
        LLVMAddCallSiteAttribute(guard, LLVMAttributeReturnIndex, distinct);
        LLVMReplaceAllUsesWith(array, guard);
        LLVMSetOperand(guard, 0, array);
    }
}
