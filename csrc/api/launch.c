// Enqueueing and running kernels.
#include "api/arguments.h"
#include "api/transfer.h"
#include "core/outcome.h"
#include "core/remote.h"

#include <stdlib.h>

#define REQUIRE(condition, code, format, ...) ND_REQUIRE(condition, code, "%s: " format, signature->name, ##__VA_ARGS__)

static cl_int read_global_size(nd_kernel_range *range, const size_t *offset, const size_t *global_size,
                               bool *is_empty) {
    const nd_signature *signature = range->kernel->signature;
    REQUIRE(range->dimensions >= 1 && range->dimensions <= 3, CL_INVALID_WORK_DIMENSION,
            "a range has 1 to 3 dimensions, not %u", range->dimensions);
    size_t items = 1, end;
    bool overflows = false;
    *is_empty = !global_size;
    for (cl_uint i = 0; i < 3; i++) {
        range->offset[i] = offset && i < range->dimensions ? offset[i] : 0;
        range->global_size[i] = global_size && i < range->dimensions ? global_size[i] : 1;
        REQUIRE(!__builtin_add_overflow(range->offset[i], range->global_size[i], &end), CL_INVALID_GLOBAL_OFFSET,
                "in dimension %u, the offset and the global size add up to more than a size_t holds", i);
        overflows |= __builtin_mul_overflow(items, range->global_size[i], &items);
        *is_empty |= !range->global_size[i];
    }
    REQUIRE(*is_empty || !overflows, CL_INVALID_GLOBAL_WORK_SIZE, "the range has more work-items than a size_t counts");
    return CL_SUCCESS;
}

static cl_int read_local_size(nd_kernel_range *range, const size_t *local_size, size_t most) {
    const nd_signature *signature = range->kernel->signature;
    const size_t *required = signature->required_local_size;
    size_t *local = range->local_size, items = 1;
    if (!local_size && !required[0]) {
        local[0] = local[1] = local[2] = 0;
        return CL_SUCCESS;
    }
    for (cl_uint i = 0; i < 3; i++) {
        local[i] = i < range->dimensions ? (local_size ? local_size : required)[i] : 1;
        items *= local[i] <= most ? local[i] : 0;
    }
    REQUIRE(items && items <= most, CL_INVALID_WORK_GROUP_SIZE,
            "a work-group has 1 to %zu work-items, not %zu x %zu x %zu", most, local[0], local[1], local[2]);
    for (cl_uint i = 0; i < 3; i++) {
        REQUIRE(!required[0] || local[i] == required[i], CL_INVALID_WORK_GROUP_SIZE,
                "the source requires the local size %zu x %zu x %zu", required[0], required[1], required[2]);
        REQUIRE(!signature->needs_uniform_groups || range->global_size[i] % local[i] == 0, CL_INVALID_WORK_GROUP_SIZE,
                "the local size %zu must divide the global size %zu in dimension %u, unless built with -cl-std=CL3.0 "
                "and without -cl-uniform-work-group-size",
                local[i], range->global_size[i], i);
    }
    return CL_SUCCESS;
}

static cl_int check_arguments(cl_device_id device, cl_kernel kernel, const nd_argument *arguments) {
    const nd_signature *signature = kernel->signature;
    bool has_local_memory = signature->local_bytes;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        ND_TRY(nd_check_argument(kernel, i, &arguments[i]));
        has_local_memory |= arguments[i].kind == ND_ARGUMENT_LOCAL;
        const nd_parameter *parameter = &signature->parameters[i];
        cl_mem image = arguments[i].memory;
        if (parameter->kind == ND_PARAMETER_IMAGE) {
            cl_mem_flags use = parameter->access == ND_ACCESS_READ_ONLY ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
            REQUIRE(device->backend->supports_format(device, use, image->type, image->image.format),
                    CL_IMAGE_FORMAT_NOT_SUPPORTED, "the device cannot %s the format of %s",
                    use == CL_MEM_READ_ONLY ? "read" : "write", parameter->name);
        }
    }
    size_t local_bytes = has_local_memory ? nd_kernel_local_bytes(kernel, arguments) : 0;
    REQUIRE(local_bytes <= device->limits->local_bytes, CL_OUT_OF_RESOURCES,
            "the launch needs %zu bytes of local memory, but the device has %lu", local_bytes,
            device->limits->local_bytes);
    return CL_SUCCESS;
}

// Completes a command that has its kernel, dimensions and arguments. An empty range makes it a marker.
static cl_int prepare(nd_command *command, cl_command_queue queue, const size_t *offset, const size_t *global_size,
                      const size_t *local_size) {
    nd_kernel_range *range = &command->range;
    const nd_signature *signature = range->kernel->signature;
    cl_program program = range->kernel->program;
    REQUIRE(program->context == queue->context, CL_INVALID_CONTEXT,
            "the kernel belongs to another context than the queue");
    ND_TRY(nd_program_executable_for(program, queue->device, &range->binary));
    ND_TRY(check_arguments(queue->device, range->kernel, command->arguments));
    bool is_empty;
    ND_TRY(read_global_size(range, offset, global_size, &is_empty));
    command->kind = is_empty ? ND_COMMAND_MARKER : ND_COMMAND_KERNEL;
    if (is_empty)
        return CL_SUCCESS;
    ND_TRY(read_local_size(range, local_size, queue->device->limits->max_group_size));
    return queue->vendor_queue ? queue->device->remote->check_launch(queue->device, command) : CL_SUCCESS;
}

