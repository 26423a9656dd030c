// The driver's queue behind one of ours, and how the end of its launches is learned.
//
// An event costs a driver about as much as a short launch. So an unseen launch has none, and is over when a later one
// is, or else a marker.
#pragma once

#include "devices/passthrough/vendor.h"

typedef struct nd_ticket {
    struct nd_ticket *next; // An unseen launch links to the next that was started early, up to one with an event.
    cl_event event;         // This is the driver's, and may be NULL.
    bool is_over;
    cl_int status; // This is the driver's, and is set once the launch is over.
} nd_ticket;

typedef struct {
    cl_command_queue handle;
    pthread_mutex_t mutex; // This keeps the tickets in the order of the driver's queue.
    nd_ticket *newest;     // This is the last launch that was started early, if no event follows it.
} nd_vendor_queue;

cl_int nd_vendor_queue_open(cl_command_queue queue);
void nd_vendor_queue_close(cl_command_queue queue);

// These return the driver's status. The ticket starts zeroed, and stays where it is until the wait has returned.
cl_int nd_vendor_queue_enqueue(const nd_vendor *vendor, nd_vendor_queue *vendor_queue, cl_kernel kernel,
                               const nd_kernel_range *range, nd_start start, nd_ticket *ticket);
cl_int nd_vendor_queue_wait(const nd_vendor *vendor, nd_vendor_queue *vendor_queue, nd_ticket *ticket);
