#include "compiler/frontend/frontend.h"

#include <assert.h>
#include <stdlib.h>

static void open_snapshot(nd_frontend *f, const void *input) {
    f->program->kind = ND_PROGRAM_EXECUTABLE;
    if (!nd_adopt_snapshot(f, *(const nd_text *)input))
        nd_frontend_refuse(f, ND_BUILD_INVALID_BINARY, NULL);
    nd_create_module(f);
    const nd_module *module = nd_program_module(f->program);
    for (const nd_signature *kernel = module->kernels; kernel < module->kernels + module->kernel_count; kernel++)
        for (size_t i = 0; i < kernel->parameter_count; i++)
            assert(strlen(kernel->parameters[i].type->name) < ((const nd_text *)input)->size);
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
    nd_build_result result = nd_frontend_run(open_snapshot, &(nd_text){bytes, size});
    nd_program_destroy(result.program);
    free(result.log);
    return 0;
}
