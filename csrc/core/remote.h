// Devices with memory and queues of their own, and what the core does for them.
#pragma once

#include "core/memory.h"
#include "core/queue.h"

// A launch that a device has been given, and that nobody has waited for yet.
typedef struct nd_launch_in_flight nd_launch_in_flight;

// A buffer or image on a device.
typedef struct nd_replica nd_replica;

typedef struct {
    cl_uint name;
    bool is_about_sub_groups;
    size_t input_size;
    const void *input;
} nd_kernel_question;

typedef enum {
    ND_START_WHEN_READY,
    ND_START_EARLY,  // Earlier launches of the queue may still run. All finish in the order of their starts.
    ND_START_UNSEEN, // It is early, and nobody can ask whether it is over, so the device need not report that.
} nd_start;

// Such a device has these hooks in place of `submit`. Each explains its failure.
struct nd_remote {
    // These answer what the device's own table of properties does not.
    cl_int (*describe)(cl_device_id device, cl_device_info name, size_t capacity, void *value, size_t *size);
    cl_int (*describe_kernel)(const nd_binary *binary, cl_kernel kernel, const nd_kernel_question *question,
                              size_t capacity, void *value, size_t *size);

    // These look after `queue->vendor_queue`, on which launches run in the order of their starts.
    cl_int (*open_queue)(cl_command_queue queue);
    void (*close_queue)(cl_command_queue queue);

    cl_int (*check_launch)(cl_device_id device, const nd_command *command);
    // An early start leaves `*in_flight` as it is, and starts nothing, if data must move.
    cl_int (*start)(cl_command_queue queue, const nd_command *command, nd_start start, nd_launch_in_flight **in_flight);
    // Waits, brings back what belongs on the host, and frees `in_flight`. Sets `times` if it holds ND_TIME_QUEUED.
    cl_int (*finish)(nd_launch_in_flight *in_flight, uint64_t times[ND_TIME_COUNT]);

    cl_int (*allocate)(cl_device_id device, cl_mem root, nd_replica **replica);
    void (*release)(cl_device_id device, nd_replica *replica);

    // These return when they are done. An image moves whole.
    cl_int (*upload)(cl_device_id device, cl_mem root, nd_replica *replica, size_t offset, nd_span host);
    cl_int (*download)(cl_device_id device, cl_mem root, nd_replica *replica, size_t offset, nd_span host);
    cl_int (*copy)(cl_device_id device, nd_replica *source, size_t source_offset, nd_replica *target,
                   size_t target_offset, size_t size);
    cl_int (*fill)(cl_device_id device, nd_replica *replica, size_t offset, size_t size, const nd_argument *pattern);
};

// Runs a command of a context that has such a device: moves the data that it needs, and notes what it writes.
cl_int nd_route(const nd_command *command, cl_command_queue queue, const nd_poll *poll, nd_outcome *outcome);

// Starts the launch unless it is `in_flight` already, and waits for it. `times` may be NULL.
cl_int nd_remote_launch(const nd_command *command, cl_command_queue queue, nd_launch_in_flight *in_flight,
                        uint64_t *times, nd_outcome *outcome);

// Hands the device those launches of an in-order queue that wait only for launches that it has already, so that it
// never idles between them. Needs the lock, and gives it up meanwhile.
void nd_start_early(cl_command_queue queue);
