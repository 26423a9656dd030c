// Tells LLVM that accesses to different objects cannot overlap.
//
//     for (k = 0; k < n; k++)          sum = y[i];
//         y[i] += x[k];          =>    for (k = 0; k < n; k++) sum += x[k];    once LLVM has used it
//                                      y[i] = sum;
//
// An access that leaves its object is not performed, and the launch says which buffers overlap. Each object becomes a
// type of its own for type-based alias analysis, because `noalias` would also tell LLVM that other work-items cannot
// write it during a barrier.
#include "compiler/passes/passes.h"

#include "compiler/analysis/provenance.h"

#include <string.h>

static void tag(nd_compilation *c, LLVMValueRef access, const char *name) {
    LLVMValueRef root = LLVMMDNodeInContext(c->context, ND_ARGUMENTS(LLVMMDStringInContext(c->context, "memory", 6)));
    LLVMValueRef text = LLVMMDStringInContext(c->context, name, (unsigned)strlen(name));
    LLVMValueRef type = LLVMMDNodeInContext(c->context, ND_ARGUMENTS(text, root, nd_i64(c, 0)));
    nd_set_metadata(c, access, "tbaa", ND_ARGUMENTS(type, type, nd_i64(c, 0)));
}

void nd_separate_objects(nd_compilation *c) {
    uint64_t overlaps = UINT64_MAX;
    nd_fixed_slot(c, ND_SLOT_OVERLAPS, &overlaps);
    nd_provenances provenances = nd_find_provenances(c);
    ND_EACH_INSTRUCTION_OF (access, c->function) {
        if (!nd_touches_memory(access))
            continue;
        LLVMValueRef object = nd_provenance_of(&provenances, LLVMGetOperand(access, nd_pointer_operand(access))).object;
        if (!object || !nd_try_rewrite(c, ND_SEPARATE_OBJECTS))
            continue;
        if (!LLVMIsACallInst(object)) {
            tag(c, access, "a variable");
            continue;
        }
        size_t index = nd_object_parameter(object);
        const nd_parameter *parameter = &c->kernel->signature->parameters[index];
        bool may_overlap = parameter->space != ND_SPACE_LOCAL && overlaps & nd_overlap_bit(index);
        tag(c, access, may_overlap ? "overlapping buffers" : nd_arena_format(&c->arena, "%zu", index));
    }
}
