// What the files that order and run commands share. All of it needs the lock.
//
// Handing a command to another thread costs more than running a small one. So a ready command is at first `fresh`, and
// is left for the thread that will wait for it. It becomes `due`, for a worker to take, when it is flushed or when a
// whole tick of the workers' clock has passed.
#pragma once

#include "core/lock.h"
#include "core/queue.h"

typedef struct {
    nd_event_list fresh, due, running;
    nd_event_list finished; // Their callbacks and release follow when the lock is given up.
    uint64_t newest;        // This is the number of the last command enqueued.
    uint64_t overdue;       // Commands up to this number count as flushed.
    uint64_t tick;
    uint64_t due_tick;       // The first due command became the first at this tick.
    bool has_no_workers;     // None could be started, or the process is exiting.
    pthread_cond_t progress; // Threads that wait for events sleep on this.
} nd_scheduler_state;

extern nd_scheduler_state nd_scheduler;

// Use in place of nd_unlock after changing any of the above.
void nd_scheduler_unlock(void);

// Moves the event to the end of one of the lists.
void nd_scheduler_move(cl_event event, nd_event_list *stage);

// Makes due the fresh commands that are flushed or overdue.
void nd_scheduler_promote(void);
void nd_scheduler_flush(cl_command_queue queue);

// Takes away one of its blockers.
void nd_event_unblock(cl_event event);

// Runs a ready command on this thread, without the lock for that time.
void nd_event_run(cl_event event, const nd_poll *poll);

// Wakes or starts a worker, if there is work for one.
void nd_workers_attend(void);
