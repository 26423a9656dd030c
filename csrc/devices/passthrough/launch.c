#include "devices/passthrough/launch.h"

#include "base/numbers.h"
#include "core/program.h"
#include "devices/passthrough/bindings.h"
#include "devices/passthrough/memory.h"
#include "devices/passthrough/program.h"
#include "devices/passthrough/queue.h"
#include "host/clock.h"

#include <stdio.h>
#include <stdlib.h>

struct nd_launch_in_flight {
    const char *name;
    nd_start start;
    nd_vendor_queue *vendor_queue;
    nd_ticket ticket;
    uint64_t given_at; // The driver was given it then, by our clock. This is 0 if it is not timed.
    nd_bindings bindings;
    nd_binding items[];
};

static cl_int check_groups(const nd_vendor *vendor, const nd_kernel_range *range) {
    for (cl_uint i = 0; i < range->dimensions && range->local_size[0]; i++) {
        size_t global = range->global_size[i], local = range->local_size[i], divisor = local;
        ND_REQUIRE(local <= vendor->max_local_size[i] || !vendor->max_local_size[i], CL_INVALID_WORK_ITEM_SIZE,
                   "%s: %s allows a local size of up to %zu in dimension %u, not %zu", range->kernel->signature->name,
                   vendor->name, vendor->max_local_size[i], i, local);
        while (!vendor->has_uneven_groups && global % divisor)
            divisor--;
        ND_REQUIRE(divisor == local, CL_INVALID_WORK_GROUP_SIZE,
                   "%s: %s has no uneven groups, so in dimension %u the local size %zu must divide the global size "
                   "%zu. Use the global size %zu with a guard in the kernel, or the local size %zu",
                   range->kernel->signature->name, vendor->name, i, local, global, ND_ROUND_UP(global, local), divisor);
    }
    return CL_SUCCESS;
}

cl_int nd_vendor_check_launch(cl_device_id device, const nd_command *command) {
    nd_vendor *vendor = nd_vendor_of(device);
    const nd_kernel_range *range = &command->range;
    ND_TRY(nd_vendor_open(vendor));
    nd_vendor_kernel *kernel;
    ND_TRY(nd_vendor_find_kernel(range->binary, range->kernel, &kernel));
    for (size_t i = 0; i < command->argument_count; i++)
        ND_REQUIRE(command->arguments[i].kind != ND_ARGUMENT_SVM, CL_INVALID_OPERATION,
                   "%s: shared virtual memory works only on the CPU device, not on %s", range->kernel->signature->name,
                   vendor->name);
    return check_groups(vendor, range);
}

static cl_int set_argument(nd_vendor *vendor, cl_kernel kernel, cl_uint index, const nd_argument *argument,
                           const nd_binding *binding) {
    cl_int status;
    if (argument->kind == ND_ARGUMENT_VALUE || argument->kind == ND_ARGUMENT_LOCAL) {
        status = vendor->cl->clSetKernelArg(kernel, index, argument->size,
                                            argument->kind == ND_ARGUMENT_VALUE ? argument->pointer : NULL);
    } else if (argument->kind == ND_ARGUMENT_SAMPLER) {
        cl_sampler sampler;
        ND_TRY(nd_vendor_sampler(vendor, argument->sampler, &sampler));
        status = vendor->cl->clSetKernelArg(kernel, index, sizeof(cl_sampler), (const void *)&sampler);
    } else if (binding->pointer) {
        status = vendor->cl->clSetKernelArgSVMPointer(kernel, index, binding->pointer);
    } else {
        status = vendor->cl->clSetKernelArg(kernel, index, sizeof(cl_mem), (const void *)&binding->handle);
    }
    if (status == CL_SUCCESS)
        return CL_SUCCESS;
    char action[128];
    (void)snprintf(action, sizeof action, "take the argument %s", binding->parameter->name);
    return nd_vendor_refuse(vendor, status, action);
}

static cl_int refuse_launch(nd_vendor *vendor, cl_int status, const char *name) {
    char action[128];
    (void)snprintf(action, sizeof action, "run %s", name);
    nd_scratch_purge(vendor);
    return nd_vendor_refuse(vendor, status, action);
}

static cl_int enqueue(cl_command_queue queue, const nd_command *command, cl_kernel kernel,
                      nd_launch_in_flight *launch) {
    nd_vendor *vendor = nd_vendor_of(queue->device);
    const nd_kernel_range *range = &command->range;
    for (cl_uint i = 0; i < launch->bindings.count; i++)
        ND_TRY(set_argument(vendor, kernel, i, &command->arguments[i], &launch->items[i]));
    launch->given_at = queue->flags & CL_QUEUE_PROFILING_ENABLE && launch->start != ND_START_UNSEEN ? nd_now() : 0;
    const size_t *local = range->local_size;
    cl_int status =
        nd_vendor_queue_enqueue(vendor, launch->vendor_queue, kernel, range, launch->start, &launch->ticket);
    if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE) {
        size_t most = 0;
        vendor->cl->clGetKernelWorkGroupInfo(kernel, vendor->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
        return ND_REFUSE(status,
                         "%s: %s refuses the local size %zu x %zu x %zu. It runs this kernel in groups of up to %zu "
                         "work-items",
                         launch->name, vendor->name, local[0], local[1], local[2], most);
    }
    return status == CL_SUCCESS ? CL_SUCCESS : refuse_launch(vendor, status, launch->name);
}

