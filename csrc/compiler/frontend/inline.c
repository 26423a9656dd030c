// Inlines every call, having made sure that this can be done and will end.
#include "compiler/frontend/frontend.h"

typedef struct {
    nd_frontend *frontend;
    bool is_user_code;
    nd_map sizes; // of functions, with their calls inlined
} call_walk;

#define IN_PROGRESS SIZE_MAX

static size_t inlined_size(call_walk *walk, LLVMValueRef function, LLVMValueRef call) {
    nd_frontend *f = walk->frontend;
    size_t *size = nd_map_get(&walk->sizes, function);
    if (size && *size == IN_PROGRESS)
        nd_frontend_error(f, call, "this call of '%s' is recursive, which is not allowed in a kernel",
                          nd_readable_name(f, function));
    if (size)
        return *size;
    size = ND_NEW(&f->scratch, size_t, 1);
    *size = IN_PROGRESS;
    nd_map_put(&walk->sizes, function, size);

    size_t total = 0;
    ND_EACH_INSTRUCTION_OF (instruction, function) {
        if (walk->is_user_code)
            nd_check_instruction(f, instruction);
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
            nd_frontend_error(f, *kernel,
                              "with the calls in '%s' inlined, the program exceeds the limit of %d instructions",
                              nd_name_of(*kernel), ND_MAX_INSTRUCTIONS);
    }
    ND_EACH (kernel, f->kernels)
        if (!nd_llvm_inline_calls(*kernel))
            nd_frontend_error(f, *kernel, "'%s' calls a function that cannot be inlined", nd_name_of(*kernel));
}

void nd_inline_user_functions(nd_frontend *f) {
    inline_calls(f, true);
}

void nd_inline_builtins(nd_frontend *f) {
    inline_calls(f, false);
}
