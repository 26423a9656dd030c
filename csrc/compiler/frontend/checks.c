// Refuses what Clang accepts but the back end cannot run, at its line.
#include "compiler/frontend/frontend.h"

#include <llvm-c/Analysis.h>

enum { WIDEST_INTEGER = 128 };

// Some of Clang's builtins know nothing of address spaces.
static void check_arguments(nd_frontend *f, LLVMValueRef function) {
    ND_EACH_USER (call, function)
        for (unsigned i = 0; LLVMIsACallInst(call) && i < ND_MIN(nd_operand_count(call), LLVMCountParams(function));
             i++)
            if (LLVMTypeOf(LLVMGetOperand(call, i)) != LLVMTypeOf(LLVMGetParam(function, i)))
                nd_frontend_error(f, call, "this builtin is not supported");
}

static void check_bit_casts(nd_frontend *f, LLVMValueRef function) {
    ND_EACH_INSTRUCTION_OF (cast, function)
        if (LLVMIsABitCastInst(cast) &&
            (nd_is_kind(cast, LLVMTargetExtTypeKind) || nd_is_kind(LLVMGetOperand(cast, 0), LLVMTargetExtTypeKind)))
            nd_frontend_error(f, cast, "an image, a sampler or an event cannot be read as another type");
}

// With an assembly label, source can declare an LLVM intrinsic with the wrong type.
void nd_check_module(nd_frontend *f) {
    if (LLVMGetFirstGlobalAlias(f->ir) || LLVMGetFirstGlobalIFunc(f->ir))
        nd_frontend_error(f, NULL, "aliases are not supported");
    if (!LLVMVerifyModule(f->ir, LLVMReturnStatusAction, NULL))
        return;
    for (LLVMValueRef function = LLVMGetFirstFunction(f->ir); function; function = LLVMGetNextFunction(function))
        (LLVMIsDeclaration(function) ? check_arguments : check_bit_casts)(f, function);
    LLVMValueRef culprit = LLVMGetFirstFunction(f->ir);
    while (culprit && (LLVMIsDeclaration(culprit) || !LLVMVerifyFunction(culprit, LLVMReturnStatusAction)))
        culprit = LLVMGetNextFunction(culprit);
    nd_frontend_error(f, culprit, "the source uses a builtin or an assembly label in a way that is not supported");
}

void nd_check_parameters(nd_frontend *f, LLVMValueRef kernel, const nd_signature *signature) {
    for (unsigned i = 0; i < signature->parameter_count; i++)
        if (nd_bits(LLVMTypeOf(LLVMGetParam(kernel, i))) > 64)
            nd_frontend_error(f, kernel, "'%s %s' of kernel '%s' has more than 64 bits; in OpenCL C, `long` has 64",
                              signature->parameters[i].type_name, signature->parameters[i].name, signature->name);
}

static void check_type(nd_frontend *f, LLVMValueRef instruction, LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind:
        check_type(f, instruction, LLVMGetElementType(type));
        break;
    case LLVMIntegerTypeKind:
        if (nd_bits(type) > WIDEST_INTEGER)
            nd_frontend_error(f, instruction, "an integer may have at most %d bits", WIDEST_INTEGER);
        break;
    case LLVMBFloatTypeKind:
    case LLVMFP128TypeKind:
        nd_frontend_error(f, instruction, "the only floating-point types are half, float and double");
    default:
        break;
    }
}

static void check_atomic(nd_frontend *f, LLVMValueRef access) {
    LLVMTypeRef type = nd_moved_type(access);
    if (nd_bits(type) > 64 || LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        nd_frontend_error(f, access, "an atomic operation needs one number of at most 64 bits");
    if (LLVMIsAAtomicRMWInst(access) && (LLVMGetAtomicRMWBinOp(access) == LLVMAtomicRMWBinOpNand ||
                                         LLVMGetAtomicRMWBinOp(access) > LLVMAtomicRMWBinOpFMin))
        nd_frontend_error(f, access, "this atomic operation is not supported");
}

// Code is generated for the formats of the images and the flags of the samplers, so it must be plain which they are.
static void check_image_argument(nd_frontend *f, LLVMValueRef call) {
    LLVMValueRef handle = LLVMGetOperand(call, 0);
    if (!LLVMIsAArgument(handle) && !nd_is(handle, ND_OP_CONSTANT_SAMPLER))
        nd_frontend_error(f, call, "an image or sampler must be the same parameter or constant on every path");
}

void nd_check_images(nd_frontend *f) {
    for (LLVMValueRef function = LLVMGetFirstFunction(f->ir); function; function = LLVMGetNextFunction(function))
        if (nd_is(function, ND_OP_IMAGE_PIXELS) || nd_is(function, ND_OP_IMAGE_FIELD) ||
            nd_is(function, ND_OP_SAMPLER_FLAGS))
            ND_EACH_USER (call, function)
                check_image_argument(f, call);
}

static void check_call(nd_frontend *f, LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee))
        nd_frontend_error(f, call, "inline assembly is not supported");
    if (!LLVMIsAFunction(callee))
        nd_frontend_error(f, call, "function pointers and blocks are not supported");
    if (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee))
        nd_frontend_error(f, call, "this call does not match the definition of '%s'", nd_readable_name(f, callee));
    if (LLVMGetIntrinsicID(callee)) {
        if (!nd_is_supported_intrinsic(f, callee))
            nd_frontend_error(f, call, "this builtin is not supported");
    } else if (LLVMIsDeclaration(callee)) {
        const char *name = nd_name_of(callee);
        if (strcmp(name, "printf") != 0 && strcmp(name, "__translate_sampler_initializer") != 0 && !nd_is_builtin(name))
            nd_frontend_error(f, call, "undefined function '%s'", nd_readable_name(f, callee));
    }
}

static bool is_label(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) ? is_label(LLVMGetOperand(value, 0)) : LLVMIsABlockAddress(value) != NULL;
}

void nd_check_instruction(nd_frontend *f, LLVMValueRef instruction) {
    check_type(f, instruction, LLVMTypeOf(instruction));
    if (LLVMGetNumOperands(instruction)) {
        check_type(f, instruction, LLVMTypeOf(LLVMGetOperand(instruction, 0)));
        if (is_label(LLVMGetOperand(instruction, 0)))
            nd_frontend_error(f, instruction, "a computed goto is not supported");
    }
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMCall:
    case LLVMCallBr:
        check_call(f, instruction);
        break;
    case LLVMLoad:
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        if (LLVMIsAtomic(instruction))
            check_atomic(f, instruction);
        break;
    case LLVMAlloca:
        if (!nd_llvm_is_fixed_variable(instruction))
            nd_frontend_error(f, instruction, "private memory must have a fixed size");
        break;
    case LLVMIndirectBr:
        nd_frontend_error(f, instruction, "a computed goto is not supported");
    case LLVMVAArg:
        nd_frontend_error(f, instruction, "variable arguments are not supported");
    default:
        break;
    }
}
