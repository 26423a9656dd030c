// A kernel object: the arguments that have been set for its next launch.
#include "core/lock.h"
#include "core/program.h"

#include <stdlib.h>
#include <string.h>

static void destroy_kernel(void *self) {
    cl_kernel kernel = self;
    free(kernel->arguments);
    free(kernel->is_set);
    free(kernel->values);
    nd_program_end_use(kernel->program);
    nd_release(kernel->program);
}

static size_t value_size(const nd_parameter *parameter) {
    return parameter->kind == ND_PARAMETER_VALUE ? parameter->type->size : 0;
}

cl_int nd_kernel_create(cl_program program, size_t index, cl_kernel *result) {
    const nd_binary *binary = nd_program_executable(program)->binary;
    const nd_signature *signature = &binary->kernels[index];
    size_t count = signature->parameter_count, value_bytes = 0;
    for (size_t i = 0; i < count; i++)
        value_bytes += value_size(&signature->parameters[i]);

    cl_kernel kernel = malloc(sizeof *kernel);
    ND_REQUIRE_MEMORY(kernel);
    *kernel = (struct _cl_kernel){
        .object = ND_OBJECT(ND_KERNEL, destroy_kernel),
        .program = nd_retain(program),
        .signature = signature,
        .index = index,
        .arguments = calloc(count + 1, sizeof(nd_argument)),
        .argument_count = count,
        .unset_count = count,
        .is_set = calloc(count + 1, sizeof(bool)),
        .values = malloc(value_bytes + 1),
    };
    nd_lock();
    program->users++;
    if (!program->reported)
        program->reported = calloc(binary->kernel_count, sizeof *program->reported);
    bool has_memory = program->reported && kernel->arguments && kernel->is_set && kernel->values;
    nd_unlock();
    if (!has_memory) {
        nd_release_handle(kernel, ND_KERNEL);
        return ND_OUT_OF_MEMORY();
    }
    for (size_t i = 0, offset = 0; i < count; offset += value_size(&signature->parameters[i++]))
        kernel->arguments[i].pointer = kernel->values + offset;
    *result = kernel;
    return CL_SUCCESS;
}

void nd_kernel_set(cl_kernel kernel, size_t index, nd_argument argument) {
    if (argument.kind == ND_ARGUMENT_VALUE)
        argument.pointer = memcpy(kernel->arguments[index].pointer, argument.pointer, argument.size);
    kernel->arguments[index] = argument;
    kernel->unset_count -= !kernel->is_set[index];
    kernel->is_set[index] = true;
}

static cl_int resize_arguments(cl_kernel kernel, size_t count) {
    nd_argument *arguments = reallocarray(kernel->arguments, count + 1, sizeof *arguments);
    ND_REQUIRE_MEMORY(arguments);
    kernel->arguments = arguments;
    kernel->argument_count = count;
    return CL_SUCCESS;
}

cl_int nd_kernel_set_indirect(cl_kernel kernel, void *const *pointers, size_t count) {
    size_t own = kernel->signature->parameter_count;
    ND_TRY(resize_arguments(kernel, own + count));
    for (size_t i = 0; i < count; i++)
        kernel->arguments[own + i] = (nd_argument){.kind = ND_ARGUMENT_SVM, .pointer = pointers[i]};
    return CL_SUCCESS;
}

cl_int nd_kernel_clone(cl_kernel kernel, cl_kernel *result) {
    cl_kernel clone;
    ND_TRY(nd_kernel_create(kernel->program, kernel->index, &clone));
    if (resize_arguments(clone, kernel->argument_count) != CL_SUCCESS) {
        nd_release_handle(clone, ND_KERNEL);
        return CL_OUT_OF_HOST_MEMORY;
    }
    for (size_t i = 0; i < kernel->argument_count; i++) {
        if (i >= kernel->signature->parameter_count)
            clone->arguments[i] = kernel->arguments[i];
        else if (kernel->is_set[i])
            nd_kernel_set(clone, i, kernel->arguments[i]);
    }
    *result = clone;
    return CL_SUCCESS;
}

size_t nd_kernel_local_bytes(cl_kernel kernel, const nd_argument *arguments) {
    size_t bytes = kernel->signature->local_bytes;
    for (size_t i = 0; i < kernel->signature->parameter_count; i++)
        if (arguments[i].kind == ND_ARGUMENT_LOCAL && __builtin_add_overflow(bytes, arguments[i].size, &bytes))
            return SIZE_MAX;
    return bytes;
}
