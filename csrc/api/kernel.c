// Creating and describing kernels.
#include "api/info.h"
#include "base/numbers.h"
#include "core/program.h"
#include "core/remote.h"

#include <string.h>

// On success the caller must end its use of the program.
static cl_int use_executable(cl_program program, const nd_binary **binary) {
    ND_CHECK(program, ND_PROGRAM);
    if (nd_program_use(program) != CL_SUCCESS)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    const nd_build *build = nd_program_executable(program);
    if (!build) {
        nd_program_end_use(program);
        return ND_REFUSE(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    }
    *binary = build->binary;
    return CL_SUCCESS;
}

static cl_int find_and_create(cl_program program, const nd_binary *binary, const char *name, cl_kernel *result) {
    ND_REQUIRE(name, CL_INVALID_VALUE, "the kernel's name is null");
    for (size_t i = 0; i < binary->kernel_count; i++)
        if (!strcmp(binary->kernels[i].name, name))
            return nd_kernel_create(program, i, result);
    return ND_REFUSE(CL_INVALID_KERNEL_NAME, "the program has no kernel named '%s'", name);
}

static cl_int create_kernel(cl_program program, const char *name, cl_kernel *result) {
    const nd_binary *binary;
    ND_TRY(use_executable(program, &binary));
    cl_int status = find_and_create(program, binary, name, result);
    nd_program_end_use(program);
    return status;
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *error) {
    ND_RETURN_CREATED(cl_kernel, error, create_kernel, program, kernel_name);
}

static cl_int create_all(cl_program program, size_t count, cl_uint capacity, cl_kernel *kernels) {
    ND_REQUIRE(capacity >= count, CL_INVALID_VALUE, "the program has %zu kernels, but there is room for %u", count,
               capacity);
    for (size_t i = 0; i < count; i++) {
        cl_int status = nd_kernel_create(program, i, &kernels[i]);
        if (status != CL_SUCCESS) {
            while (i)
                clReleaseKernel(kernels[--i]);
            return status;
        }
    }
    return CL_SUCCESS;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *num_kernels) {
    const nd_binary *binary;
    ND_TRY(use_executable(program, &binary));
    cl_int status = kernels ? create_all(program, binary->kernel_count, capacity, kernels) : CL_SUCCESS;
    if (num_kernels && status == CL_SUCCESS)
        *num_kernels = (cl_uint)binary->kernel_count;
    nd_program_end_use(program);
    return status;
}

static cl_int clone_kernel(cl_kernel kernel, cl_kernel *result) {
    ND_CHECK(kernel, ND_KERNEL);
    return nd_kernel_clone(kernel, result);
}

cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int *error) {
    ND_RETURN_CREATED(cl_kernel, error, clone_kernel, source_kernel);
}

