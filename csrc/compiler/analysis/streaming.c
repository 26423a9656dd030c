#include "compiler/analysis/streaming.h"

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
