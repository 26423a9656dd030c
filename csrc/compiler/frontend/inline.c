// Inlines every call, having made sure that this can be done and will end.
#include "compiler/frontend/frontend.h"

#include <stdlib.h>

typedef struct {
    nd_frontend *frontend;
    bool is_user_code;
    nd_map sizes; // of functions, with their calls inlined
} call_walk;

#define IN_PROGRESS SIZE_MAX

static const char *readable_name(nd_frontend *f, LLVMValueRef function) {
    char *demangled = nd_llvm_demangle(nd_name_of(function));
    char text[256];
    (void)snprintf(text, sizeof text, "%s", demangled ? demangled : nd_name_of(function));
    free(demangled);
    return nd_arena_format(&f->scratch, "%s", text);
}

// Clang's own __builtin_ functions reach intrinsics that expose the stack or the machine.
static bool is_harmless_intrinsic(LLVMValueRef call) {
    static const char *const harmless[] = {"llvm.memcpy.", "llvm.memmove.",  "llvm.memset.",  "llvm.assume",
                                           "llvm.trap",    "llvm.debugtrap", "llvm.prefetch."};
    for (size_t i = 0; i < ND_COUNT(harmless); i++)
        if (nd_calls(call, harmless[i]))
            return true;
    for (unsigned i = 0; i < nd_operand_count(call); i++)
        if (nd_is_kind(LLVMGetOperand(call, i), LLVMPointerTypeKind))
            return false;
    return nd_operand_count(call) && !nd_is_kind(call, LLVMPointerTypeKind) && !nd_is_kind(call, LLVMVoidTypeKind);
}

static void check_user_call(nd_frontend *f, LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee))
        nd_frontend_error(f, call, "inline assembly is not supported");
    if (!LLVMIsAFunction(callee))
        nd_frontend_error(f, call, "function pointers and blocks are not supported");
    if (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee))
        nd_frontend_error(f, call, "this call does not match the definition of '%s'", readable_name(f, callee));
    if (LLVMGetIntrinsicID(callee)) {
        if (!is_harmless_intrinsic(call))
            nd_frontend_error(f, call, "this builtin (%s) is not supported", nd_name_of(callee));
    } else if (LLVMIsDeclaration(callee)) {
        const char *name = nd_name_of(callee);
        if (strcmp(name, "printf") != 0 && strcmp(name, "__translate_sampler_initializer") != 0 && !nd_is_builtin(name))
            nd_frontend_error(f, call, "undefined function '%s'", readable_name(f, callee));
    }
}

static void check_user_instruction(nd_frontend *f, LLVMValueRef instruction) {
    if (LLVMIsACallInst(instruction) || LLVMIsACallBrInst(instruction))
        check_user_call(f, instruction);
    else if (LLVMIsAIndirectBrInst(instruction))
        nd_frontend_error(f, instruction, "a computed goto is not supported");
    else if (LLVMIsAAllocaInst(instruction) && !nd_llvm_is_fixed_variable(instruction))
        nd_frontend_error(f, instruction, "private memory must have a fixed size");
}

static size_t inlined_size(call_walk *walk, LLVMValueRef function, LLVMValueRef call) {
    nd_frontend *f = walk->frontend;
    size_t *size = nd_map_get(&walk->sizes, function);
    if (size && *size == IN_PROGRESS)
        nd_frontend_error(f, call, "this call of '%s' is recursive, which is not allowed in a kernel",
                          readable_name(f, function));
    if (size)
        return *size;
    size = ND_NEW(&f->scratch, size_t, 1);
    *size = IN_PROGRESS;
    nd_map_put(&walk->sizes, function, size);

    size_t total = 0;
    ND_EACH_INSTRUCTION_OF (instruction, function) {
        if (walk->is_user_code)
            check_user_instruction(f, instruction);
        total++;
        if (LLVMIsACallInst(instruction))
            total += inlined_size(walk, LLVMGetCalledValue(instruction), instruction);
    }
    *size = ND_MIN(total, (size_t)ND_MAX_INSTRUCTIONS + 1);
    return *size;
}

static void inline_calls(nd_frontend *f, bool is_user_code) {
    call_walk walk = {.frontend = f, .is_user_code = is_user_code, .sizes = {.arena = &f->scratch}};
    size_t total = 0;
    ND_EACH (kernel, f->kernels) {
        total += inlined_size(&walk, *kernel, NULL);
        if (total > ND_MAX_INSTRUCTIONS)
            nd_frontend_error(f, NULL,
                              "with the calls in '%s' inlined, the program exceeds the limit of %d instructions",
                              nd_name_of(*kernel), ND_MAX_INSTRUCTIONS);
    }
    ND_EACH (kernel, f->kernels)
        if (!nd_llvm_inline_calls(*kernel))
            nd_frontend_error(f, NULL, "'%s' calls a function that cannot be inlined", nd_name_of(*kernel));
}

void nd_inline_user_functions(nd_frontend *f) {
    inline_calls(f, true);
}

void nd_inline_builtins(nd_frontend *f) {
    inline_calls(f, false);
}
