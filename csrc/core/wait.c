// Waiting, which mostly means running the awaited commands on the waiting thread.
#include "base/numbers.h"
#include "core/scheduler.h"

#define POLL_INTERVAL (20 * ND_MILLISECOND)

// A goal is an event, or if there is none, the commands of a queue up to a number.
typedef struct {
    cl_event event;
    cl_command_queue queue; // A user event has none.
    uint64_t number;
} goal;

typedef struct {
    const nd_poll *poll;
    const cl_event *events; // The thread waits for these, or else for a queue.
    cl_uint event_count;
    goal whole_queue;
    uint64_t next_poll; // This is 0 before the first command.
    bool is_interrupted;
} waiter;

static goal goal_of(cl_event event) {
    return (goal){event, event->queue, event->number};
}

static bool is_reached(goal goal) {
    if (goal.event)
        return goal.event->status <= CL_COMPLETE;
    cl_event oldest = TAILQ_FIRST(&goal.queue->pending);
    return !oldest || oldest->number > goal.number;
}

static cl_event first_blocker(cl_event event) {
    for (size_t i = 0; i < event->dependency_count; i++)
        if (event->dependencies[i].on && event->dependencies[i].on->queue)
            return event->dependencies[i].on;
    return NULL;
}

// Returns a ready or running command that the goal depends on, or NULL if the path that it follows leads only to user
// events. What this overlooks is run by the workers.
static cl_event next_step(goal goal) {
    while (goal.queue) {
        cl_event oldest = TAILQ_FIRST(&goal.queue->pending);
        if (oldest->stage)
            return oldest;
        bool is_in_order = !(goal.queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        if (!is_in_order && goal.event && goal.event->stage)
            return goal.event;
        cl_event blocker = first_blocker(is_in_order || !goal.event || goal.event->follows_all ? oldest : goal.event);
        if (!blocker)
            return NULL;
        goal = goal_of(blocker);
    }
    return NULL;
}

static void cancel(goal goal) {
    if (!goal.queue || goal.number <= goal.queue->cancelled)
        return;
    goal.queue->cancelled = goal.number;
    cl_event event;
    TAILQ_FOREACH (event, &goal.queue->pending, in_queue)
        for (size_t i = 0; i < event->dependency_count && event->number <= goal.number; i++)
            if (event->dependencies[i].on)
                cancel(goal_of(event->dependencies[i].on));
}

// This is called without the lock. It cancels at once, or a worker could start the next kernel as soon as this one has
// stopped.
static bool ask(void *context) {
    waiter *waiter = context;
    if (!waiter->is_interrupted && waiter->poll->interrupted(waiter->poll->context)) {
        waiter->is_interrupted = true;
        nd_lock();
        for (cl_uint i = 0; i < waiter->event_count; i++)
            if (waiter->events[i]->status > CL_COMPLETE)
                cancel(goal_of(waiter->events[i]));
        cancel(waiter->whole_queue);
        nd_unlock();
    }
    return waiter->is_interrupted;
}

static void poll_if_time(waiter *waiter) {
    uint64_t now = nd_now();
    if (waiter->next_poll && now < waiter->next_poll)
        return;
    if (waiter->next_poll) {
        nd_scheduler_unlock();
        ask(waiter);
        nd_lock();
    }
    waiter->next_poll = now + POLL_INTERVAL;
}

// Leaves the work to the workers, until the goal is reached or a user event is set.
static void sleep_for(goal goal, const waiter *waiter) {
    if (!TAILQ_EMPTY(&nd_scheduler.finished)) {
        nd_scheduler_unlock();
        nd_lock();
        return;
    }
    cl_event last = goal.event ? goal.event : TAILQ_LAST(&goal.queue->pending, nd_event_list);
    while (last->number > goal.number)
        last = TAILQ_PREV(last, nd_event_list, in_queue);
    last->is_awaited = true;
    if (goal.queue)
        nd_scheduler_flush(goal.queue);
    bool had_workers = !nd_scheduler.has_no_workers;
    nd_workers_attend();
    if (had_workers && nd_scheduler.has_no_workers)
        return;
    nd_condition_wait(&nd_scheduler.progress, waiter->poll ? waiter->next_poll : ND_NEVER);
}

static cl_event any_ready(void) {
    return TAILQ_EMPTY(&nd_scheduler.due) ? TAILQ_FIRST(&nd_scheduler.fresh) : TAILQ_FIRST(&nd_scheduler.due);
}

static void pursue(goal goal, waiter *waiter) {
    while (!is_reached(goal)) {
        if (waiter->poll)
            poll_if_time(waiter);
        if (is_reached(goal))
            return;
        cl_event step = next_step(goal);
        if (!step && waiter->is_interrupted)
            return;
        if (step && step->stage == &nd_scheduler.running)
            step = NULL;
        if (!step && nd_scheduler.has_no_workers)
            step = any_ready();
        if (step)
            nd_event_run(step, waiter->poll ? &(nd_poll){ask, waiter} : NULL);
        else
            sleep_for(goal, waiter);
    }
}

static cl_int refuse_interrupted(void) {
    return ND_REFUSE(ND_INTERRUPTED, "the wait was interrupted");
}

static cl_int check_status(cl_event event) {
    cl_int status = event->status;
    const cl_int code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    ND_REQUIRE(status != code, code, "a command did not run, because an event in its wait list failed");
    if (status == CL_COMPLETE)
        return CL_SUCCESS;
    nd_lock(); // ndrange_take_outcome may be taking the outcome.
    const nd_outcome *outcome = event->outcome;
    if (outcome && outcome->fault.kind)
        nd_explain("%s", outcome->fault.message);
    else
        nd_explain("an event failed with %s (%d)", ndrange_error_name(status), status);
    nd_unlock();
    return code;
}

cl_int nd_wait_for_events(cl_uint count, const cl_event *events, const nd_poll *poll) {
    waiter waiter = {.poll = poll, .events = events, .event_count = count};
    nd_lock();
    for (cl_uint i = 0; i < count; i++)
        pursue(goal_of(events[i]), &waiter);
    nd_scheduler_unlock();
    if (waiter.is_interrupted)
        return refuse_interrupted();
    for (cl_uint i = 0; i < count; i++)
        ND_TRY(check_status(events[i]));
    return CL_SUCCESS;
}

cl_int nd_wait_for_queue(cl_command_queue queue, const nd_poll *poll) {
    if (!queue->is_busy)
        return CL_SUCCESS;
    nd_lock();
    waiter waiter = {.poll = poll, .whole_queue = {NULL, queue, nd_scheduler.newest}};
    pursue(waiter.whole_queue, &waiter);
    nd_scheduler_unlock();
    return waiter.is_interrupted ? refuse_interrupted() : CL_SUCCESS;
}

// A command waits only for older ones and for user events. So once none up to a number is ready or running, user
// events hold back all the rest.
static cl_event any_unblocked(cl_context context, uint64_t newest) {
    nd_event_list *stages[] = {&nd_scheduler.due, &nd_scheduler.fresh, &nd_scheduler.running};
    cl_event event;
    for (size_t i = 0; i < ND_COUNT(stages); i++)
        TAILQ_FOREACH (event, stages[i], in_stage)
            if (event->context == context && event->number <= newest)
                return event;
    return NULL;
}

cl_int nd_wait_for_context(cl_context context, const nd_poll *poll) {
    cl_event event;
    waiter waiter = {.poll = poll, .events = &event, .event_count = 1};
    nd_lock();
    for (uint64_t newest = nd_scheduler.newest; (event = any_unblocked(context, newest));) {
        nd_retain(event);
        if (waiter.is_interrupted)
            cancel(goal_of(event));
        pursue(goal_of(event), &waiter);
        nd_scheduler_unlock();
        nd_release(event);
        nd_lock();
    }
    nd_scheduler_unlock();
    return waiter.is_interrupted ? refuse_interrupted() : CL_SUCCESS;
}