static cl_int enqueue_kernel(nd_order order, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                             const size_t *global_size, const size_t *local_size) {
    ND_CHECK(order.queue, ND_QUEUE);
    ND_CHECK(kernel, ND_KERNEL);
    const nd_signature *signature = kernel->signature;
    for (size_t i = 0; kernel->unset_count; i++)
        REQUIRE(kernel->is_set[i], CL_INVALID_KERNEL_ARGS, "the argument %s has not been set",
                signature->parameters[i].name);
    nd_command command = {ND_COMMAND_KERNEL, kernel->arguments, kernel->argument_count,
                          .range = {.kernel = kernel, .dimensions = dimensions}};
    ND_TRY(prepare(&command, order.queue, offset, global_size, local_size));
    return nd_enqueue(&order, &command);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint work_dim, const size_t *offset,
                              const size_t *global_size, const size_t *local_size, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event) {
    return enqueue_kernel((nd_order){queue, CL_COMMAND_NDRANGE_KERNEL, CL_FALSE, wait_count, wait_list, event}, kernel,
                          work_dim, offset, global_size, local_size);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event *wait_list,
                     cl_event *event) {
    const size_t one = 1;
    return enqueue_kernel((nd_order){queue, CL_COMMAND_TASK, CL_FALSE, wait_count, wait_list, event}, kernel, 1, NULL,
                          &one, &one);
}

static cl_int prepare_launch(nd_command *command, cl_command_queue queue, const nd_launch *launch) {
    ND_CHECK(queue, ND_QUEUE);
    ND_REQUIRE(launch, CL_INVALID_VALUE, "the launch is null");
    ND_CHECK(launch->kernel, ND_KERNEL);
    const nd_signature *signature = launch->kernel->signature;
    command->arguments = launch->arguments;
    command->argument_count = launch->arguments ? launch->argument_count : 0;
    REQUIRE(command->argument_count == signature->parameter_count, CL_INVALID_KERNEL_ARGS,
            "takes %zu arguments, not %zu", signature->parameter_count, command->argument_count);
    command->range.kernel = launch->kernel;
    command->range.dimensions = launch->dimensions;
    command->range.stops_at_a_fault = true;
    const nd_inspection *inspection = &launch->inspection;
    command->range.inspection = *inspection;
    REQUIRE(!(inspection->debug || inspection->trace || inspection->explanation) ||
                queue->device->backend == nd_cpu_device()->backend,
            CL_INVALID_VALUE, "only the CPU device can debug, trace or explain a launch");
    return prepare(command, queue, launch->offset, launch->global_size,
                   launch->local_size[0] ? launch->local_size : NULL);
}

cl_int ndrange_enqueue(cl_command_queue queue, const nd_launch *launch, cl_uint wait_count, const cl_event *wait_list,
                       cl_event *event) {
    nd_command command;
    ND_TRY(prepare_launch(&command, queue, launch));
    return nd_enqueue(&(nd_order){queue, CL_COMMAND_NDRANGE_KERNEL, CL_FALSE, wait_count, wait_list, event}, &command);
}

static cl_int run(cl_command_queue queue, const nd_launch *launch, const nd_poll *poll, nd_outcome *outcome) {
    nd_outcome_clear(outcome);
    nd_command command;
    ND_TRY(prepare_launch(&command, queue, launch));
    ND_TRY(nd_wait_for_queue(queue, poll));
    cl_int status = nd_command_run(&command, queue, poll, outcome);
    ND_REQUIRE(status == CL_SUCCESS, status, "%s", outcome->fault.kind ? outcome->fault.message : "the launch failed");
    return CL_SUCCESS;
}

cl_int ndrange_run(cl_command_queue queue, const nd_launch *launch, const nd_poll *poll, nd_outcome *outcome) {
    nd_outcome own;
    cl_int status = run(queue, launch, poll, outcome ? outcome : &own);
    if (!outcome && !nd_outcome_is_empty(&own))
        nd_outcome_report(&own, launch->kernel);
    return status;
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void(CL_CALLBACK *function)(void *), void *args, size_t args_size,
                             cl_uint count, const cl_mem *mem_list, const void **args_mem_loc, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event) {
    ND_CHECK(queue, ND_QUEUE);
    ND_REQUIRE(function, CL_INVALID_VALUE, "the function is null");
    ND_REQUIRE(!args == !args_size && args_size <= PTRDIFF_MAX, CL_INVALID_VALUE,
               "the argument block and its size must be given together");
    ND_REQUIRE(!count == !mem_list && !count == !args_mem_loc, CL_INVALID_VALUE,
               "buffers, their places and their number must be given together");
    for (cl_uint i = 0; i < count; i++) {
        ND_REQUIRE(args_size >= sizeof(void *) &&
                       (uintptr_t)args_mem_loc[i] - (uintptr_t)args <= args_size - sizeof(void *),
                   CL_INVALID_VALUE, "the place of buffer %u is outside the argument block", i);
        if (mem_list[i])
            ND_TRY(nd_check_buffer(queue, mem_list[i]));
    }
    nd_argument *arguments = calloc(count + (size_t)1, sizeof *arguments);
    ND_REQUIRE_MEMORY(arguments);
    arguments[0] = (nd_argument){.kind = ND_ARGUMENT_VALUE, .pointer = args, .size = args_size};
    for (cl_uint i = 0; i < count; i++)
        arguments[1 + i] = (nd_argument){ND_ARGUMENT_MEMORY, .memory = mem_list[i],
                                         .size = (uintptr_t)args_mem_loc[i] - (uintptr_t)args};
    cl_int status = nd_enqueue(&(nd_order){queue, CL_COMMAND_NATIVE_KERNEL, CL_FALSE, wait_count, wait_list, event},
                               &(nd_command){ND_COMMAND_NATIVE, arguments, count + (size_t)1, .function = function});
    free(arguments);
    return status;
}
