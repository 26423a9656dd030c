// Creating, building and describing programs.
#include "core/program.h"

#include "api/info.h"
#include "core/lock.h"

#include <stdlib.h>
#include <string.h>

typedef void(CL_CALLBACK *build_callback)(cl_program program, void *user_data);

static size_t length_of(const char **strings, const size_t *lengths, cl_uint i) {
    return lengths && lengths[i] ? lengths[i] : strlen(strings[i]);
}

static cl_int create_with_source(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                 cl_program *result) {
    ND_CHECK(context, ND_CONTEXT);
    ND_REQUIRE(count && strings, CL_INVALID_VALUE, "there is no source");
    size_t size = 1;
    for (cl_uint i = 0; i < count; i++) {
        ND_REQUIRE(strings[i], CL_INVALID_VALUE, "string %u of the source is null", i);
        ND_REQUIRE_MEMORY(!__builtin_add_overflow(size, length_of(strings, lengths, i), &size));
    }
    char *source = malloc(size), *end = source;
    ND_REQUIRE_MEMORY(source);
    // Programs often count a string's terminator in its length.
    for (cl_uint i = 0; i < count; i++) {
        size_t length = length_of(strings, lengths, i);
        while (length && !strings[i][length - 1])
            length--;
        end = mempcpy(end, strings[i], length);
    }
    *end = '\0';
    cl_int status = nd_program_create(context, ND_ORIGIN_SOURCE, 0, NULL, result);
    if (status != CL_SUCCESS) {
        free(source);
        return status;
    }
    (*result)->source = source;
    (*result)->source_size = (size_t)(end - source);
    return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                     cl_int *error) {
    ND_RETURN_CREATED(cl_program, error, create_with_source, context, count, strings, lengths);
}

static cl_int check_devices(const nd_device_list *allowed, const char *owner, cl_uint count,
                            const cl_device_id *devices) {
    ND_REQUIRE(!count == !devices, CL_INVALID_VALUE, "a device list and its length must be given together");
    for (cl_uint i = 0; i < count; i++)
        ND_TRY(nd_device_list_check(allowed, devices[i], owner));
    return CL_SUCCESS;
}

static cl_int check_context_devices(cl_context context, cl_uint count, const cl_device_id *devices) {
    ND_CHECK(context, ND_CONTEXT);
    ND_REQUIRE(count, CL_INVALID_VALUE, "the device list is empty");
    return check_devices(&context->devices, "context", count, devices);
}

static cl_int load(cl_program program, cl_device_id device, const unsigned char *binary, size_t size) {
    ND_REQUIRE(binary && size, CL_INVALID_VALUE, "a binary is null or empty");
    return nd_program_make(program, (nd_recipe){ND_STEP_LOAD, (const char *)binary, .text_size = size}, NULL, 1,
                           &device);
}

static cl_int create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices, const size_t *lengths,
                                 const unsigned char **binaries, cl_int *binary_status, cl_program *result) {
    ND_TRY(check_context_devices(context, count, devices));
    ND_REQUIRE(lengths && binaries, CL_INVALID_VALUE, "the binaries or their lengths are null");
    cl_program program;
    ND_TRY(nd_program_create(context, ND_ORIGIN_BINARY, count, devices, &program));
    cl_int failure = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        cl_int status = load(program, devices[i], binaries[i], lengths[i]);
        failure = status == CL_SUCCESS ? failure : status;
        if (binary_status)
            binary_status[i] = status;
    }
    if (failure == CL_SUCCESS)
        *result = program;
    else
        clReleaseProgram(program);
    return failure;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                                     const size_t *lengths, const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *error) {
    ND_RETURN_CREATED(cl_program, error, create_with_binary, context, num_devices, device_list, lengths, binaries,
                      binary_status);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                                             const char *kernel_names, cl_int *error) {
    cl_int status = check_context_devices(context, num_devices, device_list);
    if (status == CL_SUCCESS)
        status =
            ND_REFUSE(CL_INVALID_VALUE, "no device has the built-in kernels '%s'", kernel_names ? kernel_names : "");
    nd_set_error(error, status);
    return NULL;
}

cl_int clRetainProgram(cl_program program) {
    return nd_retain_handle(program, ND_PROGRAM);
}

cl_int clReleaseProgram(cl_program program) {
    return nd_release_handle(program, ND_PROGRAM);
}

