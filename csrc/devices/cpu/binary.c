// A binary of the CPU device is a described program, and the code that is generated for its kernels.
#include "devices/cpu/hooks.h"
#include "devices/describe.h"

#include <stdlib.h>

static const nd_program *program_of(const nd_binary *binary) {
    return ((const nd_cpu_binary *)binary)->program;
}

static void destroy_program(void *program) {
    nd_program_destroy(program);
}

cl_int nd_cpu_make_binary(cl_device_id device, const nd_recipe *recipe, nd_binary **binary, char **log) {
    (void)device;
    nd_binary described;
    nd_program *program;
    ND_TRY(nd_describe(recipe, program_of, &described, &program, log));
    const nd_module *module = nd_program_module(program);
    nd_cpu_binary *made = malloc(sizeof *made);
    nd_module_holder holder = {module, program, destroy_program, described.description->variable_bytes};
    nd_cpu_program *code = made && module ? nd_cpu_program_for(holder) : NULL;
    if (!made || (module && !code)) {
        free(made);
        nd_program_destroy(program);
        return CL_OUT_OF_HOST_MEMORY;
    }
    *made = (nd_cpu_binary){described, program, code};
    *binary = &made->binary;
    return CL_SUCCESS;
}

size_t nd_cpu_save_binary(const nd_binary *binary, void *bytes) {
    return nd_program_save(program_of(binary), bytes);
}

void nd_cpu_destroy_binary(nd_binary *binary) {
    nd_cpu_binary *own = (nd_cpu_binary *)binary;
    if (!own->code || own->code->holder.owner != own->program)
        nd_program_destroy(own->program);
    if (own->code)
        nd_cpu_program_release(own->code);
    free(own);
}
