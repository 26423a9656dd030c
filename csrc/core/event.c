// The life of an event: enqueued, blocked, ready, running, over.
#include "core/outcome.h"
#include "core/remote.h"
#include "core/scheduler.h"

#include <stdlib.h>

nd_scheduler_state nd_scheduler = {
    .fresh = TAILQ_HEAD_INITIALIZER(nd_scheduler.fresh),
    .due = TAILQ_HEAD_INITIALIZER(nd_scheduler.due),
    .running = TAILQ_HEAD_INITIALIZER(nd_scheduler.running),
    .finished = TAILQ_HEAD_INITIALIZER(nd_scheduler.finished),
};

typedef struct nd_event_callback {
    struct nd_event_callback *next;
    cl_int trigger;
    nd_event_function function;
    void *user_data;
} callback;

// Unlinks the callbacks whose time has come, and returns them oldest first. Needs the lock until the event is over.
static callback *take_callbacks(cl_event event) {
    callback *taken = NULL;
    for (callback **link = &event->callbacks; *link;) {
        callback *candidate = *link;
        if (event->status <= candidate->trigger) {
            *link = candidate->next;
            candidate->next = taken;
            taken = candidate;
        } else {
            link = &candidate->next;
        }
    }
    return taken;
}

static void call(callback *callbacks, cl_event event) {
    while (callbacks) {
        callback called = *callbacks;
        free(callbacks);
        cl_int status = event->status;
        called.function(event, status < 0 ? status : called.trigger, called.user_data);
        callbacks = called.next;
    }
}

cl_int nd_event_add_callback(cl_event event, cl_int trigger, nd_event_function function, void *user_data) {
    callback *added = malloc(sizeof *added);
    ND_REQUIRE_MEMORY(added);
    *added = (callback){NULL, trigger, function, user_data};
    nd_lock();
    bool is_early = event->status > trigger;
    if (is_early) {
        added->next = event->callbacks;
        event->callbacks = added;
    }
    nd_unlock();
    if (!is_early)
        call(added, event);
    return CL_SUCCESS;
}

void nd_scheduler_unlock(void) {
    nd_workers_attend();
    cl_event event = TAILQ_FIRST(&nd_scheduler.finished);
    TAILQ_INIT(&nd_scheduler.finished);
    nd_unlock();
    for (cl_event next; event; event = next) {
        next = TAILQ_NEXT(event, in_stage);
        call(take_callbacks(event), event);
        nd_release(event);
    }
}

void nd_scheduler_move(cl_event event, nd_event_list *stage) {
    cl_event first_due = TAILQ_FIRST(&nd_scheduler.due);
    if (event->stage)
        TAILQ_REMOVE(event->stage, event, in_stage);
    event->stage = stage;
    TAILQ_INSERT_TAIL(stage, event, in_stage);
    if (first_due != TAILQ_FIRST(&nd_scheduler.due))
        nd_scheduler.due_tick = nd_scheduler.tick;
}

static bool is_due(cl_event event) {
    return event->number <= event->queue->flushed || event->number <= nd_scheduler.overdue;
}

void nd_scheduler_promote(void) {
    for (cl_event event = TAILQ_FIRST(&nd_scheduler.fresh), next; event; event = next) {
        next = TAILQ_NEXT(event, in_stage);
        if (is_due(event))
            nd_scheduler_move(event, &nd_scheduler.due);
    }
}

void nd_scheduler_flush(cl_command_queue queue) {
    cl_event last = TAILQ_LAST(&queue->pending, nd_event_list);
    if (last && last->number > queue->flushed) {
        queue->flushed = last->number;
        nd_scheduler_promote();
    }
}

void nd_flush(cl_command_queue queue) {
    if (!queue->is_busy)
        return;
    nd_lock();
    nd_scheduler_flush(queue);
    nd_scheduler_unlock();
}

void nd_event_unblock(cl_event event) {
    if (!--event->blockers)
        nd_scheduler_move(event, is_due(event) ? &nd_scheduler.due : &nd_scheduler.fresh);
}

static void leave_queue(cl_event event) {
    cl_command_queue queue = event->queue;
    bool was_oldest = event == TAILQ_FIRST(&queue->pending);
    TAILQ_REMOVE(&queue->pending, event, in_queue);
    if (queue->barrier == event)
        queue->barrier = NULL;
    if (queue->last_started == event)
        queue->last_started = NULL;
    cl_event oldest = TAILQ_FIRST(&queue->pending);
    if (!oldest)
        atomic_store_explicit(&queue->is_busy, false, memory_order_release);
    else if (was_oldest && oldest->follows_all)
        nd_event_unblock(oldest);
}

