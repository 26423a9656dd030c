#include "core/queue.h"

#include "api/info.h"
#include "core/remote.h"

#include <stdlib.h>

#define HOST_FLAGS ((cl_command_queue_properties)(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE))

static cl_int check_flags(cl_command_queue_properties flags) {
    ND_REQUIRE(!(flags & ~HOST_FLAGS), CL_INVALID_VALUE, "%#lx are not the flags of a queue on the host", flags);
    return CL_SUCCESS;
}

static void destroy_queue(void *self) {
    cl_command_queue queue = self;
    if (queue->vendor_queue)
        queue->device->remote->close_queue(queue);
    nd_release(queue->device);
    nd_release(queue->context);
}

static cl_int create_queue(cl_context context, cl_device_id device, const cl_queue_properties *list,
                           cl_command_queue_properties flags, cl_command_queue *result) {
    static const cl_properties known[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE, ND_QUEUE_KEEP_OUTCOMES, 0};
    ND_CHECK(context, ND_CONTEXT);
    ND_TRY(nd_device_list_check(&context->devices, device, "context"));
    nd_properties properties;
    ND_TRY(nd_properties_read(&properties, list, known, CL_INVALID_VALUE));
    flags = nd_properties_get(&properties, CL_QUEUE_PROPERTIES, flags);
    ND_REQUIRE((flags & ~(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE_DEFAULT)) !=
                   (CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
               CL_INVALID_QUEUE_PROPERTIES, "queues on the device are not supported");
    ND_TRY(check_flags(flags));
    ND_REQUIRE(!nd_properties_get(&properties, CL_QUEUE_SIZE, 0), CL_INVALID_VALUE,
               "only a queue on the device has a size");

    cl_command_queue queue = malloc(sizeof *queue);
    ND_REQUIRE_MEMORY(queue);
    *queue = (struct _cl_command_queue){
        .object = ND_OBJECT(ND_QUEUE, destroy_queue),
        .context = nd_retain(context),
        .device = nd_retain(device),
        .properties = properties,
        .flags = flags,
        .keeps_outcomes = nd_properties_get(&properties, ND_QUEUE_KEEP_OUTCOMES, CL_FALSE),
        .pending = TAILQ_HEAD_INITIALIZER(queue->pending),
    };
    cl_int status = device->remote ? device->remote->open_queue(queue) : CL_SUCCESS;
    if (status == CL_SUCCESS)
        *result = queue;
    else
        nd_release_handle(queue, ND_QUEUE);
    return status;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties, cl_int *error) {
    ND_RETURN_CREATED(cl_command_queue, error, create_queue, context, device, properties, 0);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int *error) {
    ND_RETURN_CREATED(cl_command_queue, error, create_queue, context, device, NULL, properties);
}

cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties properties, cl_bool enable,
                                 cl_command_queue_properties *old_properties) {
    ND_CHECK(queue, ND_QUEUE);
    ND_TRY(check_flags(properties));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        nd_wait_for_queue(queue, NULL);
    cl_command_queue_properties old =
        enable ? atomic_fetch_or(&queue->flags, properties) : atomic_fetch_and(&queue->flags, ~properties);
    if (old_properties)
        *old_properties = old;
    return CL_SUCCESS;
}

cl_int clRetainCommandQueue(cl_command_queue queue) {
    return nd_retain_handle(queue, ND_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
    ND_CHECK(queue, ND_QUEUE);
    // Wrappers retain and release around every call, and unflushed work starts soon in any case.
    if (nd_handle_count(queue) == 1)
        nd_flush(queue);
    return nd_release_handle(queue, ND_QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t capacity, void *value,
                             size_t *size) {
    ND_CHECK(queue, ND_QUEUE);
    nd_info info = {capacity, value, size};
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return ND_ANSWER(info, cl_context, queue->context);
    case CL_QUEUE_DEVICE:
        return ND_ANSWER(info, cl_device_id, queue->device);
    case CL_QUEUE_REFERENCE_COUNT:
        return ND_ANSWER(info, cl_uint, nd_handle_count(queue));
    case CL_QUEUE_PROPERTIES:
        return ND_ANSWER(info, cl_command_queue_properties, queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return nd_answer_properties(info, &queue->properties);
    case CL_QUEUE_DEVICE_DEFAULT:
        return ND_ANSWER(info, cl_command_queue, NULL);
    case CL_QUEUE_SIZE:
        return ND_REFUSE(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size");
    default:
        return nd_refuse_query(name);
    }
}

cl_int clFlush(cl_command_queue queue) {
    ND_CHECK(queue, ND_QUEUE);
    nd_flush(queue);
    return CL_SUCCESS;
}

cl_int ndrange_drain(cl_context context, const nd_poll *poll) {
    ND_CHECK(context, ND_CONTEXT);
    return nd_wait_for_context(context, poll);
}

cl_int ndrange_finish(cl_command_queue queue, const nd_poll *poll) {
    ND_CHECK(queue, ND_QUEUE);
    return nd_wait_for_queue(queue, poll);
}

cl_int clFinish(cl_command_queue queue) {
    return ndrange_finish(queue, NULL);
}

static cl_int enqueue_wait(nd_order order) {
    ND_CHECK(order.queue, ND_QUEUE);
    return nd_enqueue(&order, &(nd_command){.kind = ND_COMMAND_MARKER});
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list,
                                   cl_event *event) {
    return enqueue_wait((nd_order){queue, CL_COMMAND_MARKER, CL_FALSE, wait_count, wait_list, event});
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list,
                                    cl_event *event) {
    return enqueue_wait((nd_order){queue, CL_COMMAND_BARRIER, CL_FALSE, wait_count, wait_list, event});
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event) {
    ND_CHECK(queue, ND_QUEUE);
    ND_REQUIRE(event, CL_INVALID_VALUE, "there is nowhere to put the marker's event");
    return clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
    return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint num_events, const cl_event *event_list) {
    ND_CHECK(queue, ND_QUEUE);
    ND_REQUIRE(num_events && event_list, CL_INVALID_VALUE, "there are no events to wait for");
    cl_int status = clEnqueueBarrierWithWaitList(queue, num_events, event_list, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
