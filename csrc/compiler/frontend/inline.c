// Inlines every call that can run, having made sure that this can be done and will end.
#include "compiler/frontend/frontend.h"
#include "compiler/llvm/inlining.h"

// `is_checked` has a flag for each function that has been entered.
static void check_function(nd_frontend *f, nd_map *is_checked, LLVMValueRef function, LLVMValueRef call) {
    bool *is_done = nd_map_get(is_checked, function);
    if (is_done && !*is_done)
        nd_frontend_error(f, call, "this call of '%s' is recursive, which is not allowed in a kernel",
                          nd_readable_name(f, function));
    if (is_done)
        return;
    is_done = ND_NEW(&f->scratch, bool, 1);
    nd_map_put(is_checked, function, is_done);
    ND_EACH_INSTRUCTION_OF (instruction, function) {
        nd_check_instruction(f, instruction);
        if (LLVMIsACallInst(instruction))
            check_function(f, is_checked, LLVMGetCalledValue(instruction), instruction);
    }
    *is_done = true;
}

static size_t inline_into(nd_frontend *f, LLVMValueRef kernel, bool are_builtins) {
    size_t size;
    nd_inlining result = nd_llvm_inline_calls(kernel, are_builtins, ND_MAX_INSTRUCTIONS, &size);
    if (result == ND_INLINING_FAILED)
        nd_frontend_error(f, kernel, "'%s' calls a function that cannot be inlined", nd_name_of(kernel));
    if (result == ND_INLINING_TOO_LARGE)
        nd_frontend_error(f, kernel, "with its calls inlined, '%s' exceeds the limit of %d instructions",
                          nd_name_of(kernel), ND_MAX_INSTRUCTIONS);
    return size;
}

static void inline_calls(nd_frontend *f, bool are_builtins) {
    size_t total = 0;
    ND_EACH (kernel, f->kernels) {
        total += inline_into(f, *kernel, are_builtins);
        if (total > ND_MAX_PROGRAM_INSTRUCTIONS)
            nd_frontend_error(f, *kernel,
                              "with the calls in '%s' inlined, the program exceeds the limit of %d instructions",
                              nd_name_of(*kernel), ND_MAX_PROGRAM_INSTRUCTIONS);
    }
}

void nd_inline_user_functions(nd_frontend *f) {
    nd_map is_checked = {.arena = &f->scratch};
    ND_EACH (kernel, f->kernels)
        check_function(f, &is_checked, *kernel, NULL);
    inline_calls(f, false);
}

void nd_inline_builtins(nd_frontend *f) {
    inline_calls(f, true);
}