// Hands the scheduler's reference over to the `finished` list.
static void finish(cl_event event, cl_int status) {
    atomic_store_explicit(&event->status, status, memory_order_release);
    if (event->queue)
        leave_queue(event);

    nd_dependency *oldest_first = NULL;
    for (nd_dependency *dependency = event->dependents, *next; dependency; dependency = next) {
        next = dependency->next;
        dependency->next = oldest_first;
        oldest_first = dependency;
    }
    for (nd_dependency *dependency = oldest_first; dependency; dependency = dependency->next) {
        dependency->on = NULL;
        if (status < 0 && dependency->spreads_failure)
            dependency->waiting->failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        nd_event_unblock(dependency->waiting);
    }
    nd_scheduler_move(event, &nd_scheduler.finished);
    if (event->is_awaited || !event->queue || nd_scheduler.has_no_workers)
        pthread_cond_broadcast(&nd_scheduler.progress);
}

typedef struct {
    cl_event event;
    const nd_poll *poll;
} running_command;

static bool is_cancelled(cl_event event) {
    return event->command.kind == ND_COMMAND_KERNEL && event->number <= event->queue->cancelled;
}

static bool should_stop(void *context) {
    const running_command *running = context;
    return is_cancelled(running->event) || (running->poll && running->poll->interrupted(running->poll->context));
}

static cl_int execute(cl_event event, const nd_poll *poll) {
    nd_launch_in_flight *in_flight = event->in_flight;
    event->in_flight = NULL;
    if (event->failure && !in_flight)
        return event->failure;
    if (is_cancelled(event) && !in_flight)
        return ND_INTERRUPTED;
    bool is_timed = event->times[ND_TIME_QUEUED];
    if (is_timed)
        event->times[ND_TIME_STARTED] = nd_now();
    nd_outcome outcome;
    cl_int status = event->queue->vendor_queue && event->command.kind == ND_COMMAND_KERNEL
                        ? nd_remote_launch(&event->command, event->queue, in_flight, event->times, &outcome)
                        : nd_command_run(&event->command, event->queue,
                                         &(nd_poll){should_stop, &(running_command){event, poll}}, &outcome);
    if (is_timed && !event->times[ND_TIME_ENDED])
        event->times[ND_TIME_ENDED] = nd_now();
    if (!nd_outcome_is_empty(&outcome))
        nd_outcome_attach(&outcome, event);
    return status;
}

void nd_event_run(cl_event event, const nd_poll *poll) {
    nd_scheduler_move(event, &nd_scheduler.running);
    event->start_tick = nd_scheduler.tick;
    event->runner = pthread_self();
    if (!event->failure)
        atomic_store_explicit(&event->status, CL_RUNNING, memory_order_relaxed);
    callback *started = take_callbacks(event);
    nd_scheduler_unlock();

    call(started, event);
    cl_int status = execute(event, poll);
    // This comes first, so that whoever sees the command end finds its buffers and kernel released.
    if (atomic_exchange_explicit(&event->holds_objects, false, memory_order_relaxed))
        nd_command_drop(&event->command);

    nd_lock();
    if (event->queue->vendor_queue) {
        if (!event->queue->last_started)
            event->queue->last_started = event;
        nd_start_early(event->queue);
    }
    finish(event, status);
    // Callbacks may wait for the next command, so they come before this thread takes it.
    if (event->callbacks) {
        nd_scheduler_unlock();
        nd_lock();
    }
}

static void destroy_event(void *self) {
    cl_event event = self;
    for (callback *unused = event->callbacks, *next; unused; unused = next) {
        next = unused->next;
        free(unused);
    }
    nd_outcome *outcome = event->outcome;
    if (outcome)
        free(outcome->output);
    free(outcome);
    nd_release(event->queue ? (void *)event->queue : event->context);
}

cl_event nd_user_event_create(cl_context context) {
    cl_event event = malloc(sizeof *event);
    if (event)
        *event = (struct _cl_event){
            .object = ND_OBJECT(ND_EVENT, destroy_event),
            .context = nd_retain(context),
            .type = CL_COMMAND_USER,
            .status = CL_SUBMITTED,
        };
    return event;
}

