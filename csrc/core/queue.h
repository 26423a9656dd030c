// Queues and events. An event holds its command, and is a node in the graph of what waits for what.
#pragma once

#include "core/context.h"

#include <pthread.h>
#include <stdalign.h>
#include <sys/queue.h>

typedef TAILQ_HEAD(nd_event_list, _cl_event) nd_event_list;

struct _cl_command_queue {
    nd_object object;
    cl_context context;
    cl_device_id device;
    nd_properties properties;
    _Atomic cl_command_queue_properties flags;
    bool keeps_outcomes;
    void *vendor_queue; // A remote device keeps its own queue here. Otherwise it is NULL.

    // These change under the lock.
    nd_event_list pending;      // These are its unfinished commands, oldest first.
    atomic_bool is_busy;        // `pending` is not empty.
    cl_event barrier;           // This is the newest unfinished barrier of an out-of-order queue.
    uint64_t flushed;           // Commands up to this number start even if nobody waits for them.
    _Atomic uint64_t cancelled; // Kernels up to this number stop, or never start.
    cl_event last_started;      // Commands up to this one are on the vendor queue, or done.
    bool is_starting;           // A thread is putting more on the vendor queue.
};

typedef struct nd_dependency {
    cl_event waiting;
    cl_event on; // This is NULL once that event is over.
    bool spreads_failure;
    struct nd_dependency *next; // This links the dependencies on the same event.
} nd_dependency;

typedef void(CL_CALLBACK *nd_event_function)(cl_event event, cl_int status, void *user_data);

typedef enum { ND_TIME_QUEUED, ND_TIME_STARTED, ND_TIME_ENDED, ND_TIME_COUNT } nd_time;

struct _cl_event {
    nd_object object;
    cl_context context;
    cl_command_queue queue; // A user event has none.
    cl_command_type type;
    _Atomic cl_int status;
    uint64_t times[ND_TIME_COUNT]; // These are zeros without profiling.
    nd_outcome *_Atomic outcome;   // This is NULL if there is nothing to report.

    // These change under the lock.
    uint64_t number; // All commands of the process are numbered in the order of enqueueing.
    TAILQ_ENTRY(_cl_event) in_queue, in_stage;
    nd_event_list *stage; // It is on this list of the scheduler's, or on none while it is blocked.
    size_t blockers;
    bool follows_all; // It is blocked until it is the oldest of its queue.
    bool is_awaited;  // A thread sleeps until it is over.
    cl_int failure;   // If this is set, it ends with this status instead of running.
    uint64_t start_tick;
    pthread_t runner;
    struct nd_launch_in_flight *in_flight; // Only a launch that was started early has this.
    nd_dependency *dependencies, *dependents;
    size_t dependency_count;
    struct nd_event_callback *callbacks;

    atomic_bool holds_objects;
    nd_command command;
    alignas(max_align_t) char storage[]; // This holds the command's arguments, and then the dependencies.
};

// Every clEnqueue* call is given these arguments.
typedef struct {
    cl_command_queue queue;
    cl_command_type type;
    cl_bool blocking;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
} nd_order;

// The queue must be valid. Checks the wait list, and copies all that the command points to.
cl_int nd_enqueue(const nd_order *order, const nd_command *command);

// Lets the queue's commands start now, on a thread of ours.
void nd_flush(cl_command_queue queue);

// These run on the calling thread the commands that they wait for. They take valid handles.
cl_int nd_wait_for_events(cl_uint count, const cl_event *events, const nd_poll *poll);
cl_int nd_wait_for_queue(cl_command_queue queue, const nd_poll *poll);
cl_int nd_wait_for_context(cl_context context, const nd_poll *poll);

// Returns NULL for want of memory.
cl_event nd_user_event_create(cl_context context);
cl_int nd_user_event_finish(cl_event event, cl_int status);

// Calls `function` once the event has reached `trigger`, which may be at once.
cl_int nd_event_add_callback(cl_event event, cl_int trigger, nd_event_function function, void *user_data);