cl_int clRetainKernel(cl_kernel kernel) {
    return nd_retain_handle(kernel, ND_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel) {
    return nd_release_handle(kernel, ND_KERNEL);
}

const nd_signature *ndrange_kernel_signature(cl_kernel kernel) {
    return nd_is_handle(kernel, ND_KERNEL) ? kernel->signature : NULL;
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value, size_t *size) {
    ND_CHECK(kernel, ND_KERNEL);
    nd_info info = {capacity, value, size};
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return nd_answer_text(info, kernel->signature->name);
    case CL_KERNEL_NUM_ARGS:
        return ND_ANSWER(info, cl_uint, (cl_uint)kernel->signature->parameter_count);
    case CL_KERNEL_REFERENCE_COUNT:
        return ND_ANSWER(info, cl_uint, nd_handle_count(kernel));
    case CL_KERNEL_CONTEXT:
        return ND_ANSWER(info, cl_context, kernel->program->context);
    case CL_KERNEL_PROGRAM:
        return ND_ANSWER(info, cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return nd_answer_text(info, kernel->program->source ? kernel->signature->attributes : NULL);
    default:
        return nd_refuse_query(name);
    }
}

// A null device means the program's only one.
static cl_int find_device(cl_kernel kernel, cl_device_id *device) {
    ND_CHECK(kernel, ND_KERNEL);
    const nd_device_list *devices = kernel->program->devices;
    if (!*device && nd_device_list_count(devices) == 1)
        *device = devices->first->device;
    return nd_device_list_check(devices, *device, "kernel");
}

static cl_int ask_remote(cl_kernel kernel, cl_device_id device, nd_kernel_question question, nd_info info) {
    const nd_binary *binary;
    ND_TRY(nd_program_executable_for(kernel->program, device, &binary));
    return device->remote->describe_kernel(binary, kernel, &question, info.capacity, info.value, info.size);
}

static size_t required_group_size(cl_kernel kernel) {
    const size_t *required = kernel->signature->required_local_size;
    return required[0] * required[1] * required[2];
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t capacity,
                                void *value, size_t *size) {
    ND_TRY(find_device(kernel, &device));
    const nd_device_limits *limits = device->limits;
    nd_info info = {capacity, value, size};
    if (device->remote)
        return ask_remote(kernel, device, (nd_kernel_question){.name = name}, info);
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return ND_ANSWER(info, size_t, limits->max_group_size);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return nd_answer_bytes(info, kernel->signature->required_local_size, sizeof(size_t[3]));
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return ND_ANSWER(info, cl_ulong, nd_kernel_local_bytes(kernel, kernel->arguments));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return ND_ANSWER(info, size_t, limits->sub_group_size);
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return ND_ANSWER(info, cl_ulong, kernel->signature->private_bytes);
    default:
        return nd_refuse_query(name);
    }
}

// Answers with a local size of as many dimensions as fit in `info`, or with zeros if none has that many sub-groups.
static cl_int answer_local_size(cl_kernel kernel, const nd_device_limits *limits, size_t sub_groups, nd_info info) {
    size_t local[3] = {0}, required = required_group_size(kernel);
    if (required && ND_DIVIDE_UP(required, limits->sub_group_size) == sub_groups) {
        memcpy(local, kernel->signature->required_local_size, sizeof local);
    } else if (!required && sub_groups && sub_groups <= limits->max_group_size / limits->sub_group_size) {
        local[0] = sub_groups * limits->sub_group_size;
        local[1] = local[2] = 1;
    }
    size_t dimensions = info.capacity ? ND_MAX(ND_MIN(info.capacity / sizeof *local, 3), 1) : 3;
    return nd_answer_bytes(info, local, dimensions * sizeof *local);
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                               const void *input_value, size_t capacity, void *value, size_t *size) {
    ND_TRY(find_device(kernel, &device));
    const nd_device_limits *limits = device->limits;
    const size_t *input = input_value;
    size_t input_count = input && input_size % sizeof *input == 0 ? input_size / sizeof *input : 0, items = 1;
    nd_info info = {capacity, value, size};
    if (device->remote)
        return ask_remote(kernel, device, (nd_kernel_question){name, true, input_size, input_value}, info);
    switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
        ND_REQUIRE(input_count >= 1 && input_count <= 3, CL_INVALID_VALUE, "the input must be a local size");
        for (size_t i = 0; i < input_count; i++)
            items *= input[i];
        return name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE
                   ? ND_ANSWER(info, size_t, ND_DIVIDE_UP(items, limits->sub_group_size))
                   : ND_ANSWER(info, size_t, ND_MIN(items, limits->sub_group_size));
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        ND_REQUIRE(input_count == 1, CL_INVALID_VALUE, "the input must be a number of sub-groups");
        return answer_local_size(kernel, limits, *input, info);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
        return ND_ANSWER(info, size_t, limits->max_group_size / limits->sub_group_size);
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
        return ND_ANSWER(info, size_t, 0);
    default:
        return nd_refuse_query(name);
    }
}