cl_int nd_user_event_finish(cl_event event, cl_int status) {
    nd_lock();
    bool is_open = event->status == CL_SUBMITTED;
    if (is_open) {
        if (!event->dependents) // An event with dependents has had our reference since the first of them.
            nd_retain(event);
        finish(event, status);
    }
    nd_scheduler_unlock();
    ND_REQUIRE(is_open, CL_INVALID_OPERATION, "the user event's status has been set before");
    return CL_SUCCESS;
}

static void depend(cl_event waiting, cl_event on, bool spreads_failure) {
    if (on->status <= CL_COMPLETE) {
        if (on->status < 0 && spreads_failure)
            waiting->failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        return;
    }
    if (!on->queue && !on->dependents)
        nd_retain(on);
    nd_dependency *dependency = &waiting->dependencies[waiting->dependency_count++];
    *dependency = (nd_dependency){waiting, on, spreads_failure, on->dependents};
    on->dependents = dependency;
    waiting->blockers++;
}

// Only a wait list spreads failure, and not a queue's order, so that a queue stays usable after a fault.
static void join_queue(cl_event event, const nd_order *order, bool is_in_order) {
    cl_command_queue queue = order->queue;
    bool is_barrier = order->type == CL_COMMAND_BARRIER;
    event->number = ++nd_scheduler.newest;
    event->follows_all = is_in_order || (!order->wait_count && (is_barrier || order->type == CL_COMMAND_MARKER));
    event->blockers = 1 + (event->follows_all && !TAILQ_EMPTY(&queue->pending));
    for (cl_uint i = 0; i < order->wait_count; i++)
        depend(event, order->wait_list[i], true);
    if (queue->barrier)
        depend(event, queue->barrier, false);
    if (is_barrier && !is_in_order)
        queue->barrier = event;
    TAILQ_INSERT_TAIL(&queue->pending, event, in_queue);
    atomic_store_explicit(&queue->is_busy, true, memory_order_relaxed);
    if (queue->vendor_queue)
        nd_start_early(queue);
    nd_event_unblock(event);
}

static cl_int check_wait_list(const nd_order *order) {
    ND_REQUIRE(!order->wait_count == !order->wait_list, CL_INVALID_EVENT_WAIT_LIST,
               "a wait list and its length must be given together");
    for (cl_uint i = 0; i < order->wait_count; i++) {
        ND_REQUIRE(nd_is_handle(order->wait_list[i], ND_EVENT), CL_INVALID_EVENT_WAIT_LIST,
                   "entry %u of the wait list is not an event", i);
        ND_REQUIRE(order->wait_list[i]->context == order->queue->context, CL_INVALID_CONTEXT,
                   "entry %u of the wait list belongs to another context than the queue", i);
    }
    return CL_SUCCESS;
}

cl_int nd_enqueue(const nd_order *order, const nd_command *command) {
    ND_TRY(check_wait_list(order));
    size_t argument_bytes = nd_command_storage(command);
    cl_event event = malloc(sizeof *event + argument_bytes + (order->wait_count + (size_t)1) * sizeof(nd_dependency));
    ND_REQUIRE_MEMORY(event);
    cl_command_queue_properties flags = order->queue->flags;
    bool has_handle = order->event || order->blocking;
    *event = (struct _cl_event){
        .object = {&nd_dispatch, ND_EVENT, false, 1 + (has_handle ? ND_APPLICATION_REFERENCE : 0), destroy_event},
        .context = order->queue->context,
        .queue = nd_retain(order->queue),
        .type = order->type,
        .status = CL_SUBMITTED,
        .times = {[ND_TIME_QUEUED] = flags & CL_QUEUE_PROFILING_ENABLE ? nd_now() : 0},
        .dependencies = (nd_dependency *)(event->storage + argument_bytes),
        .holds_objects = true,
        .command = *command,
    };
    nd_command_keep(&event->command, event->storage);
    cl_device_id device = order->queue->device;
    if (command->kind == ND_COMMAND_KERNEL && device->backend->anticipate &&
        atomic_load_explicit(&order->queue->is_busy, memory_order_relaxed))
        device->backend->anticipate(device, command);

    nd_lock();
    join_queue(event, order, !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    if (order->blocking)
        nd_unlock(); // No worker is called for what this thread is about to run.
    else
        nd_scheduler_unlock();

    cl_int status = order->blocking ? nd_wait_for_events(1, &event, NULL) : CL_SUCCESS;
    if (order->event && status == CL_SUCCESS)
        *order->event = event;
    else if (has_handle)
        nd_release_handle(event, ND_EVENT);
    return status;
}
