// Keeps variables such as a `float3` in values, for watched code.
//
//     float3 v;    =>    float4 v;    of which three components are used
//
// Clang moves such a variable now as three components and now as four, so it would stay in memory, and its fourth would
// count as uninitialised. LLVM's SROA would see to that, but also merges and moves accesses, which watched code must
// not.
#include "compiler/passes/passes.h"

#include "compiler/llvm/inlining.h"

#include <string.h>

static LLVMValueRef resize(nd_compilation *c, LLVMValueRef vector, unsigned count) {
    LLVMValueRef picks[] = {nd_i32(c, 0), nd_i32(c, 1), nd_i32(c, 2), nd_i32(c, 3)};
    return LLVMBuildShuffleVector(c->builder, vector, LLVMConstNull(LLVMTypeOf(vector)), LLVMConstVector(picks, count),
                                  "");
}

static void widen(nd_compilation *c, LLVMValueRef variable) {
    LLVMTypeRef three = LLVMGetAllocatedType(variable), four = LLVMVectorType(LLVMGetElementType(three), 4);
    nd_values narrow = {0};
    ND_EACH_USER (user, variable)
        if ((LLVMIsALoadInst(user) || LLVMIsAStoreInst(user)) && nd_moved_type(user) == three)
            ND_PUSH(&c->arena, narrow, user);
    ND_EACH (access, narrow) {
        nd_insert_before(c, *access);
        if (LLVMIsALoadInst(*access))
            nd_replace(*access, resize(c, LLVMBuildLoad2(c->builder, four, variable, ""), 3));
        else
            LLVMSetOperand(*access, 0, resize(c, LLVMGetOperand(*access, 0), 4));
    }
    const char *name = nd_arena_format(&c->arena, "%s", nd_name_of(variable));
    nd_insert_before(c, variable);
    LLVMValueRef wide = LLVMBuildAlloca(c->builder, four, "");
    nd_replace(variable, wide);
    LLVMSetValueName2(wide, name, strlen(name));
}

void nd_promote_triples(nd_compilation *c) {
    nd_values triples = {0};
    ND_EACH_INSTRUCTION (variable, LLVMGetEntryBasicBlock(c->function))
        if (LLVMIsAAllocaInst(variable) && LLVMGetTypeKind(LLVMGetAllocatedType(variable)) == LLVMVectorTypeKind &&
            LLVMGetVectorSize(LLVMGetAllocatedType(variable)) == 3)
            ND_PUSH(&c->arena, triples, variable);
    ND_EACH (variable, triples)
        widen(c, *variable);
    nd_llvm_promote_variables(c->function);
}
