#include "compiler/ir/build.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ARGUMENTS = 8 };

LLVMValueRef nd_i32(nd_compilation *c, int64_t value) {
    return nd_constant(c->i32, value);
}

LLVMValueRef nd_i64(nd_compilation *c, int64_t value) {
    return nd_constant(c->i64, value);
}

size_t nd_size_of(nd_compilation *c, LLVMTypeRef type) {
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(c->scalar), type);
}

void nd_insert_before(nd_compilation *c, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(c->builder, instruction);
    LLVMSetCurrentDebugLocation2(c->builder, LLVMInstructionGetDebugLoc(instruction));
}

void nd_insert_after(nd_compilation *c, LLVMValueRef instruction) {
    do
        instruction = LLVMGetNextInstruction(instruction);
    while (LLVMIsAPHINode(instruction));
    nd_insert_before(c, instruction);
}

void nd_insert_at_entry(nd_compilation *c, LLVMValueRef function) {
    nd_insert_before(c, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
}

LLVMBasicBlockRef nd_new_block(nd_compilation *c, const char *name) {
    return LLVMAppendBasicBlockInContext(c->context, LLVMGetBasicBlockParent(LLVMGetInsertBlock(c->builder)), name);
}

void nd_add_attribute(nd_compilation *c, LLVMValueRef function, const char *name, uint64_t value) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, LLVMCreateEnumAttribute(c->context, kind, value));
}

static void describe_effects(nd_compilation *c, LLVMValueRef function, nd_effects effects) {
    enum { READS_ANYTHING = 0x555 }; // The `memory` attribute has a read and a write bit for each kind of memory.
    nd_add_attribute(c, function, "nounwind", 0);
    nd_add_attribute(c, function, "willreturn", 0);
    if (effects != ND_WRITES)
        nd_add_attribute(c, function, "memory", effects == ND_READS ? READS_ANYTHING : 0);
    if (effects == ND_SPECULATABLE)
        nd_add_attribute(c, function, "speculatable", 0);
}

LLVMValueRef nd_build_call(nd_compilation *c, const char *name, nd_effects effects, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count) {
    LLVMTypeRef types[MOST_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);

    char full_name[96];
    (void)snprintf(full_name, sizeof full_name, "%s", name);
    LLVMValueRef function;
    for (unsigned overload = 1;; overload++) {
        function = LLVMGetNamedFunction(c->module, full_name);
        if (!function || LLVMGlobalGetValueType(function) == type)
            break;
        (void)snprintf(full_name, sizeof full_name, "%s.%u", name, overload);
    }
    if (!function) {
        function = LLVMAddFunction(c->module, full_name, type);
        describe_effects(c, function, effects);
    }
    LLVMValueRef call = LLVMBuildCall2(c->builder, type, function, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function)); // The builtins may have declared it.
    return call;
}

unsigned nd_intrinsic_id(const char *name) {
    return LLVMLookupIntrinsicID(name, strlen(name));
}

LLVMValueRef nd_build_overloaded(nd_compilation *c, unsigned id, LLVMTypeRef *types, unsigned type_count,
                                 LLVMValueRef *arguments, unsigned count) {
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(c->module, id, types, type_count);
    return LLVMBuildCall2(c->builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

LLVMValueRef nd_build_intrinsic(nd_compilation *c, const char *name, LLVMValueRef *arguments, unsigned count) {
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    return nd_build_overloaded(c, nd_intrinsic_id(name), &type, 1, arguments, count);
}

LLVMValueRef nd_build_reinterpret(nd_compilation *c, LLVMValueRef value, LLVMTypeRef type) {
    if (LLVMTypeOf(value) == type)
        return value;
    LLVMBuilderRef b = c->builder;
    LLVMTypeRef from = LLVMIntTypeInContext(c->context, nd_bits(LLVMTypeOf(value)));
    value = nd_is_kind(value, LLVMPointerTypeKind) ? LLVMBuildPtrToInt(b, value, from, "")
                                                   : LLVMBuildBitCast(b, value, from, "");
    value = LLVMBuildIntCast2(b, value, LLVMIntTypeInContext(c->context, nd_bits(type)), false, "");
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? LLVMBuildIntToPtr(b, value, type, "")
                                                        : LLVMBuildBitCast(b, value, type, "");
}

LLVMValueRef nd_build_half(nd_compilation *c, LLVMValueRef wide, unsigned index) {
    return nd_build_reinterpret(
        c, index ? LLVMBuildLShr(c->builder, wide, nd_constant(LLVMTypeOf(wide), 64), "") : wide, c->i64);
}

LLVMValueRef nd_build_from_halves(nd_compilation *c, const LLVMValueRef halves[2], LLVMTypeRef type) {
    LLVMValueRef high = LLVMBuildShl(c->builder, nd_build_reinterpret(c, halves[1], type), nd_constant(type, 64), "");
    return LLVMBuildOr(c->builder, nd_build_reinterpret(c, halves[0], type), high, "");
}

LLVMValueRef nd_build_difference_or_zero(nd_compilation *c, LLVMValueRef non_negative, int64_t less) {
    int64_t number;
    if (nd_is_constant(non_negative, &number) && number >= 0)
        return nd_constant(LLVMTypeOf(non_negative), ND_MAX(number - less, 0));
    return less ? nd_build_intrinsic(c, "llvm.usub.sat",
                                     ND_ARGUMENTS(non_negative, nd_constant(LLVMTypeOf(non_negative), less)))
                : non_negative;
}

LLVMValueRef nd_build_add(nd_compilation *c, LLVMValueRef a, LLVMValueRef b) {
    return LLVMIsNull(a) ? b : LLVMIsNull(b) ? a : LLVMBuildAdd(c->builder, a, b, "");
}

LLVMValueRef nd_build_offset(nd_compilation *c, LLVMValueRef pointer, LLVMValueRef bytes) {
    return LLVMIsNull(bytes) ? pointer : LLVMBuildGEP2(c->builder, c->i8, pointer, &bytes, 1, "");
}

LLVMValueRef nd_build_phi(nd_compilation *c, LLVMValueRef first, LLVMBasicBlockRef from_first, LLVMValueRef second,
                          LLVMBasicBlockRef from_second) {
    LLVMValueRef phi = LLVMBuildPhi(c->builder, LLVMTypeOf(first), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){first, second}, (LLVMBasicBlockRef[]){from_first, from_second}, 2);
    return phi;
}

LLVMValueRef nd_metadata(nd_compilation *c, LLVMValueRef instruction, const char *kind) {
    return LLVMGetMetadata(instruction, LLVMGetMDKindIDInContext(c->context, kind, (unsigned)strlen(kind)));
}

void nd_set_metadata(nd_compilation *c, LLVMValueRef instruction, const char *kind, LLVMValueRef *items,
                     unsigned count) {
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(c->context, kind, (unsigned)strlen(kind)),
                    LLVMMDNodeInContext(c->context, items, count));
}
