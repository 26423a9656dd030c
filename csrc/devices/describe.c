#include "devices/describe.h"

#include "core/program.h"

#include <stdlib.h>

static nd_build_result compile(const nd_recipe *recipe) {
    nd_header *headers = calloc(recipe->header_count + (size_t)1, sizeof *headers);
    if (!headers)
        return (nd_build_result){.status = ND_BUILD_OUT_OF_MEMORY};
    for (cl_uint i = 0; i < recipe->header_count; i++)
        headers[i] =
            (nd_header){recipe->header_names[i], {recipe->headers[i]->source, recipe->headers[i]->source_size}};
    nd_build_result result =
        nd_program_compile((nd_text){recipe->text, recipe->text_size}, recipe->options, headers, recipe->header_count);
    free(headers);
    return result;
}

static nd_build_result link_inputs(const nd_recipe *recipe, nd_program_finder *program_of) {
    const nd_program **inputs = (const nd_program **)calloc(recipe->input_count, sizeof *inputs);
    if (!inputs)
        return (nd_build_result){.status = ND_BUILD_OUT_OF_MEMORY};
    for (cl_uint i = 0; i < recipe->input_count; i++)
        inputs[i] = program_of(recipe->inputs[i]);
    nd_build_result result = nd_program_link(inputs, recipe->input_count, recipe->options);
    free((void *)inputs);
    return result;
}

static nd_build_result follow(const nd_recipe *recipe, nd_program_finder *program_of) {
    switch (recipe->step) {
    case ND_STEP_BUILD:
        return nd_program_build((nd_text){recipe->text, recipe->text_size}, recipe->options,
                                recipe->input_count ? program_of(recipe->inputs[0]) : NULL);
    case ND_STEP_COMPILE:
        return compile(recipe);
    case ND_STEP_LINK:
        return link_inputs(recipe, program_of);
    case ND_STEP_LOAD:
        return nd_program_load(recipe->text, recipe->text_size);
    default:
        return nd_program_rebuild(program_of(recipe->inputs[0]), recipe->options);
    }
}

cl_int nd_describe(const nd_recipe *recipe, nd_program_finder *program_of, nd_binary *binary, nd_program **program,
                   char **log) {
    static const cl_int errors[] = {
        [ND_BUILD_INVALID_OPTIONS] = CL_INVALID_BUILD_OPTIONS,
        [ND_BUILD_INVALID_BINARY] = CL_INVALID_BINARY,
        [ND_BUILD_FAILED] = CL_BUILD_PROGRAM_FAILURE,
        [ND_BUILD_OUT_OF_MEMORY] = CL_OUT_OF_HOST_MEMORY,
    };
    static const cl_program_binary_type types[] = {
        [ND_PROGRAM_OBJECT] = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        [ND_PROGRAM_LIBRARY] = CL_PROGRAM_BINARY_TYPE_LIBRARY,
        [ND_PROGRAM_EXECUTABLE] = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
    };
    nd_build_result result = follow(recipe, program_of);
    *log = result.log;
    if (result.status != ND_BUILD_OK)
        return errors[result.status];
    const nd_description *description = nd_program_description(result.program);
    *program = result.program;
    *binary = (nd_binary){
        .type = types[nd_program_kind_of(result.program)],
        .is_built = nd_program_module(result.program),
        .kernel_count = description->kernel_count,
        .kernels = description->kernels,
        .description = description,
    };
    return CL_SUCCESS;
}
