#include "api/arguments.h"

#include "api/info.h"
#include "base/numbers.h"
#include "core/memory.h"

#include <string.h>

#define REQUIRE(condition, code, format, ...)                                                                          \
    ND_REQUIRE(condition, code, "%s, argument %s: " format, kernel->signature->name, parameter->name, ##__VA_ARGS__)

static bool is_image_of_type(cl_mem image, const char *type_name) {
    static const struct {
        cl_mem_object_type type;
        bool is_depth;
        const char *name;
    } types[] = {
        {CL_MEM_OBJECT_IMAGE1D, false, "image1d_t"},
        {CL_MEM_OBJECT_IMAGE1D_ARRAY, false, "image1d_array_t"},
        {CL_MEM_OBJECT_IMAGE1D_BUFFER, false, "image1d_buffer_t"},
        {CL_MEM_OBJECT_IMAGE2D, false, "image2d_t"},
        {CL_MEM_OBJECT_IMAGE2D, true, "image2d_depth_t"},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY, false, "image2d_array_t"},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY, true, "image2d_array_depth_t"},
        {CL_MEM_OBJECT_IMAGE3D, false, "image3d_t"},
    };
    for (size_t i = 0; i < ND_COUNT(types); i++)
        if (types[i].type == image->type &&
            (!types[i].is_depth || image->image.format.image_channel_order == CL_DEPTH) &&
            !strcmp(types[i].name, type_name))
            return true;
    return false;
}

static cl_int check_image(cl_kernel kernel, const nd_parameter *parameter, const nd_argument *argument) {
    cl_mem image = argument->memory;
    REQUIRE(argument->kind == ND_ARGUMENT_MEMORY && nd_is_handle(image, ND_MEMORY) &&
                is_image_of_type(image, parameter->base_type_name),
            CL_INVALID_MEM_OBJECT, "needs an %s", parameter->base_type_name);
    REQUIRE(image->context == kernel->program->context, CL_INVALID_CONTEXT, "the image belongs to another context");
    REQUIRE(parameter->access == ND_ACCESS_WRITE_ONLY || !(image->flags & CL_MEM_WRITE_ONLY), CL_INVALID_ARG_VALUE,
            "the kernel reads an image made with CL_MEM_WRITE_ONLY");
    REQUIRE(parameter->access == ND_ACCESS_READ_ONLY || !(image->flags & CL_MEM_READ_ONLY), CL_INVALID_ARG_VALUE,
            "the kernel writes an image made with CL_MEM_READ_ONLY");
    return CL_SUCCESS;
}

static cl_int check_pointer(cl_kernel kernel, const nd_parameter *parameter, const nd_argument *argument) {
    if (parameter->space == ND_SPACE_LOCAL) {
        REQUIRE(argument->kind == ND_ARGUMENT_LOCAL, CL_INVALID_ARG_VALUE, "a local pointer takes only a size");
        REQUIRE(argument->size, CL_INVALID_ARG_SIZE, "local memory cannot be empty");
    } else if (argument->kind != ND_ARGUMENT_MEMORY) {
        REQUIRE(argument->kind == ND_ARGUMENT_HOST || argument->kind == ND_ARGUMENT_SVM, CL_INVALID_ARG_VALUE,
                "needs a buffer");
        REQUIRE(argument->pointer || !argument->size, CL_INVALID_ARG_VALUE, "the pointer is null");
    } else if (argument->memory) {
        REQUIRE(nd_is_handle(argument->memory, ND_MEMORY) && argument->memory->type == CL_MEM_OBJECT_BUFFER,
                CL_INVALID_MEM_OBJECT, "needs a buffer that has not been released");
        REQUIRE(argument->memory->context == kernel->program->context, CL_INVALID_CONTEXT,
                "the buffer belongs to another context");
    }
    return CL_SUCCESS;
}

cl_int nd_check_argument(cl_kernel kernel, size_t index, const nd_argument *argument) {
    const nd_parameter *parameter = &kernel->signature->parameters[index];
    switch (parameter->kind) {
    case ND_PARAMETER_POINTER:
        return check_pointer(kernel, parameter, argument);
    case ND_PARAMETER_IMAGE:
        return check_image(kernel, parameter, argument);
    case ND_PARAMETER_SAMPLER:
        REQUIRE(argument->kind == ND_ARGUMENT_SAMPLER && nd_is_handle(argument->sampler, ND_SAMPLER),
                CL_INVALID_SAMPLER, "needs a sampler");
        REQUIRE(argument->sampler->context == kernel->program->context, CL_INVALID_CONTEXT,
                "the sampler belongs to another context");
        return CL_SUCCESS;
    default:
        REQUIRE(argument->kind == ND_ARGUMENT_VALUE && argument->pointer, CL_INVALID_ARG_VALUE,
                "needs a value of type %s", parameter->type_name);
        REQUIRE(argument->size == parameter->type->size, CL_INVALID_ARG_SIZE, "%s has %zu bytes, not %zu",
                parameter->type_name, parameter->type->size, argument->size);
        return CL_SUCCESS;
    }
}

