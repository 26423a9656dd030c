// Drops the stores with which Clang puts back the components of a vector that an assignment does not name.
//
//     v[i].y = 1;    is    v[i] = (float4)(v[i].x, 1, v[i].z, v[i].w);    =>    v[i].y = 1;
//
// Watched code would report them as races. A store goes only if its value was just loaded from the same place, and
// nothing in between can have changed that.
#include "compiler/passes/passes.h"

#include "compiler/llvm/rewrite.h"

enum { LONGEST_SEARCH = 100 };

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

void nd_drop_unchanged_components(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (store, c->function)
        if (LLVMIsAStoreInst(store) && puts_back(c, store))
            nd_replace(store, NULL);
}
