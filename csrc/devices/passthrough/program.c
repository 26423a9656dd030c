#include "devices/passthrough/program.h"

#include "core/program.h"

#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static const nd_program *program_of(const nd_binary *binary) {
    return ((const nd_vendor_binary *)binary)->described;
}

// A failure is no error, since the driver may accept what our front end does not.
static void describe(nd_vendor_binary *made, const nd_recipe *recipe) {
    for (cl_uint i = 0; i < recipe->input_count; i++)
        if (!program_of(recipe->inputs[i]))
            return;
    char *log = NULL;
    cl_int status = nd_describe(recipe, program_of, &made->binary, &made->described, &log);
    free(log);
    if (status == CL_SUCCESS || recipe->step != ND_STEP_BUILD)
        return;
    nd_build_result scan = nd_program_scan((nd_text){recipe->text, recipe->text_size}, recipe->options);
    free(scan.log);
    made->scanned = scan.program;
    if (scan.program)
        made->binary.description = nd_program_description(scan.program);
}

static cl_int create_from_source(const nd_vendor *vendor, const char *prelude, const char *text, size_t size,
                                 cl_program *program) {
    size_t mark = strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) ? 0 : strlen(BYTE_ORDER_MARK);
    const char *parts[] = {prelude, text + mark, "\n"};
    const size_t sizes[] = {0, size - mark, 0};
    cl_int status;
    *program = vendor->cl->clCreateProgramWithSource(vendor->context, 3, parts, sizes, &status);
    ND_DRIVER_TRY(vendor, "take the source", status);
    return CL_SUCCESS;
}

static cl_int load(nd_vendor_binary *made, nd_span saved, nd_span *description) {
    const nd_vendor *vendor = made->vendor;
    nd_span theirs;
    ND_TRY(nd_vendor_split_saved(saved, description, &theirs));
    made->saved = (nd_span){memcpy(ND_NEW(&made->arena, char, saved.size), saved.start, saved.size), saved.size};
    cl_int status;
    made->program = vendor->cl->clCreateProgramWithBinary(vendor->context, 1, &vendor->id, &theirs.size,
                                                          (const unsigned char **)&theirs.start, NULL, &status);
    ND_REQUIRE(status == CL_SUCCESS, CL_INVALID_BINARY, "%s refuses the program binary; build it again from source",
               vendor->name);
    return CL_SUCCESS;
}

static cl_int compile(nd_vendor_binary *made, const nd_recipe *recipe, const char *options) {
    const nd_vendor *vendor = made->vendor;
    cl_uint count = 0;
    cl_program *headers = recipe->header_count ? ND_NEW(&made->arena, cl_program, recipe->header_count) : NULL;
    while (count < recipe->header_count &&
           create_from_source(vendor, "", recipe->headers[count]->source, recipe->headers[count]->source_size,
                              &headers[count]) == CL_SUCCESS)
        count++;
    cl_int status = count < recipe->header_count
                        ? CL_OUT_OF_HOST_MEMORY
                        : vendor->cl->clCompileProgram(made->program, 1, &vendor->id, options, count, headers,
                                                       (const char **)recipe->header_names, NULL, NULL);
    while (count)
        vendor->cl->clReleaseProgram(headers[--count]);
    return status;
}

static cl_int link_inputs(nd_vendor_binary *made, const nd_recipe *recipe, const char *options) {
    const nd_vendor *vendor = made->vendor;
    cl_program *inputs = ND_NEW(&made->arena, cl_program, recipe->input_count);
    for (cl_uint i = 0; i < recipe->input_count; i++)
        inputs[i] = ((const nd_vendor_binary *)recipe->inputs[i])->program;
    cl_int status;
    made->program = vendor->cl->clLinkProgram(vendor->context, 1, &vendor->id, options, recipe->input_count, inputs,
                                              NULL, NULL, &status);
    return status;
}

