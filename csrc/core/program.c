#include "core/program.h"

#include "core/lock.h"

#include <stdlib.h>
#include <string.h>

static void clear_build(const nd_build *build) {
    if (build->binary)
        build->root->backend->destroy_binary(build->binary);
    free(build->options);
    free(build->log);
}

static void destroy_program(void *self) {
    cl_program program = self;
    for (nd_build *build = program->builds, *next; build; build = next) {
        next = build->next;
        clear_build(build);
        free(build);
    }
    free((void *)program->reported);
    free(program->source);
    nd_device_list_clear(&program->own_devices);
    nd_release(program->context);
}

cl_int nd_program_create(cl_context context, nd_program_origin origin, cl_uint device_count,
                         const cl_device_id *devices, cl_program *result) {
    cl_program program = malloc(sizeof *program);
    ND_REQUIRE_MEMORY(program);
    *program = (struct _cl_program){
        .object = ND_OBJECT(ND_PROGRAM, destroy_program),
        .context = nd_retain(context),
        .origin = origin,
        .devices = device_count ? &program->own_devices : &context->devices,
    };
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < device_count && status == CL_SUCCESS; i++)
        status = nd_device_list_add(&program->own_devices, devices[i]);
    if (status == CL_SUCCESS)
        *result = program;
    else
        nd_release_handle(program, ND_PROGRAM);
    return status;
}

nd_build *nd_program_find_build(cl_program program, cl_device_id device) {
    nd_build *build = program->builds;
    while (build && build->root != device->root)
        build = build->next;
    return build;
}

static bool has_kernels(const nd_build *build) {
    return build && build->status == CL_BUILD_SUCCESS && build->binary->is_built;
}

const nd_build *nd_program_executable(cl_program program) {
    const nd_build *oldest = NULL;
    for (const nd_build *build = program->builds; build; build = build->next)
        if (has_kernels(build) && (!oldest || oldest->root->remote))
            oldest = build;
    return oldest;
}

cl_int nd_program_use(cl_program program) {
    nd_lock();
    bool is_building = program->is_building;
    program->users += !is_building;
    nd_unlock();
    ND_REQUIRE(!is_building, CL_INVALID_OPERATION, "the program is still being built");
    return CL_SUCCESS;
}

void nd_program_end_use(cl_program program) {
    nd_lock();
    program->users--;
    nd_unlock();
}

static cl_int begin_build(cl_program program, cl_device_id device, nd_build **result) {
    nd_build *build = nd_program_find_build(program, device);
    bool is_new = !build;
    if (is_new)
        build = calloc(1, sizeof *build);
    ND_REQUIRE_MEMORY(build);
    nd_lock();
    if (is_new) {
        *build = (nd_build){.next = program->builds, .root = device->root};
        program->builds = build;
    }
    build->status = CL_BUILD_IN_PROGRESS;
    nd_unlock();
    *result = build;
    return CL_SUCCESS;
}

static cl_int explain_failure(cl_int status, nd_build_step step, const char *log) {
    if (status == CL_INVALID_BUILD_OPTIONS && step == ND_STEP_COMPILE)
        status = CL_INVALID_COMPILER_OPTIONS;
    else if (status == CL_INVALID_BUILD_OPTIONS && step == ND_STEP_LINK)
        status = CL_INVALID_LINKER_OPTIONS;
    else if (status == CL_BUILD_PROGRAM_FAILURE && step == ND_STEP_COMPILE)
        status = CL_COMPILE_PROGRAM_FAILURE;
    else if (status == CL_BUILD_PROGRAM_FAILURE && step == ND_STEP_LINK)
        status = CL_LINK_PROGRAM_FAILURE;
    return ND_REFUSE(status, "%s", log ? log : "the program could not be built");
}

// Takes over what `made` holds.
static void end_build(nd_build *build, nd_build made, nd_build_step step) {
    nd_lock();
    nd_build old = *build;
    if (!made.binary && step == ND_STEP_REBUILD) { // The binary is all that there is to try again from.
        made.binary = old.binary;
        old.binary = NULL;
    }
    made.next = old.next;
    made.root = old.root;
    *build = made;
    nd_unlock();
    clear_build(&old);
}

static cl_int make_binary(cl_device_id device, const nd_recipe *recipe, nd_build *made) {
    made->status = CL_BUILD_ERROR;
    made->options = recipe->options ? strdup(recipe->options) : NULL;
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    if (made->options || !recipe->options)
        status = device->backend->make_binary(device, recipe, &made->binary, &made->log);
    if (status != CL_SUCCESS)
        return explain_failure(status, recipe->step, made->log);
    made->status = recipe->step == ND_STEP_LOAD ? CL_BUILD_NONE : CL_BUILD_SUCCESS;
    return CL_SUCCESS;
}

static cl_int make_build(cl_program program, nd_recipe recipe, cl_device_id device) {
    nd_build *build;
    ND_TRY(begin_build(program, device, &build));
    const nd_binary *loaded = build->binary;
    if (recipe.step == ND_STEP_REBUILD) {
        recipe.inputs = &loaded;
        recipe.input_count = 1;
    }
    nd_build made = {0};
    cl_int status = make_binary(device, &recipe, &made);
    end_build(build, made, recipe.step);
    return status;
}

