// Undoes two of Clang's ways with vectors, for watched code, which LLVM's own passes would change too much.
#include "compiler/passes/passes.h"

#include "compiler/analysis/origins.h"
#include "compiler/llvm/linking.h"
#include "compiler/llvm/rewrite.h"

#include <string.h>

enum { LONGEST_SEARCH = 100 };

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

// Clang moves a vector of three now as three and now as four, which keeps it in memory.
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

typedef struct {
    LLVMValueRef base;
    int64_t begin, end;
} span;

static span span_of(nd_compilation *c, LLVMValueRef access) {
    span s = {0};
    s.base = nd_llvm_strip_constant_offsets(c->module, LLVMGetOperand(access, nd_pointer_operand(access)), &s.begin);
    s.end = (int64_t)((uint64_t)s.begin + nd_size_of(c, nd_moved_type(access)));
    return s;
}

static bool puts_back(nd_compilation *c, LLVMValueRef store) {
    LLVMValueRef load = LLVMGetOperand(store, 0), between = store;
    if (!LLVMIsALoadInst(load) || nd_is_kind(load, LLVMTargetExtTypeKind))
        return false;
    span from = span_of(c, load), to = span_of(c, store);
    if (from.base != to.base || from.begin != to.begin)
        return false;
    for (int step = 0; step < LONGEST_SEARCH && (between = LLVMGetPreviousInstruction(between)); step++) {
        if (between == load)
            return true;
        span other = LLVMIsAStoreInst(between) ? span_of(c, between) : (span){0};
        bool is_apart = other.base == to.base && (other.end <= to.begin || other.begin >= to.end);
        if (LLVMIsACallInst(between) || (nd_touches_memory(between) && !LLVMIsALoadInst(between) && !is_apart))
            return false;
    }
    return false;
}

// Clang sets one component of a vector by reading and writing all of them.
void nd_drop_unchanged_components(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (store, c->function)
        if (LLVMIsAStoreInst(store) && puts_back(c, store))
            nd_replace(store, NULL);
}