static const char *read_log(nd_vendor_binary *made) {
    const nd_vendor *vendor = made->vendor;
    size_t size = 0;
    if (made->program)
        vendor->cl->clGetProgramBuildInfo(made->program, vendor->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = ND_NEW(&made->arena, char, size + 1);
    if (size)
        vendor->cl->clGetProgramBuildInfo(made->program, vendor->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log + strspn(log, " \n");
}

static cl_int run_compiler(nd_vendor_binary *made, const nd_recipe *recipe, const char *options, const char **log) {
    const nd_vendor *vendor = made->vendor;
    cl_int status = recipe->step == ND_STEP_LINK ? link_inputs(made, recipe, options)
                    : recipe->step == ND_STEP_COMPILE
                        ? compile(made, recipe, options)
                        : vendor->cl->clBuildProgram(made->program, 1, &vendor->id, options, NULL, NULL);
    const char *text = read_log(made);
    switch (status) {
    case CL_SUCCESS:
        *log = text;
        return CL_SUCCESS;
    case CL_INVALID_BUILD_OPTIONS:
    case CL_INVALID_COMPILER_OPTIONS:
    case CL_INVALID_LINKER_OPTIONS:
        return ND_REFUSE(CL_INVALID_BUILD_OPTIONS, "%s refuses the options '%s'. %s", vendor->name, options, text);
    case CL_INVALID_BINARY: // what NVIDIA's driver says when its assembler fails
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_COMPILE_PROGRAM_FAILURE:
    case CL_LINK_PROGRAM_FAILURE:
        *log = nd_arena_format(&made->arena, "%s could not build the program:\n%s", vendor->name, text);
        return CL_BUILD_PROGRAM_FAILURE;
    default:
        return nd_vendor_refuse(vendor, status, "build the program");
    }
}

cl_int nd_vendor_create_kernels(nd_vendor_binary *binary) {
    const nd_vendor *vendor = binary->vendor;
    binary->kernels = ND_NEW(&binary->arena, nd_vendor_kernel, binary->binary.kernel_count);
    for (size_t i = 0; i < binary->binary.kernel_count; i++) {
        cl_int status;
        binary->kernels[i] =
            (nd_vendor_kernel){vendor->cl->clCreateKernel(binary->program, binary->binary.kernels[i].name, &status),
                               PTHREAD_MUTEX_INITIALIZER};
        // A kernel behind an #if may be in our description alone.
        if (status != CL_INVALID_KERNEL_NAME || !binary->described)
            ND_DRIVER_TRY(vendor, "make a kernel", status);
    }
    return CL_SUCCESS;
}

static cl_int make_from_saved(nd_vendor_binary *made, const nd_recipe *recipe) {
    const nd_vendor *vendor = made->vendor;
    nd_span description;
    ND_TRY(load(made, (nd_span){(char *)recipe->text, recipe->text_size}, &description));
    if (description.size)
        describe(made, &(nd_recipe){ND_STEP_LOAD, description.start, .text_size = description.size});
    if (made->described)
        return CL_SUCCESS;
    made->binary.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    vendor->cl->clGetProgramBuildInfo(made->program, vendor->id, CL_PROGRAM_BINARY_TYPE, sizeof made->binary.type,
                                      &made->binary.type, NULL);
    return CL_SUCCESS;
}

static cl_int follow(nd_vendor_binary *made, const nd_recipe *recipe, const char **log) {
    ND_TRY(nd_vendor_open(made->vendor));
    if (recipe->step == ND_STEP_LOAD)
        return make_from_saved(made, recipe);
    nd_vendor_options given;
    ND_TRY(nd_vendor_translate_options(made, recipe->options, &given));
    describe(made, recipe);
    if (recipe->step == ND_STEP_REBUILD)
        ND_TRY(load(made, ((const nd_vendor_binary *)recipe->inputs[0])->saved, &(nd_span){0}));
    else if (recipe->step != ND_STEP_LINK)
        ND_TRY(create_from_source(made->vendor, given.prelude, recipe->text, recipe->text_size, &made->program));
    if (!made->described && recipe->step != ND_STEP_LINK)
        given.options = nd_arena_format(&made->arena, "%s-cl-kernel-arg-info", given.options);
    ND_TRY(run_compiler(made, recipe, given.options, log));
    made->has_compiled = true;

    if (made->described)
        return made->binary.is_built ? nd_vendor_create_kernels(made) : CL_SUCCESS;
    made->binary.type = recipe->step == ND_STEP_COMPILE            ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
                        : strstr(given.options, "-create-library") ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                                                   : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    made->binary.is_built = made->binary.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    return made->binary.is_built ? nd_vendor_read_signatures(made) : CL_SUCCESS;
}

static cl_int follow_guarded(nd_vendor_binary *made, const nd_recipe *recipe, const char **log) {
    jmp_buf on_failure;
    made->arena.on_failure = &on_failure;
    if (setjmp(on_failure))
        return ND_OUT_OF_MEMORY();
    return follow(made, recipe, log);
}

cl_int nd_vendor_make_binary(cl_device_id device, const nd_recipe *recipe, nd_binary **binary, char **log) {
    nd_vendor_binary *made = calloc(1, sizeof *made);
    ND_REQUIRE_MEMORY(made);
    static const nd_description empty;
    made->vendor = nd_vendor_of(device);
    made->binary.description = &empty;
    const char *text = "";
    cl_int status = follow_guarded(made, recipe, &text);
    made->arena.on_failure = NULL;
    if (status != CL_SUCCESS && (status != CL_BUILD_PROGRAM_FAILURE || made->has_compiled))
        text = ndrange_last_error();
    *log = *text ? strdup(text) : NULL;
    if (status == CL_SUCCESS)
        *binary = &made->binary;
    else
        nd_vendor_destroy_binary(&made->binary);
    return status;
}

void nd_vendor_destroy_binary(nd_binary *binary) {
    nd_vendor_binary *own = (nd_vendor_binary *)binary;
    if (own->program && !nd_drivers_are_orphaned()) {
        for (size_t i = 0; own->kernels && i < binary->kernel_count; i++)
            if (own->kernels[i].handle)
                own->vendor->cl->clReleaseKernel(own->kernels[i].handle);
        own->vendor->cl->clReleaseProgram(own->program);
    }
    nd_program_destroy(own->described);
    nd_program_destroy(own->scanned);
    nd_arena_release(&own->arena);
    free(own);
}

// The kernel's index is that of whichever build it was made from, so it is only where to start looking.
cl_int nd_vendor_find_kernel(const nd_binary *binary, cl_kernel kernel, nd_vendor_kernel **found) {
    const nd_vendor_binary *own = (const nd_vendor_binary *)binary;
    const nd_signature *wanted = kernel->signature;
    for (size_t step = 0; step < binary->kernel_count; step++) {
        size_t i = (kernel->index + step) % binary->kernel_count;
        if (own->kernels[i].handle && binary->kernels[i].parameter_count == wanted->parameter_count &&
            !strcmp(binary->kernels[i].name, wanted->name)) {
            *found = &own->kernels[i];
            return CL_SUCCESS;
        }
    }
    return ND_REFUSE(CL_INVALID_PROGRAM_EXECUTABLE, "as built for %s, the program has no kernel %s with %zu parameters",
                     own->vendor->name, wanted->name, wanted->parameter_count);
}

cl_int nd_vendor_describe_kernel(const nd_binary *binary, cl_kernel kernel, const nd_kernel_question *question,
                                 size_t capacity, void *value, size_t *size) {
    nd_vendor *vendor = ((const nd_vendor_binary *)binary)->vendor;
    const cl_icd_dispatch *cl = vendor->cl;
    ND_TRY(nd_vendor_open(vendor));
    nd_vendor_kernel *found;
    ND_TRY(nd_vendor_find_kernel(binary, kernel, &found));
    cl_int status = CL_INVALID_OPERATION;
    pthread_mutex_lock(&found->mutex);
    for (cl_uint i = 0; i < kernel->signature->parameter_count; i++) // they count towards its local memory
        if (kernel->arguments[i].kind == ND_ARGUMENT_LOCAL)
            cl->clSetKernelArg(found->handle, i, kernel->arguments[i].size, NULL);
    if (!question->is_about_sub_groups)
        status = cl->clGetKernelWorkGroupInfo(found->handle, vendor->id, question->name, capacity, value, size);
    else if (cl->clGetKernelSubGroupInfo)
        status = cl->clGetKernelSubGroupInfo(found->handle, vendor->id, question->name, question->input_size,
                                             question->input, capacity, value, size);
    pthread_mutex_unlock(&found->mutex);
    ND_REQUIRE(status == CL_SUCCESS, status, "%s has no answer to the query %#x, or it does not fit", vendor->name,
               question->name);
    return CL_SUCCESS;
}