static cl_int enqueue_on(cl_command_queue queue, const nd_command *command, nd_vendor_kernel *kernel,
                         nd_launch_in_flight *launch) {
    pthread_mutex_lock(&kernel->mutex);
    cl_int status = enqueue(queue, command, kernel->handle, launch);
    pthread_mutex_unlock(&kernel->mutex);
    return status;
}

static bool uses_svm(const nd_launch_in_flight *launch) {
    for (size_t i = 0; i < launch->bindings.count; i++)
        if (launch->items[i].svm)
            return true;
    return false;
}

// NVIDIA's driver refuses a kernel for good once shared virtual memory that it was given has been freed.
static cl_int enqueue_on_copy(cl_command_queue queue, const nd_command *command, nd_launch_in_flight *launch) {
    const nd_vendor_binary *binary = (const nd_vendor_binary *)command->range.binary;
    cl_int status;
    cl_kernel copy = binary->vendor->cl->clCreateKernel(binary->program, launch->name, &status);
    ND_DRIVER_TRY(binary->vendor, "make a kernel", status);
    status = enqueue(queue, command, copy, launch);
    binary->vendor->cl->clReleaseKernel(copy);
    return status;
}

cl_int nd_vendor_start(cl_command_queue queue, const nd_command *command, nd_start start,
                       nd_launch_in_flight **launch) {
    const nd_kernel_range *range = &command->range;
    const nd_signature *signature = range->kernel->signature;
    ND_TRY(nd_vendor_open(nd_vendor_of(queue->device)));
    nd_vendor_kernel *kernel;
    ND_TRY(nd_vendor_find_kernel(range->binary, range->kernel, &kernel));
    nd_launch_in_flight *made = malloc(sizeof *made + signature->parameter_count * sizeof *made->items);
    ND_REQUIRE_MEMORY(made);
    *made = (nd_launch_in_flight){signature->name, start, queue->vendor_queue,
                                  .bindings = {queue->device, signature->parameter_count, made->items}};
    if (!nd_bindings_plan(&made->bindings, command) && start != ND_START_WHEN_READY) {
        free(made);
        return CL_SUCCESS;
    }
    cl_int status = nd_bindings_prepare(&made->bindings);
    if (status == CL_SUCCESS)
        status = uses_svm(made) ? enqueue_on_copy(queue, command, made) : enqueue_on(queue, command, kernel, made);
    if (status == CL_SUCCESS) {
        *launch = made;
    } else {
        nd_bindings_release(&made->bindings);
        free(made);
    }
    return status;
}

// The duration is the device's own. It is placed on our clock by the time at which the driver was given the launch.
static void read_times(const nd_vendor *vendor, const nd_launch_in_flight *launch, uint64_t *times) {
    static const cl_profiling_info names[ND_TIME_COUNT] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                                           CL_PROFILING_COMMAND_END};
    cl_ulong theirs[ND_TIME_COUNT];
    for (int i = 0; i < ND_TIME_COUNT; i++)
        if (vendor->cl->clGetEventProfilingInfo(launch->ticket.event, names[i], sizeof *theirs, &theirs[i], NULL))
            return;
    uint64_t elapsed = nd_now() - launch->given_at;
    uint64_t duration = ND_MIN(theirs[ND_TIME_ENDED] - theirs[ND_TIME_STARTED], elapsed);
    uint64_t delay = ND_MAX(theirs[ND_TIME_STARTED], theirs[ND_TIME_QUEUED]) - theirs[ND_TIME_QUEUED];
    times[ND_TIME_STARTED] = launch->given_at + ND_MIN(delay, elapsed - duration);
    times[ND_TIME_ENDED] = times[ND_TIME_STARTED] + duration;
}

static cl_int await_launch(nd_vendor *vendor, nd_launch_in_flight *launch, uint64_t *times) {
    cl_int status = nd_vendor_queue_wait(vendor, launch->vendor_queue, &launch->ticket);
    if (status == CL_SUCCESS && launch->given_at && times && times[ND_TIME_QUEUED])
        read_times(vendor, launch, times);
    if (launch->ticket.event)
        vendor->cl->clReleaseEvent(launch->ticket.event);
    status =
        status == CL_SUCCESS ? nd_bindings_collect(&launch->bindings) : refuse_launch(vendor, status, launch->name);
    if (status != CL_SUCCESS)
        nd_bindings_distrust(&launch->bindings);
    nd_bindings_release(&launch->bindings);
    return status;
}

cl_int nd_vendor_finish(nd_launch_in_flight *launch, uint64_t times[ND_TIME_COUNT]) {
    nd_vendor *vendor = nd_vendor_of(launch->bindings.device);
    cl_int status = nd_vendor_open(vendor);
    if (status == CL_SUCCESS)
        status = await_launch(vendor, launch, times);
    free(launch);
    return status;
}