static bool takes_same_arguments(const nd_signature *a, const nd_signature *b) {
    bool is_same = !strcmp(a->name, b->name) && a->parameter_count == b->parameter_count;
    for (size_t i = 0; is_same && i < a->parameter_count; i++) {
        const nd_parameter *x = &a->parameters[i], *y = &b->parameters[i];
        is_same = x->kind == y->kind && x->space == y->space && x->type->size == y->type->size;
    }
    return is_same;
}

// A device in the host's memory runs a kernel by its index, and trusts the arguments to have been checked.
static cl_int check_same_kernels(const nd_binary *earlier, const nd_binary *later) {
    bool is_same = earlier->kernel_count == later->kernel_count;
    for (size_t i = 0; is_same && i < earlier->kernel_count; i++)
        is_same = takes_same_arguments(&earlier->kernels[i], &later->kernels[i]);
    ND_REQUIRE(is_same, CL_INVALID_PROGRAM_EXECUTABLE,
               "a file that the program includes has changed since its kernels were made; build it again");
    return CL_SUCCESS;
}

// The build appears only when it is whole, since launches read the list without the lock.
static cl_int add_build(cl_program program, cl_device_id device) {
    nd_build *added = calloc(1, sizeof *added);
    ND_REQUIRE_MEMORY(added);
    added->root = device->root;
    const nd_build *earlier = nd_program_executable(program);
    nd_recipe recipe = {ND_STEP_BUILD, program->source, program->source_size, .options = earlier->options};
    cl_int status = make_binary(device, &recipe, added);
    if (status == CL_SUCCESS && !device->remote)
        status = check_same_kernels(earlier->binary, added->binary);
    nd_lock();
    bool is_news =
        (status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE) && !nd_program_find_build(program, device);
    if (is_news) {
        added->next = program->builds;
        program->builds = added;
    }
    nd_unlock();
    if (!is_news) {
        clear_build(added);
        free(added);
    }
    return status;
}

cl_int nd_program_executable_for(cl_program program, cl_device_id device, const nd_binary **binary) {
    const nd_build *build = nd_program_find_build(program, device);
    if (!has_kernels(build) && program->context->is_growing && program->source) {
        if (!build)
            ND_TRY(add_build(program, device));
        build = nd_program_find_build(program, device);
        if (build->status == CL_BUILD_ERROR)
            return explain_failure(CL_BUILD_PROGRAM_FAILURE, ND_STEP_BUILD, build->log);
    }
    ND_REQUIRE(has_kernels(build), CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for this device");
    *binary = build->binary;
    return CL_SUCCESS;
}

static cl_int build_from_inputs(cl_program program, nd_recipe recipe, const cl_program *inputs, cl_device_id device) {
    const nd_binary **binaries = (const nd_binary **)calloc(recipe.input_count, sizeof *binaries);
    ND_REQUIRE_MEMORY(binaries);
    cl_int status = CL_SUCCESS;
    cl_uint used = 0;
    while (status == CL_SUCCESS && used < recipe.input_count && (status = nd_program_use(inputs[used])) == CL_SUCCESS) {
        const nd_build *build = nd_program_find_build(inputs[used], device);
        bool wants_executable = recipe.step == ND_STEP_BUILD;
        if (build && build->binary && (build->binary->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) == wants_executable)
            binaries[used] = build->binary;
        else if (wants_executable)
            status =
                ND_REFUSE(CL_INVALID_PROGRAM_EXECUTABLE, "the other program has not been built for the CPU device");
        else
            status = ND_REFUSE(CL_INVALID_OPERATION, "input %u is not a compiled object or a library", used);
        used++;
    }
    recipe.inputs = binaries;
    if (status == CL_SUCCESS)
        status = make_build(program, recipe, device);
    while (used)
        nd_program_end_use(inputs[--used]);
    free((void *)binaries);
    return status;
}

static cl_int make_builds(cl_program program, nd_recipe recipe, const cl_program *inputs, const nd_device_list *roots) {
    cl_int result = CL_SUCCESS;
    ND_EACH_DEVICE (entry, roots) {
        cl_int status = inputs ? build_from_inputs(program, recipe, inputs, entry->device)
                               : make_build(program, recipe, entry->device);
        result = status == CL_SUCCESS ? result : status;
    }
    return result;
}

cl_int nd_program_make(cl_program program, nd_recipe recipe, const cl_program *inputs, cl_uint device_count,
                       const cl_device_id *devices) {
    nd_lock();
    bool is_free = !program->is_building && !program->users;
    program->is_building |= is_free;
    nd_unlock();
    ND_REQUIRE(is_free, CL_INVALID_OPERATION, "a program cannot be built while it has kernels or is being built");

    nd_device_list roots = {0};
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < device_count && status == CL_SUCCESS; i++)
        status = nd_device_list_add(&roots, devices[i]->root);
    ND_EACH_DEVICE (entry, program->devices)
        if (!device_count && status == CL_SUCCESS)
            status = nd_device_list_add(&roots, entry->device->root);
    if (status == CL_SUCCESS)
        status = make_builds(program, recipe, inputs, &roots);
    nd_device_list_clear(&roots);

    nd_lock();
    free((void *)program->reported);
    program->reported = NULL;
    program->is_building = false;
    nd_unlock();
    return status;
}
