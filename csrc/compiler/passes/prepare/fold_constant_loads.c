// Reads at compile time the constant tables and struct parameters that are read at constant offsets.
//
//     constant int weights[] = {1, 2, 1};
//     weights[1] * options.n    =>    2 * (int)query(slot of options.n)
//
// Neither can change during a launch. A read that is out of range stays, to be reported.
#include "compiler/passes/passes.h"

#include "compiler/analysis/provenance.h"
#include "compiler/llvm/rewrite.h"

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

// Gives NULL if the value is not known. A pointer in the data is an address, which the code must not hold.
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

void nd_fold_constant_loads(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (load, c->function) {
        int64_t offset = 0;
        size_t size;
        LLVMValueRef object =
            LLVMIsALoadInst(load) ? nd_llvm_strip_constant_offsets(c->module, LLVMGetOperand(load, 0), &offset) : NULL;
        if (!object || !nd_is_object(object) || !nd_static_size(c, object, &size) || offset < 0 ||
            (size_t)offset + nd_size_of(c, LLVMTypeOf(load)) > size)
            continue;
        nd_insert_before(c, load);
        LLVMValueRef value = fold(c, load, object, offset);
        if (value && nd_try_rewrite(c, ND_FOLD_CONSTANT_LOADS))
            nd_replace(load, value);
    }
}
