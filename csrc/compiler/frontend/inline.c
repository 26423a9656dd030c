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

void nd_check_reachable_code(nd_frontend *f) {
    nd_map is_checked = {.arena = &f->scratch};
    ND_EACH (kernel, f->kernels)
        check_function(f, &is_checked, *kernel, NULL);
}

static size_t inline_into(nd_frontend *f, LLVMValueRef kernel) {
    size_t size;
    nd_inlining result = nd_llvm_inline_calls(kernel, ND_MAX_INSTRUCTIONS, &size);
    if (result == ND_INLINING_FAILED)
        nd_frontend_error(f, kernel, "'%s' calls a function that cannot be inlined", nd_name_of(kernel));
    if (result == ND_INLINING_TOO_LARGE)
        nd_frontend_error(f, kernel, "with its calls inlined, '%s' exceeds the limit of %d instructions",
                          nd_name_of(kernel), ND_MAX_INSTRUCTIONS);
    return size;
}

// A kernel's variables are promoted once its calls are inlined, and LLVM's inliner would then fold its faults away. So
// other kernels call a copy of it as it was.
static void call_copy_instead(LLVMValueRef kernel) {
    if (!nd_llvm_is_used(kernel))
        return;
    LLVMValueRef copy = nd_llvm_copy_function(kernel);
    for (LLVMUseRef use = LLVMGetFirstUse(kernel), next; use; use = next) {
        next = LLVMGetNextUse(use);
        LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));
        if (call && use == LLVMGetOperandUse(call, (unsigned)LLVMGetNumOperands(call) - 1))
            LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1, copy);
    }
}

void nd_inline_calls(nd_frontend *f) {
    ND_EACH (kernel, f->kernels)
        call_copy_instead(*kernel);
    size_t total = 0;
    ND_EACH (kernel, f->kernels) {
        total += inline_into(f, *kernel);
        if (total > ND_MAX_PROGRAM_INSTRUCTIONS)
            nd_frontend_error(f, *kernel,
                              "with the calls in '%s' inlined, the program exceeds the limit of %d instructions",
                              nd_name_of(*kernel), ND_MAX_PROGRAM_INSTRUCTIONS);
    }
}
