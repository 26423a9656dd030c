#include "compiler/frontend/cuda.h"

#include "compiler/analysis/origins.h"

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

static void wait_for_warp(nd_frontend *f) {
    LLVMTypeRef flags = LLVMInt32TypeInContext(f->program->context);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(f->program->context), &flags, 1, false);
    LLVMBuildCall2(f->builder, type, nd_declare(f, "_Z17sub_group_barrierj", type), ND_ARGUMENTS(LLVMConstNull(flags)),
                   "");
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
