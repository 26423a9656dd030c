// Small helpers over LLVM's C API.
#pragma once
#include "base/map.h"
#include "base/numbers.h"
#include <llvm-c/Core.h>
#include <stdbool.h>
#include <string.h>
typedef ND_LIST(LLVMValueRef) nd_values;
#define ND_EACH_BLOCK(block, function)                                                                                 \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; (block) = LLVMGetNextBasicBlock(block))
#define ND_EACH_INSTRUCTION(instruction, block)                                                                        \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block), instruction##_next;                                \
         (instruction) && (instruction##_next = LLVMGetNextInstruction(instruction), true);                            \
         (instruction) = instruction##_next)
#define ND_EACH_INSTRUCTION_OF(instruction, function)                                                                  \
    ND_EACH_BLOCK (instruction##_block, function)                                                                      \
        ND_EACH_INSTRUCTION (instruction, instruction##_block)
#define ND_EACH_USER(user, value)                                                                                      \
    for (LLVMValueRef user = (LLVMValueRef)LLVMGetFirstUse(value), user##_use = user;                                  \
         user##_use && ((user) = LLVMGetUser((LLVMUseRef)user##_use));                                                 \
         user##_use = (LLVMValueRef)LLVMGetNextUse((LLVMUseRef)user##_use))
static inline const char *nd_name_of(LLVMValueRef value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}
static inline const char *nd_callee(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) ? nd_name_of(LLVMGetCalledValue(instruction)) : "";
}
static inline bool nd_calls(LLVMValueRef instruction, const char *prefix) {
    return !strncmp(nd_callee(instruction), prefix, strlen(prefix));
}
static inline bool nd_is_kind(LLVMValueRef value, LLVMTypeKind kind) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}
static inline unsigned nd_operand_count(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                        : (unsigned)LLVMGetNumOperands(instruction);
}
