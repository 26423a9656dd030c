#include "devices/passthrough/lane.h"

#include <stdlib.h>

cl_int nd_lane_open(cl_command_queue queue) {
    nd_vendor *vendor = nd_vendor_of(queue->device);
    ND_TRY(nd_vendor_open(vendor));
    nd_lane *lane = malloc(sizeof *lane);
    ND_REQUIRE_MEMORY(lane);
    cl_int status;
    *lane = (nd_lane){vendor->cl->clCreateCommandQueue(vendor->context, vendor->id,
                                                       queue->flags & CL_QUEUE_PROFILING_ENABLE, &status),
                      .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (status != CL_SUCCESS) {
        free(lane);
        return nd_vendor_refuse(vendor, status, "make a queue");
    }
    queue->lane = lane;
    return CL_SUCCESS;
}

void nd_lane_close(cl_command_queue queue) {
    nd_lane *lane = queue->lane;
    if (!nd_drivers_are_orphaned())
        nd_vendor_of(queue->device)->cl->clReleaseCommandQueue(lane->queue);
    free(lane);
}

cl_int nd_lane_enqueue(const nd_vendor *vendor, nd_lane *lane, cl_kernel kernel, const nd_range *range, nd_start start,
                       nd_ticket *ticket) {
    bool has_offset = range->offset[0] || range->offset[1] || range->offset[2];
    pthread_mutex_lock(&lane->mutex);
    cl_int status = vendor->cl->clEnqueueNDRangeKernel(
        lane->queue, kernel, range->dimensions, has_offset ? range->offset : NULL, range->global_size,
        range->local_size[0] ? range->local_size : NULL, 0, NULL, start == ND_START_UNSEEN ? NULL : &ticket->event);
    if (status == CL_SUCCESS && start != ND_START_IN_TURN) {
        if (lane->newest)
            lane->newest->next = ticket;
        lane->newest = ticket->event ? NULL : ticket;
    }
    pthread_mutex_unlock(&lane->mutex);
    return status;
}

// Finds the first ticket from this one on that has an event, which may take a marker.
static cl_int find_witness(const nd_vendor *vendor, nd_lane *lane, nd_ticket **ticket) {
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&lane->mutex);
    while ((*ticket)->next)
        *ticket = (*ticket)->next;
    if (*ticket == lane->newest) {
        status = vendor->cl->clEnqueueMarkerWithWaitList(lane->queue, 0, NULL, &(*ticket)->event);
        lane->newest = NULL;
    }
    pthread_mutex_unlock(&lane->mutex);
    return status;
}

cl_int nd_lane_wait(const nd_vendor *vendor, nd_lane *lane, nd_ticket *ticket) {
    if (ticket->is_over)
        return ticket->status;
    nd_ticket *witness = ticket;
    cl_int status = ticket->event ? CL_SUCCESS : find_witness(vendor, lane, &witness);
    if (status == CL_SUCCESS)
        status = nd_vendor_wait(vendor, witness->event);
    for (; ticket; ticket = ticket->next) {
        ticket->is_over = true;
        ticket->status = status;
    }
    return status;
}
