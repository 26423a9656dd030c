// Runs a launch: alone if it is small, with the team if not, and in better code once it has proved long.
#include "devices/cpu/launch.h"

#include "base/numbers.h"
#include "devices/cpu/run/job.h"
#include "devices/cpu/run/slots.h"
#include "devices/cpu/tuning/background.h"
#include "devices/cpu/watch/watch.h"
#include "host/clock.h"

#include <stdlib.h>

enum {
    SLOTS_ON_THE_STACK = 256,
    SOLO_PATIENCE_NS = 40000, // A launch that looked small calls the team after this long.
    WATCHED_INSTRUCTION_NS = 10,
};

// The part of a launch that one choice of code runs.
typedef struct {
    nd_choice choice;
    uint64_t start;
    double share;
    bool is_disturbed; // A compilation has had some of its cores.
} stint;

// Quick code names the line of a fault best, so a kernel with one earns no other, unless the program tolerates it.
static bool must_explain_fault(const nd_run *run) {
    return run->fault.kind && (run->has_failed || run->launch->stops_at_a_fault);
}

static void report_time(const nd_job *j, nd_variants *variants, const stint *part, bool was_replaced) {
    if (must_explain_fault(&j->run) || j->run.is_stopping || j->caller_units <= 0)
        return;
    uint64_t end = j->chunks.total > 1 ? nd_now() : j->now;
    nd_time_variant(
        variants, &part->choice,
        (nd_timing){end - part->start, j->items * part->share, nd_caller_item_ns(j), was_replaced, part->is_disturbed});
}

static void consider_other_code(nd_job *j, nd_variants *variants, stint *part) {
    double left = nd_chunks_left(&j->chunks);
    nd_progress progress = {j->now - part->start, left, must_explain_fault(&j->run)};
    nd_choice next = nd_replace_variant(variants, j->run.slots, &part->choice, progress);
    if (j->now > j->deadline)
        part->choice.patience_ns = 0;
    if (!next.code || !nd_switch_code(j, next.code))
        return;
    part->share = 1 - left;
    report_time(j, variants, part, true);
    j->now = nd_now();
    j->caller_ns = j->caller_units = 0;
    *part = (stint){next, j->now, left, false};
}

// Returns how many of the members should work until the next pause. One that shared its core with a compilation would
// keep the rest waiting for its chunk.
static unsigned make_way_for_errands(nd_job *j, stint *part, unsigned members) {
    j->seen = atomic_load_explicit(&nd_errand_changes, memory_order_acquire);
    unsigned errands = atomic_load_explicit(&nd_running_errands, memory_order_relaxed);
    unsigned free_cores = nd_team_size() > errands ? nd_team_size() - errands : 1;
    part->is_disturbed |= errands && (members > free_cores || nd_team_size() == 1);
    return j->needs_all ? members : ND_MIN(members, free_cores);
}

static void execute(nd_job *j, nd_variants *variants, const nd_choice *choice) {
    nd_run *run = &j->run;
    unsigned limit = run->launch->thread_limit, members = limit ? ND_MIN(limit, nd_team_size()) : nd_team_size();
    const uint64_t *counts = &run->slots[ND_QUERY_GROUP_COUNT];
    j->needs_all = run->kernel->may_wait && counts[0] * counts[1] * counts[2] <= members;
    members = j->needs_all ? members : nd_choice_threads(choice, members);
    run->code = choice->code;
    bool is_alone = nd_divide_job(j, choice->item_ns, members) == 1;
    j->now = run->asked_at = nd_now();
    stint part = {*choice, j->now, 1, false};
    if (!is_alone || nd_run_job(j, 1, SOLO_PATIENCE_NS)) {
        // Groups that wait for each other must all be started, so they cannot pause.
        j->watched = j->needs_all ? NULL : &nd_errand_changes;
        while (nd_run_job(j, make_way_for_errands(j, &part, members), j->needs_all ? 0 : part.choice.patience_ns))
            consider_other_code(j, variants, &part);
    }
    report_time(j, variants, &part, false);
}

// This runs on one thread, so that the same mistake is found every time.
static void execute_watched(nd_job *j, const nd_code *code) {
    nd_run *run = &j->run;
    run->code = code;
    if (!nd_begin_watch(run)) {
        nd_stop_run(run, ND_FAULT_RESOURCES);
        return;
    }
    nd_divide_job(j, (double)run->kernel->instruction_count * WATCHED_INSTRUCTION_NS, 1);
    j->now = run->asked_at = nd_now();
    nd_run_job(j, 1, 0);
    nd_end_watch(run);
}

void nd_cpu_run(nd_cpu_program *program, size_t kernel, const nd_cpu_launch *launch, nd_outcome *outcome) {
    outcome->fault.kind = outcome->warning.kind = ND_FAULT_NONE;
    outcome->failed = false;
    outcome->output = NULL;
    outcome->output_size = 0;
    nd_job j; // It is not cleared, since most of its shares are never used.
    j.items = nd_work_items(launch);
    j.caller_ns = j.caller_units = 0;
    j.needs_all = false;
    j.watched = NULL;
    if (j.items < 1)
        return;

    nd_failure failure;
    nd_explanation *explanation = launch->inspection.explanation;
    bool is_watched = !explanation && (launch->inspection.debug || launch->inspection.trace), is_explained = false;
    nd_variants *variants = nd_variants_of(program, kernel, is_watched, &failure);
    const nd_kernel_ir *ir = variants ? variants->ir : NULL;
    alignas(128) uint64_t few_slots[SLOTS_ON_THE_STACK];
    uint64_t *slots = !ir || ir->slot_count <= SLOTS_ON_THE_STACK ? few_slots : malloc(ir->slot_count * sizeof *slots);
    nd_choice choice = {0};
    if (ir && slots) {
        j.run = (nd_run){launch,
                         ir,
                         NULL,
                         slots,
                         nd_fill_slots(ir, launch, slots),
                         .serve = nd_serve_kernel,
                         .failed_item = UINT64_MAX,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
        if (explanation)
            is_explained = nd_explain_variant(variants, slots, explanation, &failure);
        else
            choice = nd_choose_variant(variants, slots, j.items, &failure);
    }
    if (choice.code) {
        if (is_watched)
            execute_watched(&j, choice.code);
        else
            execute(&j, variants, &choice);
        nd_describe_outcome(&j.run, outcome);
    } else if (!is_explained) {
        nd_describe_failure(outcome, ND_FAULT_RESOURCES, "code generation failed: %s",
                            slots ? failure.text : "out of memory");
    }
    if (slots != few_slots)
        free(slots);
}
