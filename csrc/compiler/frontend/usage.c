// Completes a kernel's signature with the memory and the primitives that it uses, and what it reads and writes.
#include "compiler/frontend/frontend.h"

enum { READS = 1, WRITES = 2, ESCAPES = 4 };

static bool derives_pointer(LLVMValueRef instruction) {
    return LLVMIsAGetElementPtrInst(instruction) || LLVMIsAAddrSpaceCastInst(instruction) ||
           LLVMIsAPHINode(instruction) || LLVMIsASelectInst(instruction) || LLVMIsAFreezeInst(instruction);
}

static unsigned effects_of_use(LLVMValueRef user, LLVMValueRef pointer) {
    if (LLVMIsALoadInst(user))
        return READS;
    if (LLVMIsAStoreInst(user))
        return (LLVMGetOperand(user, 0) == pointer ? ESCAPES : 0) | (LLVMGetOperand(user, 1) == pointer ? WRITES : 0);
    if (LLVMIsAAtomicRMWInst(user) || LLVMIsAAtomicCmpXchgInst(user))
        return READS | WRITES | (LLVMGetOperand(user, nd_operand_count(user) - 1) == pointer ? ESCAPES : 0);
    if (LLVMIsAMemIntrinsic(user))
        return (LLVMGetOperand(user, 0) == pointer ? WRITES : 0) | (LLVMGetOperand(user, 1) == pointer ? READS : 0);
    return LLVMIsAICmpInst(user) || nd_calls(user, "llvm.prefetch") ? 0 : ESCAPES;
}

// Returns the effects of all pointers that are derived from those in `pending`.
static unsigned effects_through(nd_frontend *f, nd_values pending) {
    nd_map seen = {.arena = &f->scratch};
    unsigned effects = 0;
    while (pending.count) {
        LLVMValueRef pointer = pending.items[--pending.count];
        ND_EACH_USER (user, pointer) {
            if (!derives_pointer(user)) {
                effects |= effects_of_use(user, pointer);
            } else if (!nd_map_get(&seen, user)) {
                nd_map_put(&seen, user, user);
                ND_PUSH(&f->scratch, pending, user);
            }
        }
    }
    return effects;
}

// A lost pointer comes from memory or from an integer, and so may be any parameter that has escaped.
static unsigned effects_of_lost_pointers(nd_frontend *f, LLVMValueRef function) {
    nd_values lost = {0};
    ND_EACH_INSTRUCTION_OF (instruction, function)
        if (nd_is_kind(instruction, LLVMPointerTypeKind) && nd_space_of(instruction) != ND_SPACE_PRIVATE &&
            !derives_pointer(instruction) && !LLVMIsACallInst(instruction))
            ND_PUSH(&f->scratch, lost, instruction);
    return effects_through(f, lost) & (READS | WRITES);
}

// Returns false if an escape may have made the answer too cautious.
static bool describe_parameters(nd_frontend *f, LLVMValueRef function, const nd_signature *signature) {
    unsigned lost_effects = effects_of_lost_pointers(f, function);
    bool is_precise = true;
    for (unsigned i = 0; i < signature->parameter_count; i++) {
        nd_parameter *parameter = (nd_parameter *)&signature->parameters[i];
        LLVMValueRef value = LLVMGetParam(function, i);
        unsigned effects = READS;
        if (parameter->kind == ND_PARAMETER_IMAGE) {
            effects = (parameter->access != ND_ACCESS_WRITE_ONLY ? READS : 0) |
                      (parameter->access != ND_ACCESS_READ_ONLY ? WRITES : 0);
        } else if (parameter->kind == ND_PARAMETER_POINTER) {
            effects = effects_through(f, (nd_values){&value, 1, 1});
            if (effects & ESCAPES && lost_effects & ~effects) {
                effects |= lost_effects;
                is_precise = false;
            }
        }
        parameter->is_read = effects & READS;
        parameter->is_written = effects & WRITES;
    }
    return is_precise;
}

static void add_bytes(nd_frontend *f, size_t *total, LLVMTypeRef type) {
    if (__builtin_add_overflow(*total, LLVMABISizeOfType(f->layout, type), total))
        *total = SIZE_MAX;
}

static void count_local_variables(nd_frontend *f, LLVMValueRef value, nd_map *seen, size_t *bytes) {
    if (LLVMIsAConstantExpr(value) || LLVMIsAConstantStruct(value) || LLVMIsAConstantArray(value)) {
        for (unsigned i = 0; i < nd_operand_count(value); i++)
            count_local_variables(f, LLVMGetOperand(value, i), seen, bytes);
    } else if (LLVMIsAGlobalVariable(value) && nd_space_of(value) == ND_SPACE_LOCAL && !nd_map_get(seen, value)) {
        nd_map_put(seen, value, value);
        add_bytes(f, bytes, LLVMGlobalGetValueType(value));
    }
}

static void describe_kernel(nd_frontend *f, LLVMValueRef kernel, nd_signature *signature) {
    nd_map local_variables = {.arena = &f->scratch};
    ND_EACH_INSTRUCTION_OF (instruction, kernel) {
        if (LLVMIsAAllocaInst(instruction))
            add_bytes(f, &signature->private_bytes, LLVMGetAllocatedType(instruction));
        for (unsigned i = 0; i < nd_operand_count(instruction); i++)
            count_local_variables(f, LLVMGetOperand(instruction, i), &local_variables, &signature->local_bytes);
        signature->uses_printf |= nd_is(instruction, ND_OP_PRINT);
        signature->uses_barriers |= nd_is(instruction, ND_OP_BARRIER) || nd_is(instruction, ND_OP_SUB_GROUP_BARRIER);
    }
    if (signature->private_bytes > ND_MAX_PRIVATE_BYTES)
        nd_frontend_error(f, kernel, "the private variables of '%s' take %zu bytes, but the limit is %d MiB",
                          signature->name, signature->private_bytes, ND_MAX_PRIVATE_BYTES >> 20);
    signature->uses_local_memory = signature->local_bytes != 0;
    for (size_t i = 0; i < signature->parameter_count; i++)
        signature->uses_local_memory |= signature->parameters[i].space == ND_SPACE_LOCAL;

    // Pointers usually escape only into a private struct.
    if (!describe_parameters(f, kernel, signature)) {
        LLVMValueRef copy = nd_llvm_copy_without_aggregates(kernel);
        describe_parameters(f, copy, signature);
        LLVMDeleteFunction(copy);
    }
}

void nd_describe_kernels(nd_frontend *f) {
    for (size_t i = 0; i < f->kernels.count; i++)
        describe_kernel(f, f->kernels.items[i], &f->product.declarations.kernels.items[i]);
}
