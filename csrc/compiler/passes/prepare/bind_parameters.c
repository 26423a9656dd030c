// Replaces the kernel's parameters by queries of the launch's slots, so that the function takes nothing.
//
//     kernel void k(global int *x, int n) { x[n] = 0; }    =>    object(0)[(int)query(slot of n)] = 0;
//
// An image becomes its pixels and the slots that describe it, and a sampler its flags. A struct is read where it lies
// among the slots, unless the kernel changes it, in which case it gets a private copy as the language promises.
#include "compiler/passes/passes.h"

static bool is_only_read(LLVMValueRef pointer) {
    ND_EACH_USER (user, pointer) {
        bool derives = LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user);
        bool copies_from = LLVMIsAMemCpyInst(user) && LLVMGetOperand(user, 0) != pointer;
        if (derives ? !is_only_read(user) : !LLVMIsALoadInst(user) && !copies_from)
            return false;
    }
    return true;
}

static LLVMValueRef build_object(nd_compilation *c, size_t parameter, LLVMTypeRef type) {
    return nd_build_operation(c, ND_OP_OBJECT, type, ND_ARGUMENTS(nd_i32(c, (int64_t)parameter)));
}

static LLVMValueRef build_struct(nd_compilation *c, size_t parameter, LLVMValueRef argument) {
    const nd_parameter *declared = &c->kernel->signature->parameters[parameter];
    LLVMValueRef shared = build_object(c, parameter, LLVMTypeOf(argument));
    if (is_only_read(argument))
        return shared;
    unsigned alignment = (unsigned)declared->type->alignment;
    LLVMValueRef copy = LLVMBuildAlloca(c->builder, LLVMArrayType2(c->i8, declared->type->size), declared->name);
    LLVMSetAlignment(copy, alignment);
    LLVMBuildMemCpy(c->builder, copy, alignment, shared, alignment, nd_i64(c, (int64_t)declared->type->size));
    return copy;
}

static LLVMValueRef build_number(nd_compilation *c, size_t first_slot, size_t byte, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind) {
        LLVMValueRef word = nd_build_query(c, first_slot + byte / 8);
        return nd_build_reinterpret(c, LLVMBuildLShr(c->builder, word, nd_i64(c, (int64_t)(byte % 8 * 8)), ""), type);
    }
    LLVMValueRef vector = LLVMConstNull(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef element = build_number(c, first_slot, (size_t)i * nd_bits(type) / 8, LLVMGetElementType(type));
        vector = LLVMBuildInsertElement(c->builder, vector, element, nd_i32(c, i), "");
    }
    return vector;
}

// The front end has made sure that each image and sampler here is a parameter.
static size_t parameter_index(nd_compilation *c, LLVMValueRef argument) {
    unsigned index = 0;
    while (LLVMGetParam(c->function, index) != argument)
        index++;
    return index;
}

static LLVMValueRef build_sampler_flags(nd_compilation *c, LLVMValueRef sampler) {
    if (nd_is(sampler, ND_OP_CONSTANT_SAMPLER))
        return LLVMGetOperand(sampler, 0);
    return build_number(c, c->kernel->first_slot[parameter_index(c, sampler)], 0, c->i32);
}

static void bind_images_and_samplers(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (call, c->function) {
        nd_operation operation = nd_operation_of(call);
        if (operation == ND_OP_CHECKS_BOUNDS) {
            nd_replace(call, nd_constant(c->i1, c->kernel->module->bounds != ND_BOUNDS_OFF));
            continue;
        }
        if (operation != ND_OP_IMAGE_PIXELS && operation != ND_OP_IMAGE_FIELD && operation != ND_OP_SAMPLER_FLAGS)
            continue;
        LLVMValueRef operand = LLVMGetOperand(call, 0);
        int64_t field;
        nd_insert_before(c, call);
        if (operation == ND_OP_SAMPLER_FLAGS) {
            nd_replace(call, build_sampler_flags(c, operand));
        } else if (operation == ND_OP_IMAGE_PIXELS) {
            nd_replace(call, build_object(c, parameter_index(c, operand), LLVMTypeOf(call)));
        } else if (nd_is_constant(LLVMGetOperand(call, 1), &field)) {
            size_t first_slot = c->kernel->first_slot[parameter_index(c, operand)];
            nd_replace(call, nd_build_query(c, first_slot + ND_POINTER_SLOTS + (size_t)field));
        }
    }
    ND_EACH_INSTRUCTION_OF (call, c->function)
        if (nd_is(call, ND_OP_CONSTANT_SAMPLER))
            nd_replace(call, LLVMGetPoison(LLVMTypeOf(call)));
}

static void bind_exchange(nd_compilation *c) {
    static const char name[] = ND_EXCHANGE_NAME;
    ND_EACH_INSTRUCTION_OF (call, c->function) {
        if (!nd_is(call, ND_OP_EXCHANGE))
            continue;
        LLVMValueRef exchange = LLVMGetNamedGlobal(c->module, name);
        if (!exchange)
            exchange = LLVMAddGlobalInAddressSpace(c->module, LLVMArrayType2(c->i64, 2 * (uint64_t)ND_MAX_GROUP_SIZE),
                                                   name, LLVMGetPointerAddressSpace(LLVMTypeOf(call)));
        nd_replace(call, exchange);
    }
}

// The builtins declare the query with their own calling convention and attributes.
static void unify_queries(nd_compilation *c) {
    LLVMValueRef declared = LLVMGetNamedFunction(c->module, "__nd_query");
    if (!declared)
        return;
    LLVMSetValueName2(declared, "", 0);
    while (LLVMGetFirstUse(declared)) {
        LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(declared));
        nd_insert_before(c, call);
        nd_replace(call, nd_build_operation(c, ND_OP_QUERY, c->i64, ND_ARGUMENTS(LLVMGetOperand(call, 0))));
    }
}

void nd_bind_parameters(nd_compilation *c) {
    const nd_signature *signature = c->kernel->signature;
    unify_queries(c);
    bind_images_and_samplers(c);
    bind_exchange(c);
    nd_insert_at_entry(c, c->function);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        LLVMValueRef argument = LLVMGetParam(c->function, (unsigned)i);
        LLVMTypeRef type = LLVMTypeOf(argument);
        if (signature->parameters[i].kind == ND_PARAMETER_POINTER)
            LLVMReplaceAllUsesWith(argument, build_object(c, i, type));
        else if (signature->parameters[i].kind != ND_PARAMETER_VALUE)
            LLVMReplaceAllUsesWith(argument, LLVMGetPoison(type));
        else if (nd_is_kind(argument, LLVMPointerTypeKind))
            LLVMReplaceAllUsesWith(argument, build_struct(c, i, argument));
        else
            LLVMReplaceAllUsesWith(argument, build_number(c, c->kernel->first_slot[i], 0, type));
    }
}
