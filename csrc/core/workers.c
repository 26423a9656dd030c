// The threads that run commands for which nobody waits, and what becomes of them at fork and exit.
//
// While commands arrive, one idle worker keeps watch: it wakes on every tick and looks for overdue ones. That spares
// each enqueue the system call of waking a thread.
#include "core/scheduler.h"

#include "host/exit.h"
#include "host/fork.h"
#include "host/thread.h"

#include <stdlib.h>

#define TICK ND_MILLISECOND
#define EXIT_GRACE (100 * ND_MILLISECOND)
#define EXIT_LIMIT (5000 * ND_MILLISECOND)

enum {
    MAX_WORKERS = 256,
    STACK_BYTES = 16 << 20,
    QUIET_TICKS = 16,     // The watch ends when nothing has been enqueued for this long.
    PATIENCE_TICKS = 100, // A command lets another have all the cores for this long.
};

static struct {
    unsigned count, idle;
    bool is_called; // A worker has been woken or started, and has not looked for work yet.
    bool is_watching, is_exiting, has_exit_handler;
    uint64_t next_tick, newest_at_tick, active_tick;
    pthread_cond_t call;
} workers;

// A command spreads over all cores, so a second one beside it would get only one. It starts all the same if it is for a
// sub-device, or so that an endless command cannot hold up the rest.
static cl_event startable(void) {
    cl_event next = TAILQ_FIRST(&nd_scheduler.due);
    cl_event latest = TAILQ_LAST(&nd_scheduler.running, nd_event_list);
    if (!next || workers.is_exiting)
        return NULL;
    while (latest && latest->queue->vendor_queue) // A remote device leaves the cores free.
        latest = TAILQ_PREV(latest, nd_event_list, in_stage);
    bool may_start = !latest || next->queue->device->parent || latest->command.kind == ND_COMMAND_NATIVE ||
                     nd_scheduler.tick - latest->start_tick >= PATIENCE_TICKS ||
                     nd_scheduler.tick - nd_scheduler.due_tick >= PATIENCE_TICKS;
    while (!may_start && next && !next->queue->vendor_queue)
        next = next->context->is_mixed ? TAILQ_NEXT(next, in_stage) : NULL;
    return next;
}

static bool has_ready_commands(void) {
    return !TAILQ_EMPTY(&nd_scheduler.fresh) || !TAILQ_EMPTY(&nd_scheduler.due);
}

static void tick_if_time(void) {
    uint64_t now = nd_now();
    if (now < workers.next_tick)
        return;
    workers.next_tick = now + TICK;
    nd_scheduler.tick++;
    if (workers.newest_at_tick != nd_scheduler.newest)
        workers.active_tick = nd_scheduler.tick;
    nd_scheduler.overdue = workers.newest_at_tick;
    workers.newest_at_tick = nd_scheduler.newest;
    nd_scheduler_promote();
}

static void rest(void) {
    bool watches = !workers.is_watching && !workers.is_exiting &&
                   (has_ready_commands() || workers.newest_at_tick != nd_scheduler.newest ||
                    nd_scheduler.tick - workers.active_tick < QUIET_TICKS);
    workers.is_watching |= watches;
    workers.idle++;
    nd_condition_wait(&workers.call, watches ? workers.next_tick : ND_NEVER);
    workers.idle--;
    workers.is_called = false;
    if (watches) {
        workers.is_watching = false;
        tick_if_time();
    }
}

static void *work(void *unused) {
    nd_name_thread("ndrange queue");
    nd_lock();
    workers.is_called = false;
    for (;;) {
        cl_event next = startable();
        if (next) {
            nd_event_run(next, NULL);
            // Nobody came for this command, so those enqueued behind it meanwhile need not wait either. Launches that a
            // remote device has already are not waiting, and to follow them one by one would hold up its driver.
            if (!TAILQ_EMPTY(&nd_scheduler.finished) && !next->queue->last_started)
                nd_scheduler_flush(next->queue);
        } else if (!TAILQ_EMPTY(&nd_scheduler.finished)) {
            nd_scheduler_unlock();
            nd_lock();
        } else {
            rest();
        }
    }
    return unused;
}

static bool wait_for_running_commands(uint64_t duration) {
    uint64_t deadline = nd_now() + duration;
    for (;;) {
        cl_event event = TAILQ_FIRST(&nd_scheduler.running);
        while (event && (event->command.kind == ND_COMMAND_NATIVE || pthread_equal(event->runner, pthread_self())))
            event = TAILQ_NEXT(event, in_stage);
        if (!event || nd_now() >= deadline)
            return !event;
        nd_condition_wait(&nd_scheduler.progress, deadline);
    }
}

// No kernel may be running while the program frees its memory. Later exit handlers can still wait for commands.
static void stop_at_exit(void *unused) {
    (void)unused;
    nd_lock();
    workers.is_exiting = nd_scheduler.has_no_workers = true;
    pthread_cond_broadcast(&nd_scheduler.progress);
    if (!wait_for_running_commands(EXIT_GRACE)) {
        cl_event event;
        TAILQ_FOREACH (event, &nd_scheduler.running, in_stage)
            if (event->number > event->queue->cancelled)
                event->queue->cancelled = event->number;
        wait_for_running_commands(EXIT_LIMIT);
    }
    nd_unlock();
}

static bool start_worker(void) {
    if (!workers.has_exit_handler)
        workers.has_exit_handler = nd_at_exit(stop_at_exit);
    bool started = nd_start_thread(work, NULL, STACK_BYTES);
    workers.count += started;
    nd_scheduler.has_no_workers = !workers.count;
    return started;
}

void nd_workers_attend(void) {
    if (!has_ready_commands() || workers.is_called || workers.is_exiting || (workers.is_watching && !startable()))
        return;
    if (workers.idle)
        pthread_cond_signal(&workers.call);
    workers.is_called = workers.idle || (workers.count < MAX_WORKERS && start_worker());
}

static void init_conditions(void) {
    nd_condition_init(&workers.call);
    nd_condition_init(&nd_scheduler.progress);
}

// The other threads are gone, so what they were running fails.
static void restart_in_child(void) {
    workers.count = workers.idle = 0;
    workers.is_called = workers.is_watching = false;
    init_conditions();
    for (cl_event event = TAILQ_FIRST(&nd_scheduler.running), next; event; event = next) {
        next = TAILQ_NEXT(event, in_stage);
        if (!pthread_equal(event->runner, pthread_self())) {
            event->failure = CL_OUT_OF_RESOURCES;
            nd_scheduler_move(event, &nd_scheduler.due);
        }
    }
    nd_unlock();
    nd_end_fork(true);
}

static void pause_for_fork(void) {
    nd_begin_fork();
    nd_lock();
}

static void resume_in_parent(void) {
    nd_unlock();
    nd_end_fork(false);
}

__attribute__((constructor)) static void prepare(void) {
    init_conditions();
    pthread_atfork(pause_for_fork, resume_in_parent, restart_in_child);
}
