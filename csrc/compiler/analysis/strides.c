#include "compiler/analysis/strides.h"

#include "compiler/targets/target.h"

bool nd_is_worth_streaming(const nd_compilation *c, LLVMValueRef access) {
    nd_access flags;
    int64_t bound;
    if (!nd_is_access(access, &flags) || flags.kind != ND_STORE || c->code->locations.items[flags.location].object < 0)
        return false;
    const nd_memory_object *object = &c->code->objects.items[c->code->locations.items[flags.location].object];
    return object->kind == ND_OBJECT_PARAMETER && !c->kernel->signature->parameters[object->parameter].is_read &&
           nd_is_constant(LLVMGetOperand(access, ND_ACCESS_BOUND), &bound) &&
           bound >= nd_host_target()->costs.streamed_bytes;
}

int64_t nd_large_stride_of(const nd_shapes *shapes, LLVMValueRef access) {
    const nd_block *header = nd_block_of(shapes->flow, access)->loop;
    int64_t bound;
    if (!header || nd_is_kind(access, LLVMVoidTypeKind) || nd_address_kind(shapes, access) != ND_AFFINE ||
        !nd_is_constant(LLVMGetOperand(access, ND_ACCESS_BOUND), &bound) ||
        bound < nd_host_target()->costs.core_cache_bytes)
        return 0;
    int64_t step = nd_llvm_step(shapes->flow->facts, LLVMGetOperand(access, ND_ACCESS_OFFSET), header->ref);
    return step >= nd_host_target()->costs.unpredicted_stride && step < ND_MODEST_INDEX ? step : 0;
}