// Builds always block, so the callback comes before the call returns.
static cl_int make(cl_program program, nd_recipe recipe, const cl_program *inputs, cl_uint device_count,
                   const cl_device_id *devices, build_callback notify, void *user_data) {
    ND_TRY(check_devices(program->devices, "program", device_count, devices));
    ND_REQUIRE(notify || !user_data, CL_INVALID_VALUE, "there is user data but no callback");
    recipe.text = program->source;
    recipe.text_size = program->source_size;
    cl_int status = nd_program_make(program, recipe, inputs, device_count, devices);
    if (notify && status != CL_INVALID_OPERATION && (!inputs || status != CL_INVALID_LINKER_OPTIONS))
        notify(program, user_data);
    return status;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list, const char *options,
                      build_callback notify, void *user_data) {
    ND_CHECK(program, ND_PROGRAM);
    ND_REQUIRE(program->origin != ND_ORIGIN_LINK, CL_INVALID_OPERATION, "a linked program cannot be built again");
    nd_recipe recipe = {program->source ? ND_STEP_BUILD : ND_STEP_REBUILD, .options = options};
    return make(program, recipe, NULL, num_devices, device_list, notify, user_data);
}

cl_int ndrange_build_sharing(cl_program program, const char *options, cl_program other) {
    ND_CHECK(program, ND_PROGRAM);
    ND_CHECK(other, ND_PROGRAM);
    ND_REQUIRE(program->source, CL_INVALID_OPERATION, "the program has no source to build");
    ND_REQUIRE(other->context == program->context, CL_INVALID_CONTEXT, "the other program belongs to another context");
    nd_recipe recipe = {ND_STEP_BUILD, .options = options, .input_count = 1};
    return make(program, recipe, &other, 1, &(cl_device_id){nd_cpu_device()}, NULL, NULL);
}

cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list, const char *options,
                        cl_uint header_count, const cl_program *headers, const char **header_names,
                        build_callback notify, void *user_data) {
    ND_CHECK(program, ND_PROGRAM);
    ND_REQUIRE(!header_count == !headers && !header_count == !header_names, CL_INVALID_VALUE,
               "headers, their names and their number must be given together");
    for (cl_uint i = 0; i < header_count; i++) {
        ND_CHECK(headers[i], ND_PROGRAM);
        ND_REQUIRE(header_names[i], CL_INVALID_VALUE, "header %u has no name", i);
        ND_REQUIRE(headers[i]->source, CL_INVALID_OPERATION, "header %u has no source", i);
    }
    ND_REQUIRE(program->source, CL_INVALID_OPERATION, "the program has no source to compile");
    nd_recipe recipe = {ND_STEP_COMPILE, .options = options, .header_count = header_count, .header_names = header_names,
                        .headers = headers};
    return make(program, recipe, NULL, num_devices, device_list, notify, user_data);
}

static cl_int link_programs(cl_context context, cl_uint device_count, const cl_device_id *devices, const char *options,
                            cl_uint count, const cl_program *inputs, build_callback notify, void *user_data,
                            cl_program *result) {
    ND_CHECK(context, ND_CONTEXT);
    ND_TRY(check_devices(&context->devices, "context", device_count, devices));
    ND_REQUIRE(count && inputs, CL_INVALID_VALUE, "there is nothing to link");
    for (cl_uint i = 0; i < count; i++) {
        ND_CHECK(inputs[i], ND_PROGRAM);
        ND_REQUIRE(inputs[i]->context == context, CL_INVALID_CONTEXT, "input %u belongs to another context", i);
    }
    cl_program program;
    ND_TRY(nd_program_create(context, ND_ORIGIN_LINK, device_count, devices, &program));
    nd_recipe recipe = {ND_STEP_LINK, .options = options, .input_count = count};
    cl_int status = make(program, recipe, inputs, 0, NULL, notify, user_data);
    program->object.leaves_header = status == CL_LINK_PROGRAM_FAILURE; // PyOpenCL releases such a program twice.
    if (status == CL_SUCCESS || status == CL_LINK_PROGRAM_FAILURE)     // A failed link has a log to read.
        *result = program;
    else
        clReleaseProgram(program);
    return status;
}

cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *device_list, const char *options,
                         cl_uint input_count, const cl_program *inputs, build_callback notify, void *user_data,
                         cl_int *error) {
    ND_RETURN_CREATED(cl_program, error, link_programs, context, num_devices, device_list, options, input_count, inputs,
                      notify, user_data);
}

