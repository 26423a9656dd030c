#include "compiler/frontend/cuda/cuda.h"

static bool may_be_shared(LLVMValueRef pointer, nd_map *seen) {
    for (LLVMValueRef source; (source = nd_derived_from(pointer));)
        pointer = source;
    if (nd_map_get(seen, pointer))
        return false;
    nd_map_put(seen, pointer, pointer);
    for (unsigned i = 0; (LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer)) && i < nd_operand_count(pointer); i++)
        if (nd_is_kind(LLVMGetOperand(pointer, i), LLVMPointerTypeKind) &&
            may_be_shared(LLVMGetOperand(pointer, i), seen))
            return true;
    return nd_space_of(pointer) == ND_SPACE_LOCAL;
}

// Lanes that wait for a lock are left behind, since the store may be the one that frees it.
static void wait_for_warp(nd_frontend *f) {
    LLVMTypeRef word = LLVMInt32TypeInContext(f->context);
    LLVMTypeRef type = LLVMFunctionType(word, (LLVMTypeRef[]){word, word}, 2, false);
    LLVMBuildCall2(f->builder, type, nd_declare(f, "_Z11__warp_meetjj", type),
                   ND_ARGUMENTS(nd_constant(word, ND_BARRIER_ACTIVE), nd_constant(word, -1)), "");
}

// Classic reductions drop the barriers for the last warp, and trust it to go through volatile shared memory in step.
void nd_keep_warps_in_step(nd_frontend *f, LLVMValueRef kernel) {
    ND_EACH_INSTRUCTION_OF (store, kernel) {
        if (!LLVMIsAStoreInst(store) || !LLVMGetVolatile(store) ||
            !may_be_shared(LLVMGetOperand(store, 1), &(nd_map){.arena = &f->scratch}))
            continue;
        nd_build_before(f, store);
        wait_for_warp(f);
        LLVMPositionBuilderBefore(f->builder, LLVMGetNextInstruction(store));
        wait_for_warp(f);
    }
}
