#include "devices/cpu/tuning/background.h"

#include "base/numbers.h"
#include "core/lock.h"
#include "devices/cpu/run/team.h"
#include "host/environment.h"
#include "host/fork.h"
#include "host/thread.h"

#include <stdlib.h>

// More would seldom have work, and each may take hundreds of megabytes.
enum { MOST_THREADS = 4 };

atomic_uint nd_running_errands, nd_errand_changes;

// All of this needs the core's lock.
static struct {
    STAILQ_HEAD(, nd_errand) lines[ND_ERRAND_KINDS];
    unsigned waiting, threads, idle;
    pthread_cond_t call;
} pool;

static nd_errand *take_errand(void) {
    for (unsigned kind = 0; kind < ND_ERRAND_KINDS; kind++) {
        nd_errand *errand = STAILQ_FIRST(&pool.lines[kind]);
        if (errand) {
            STAILQ_REMOVE_HEAD(&pool.lines[kind], in_line);
            pool.waiting--;
            return errand;
        }
    }
    return NULL;
}

static void run_next_errand(void) {
    nd_hold_off_forks();
    nd_lock();
    nd_errand *errand = take_errand();
    nd_unlock();
    if (errand) {
        nd_running_errands++;
        nd_errand_changes++;
        nd_use_environment(errand->environment);
        errand->run(errand);
        nd_running_errands--;
        nd_errand_changes++;
    }
    nd_allow_forks();
    if (errand) {
        nd_environment *environment = errand->environment;
        errand->destroy(errand);
        nd_use_environment(NULL);
        free(environment);
    }
}

static void *work(void *unused) {
    nd_name_thread("ndrange compile");
    for (;;) {
        nd_lock();
        pool.idle++;
        while (!pool.waiting)
            nd_condition_wait(&pool.call, ND_NEVER);
        pool.idle--;
        nd_unlock();
        run_next_errand();
    }
    return unused;
}

static void call_thread(void) {
    if (pool.idle)
        pthread_cond_signal(&pool.call);
    if (pool.waiting > pool.idle && pool.threads < ND_MIN(ND_MAX(nd_team_size() - 1, 1), MOST_THREADS))
        pool.threads += nd_start_thread(work, NULL, 0);
}

void nd_run_in_background(nd_errand *errand, nd_errand_kind kind) {
    errand->environment = nd_copy_environment();
    nd_lock();
    STAILQ_INSERT_TAIL(&pool.lines[kind], errand, in_line);
    pool.waiting++;
    call_thread();
    bool is_alone = !pool.threads;
    nd_unlock();
    if (is_alone)
        run_next_errand();
}

static void restart_in_child(void) {
    pool.threads = pool.idle = 0;
    nd_condition_init(&pool.call);
}

void nd_resume_errands(void) {
    if (pool.waiting && !pool.threads)
        call_thread();
}

__attribute__((constructor)) static void prepare(void) {
    for (unsigned kind = 0; kind < ND_ERRAND_KINDS; kind++)
        STAILQ_INIT(&pool.lines[kind]);
    nd_condition_init(&pool.call);
    pthread_atfork(NULL, NULL, restart_in_child);
}
