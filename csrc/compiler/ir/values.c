#include "compiler/ir/values.h"

#include "compiler/worker.h"

#include <string.h>

LLVMValueRef nd_constant(LLVMTypeRef type, int64_t value) {
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
        LLVMValueRef lanes[ND_MAX_LANES], lane = nd_constant(LLVMGetElementType(type), value);
        for (unsigned i = 0; i < LLVMGetVectorSize(type); i++)
            lanes[i] = lane;
        return LLVMConstVector(lanes, LLVMGetVectorSize(type));
    }
    unsigned bits = LLVMGetIntTypeWidth(type);
    return LLVMConstInt(type, bits < 64 ? (uint64_t)value & ((UINT64_C(1) << bits) - 1) : (uint64_t)value, bits > 64);
}

bool nd_is_constant(LLVMValueRef value, int64_t *signed_value) {
    if (!LLVMIsAConstantInt(value) || !nd_is_kind(value, LLVMIntegerTypeKind) || nd_bits(LLVMTypeOf(value)) > 64)
        return false;
    *signed_value = LLVMConstIntGetSExtValue(value);
    return true;
}

LLVMValueRef nd_any_value(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMTargetExtTypeKind ? LLVMGetPoison(type) : LLVMConstNull(type);
}

bool nd_is_kind(LLVMValueRef value, LLVMTypeKind kind) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}

unsigned nd_bits(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind:
        return nd_bits(LLVMGetElementType(type));
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(type);
    case LLVMHalfTypeKind:
        return 16;
    case LLVMFloatTypeKind:
        return 32;
    default:
        return 64;
    }
}

unsigned nd_member_count(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind:
        return LLVMGetVectorSize(type);
    case LLVMArrayTypeKind:
        return (unsigned)LLVMGetArrayLength2(type);
    default:
        return LLVMCountStructElementTypes(type);
    }
}

LLVMTypeRef nd_member_type(LLVMTypeRef type, unsigned index) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
                                                       : LLVMGetElementType(type);
}

const char *nd_name_of(LLVMValueRef value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

const char *nd_callee(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) ? nd_name_of(LLVMGetCalledValue(instruction)) : "";
}

bool nd_calls(LLVMValueRef instruction, const char *prefix) {
    return !strncmp(nd_callee(instruction), prefix, strlen(prefix));
}

unsigned nd_operand_count(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                        : (unsigned)LLVMGetNumOperands(instruction);
}

LLVMValueRef nd_incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from) {
    unsigned edge = 0;
    while (LLVMGetIncomingBlock(phi, edge) != from)
        edge++;
    return LLVMGetIncomingValue(phi, edge);
}

void nd_replace(LLVMValueRef instruction, LLVMValueRef replacement) {
    if (replacement)
        LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

bool nd_is_min_or_max(LLVMValueRef instruction, LLVMIntPredicate *picks_first) {
    static const struct {
        const char *name;
        LLVMIntPredicate predicate;
    } kinds[] = {
        {"llvm.smin.", LLVMIntSLE}, {"llvm.smax.", LLVMIntSGE}, {"llvm.umin.", LLVMIntULE}, {"llvm.umax.", LLVMIntUGE}};
    for (size_t i = 0; i < ND_COUNT(kinds); i++)
        if (nd_calls(instruction, kinds[i].name)) {
            *picks_first = kinds[i].predicate;
            return true;
        }
    return false;
}

bool nd_is_signed(LLVMIntPredicate predicate) {
    return predicate >= LLVMIntSGT;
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
