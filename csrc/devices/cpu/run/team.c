// One thread of ours opens one OpenMP region that lasts, since libgomp keeps a pool for each thread that opens one and
// that pool hangs after fork. Its members wait for jobs, and the caller works too, so nobody waits for a wake-up.
#include "devices/cpu/run/team.h"

#include "base/numbers.h"
#include "host/clock.h"
#include "host/machine.h"
#include "host/processor.h"
#include "host/thread.h"

#include <omp.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { SPIN_NS = 300000, SELFISH_NS = 3000, NAP_NS = 50000, SPINS_PER_LOOK = 32 };
enum { OPEN = 1 << 30 }; // This bit of `joined` is set while members may still join.

static struct {
    alignas(64) atomic_uint generation; // This counts the jobs, and members sleep on it.
    const nd_team_job *job;
    atomic_uint members;
    alignas(64) atomic_uint joined;
    alignas(64) atomic_uint sleepers;
    atomic_bool is_taken;
    bool is_started; // Only the holder of the team reads or writes this.
} team;

static atomic_uint known_size;

static unsigned count_usable_cores(void) {
    long cores = nd_usable_cores();
    const char *wanted = getenv("OMP_NUM_THREADS");
    long limit = wanted ? strtol(wanted, NULL, 10) : 0;
    cores = limit > 0 ? ND_MIN(cores, limit) : cores;
    return (unsigned)ND_MAX(ND_MIN(cores, ND_TEAM_MAX_SIZE), 1);
}

unsigned nd_team_size(void) {
    if (!atomic_load_explicit(&known_size, memory_order_relaxed))
        known_size = count_usable_cores();
    return atomic_load_explicit(&known_size, memory_order_relaxed);
}

// Spins while the word is `value`, or while it is not, and yields to any thread that wants the core. Returns false if
// it gave up.
static bool spin_while(const atomic_uint *word, unsigned value, bool is_equal) {
    for (uint64_t start = 0, now = 0; now - start < SPIN_NS; now = nd_now(), start = start ? start : now) {
        if (now - start > SELFISH_NS)
            nd_yield_core();
        for (int i = 0; i < SPINS_PER_LOOK; i++) {
            if ((*word == value) != is_equal)
                return true;
            nd_spin_once();
        }
    }
    return false;
}

static unsigned await_job(unsigned seen, bool may_spin) {
    if (may_spin && spin_while(&team.generation, seen, true))
        return team.generation;
    team.sleepers++;
    nd_sleep_while(&team.generation, seen);
    team.sleepers--;
    return team.generation;
}

static void serve(unsigned member) {
    for (unsigned seen = 0;;) {
        seen = await_job(seen, member < team.members);
        if (member >= team.members)
            continue;
        if (team.joined++ & OPEN && member < team.job->members)
            team.job->work(team.job->context, member);
        team.joined--;
    }
}

static void *lead(void *unused) {
#pragma omp parallel num_threads(nd_team_size() - 1)
    serve((unsigned)omp_get_thread_num() + 1);
    return unused;
}

static void forget_team(void) {
    team.generation = team.joined = team.sleepers = 0;
    team.is_taken = team.is_started = false;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_team);
}

static void await_members(const nd_team_job *job, const atomic_uint *working) {
    if (spin_while(working, 0, false))
        return;
    while (*working) {
        if (job->idle)
            job->idle(job->context);
        nd_nap(NAP_NS);
    }
}

// These threads stand in for the team for one job.
typedef struct {
    const nd_team_job *job;
    atomic_uint latest_member, working;
} substitutes;

static void *substitute(void *context) {
    substitutes *s = context;
    s->job->work(s->job->context, ++s->latest_member);
    s->working--;
    return NULL;
}

static void run_without_team(const nd_team_job *job) {
    substitutes s = {.job = job};
    for (unsigned member = 1; job->needs_all && member < job->members; member++) {
        s.working++;
        s.working -= !nd_start_thread(substitute, &s, 0);
    }
    job->work(job->context, 0);
    if (s.working)
        await_members(job, &s.working);
}

void nd_team_run(const nd_team_job *job) {
    if (job->members < 2 || nd_team_size() < 2 || atomic_exchange(&team.is_taken, true)) {
        run_without_team(job);
        return;
    }
    if (!team.is_started)
        team.is_started = nd_start_thread(lead, NULL, 0);
    unsigned awake = team.members;
    team.job = job;
    team.members = job->members;
    team.joined += OPEN;
    team.generation++;
    // Members that the last job did not need stay asleep, unless this job needs them.
    if (team.sleepers && (job->needs_all || job->members > awake || team.sleepers + job->members > nd_team_size()))
        nd_wake_sleepers(&team.generation);
    job->work(job->context, 0);
    team.joined -= OPEN;
    await_members(job, &team.joined);
    team.is_taken = false;
}
