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
    void *vendor_queue; // a remote device's state for it

    // These change under the lock.
    nd_event_list pending;      // its unfinished commands, oldest first
    atomic_bool is_busy;        // whether there are any
    cl_event barrier;           // the newest unfinished one, when out of order
    uint64_t flushed;           // commands up to this number need not wait for someone to wait for them
    _Atomic uint64_t cancelled; // kernels up to this number stop, or never start
    cl_event last_started;      // up to this one, its commands are on the lane or done
    bool is_starting;           // a thread is putting more there
};

typedef struct nd_dependency {
    cl_event waiting;
    cl_event on; // NULL once that is over
    bool spreads_failure;
    struct nd_dependency *next; // of those on the same event
} nd_dependency;

typedef void(CL_CALLBACK *nd_event_function)(cl_event event, cl_int status, void *user_data);

typedef enum { ND_TIME_QUEUED, ND_TIME_STARTED, ND_TIME_ENDED, ND_TIME_COUNT } nd_time;

struct _cl_event {
    nd_object object;
    cl_context context;
    cl_command_queue queue; // NULL for a user event
    cl_command_type type;
    _Atomic cl_int status;
    uint64_t times[ND_TIME_COUNT]; // zeros without profiling
    nd_outcome *_Atomic outcome;   // NULL if there is nothing to tell

    // These change under the lock.
    uint64_t number; // counts all commands of the process, in the order of enqueueing
    TAILQ_ENTRY(_cl_event) in_queue, in_stage;
    nd_event_list *stage; // the scheduler's list that it is on; NULL while it is blocked
    size_t blockers;
    bool follows_all; // blocked until it is the oldest of its queue
    bool is_awaited;  // a thread sleeps until it is over
    cl_int failure;   // if set, it ends with this status instead of running
    uint64_t start_tick;
    pthread_t runner;
    struct nd_launch_in_flight *in_flight; // of a launch that was started early
    nd_dependency *dependencies, *dependents;
    size_t dependency_count;
    struct nd_event_callback *callbacks;

    atomic_bool holds_objects;
    nd_command command;
    alignas(max_align_t) char storage[]; // for the command's arguments, then the dependencies
};

// What every clEnqueue* call is given.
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

// NULL for want of memory.
cl_event nd_user_event_create(cl_context context);
cl_int nd_user_event_finish(cl_event event, cl_int status);

// Calls `function` once the event has reached `trigger`, which may be at once.
cl_int nd_event_add_callback(cl_event event, cl_int trigger, nd_event_function function, void *user_data);
