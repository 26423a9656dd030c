#include "devices/passthrough/queue.h"

#include <stdlib.h>

cl_int nd_vendor_queue_open(cl_command_queue queue) {
    nd_vendor *vendor = nd_vendor_of(queue->device);
    ND_TRY(nd_vendor_open(vendor));
    nd_vendor_queue *vendor_queue = malloc(sizeof *vendor_queue);
    ND_REQUIRE_MEMORY(vendor_queue);
    cl_int status;
    *vendor_queue =
        (nd_vendor_queue){vendor->cl->clCreateCommandQueue(vendor->context, vendor->id,
                                                           queue->flags & CL_QUEUE_PROFILING_ENABLE, &status),
                          .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (status != CL_SUCCESS) {
        free(vendor_queue);
        return nd_vendor_refuse(vendor, status, "make a queue");
    }
    queue->vendor_queue = vendor_queue;
    return CL_SUCCESS;
}

void nd_vendor_queue_close(cl_command_queue queue) {
    nd_vendor_queue *vendor_queue = queue->vendor_queue;
    if (!nd_drivers_are_orphaned())
        nd_vendor_of(queue->device)->cl->clReleaseCommandQueue(vendor_queue->handle);
    free(vendor_queue);
}

cl_int nd_vendor_queue_enqueue(const nd_vendor *vendor, nd_vendor_queue *vendor_queue, cl_kernel kernel,
                               const nd_kernel_range *range, nd_start start, nd_ticket *ticket) {
    bool has_offset = range->offset[0] || range->offset[1] || range->offset[2];
    pthread_mutex_lock(&vendor_queue->mutex);
    cl_int status = vendor->cl->clEnqueueNDRangeKernel(
        vendor_queue->handle, kernel, range->dimensions, has_offset ? range->offset : NULL, range->global_size,
        range->local_size[0] ? range->local_size : NULL, 0, NULL, start == ND_START_UNSEEN ? NULL : &ticket->event);
    if (status == CL_SUCCESS && start != ND_START_WHEN_READY) {
        if (vendor_queue->newest)
            vendor_queue->newest->next = ticket;
        vendor_queue->newest = ticket->event ? NULL : ticket;
    }
    pthread_mutex_unlock(&vendor_queue->mutex);
    return status;
}

// Finds the first ticket from this one on that has an event, which may take a marker.
static cl_int find_witness(const nd_vendor *vendor, nd_vendor_queue *vendor_queue, nd_ticket **ticket) {
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&vendor_queue->mutex);
    while ((*ticket)->next)
        *ticket = (*ticket)->next;
    if (*ticket == vendor_queue->newest) {
        status = vendor->cl->clEnqueueMarkerWithWaitList(vendor_queue->handle, 0, NULL, &(*ticket)->event);
        vendor_queue->newest = NULL;
    }
    pthread_mutex_unlock(&vendor_queue->mutex);
    return status;
}

cl_int nd_vendor_queue_wait(const nd_vendor *vendor, nd_vendor_queue *vendor_queue, nd_ticket *ticket) {
    if (ticket->is_over)
        return ticket->status;
    nd_ticket *witness = ticket;
    cl_int status = ticket->event ? CL_SUCCESS : find_witness(vendor, vendor_queue, &witness);
    if (status == CL_SUCCESS)
        status = nd_vendor_wait(vendor, witness->event);
    for (; ticket; ticket = ticket->next) {
        ticket->is_over = true;
        ticket->status = status;
    }
    return status;
}
