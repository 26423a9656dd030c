#include "compiler/passes/passes.h"

#include "compiler/analysis/origins.h"
#include "compiler/llvm/rewrite.h"
#include "compiler/primitives.h"

#include <string.h>

static LLVMValueRef read_constant(nd_compilation *c, LLVMValueRef variable, int64_t offset, LLVMTypeRef type) {
    const nd_module *module = c->kernel->module;
    uint64_t bits = 0;
    memcpy(&bits, module->data + nd_module_data_offset(module, nd_name_of(variable)) + offset, nd_size_of(c, type));
    return nd_build_reinterpret(c, nd_i64(c, (int64_t)bits), type);
}

static LLVMValueRef read_parameter(nd_compilation *c, size_t parameter, int64_t offset, LLVMTypeRef type) {
    if ((size_t)offset % 8 + nd_size_of(c, type) > 8)
        return NULL;
    LLVMValueRef word = nd_build_query(c, c->kernel->first_slot[parameter] + (size_t)offset / 8);
    return nd_build_reinterpret(c, LLVMBuildLShr(c->builder, word, nd_i64(c, offset % 8 * 8), ""), type);
}

// NULL if the value is not known. A pointer in the data is an address, which the code must not hold.
static LLVMValueRef fold(nd_compilation *c, LLVMValueRef load, LLVMValueRef object, int64_t offset) {
    LLVMTypeRef type = LLVMTypeOf(load);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    bool is_number = kind == LLVMIntegerTypeKind || kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind ||
                     kind == LLVMDoubleTypeKind;
    if (!is_number || nd_size_of(c, type) > 8 || LLVMGetVolatile(load) || LLVMIsAAllocaInst(object))
        return NULL;
    if (!LLVMIsAGlobalVariable(object))
        return read_parameter(c, nd_object_parameter(object), offset, type);
    return LLVMIsGlobalConstant(object) ? read_constant(c, object, offset, type) : NULL;
}

void nd_resolve_constant_accesses(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (access, c->function) {
        if (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access))
            continue;
        unsigned operand = nd_pointer_operand(access);
        LLVMValueRef pointer = LLVMGetOperand(access, operand);
        int64_t offset = 0;
        size_t size;
        LLVMValueRef object = nd_llvm_strip_constant_offsets(c->module, pointer, &offset);
        if (!nd_is_object(object) || !nd_static_size(c, object, &size))
            continue;

        nd_insert_before(c, access);
        LLVMTypeRef type = LLVMTypeOf(LLVMIsALoadInst(access) ? access : LLVMGetOperand(access, 0));
        if (offset < 0 || (size_t)offset + nd_size_of(c, type) > size) {
            LLVMValueRef hidden = nd_build_call(c, "__nd_hidden", ND_PURE, LLVMTypeOf(pointer), &pointer, 1);
            LLVMSetOperand(access, operand, hidden);
        } else if (LLVMIsALoadInst(access)) {
            LLVMValueRef value = fold(c, access, object, offset);
            if (value)
                nd_replace(access, value);
        }
    }
}
