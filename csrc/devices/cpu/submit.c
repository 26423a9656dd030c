// Runs the core's commands on the CPU, where every buffer already lies.
#include "core/memory.h"
#include "core/program.h"
#include "devices/cpu/hooks.h"

#include <stdlib.h>
#include <string.h>

enum { ARGUMENTS_ON_STACK = 64 };

// Returns OpenCL C's CLK_ flags, whose addressing modes are in the same order as the API's.
static uint32_t sampler_flags(cl_sampler sampler) {
    enum { NORMALIZED = 1, ADDRESSING_STEP = 2, NEAREST = 0x10, LINEAR = 0x20 };
    return (sampler->normalized ? NORMALIZED : 0) | (sampler->addressing - CL_ADDRESS_NONE) * ADDRESSING_STEP |
           (sampler->filter == CL_FILTER_LINEAR ? LINEAR : NEAREST);
}

static void describe_image(const nd_image *image, uint64_t *fields) {
    fields[ND_IMAGE_CHANNEL_ORDER] = image->format.image_channel_order;
    fields[ND_IMAGE_CHANNEL_TYPE] = image->format.image_channel_data_type;
    fields[ND_IMAGE_WIDTH] = image->width;
    fields[ND_IMAGE_HEIGHT] = image->height;
    fields[ND_IMAGE_DEPTH] = image->depth;
    fields[ND_IMAGE_ARRAY_SIZE] = image->layers;
    fields[ND_IMAGE_ROW_PITCH] = image->row_pitch;
    fields[ND_IMAGE_SLICE_PITCH] = image->slice_pitch;
}

// Any part of an SVM allocation gives a kernel the whole of it. A pointer outside all of them reaches nothing.
static void bound_by_allocation(cl_context context, nd_cpu_argument *argument) {
    nd_span span = nd_svm_find(context, argument->address);
    argument->before = span.start ? (size_t)((char *)argument->address - span.start) : 0;
    argument->size = span.size - argument->before;
    argument->is_svm = true;
}

// The image fields are written only for an image, or lent to a sampler's flags.
static void translate(const nd_argument *argument, cl_context context, nd_cpu_argument *result) {
    result->address = argument->kind == ND_ARGUMENT_LOCAL ? NULL : argument->pointer;
    result->size = argument->size;
    result->before = 0;
    result->is_read_only = result->is_svm = false;
    if (argument->kind == ND_ARGUMENT_MEMORY) {
        cl_mem memory = argument->memory;
        result->address = memory ? memory->host : NULL;
        result->size = memory ? memory->size : 0;
        result->is_read_only = memory && memory->flags & CL_MEM_READ_ONLY;
        if (memory && memory->type != CL_MEM_OBJECT_BUFFER)
            describe_image(&memory->image, result->image);
        else if (memory && memory->is_svm)
            bound_by_allocation(context, result);
    } else if (argument->kind == ND_ARGUMENT_SAMPLER) {
        result->size = sizeof(uint32_t);
        result->address = memcpy(result->image, &(uint32_t){sampler_flags(argument->sampler)}, result->size);
    } else if (argument->kind == ND_ARGUMENT_SVM) {
        bound_by_allocation(context, result);
    }
}

static bool debugs_every_launch(void) {
    static enum { UNREAD, NO, YES } _Atomic answer;
    if (answer == UNREAD) {
        const char *wish = getenv("NDRANGE_DEBUG");
        answer = wish && !strcmp(wish, "1") ? YES : NO;
    }
    return answer == YES;
}

static nd_cpu_program *code_of(const nd_kernel_range *range) {
    return ((const nd_cpu_binary *)range->binary)->code;
}

// Without an outcome, the launch is only anticipated.
static void run_with(cl_device_id device, const nd_command *command, const nd_poll *poll, nd_cpu_argument *arguments,
                     nd_cpu_memory *indirect, nd_outcome *outcome) {
    const nd_kernel_range *range = &command->range;
    cl_context context = range->kernel->program->context;
    size_t count = range->kernel->signature->parameter_count;
    for (size_t i = 0; i < count; i++)
        translate(&command->arguments[i], context, &arguments[i]);
    for (size_t i = count; i < command->argument_count; i++) {
        nd_span span = nd_svm_find(context, command->arguments[i].pointer);
        indirect[i - count] = (nd_cpu_memory){span.start, span.size};
    }
    nd_cpu_launch launch = {
        .dimensions = range->dimensions,
        .offset = {range->offset[0], range->offset[1], range->offset[2]},
        .global_size = {range->global_size[0], range->global_size[1], range->global_size[2]},
        .local_size = {range->local_size[0], range->local_size[1], range->local_size[2]},
        .arguments = arguments,
        .indirect = indirect,
        .indirect_count = command->argument_count - count,
        .thread_limit = device->parent ? device->compute_units : 0,
        .stops_at_a_fault = range->stops_at_a_fault,
        .interrupted = poll ? poll->interrupted : NULL,
        .context = poll ? poll->context : NULL,
        .inspection = range->inspection,
    };
    if (debugs_every_launch() && !launch.inspection.debug && !launch.inspection.trace)
        launch.inspection.debug = launch.logs_findings = true;
    if (outcome)
        nd_cpu_run(code_of(range), range->kernel->index, &launch, outcome);
    else if (!launch.inspection.debug && !launch.inspection.trace)
        nd_anticipate_launch(code_of(range), range->kernel->index, &launch);
}

static cl_int run_kernel(cl_device_id device, const nd_command *command, const nd_poll *poll, nd_outcome *outcome) {
    if (command->argument_count <= ARGUMENTS_ON_STACK) {
        nd_cpu_argument arguments[ARGUMENTS_ON_STACK];
        nd_cpu_memory indirect[ARGUMENTS_ON_STACK];
        run_with(device, command, poll, arguments, indirect, outcome);
    } else {
        nd_cpu_argument *arguments = calloc(command->argument_count, sizeof *arguments + sizeof(nd_cpu_memory));
        if (!arguments)
            return CL_OUT_OF_HOST_MEMORY;
        run_with(device, command, poll, arguments, (nd_cpu_memory *)(arguments + command->argument_count), outcome);
        free(arguments);
    }
    if (!outcome)
        return CL_SUCCESS;
    if (outcome->fault.kind == ND_FAULT_INTERRUPTED)
        return ND_INTERRUPTED;
    return outcome->failed ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

void nd_cpu_anticipate(cl_device_id device, const nd_command *command) {
    const nd_kernel_range *range = &command->range;
    if (nd_is_unexpected(code_of(range), range->kernel->index))
        run_kernel(device, command, NULL, NULL);
}

cl_int nd_cpu_submit(cl_device_id device, const nd_command *command, const nd_poll *poll, nd_outcome *outcome) {
    if (command->kind == ND_COMMAND_KERNEL)
        return run_kernel(device, command, poll, outcome);
    if (command->kind == ND_COMMAND_COPY || command->kind == ND_COMMAND_FILL)
        nd_cpu_transfer(&command->transfer, command->kind == ND_COMMAND_FILL ? command->arguments : NULL,
                        device->compute_units);
    return CL_SUCCESS;
}
