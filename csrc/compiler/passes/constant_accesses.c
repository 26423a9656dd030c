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

static void hide(nd_compilation *c, LLVMValueRef user, unsigned operand) {
    LLVMValueRef pointer = LLVMGetOperand(user, operand);
    LLVMSetOperand(user, operand, nd_build_call(c, "__nd_hidden", ND_PURE, LLVMTypeOf(pointer), &pointer, 1));
}

static bool lies_outside_an_array(nd_compilation *c, LLVMValueRef pointer) {
    int64_t offset = 0;
    size_t size;
    LLVMValueRef object = nd_llvm_strip_constant_offsets(c->module, pointer, &offset);
    return LLVMIsAAllocaInst(object) && nd_static_size(c, object, &size) && (size_t)offset >= size;
}

static bool is_choice(LLVMValueRef value) {
    return LLVMIsAPHINode(value) || LLVMIsASelectInst(value);
}

static bool would_lie_outside(nd_compilation *c, LLVMValueRef gep, unsigned operand, LLVMValueRef index) {
    LLVMValueRef actual = LLVMGetOperand(gep, operand);
    LLVMSetOperand(gep, operand, index);
    bool is_outside = lies_outside_an_array(c, gep);
    LLVMSetOperand(gep, operand, actual);
    return is_outside;
}

// LLVM would also drop an alternative that lies outside an array: one of several pointers, or of several indices.
static void hide_alternatives_outside(nd_compilation *c, LLVMValueRef pointer) {
    for (unsigned i = 0; i < nd_operand_count(pointer); i++) {
        LLVMValueRef operand = LLVMGetOperand(pointer, i);
        if (is_choice(pointer) && nd_is_kind(operand, LLVMPointerTypeKind) && lies_outside_an_array(c, operand)) {
            nd_insert_before(c, LLVMIsAPHINode(pointer) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(pointer, i))
                                                        : pointer);
            hide(c, pointer, i);
        }
        if (!i || !LLVMIsAGetElementPtrInst(pointer))
            continue;
        bool is_outside = LLVMIsAZExtInst(operand) && LLVMTypeOf(LLVMGetOperand(operand, 0)) == c->i1 &&
                          would_lie_outside(c, pointer, i, nd_constant(LLVMTypeOf(operand), 1));
        for (unsigned j = LLVMIsASelectInst(operand) ? 1 : 0; is_choice(operand) && j < nd_operand_count(operand); j++)
            is_outside |= LLVMIsAConstantInt(LLVMGetOperand(operand, j)) &&
                          would_lie_outside(c, pointer, i, LLVMGetOperand(operand, j));
        if (is_outside) {
            nd_insert_before(c, pointer);
            hide(c, pointer, 0);
        }
    }
}

void nd_release_arrays(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (call, c->function)
        if (nd_calls(call, "__nd_hold"))
            nd_replace(call, NULL);
}

// LLVM drops a private array whose stores no load can see, which is just how a store far outside it looks.
static void hold_indexed_arrays(nd_compilation *c) {
    nd_map held = {.arena = &c->arena};
    nd_release_arrays(c);
    ND_EACH_INSTRUCTION_OF (gep, c->function) {
        int64_t offset = 0;
        if (!LLVMIsAGetElementPtrInst(gep) || !LLVMGetFirstUse(gep) ||
            nd_llvm_strip_constant_offsets(c->module, gep, &offset) != gep)
            continue;
        LLVMValueRef array = gep;
        while (nd_derived_from(array))
            array = nd_derived_from(array);
        if (!LLVMIsAAllocaInst(array) || nd_map_get(&held, array))
            continue;
        nd_map_put(&held, array, array);
        nd_insert_after(c, array);
        nd_build_call(c, "__nd_hold", ND_WRITES, c->nothing, &array, 1);
    }
}

void nd_resolve_constant_accesses(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (access, c->function) {
        if (nd_is_kind(access, LLVMPointerTypeKind))
            hide_alternatives_outside(c, access);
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
        LLVMTypeRef type = nd_moved_type(access);
        if (offset < 0 || (size_t)offset + nd_size_of(c, type) > size) {
            hide(c, access, operand);
        } else if (LLVMIsALoadInst(access)) {
            LLVMValueRef value = fold(c, access, object, offset);
            if (value)
                nd_replace(access, value);
        }
    }
    hold_indexed_arrays(c);
}