static cl_int answer_binaries(cl_program program, nd_info info, bool wants_bytes) {
    cl_uint count = nd_device_list_count(program->devices), i = 0;
    ND_TRY(nd_answer_size(info, count * (wants_bytes ? sizeof(void *) : sizeof(size_t))));
    for (nd_device_entry *entry = program->devices->first; info.value && i < count; entry = entry->next, i++) {
        const nd_build *build = nd_program_find_build(program, entry->device);
        void *bytes = wants_bytes ? ((void **)info.value)[i] : NULL;
        size_t size = build && build->binary ? entry->device->backend->save_binary(build->binary, bytes) : 0;
        if (!wants_bytes)
            ((size_t *)info.value)[i] = size;
    }
    return CL_SUCCESS;
}

static cl_int answer_kernels(cl_program program, cl_program_info name, nd_info info) {
    const nd_build *build = nd_program_executable(program);
    ND_REQUIRE(build, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    const nd_binary *binary = build->binary;
    if (name == CL_PROGRAM_NUM_KERNELS)
        return ND_ANSWER(info, size_t, binary->kernel_count);
    if (!binary->kernel_count)
        return nd_answer_text(info, "");
    size_t size = 0;
    for (size_t i = 0; i < binary->kernel_count; i++)
        size += strlen(binary->kernels[i].name) + 1;
    ND_TRY(nd_answer_size(info, size));
    char *end = info.value;
    for (size_t i = 0; end && i < binary->kernel_count; i++) {
        end = stpcpy(end, binary->kernels[i].name);
        *end++ = i + 1 < binary->kernel_count ? ';' : '\0';
    }
    return CL_SUCCESS;
}

static cl_int describe_program(cl_program program, cl_program_info name, nd_info info) {
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return ND_ANSWER(info, cl_uint, nd_handle_count(program));
    case CL_PROGRAM_CONTEXT:
        return ND_ANSWER(info, cl_context, program->context);
    case CL_PROGRAM_NUM_DEVICES:
        return ND_ANSWER(info, cl_uint, nd_device_list_count(program->devices));
    case CL_PROGRAM_DEVICES:
        return nd_answer_devices(info, program->devices);
    case CL_PROGRAM_SOURCE:
        return nd_answer_bytes(info, program->source ? program->source : "", program->source_size + 1);
    case CL_PROGRAM_IL:
        return nd_answer_size(info, 0);
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        return answer_binaries(program, info, name == CL_PROGRAM_BINARIES);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return answer_kernels(program, name, info);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return ND_ANSWER(info, cl_bool, CL_FALSE);
    default:
        return nd_refuse_query(name);
    }
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t capacity, void *value, size_t *size) {
    ND_CHECK(program, ND_PROGRAM);
    nd_lock();
    cl_int status = describe_program(program, name, (nd_info){capacity, value, size});
    nd_unlock();
    return status;
}

static cl_int describe_build(const nd_build *build, cl_program_build_info name, nd_info info) {
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return ND_ANSWER(info, cl_build_status, build->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return nd_answer_text(info, build->options);
    case CL_PROGRAM_BUILD_LOG:
        return nd_answer_text(info, build->log);
    case CL_PROGRAM_BINARY_TYPE:
        return ND_ANSWER(info, cl_program_binary_type,
                         build->binary ? build->binary->type : CL_PROGRAM_BINARY_TYPE_NONE);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return ND_ANSWER(info, size_t, build->binary ? build->binary->description->variable_bytes : 0);
    default:
        return nd_refuse_query(name);
    }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t capacity,
                             void *value, size_t *size) {
    static const nd_build none = {.status = CL_BUILD_NONE};
    ND_CHECK(program, ND_PROGRAM);
    ND_TRY(nd_device_list_check(&program->context->devices, device, "program"));
    nd_lock();
    const nd_build *build = nd_program_find_build(program, device);
    cl_int status = describe_build(build ? build : &none, name, (nd_info){capacity, value, size});
    nd_unlock();
    return status;
}

const nd_description *ndrange_program_description(cl_program program) {
    if (!nd_is_handle(program, ND_PROGRAM))
        return NULL;
    nd_lock();
    const nd_build *build = nd_program_executable(program);
    const nd_description *description = build ? build->binary->description : NULL;
    nd_unlock();
    return description;
}

const nd_type *ndrange_program_type(cl_program program, const char *name) {
    const nd_description *description = name ? ndrange_program_description(program) : NULL;
    for (size_t i = 0; description && i < description->type_count; i++)
        if (!strcmp(description->types[i].name, name))
            return description->types[i].type;
    return NULL;
}