static cl_int check_index(cl_kernel kernel, cl_uint index) {
    ND_CHECK(kernel, ND_KERNEL);
    ND_REQUIRE(index < kernel->signature->parameter_count, CL_INVALID_ARG_INDEX,
               "%s has %zu parameters, so none has the index %u", kernel->signature->name,
               kernel->signature->parameter_count, index);
    return CL_SUCCESS;
}

static cl_int set(cl_kernel kernel, cl_uint index, nd_argument argument) {
    ND_TRY(nd_check_argument(kernel, index, &argument));
    nd_kernel_set(kernel, index, argument);
    return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    ND_TRY(check_index(kernel, index));
    const nd_parameter *parameter = &kernel->signature->parameters[index];
    nd_argument argument = {.kind = ND_ARGUMENT_VALUE, .pointer = (void *)value, .size = size};
    if (parameter->kind == ND_PARAMETER_POINTER && parameter->space == ND_SPACE_LOCAL) {
        argument.kind = value ? ND_ARGUMENT_VALUE : ND_ARGUMENT_LOCAL;
    } else if (parameter->kind != ND_PARAMETER_VALUE) {
        REQUIRE(size == sizeof(cl_mem), CL_INVALID_ARG_SIZE, "a handle has %zu bytes, not %zu", sizeof(cl_mem), size);
        argument =
            (nd_argument){.kind = parameter->kind == ND_PARAMETER_SAMPLER ? ND_ARGUMENT_SAMPLER : ND_ARGUMENT_MEMORY};
        if (value)
            memcpy((void *)&argument.pointer, value, sizeof argument.pointer);
    }
    return set(kernel, index, argument);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *value) {
    ND_TRY(check_index(kernel, index));
    const nd_parameter *parameter = &kernel->signature->parameters[index];
    REQUIRE(parameter->kind == ND_PARAMETER_POINTER, CL_INVALID_ARG_VALUE, "is not a pointer");
    return set(kernel, index, (nd_argument){.kind = ND_ARGUMENT_SVM, .pointer = (void *)value});
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value) {
    ND_CHECK(kernel, ND_KERNEL);
    ND_REQUIRE(value || !size, CL_INVALID_VALUE, "the value is null");
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS && size % sizeof(void *) == 0)
        return nd_kernel_set_indirect(kernel, (void *const *)value, size / sizeof(void *));
    ND_REQUIRE(name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && size == sizeof(cl_bool), CL_INVALID_VALUE,
               "%#x is not a setting that takes %zu bytes", name, size);
    ND_REQUIRE(!*(const cl_bool *)value, CL_INVALID_OPERATION, "fine-grained system SVM is not supported");
    return CL_SUCCESS;
}

static cl_kernel_arg_type_qualifier qualifiers_of(const nd_parameter *parameter) {
    if (parameter->kind != ND_PARAMETER_POINTER)
        return CL_KERNEL_ARG_TYPE_NONE;
    return (parameter->is_const || parameter->space == ND_SPACE_CONSTANT ? CL_KERNEL_ARG_TYPE_CONST : 0) |
           (parameter->is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
           (parameter->is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity, void *value,
                          size_t *size) {
    static const cl_kernel_arg_address_qualifier spaces[] = {
        [ND_SPACE_PRIVATE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
        [ND_SPACE_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
        [ND_SPACE_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT,
        [ND_SPACE_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL,
    };
    static const cl_kernel_arg_access_qualifier accesses[] = {
        [ND_ACCESS_NONE] = CL_KERNEL_ARG_ACCESS_NONE,
        [ND_ACCESS_READ_ONLY] = CL_KERNEL_ARG_ACCESS_READ_ONLY,
        [ND_ACCESS_WRITE_ONLY] = CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
        [ND_ACCESS_READ_WRITE] = CL_KERNEL_ARG_ACCESS_READ_WRITE,
    };
    ND_TRY(check_index(kernel, index));
    // The specification always wants the option, but programs that give no options at all count on an answer.
    const char *options = kernel->program->source ? nd_program_executable(kernel->program)->options : NULL;
    ND_REQUIRE(!options || strstr(options, "-cl-kernel-arg-info"), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
               "the program was built without -cl-kernel-arg-info");
    const nd_parameter *parameter = &kernel->signature->parameters[index];
    nd_info info = {capacity, value, size};
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return ND_ANSWER(info, cl_kernel_arg_address_qualifier, spaces[parameter->space]);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return ND_ANSWER(info, cl_kernel_arg_access_qualifier, accesses[parameter->access]);
    case CL_KERNEL_ARG_TYPE_NAME:
        return nd_answer_text(info, parameter->type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return ND_ANSWER(info, cl_kernel_arg_type_qualifier, qualifiers_of(parameter));
    case CL_KERNEL_ARG_NAME:
        return nd_answer_text(info, parameter->name);
    default:
        return nd_refuse_query(name);
    }
}
