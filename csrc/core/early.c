// Starts launches on a remote device before they are ready. Such a launch still passes through the scheduler, where
// running it means only waiting for it.
#include "core/remote.h"
#include "core/scheduler.h"

// Each launch that ends starts more, so one call need not hold up its caller for long.
enum { MOST_AT_ONCE = 32 };

// The event must be blocked, or another thread could be running it.
static bool may_start(cl_event event) {
    if (!event || event->command.kind != ND_COMMAND_KERNEL || event->stage || event->failure ||
        event->number <= event->queue->cancelled)
        return false;
    for (size_t i = 0; i < event->dependency_count; i++)
        if (event->dependencies[i].on)
            return false;
    return true;
}

// A launch on an idle vendor queue is likely to be waited for at once, which is quickest if the device reports its end.
static nd_start kind_of_start(cl_event event) {
    bool is_seen = nd_handle_count(event) || event->callbacks || event->dependents;
    return is_seen || !event->queue->last_started ? ND_START_EARLY : ND_START_UNSEEN;
}

void nd_start_early(cl_command_queue queue) {
    if (queue->is_starting || queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return;
    queue->is_starting = true;
    for (int started = 0; started < MOST_AT_ONCE; started++) {
        cl_event event = queue->last_started ? TAILQ_NEXT(queue->last_started, in_queue) : TAILQ_FIRST(&queue->pending);
        if (!may_start(event))
            break;
        event->blockers++;
        nd_start start = kind_of_start(event);
        nd_unlock();
        nd_launch_in_flight *in_flight = NULL;
        // A failure comes again, and is reported, when the launch is ready.
        (void)queue->device->remote->start(queue, &event->command, start, &in_flight);
        nd_lock();
        event->in_flight = in_flight;
        if (in_flight)
            queue->last_started = event;
        nd_event_unblock(event);
        if (!in_flight)
            break;
    }
    queue->is_starting = false;
}
