#include "compiler/analysis/origins.h"

bool nd_is_object(LLVMValueRef value) {
    return LLVMIsAAllocaInst(value) || LLVMIsAGlobalVariable(value) || nd_calls(value, "__nd_object");
}

size_t nd_object_parameter(LLVMValueRef call) {
    return LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
}

bool nd_is_read_only(const nd_compilation *c, LLVMValueRef object) {
    if (LLVMIsACallInst(object))
        return !c->kernel->signature->parameters[nd_object_parameter(object)].is_written;
    return LLVMIsAGlobalVariable(object) && LLVMIsGlobalConstant(object);
}

bool nd_static_size(nd_compilation *c, LLVMValueRef object, size_t *size) {
    if (LLVMIsAGlobalVariable(object)) {
        *size = nd_size_of(c, LLVMGlobalGetValueType(object));
    } else if (LLVMIsAAllocaInst(object)) {
        int64_t count;
        if (!nd_is_constant(LLVMGetOperand(object, 0), &count))
            nd_fail_on(c, object);
        *size = (size_t)count * nd_size_of(c, LLVMGetAllocatedType(object));
    } else {
        const nd_parameter *parameter = &c->kernel->signature->parameters[nd_object_parameter(object)];
        if (parameter->kind != ND_PARAMETER_VALUE)
            return false;
        *size = parameter->type->size;
    }
    return true;
}

LLVMValueRef nd_derived_from(LLVMValueRef pointer) {
    LLVMOpcode opcode = LLVMIsAConstantExpr(pointer) ? LLVMGetConstOpcode(pointer) : LLVMGetInstructionOpcode(pointer);
    bool derives = opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMFreeze ||
                   nd_calls(pointer, "__nd_hidden");
    return derives ? LLVMGetOperand(pointer, 0) : NULL;
}

bool nd_touches_memory(LLVMValueRef instruction) {
    return LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAAtomicCmpXchgInst(instruction);
}

unsigned nd_pointer_operand(LLVMValueRef access) {
    return LLVMIsAStoreInst(access) ? 1 : 0;
}

LLVMTypeRef nd_moved_type(LLVMValueRef access) {
    return LLVMTypeOf(LLVMIsALoadInst(access) ? access : LLVMGetOperand(access, !nd_pointer_operand(access)));
}

nd_origin nd_origin_of(const nd_origins *origins, LLVMValueRef pointer) {
    for (LLVMValueRef source; (source = nd_derived_from(pointer));)
        pointer = source;
    if (nd_is_object(pointer))
        return (nd_origin){ND_ORIGIN_ONE, pointer};
    if (LLVMIsNull(pointer) || LLVMIsUndef(pointer))
        return (nd_origin){ND_ORIGIN_SEVERAL, NULL};
    const nd_origin *merged = nd_map_get(&origins->by_pointer, pointer);
    return merged ? *merged : (nd_origin){ND_ORIGIN_LOST, NULL};
}

// Two calls for one parameter are one object.
static bool is_same_object(LLVMValueRef a, LLVMValueRef b) {
    return a == b || (LLVMIsACallInst(a) && LLVMIsACallInst(b) && nd_object_parameter(a) == nd_object_parameter(b));
}

static bool merge(nd_origin *into, nd_origin other) {
    if (into->kind == ND_ORIGIN_ONE && other.kind == ND_ORIGIN_ONE && !is_same_object(into->object, other.object))
        other = (nd_origin){ND_ORIGIN_SEVERAL, NULL};
    if (other.kind <= into->kind)
        return false;
    *into = other;
    return true;
}

nd_origins nd_find_origins(nd_compilation *c) {
    nd_origins origins = {{.arena = &c->arena}};
    nd_values merges = {0};
    ND_EACH_INSTRUCTION_OF (pointer, c->function)
        if (nd_is_kind(pointer, LLVMPointerTypeKind) && (LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer))) {
            ND_PUSH(&c->arena, merges, pointer);
            nd_map_put(&origins.by_pointer, pointer, ND_NEW(&c->arena, nd_origin, 1));
        }
    for (bool changed = true; changed;) {
        changed = false;
        ND_EACH (pointer, merges) {
            nd_origin *origin = nd_map_get(&origins.by_pointer, *pointer);
            for (unsigned i = LLVMIsASelectInst(*pointer) ? 1 : 0; i < nd_operand_count(*pointer); i++)
                changed |= merge(origin, nd_origin_of(&origins, LLVMGetOperand(*pointer, i)));
        }
    }
    return origins;
}
