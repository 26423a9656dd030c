#include "compiler/analysis/provenance.h"

bool nd_is_object(LLVMValueRef value) {
    return LLVMIsAAllocaInst(value) || LLVMIsAGlobalVariable(value) || nd_is(value, ND_OP_OBJECT);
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
        *size = nd_size_of(c, LLVMGetAllocatedType(object));
    } else {
        const nd_parameter *parameter = &c->kernel->signature->parameters[nd_object_parameter(object)];
        if (parameter->kind != ND_PARAMETER_VALUE)
            return false;
        *size = parameter->type->size;
    }
    return true;
}

nd_provenance nd_provenance_of(const nd_provenances *provenances, LLVMValueRef pointer) {
    for (LLVMValueRef source; (source = nd_derived_from(pointer));)
        pointer = source;
    if (nd_is_object(pointer))
        return (nd_provenance){ND_ONE_OBJECT, pointer};
    if (LLVMIsNull(pointer) || LLVMIsUndef(pointer))
        return (nd_provenance){ND_SEVERAL_OBJECTS, NULL};
    const nd_provenance *merged = nd_map_get(&provenances->by_pointer, pointer);
    return merged ? *merged : (nd_provenance){ND_UNKNOWN_OBJECT, NULL};
}

// Two calls for one parameter are one object.
static bool is_same_object(LLVMValueRef a, LLVMValueRef b) {
    return a == b || (LLVMIsACallInst(a) && LLVMIsACallInst(b) && nd_object_parameter(a) == nd_object_parameter(b));
}

static bool merge(nd_provenance *into, nd_provenance other) {
    if (into->kind == ND_ONE_OBJECT && other.kind == ND_ONE_OBJECT && !is_same_object(into->object, other.object))
        other = (nd_provenance){ND_SEVERAL_OBJECTS, NULL};
    if (other.kind <= into->kind)
        return false;
    *into = other;
    return true;
}

nd_provenances nd_find_provenances(nd_compilation *c) {
    nd_provenances provenances = {{.arena = &c->arena}};
    nd_values merges = {0};
    ND_EACH_INSTRUCTION_OF (pointer, c->function)
        if (nd_is_kind(pointer, LLVMPointerTypeKind) && (LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer))) {
            ND_PUSH(&c->arena, merges, pointer);
            nd_map_put(&provenances.by_pointer, pointer, ND_NEW(&c->arena, nd_provenance, 1));
        }
    for (bool changed = true; changed;) {
        changed = false;
        ND_EACH (pointer, merges) {
            nd_provenance *provenance = nd_map_get(&provenances.by_pointer, *pointer);
            for (unsigned i = LLVMIsASelectInst(*pointer) ? 1 : 0; i < nd_operand_count(*pointer); i++)
                changed |= merge(provenance, nd_provenance_of(&provenances, LLVMGetOperand(*pointer, i)));
        }
    }
    return provenances;
}
