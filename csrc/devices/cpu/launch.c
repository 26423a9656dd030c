// Runs a launch: alone if it is small, with the team if not, and in better code once it has proved long.
#include "devices/cpu/launch.h"

#include "base/numbers.h"
#include "devices/cpu/run/chunks.h"
#include "devices/cpu/run/run.h"
#include "devices/cpu/run/slots.h"
#include "devices/cpu/watch/watch.h"
#include "host/clock.h"
#include "host/processor.h"
#include "host/stack.h"
#include "host/thread.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOTS_ON_THE_STACK = 256,
    SHORTEST_SHARE_NS = 3000, // that is worth another thread
    SHORTEST_CHUNK_NS = 4000,
    LONGEST_CHUNK_NS = 5000000, // so that an interruption is seen
    CHUNKS_PER_MEMBER = 32,
    SOLO_PATIENCE_NS = 40000, // after which a launch that looked small calls the team
    SOLO_CHUNKS = 4,
    FRUGALITY = 4,
    HOPELESS = 2, // times as slow as the best code, at which code on trial hands over
    WATCHED_INSTRUCTION_NS = 10,
    SMALL_FRAME_BYTES = 2 << 10, // that any thread has room for
    SERVICE_STACK_BYTES = 64 << 10,
};

typedef struct {
    nd_run run;
    double items;
    uint64_t deadline, now; // the caller's latest look at the clock
    atomic_bool is_pausing; // members take no more chunks
    uint64_t most_members;  // that there is work for
    bool needs_all;         // its groups may wait for each other, and each has a member
    double caller_units, caller_ns;
    nd_chunks chunks;
} job;

static uint64_t group_size(const nd_run *run) {
    const uint64_t *size = &run->slots[ND_QUERY_ENQUEUED_LOCAL_SIZE];
    return size[0] * size[1] * size[2];
}

// Idle lanes at the end of a group may touch shares of private memory beyond it.
static uint64_t idle_shares(const nd_run *run) {
    const nd_tile *tile = &run->code->tile;
    const uint64_t *size = &run->slots[ND_QUERY_ENQUEUED_LOCAL_SIZE];
    if (run->code->private_items || (tile->dimension && size[tile->dimension] % tile->part_lanes == 0))
        return 0;
    return tile->part_lanes * (tile->dimension > 0 ? size[0] : 1) * (tile->dimension > 1 ? size[1] : 1);
}

static bool follows_a_failure(const nd_run *run, const nd_worker *worker) {
    uint64_t failed = atomic_load_explicit(&run->failed_item, memory_order_relaxed), first[3];
    if (failed == UINT64_MAX)
        return false;
    for (int d = 0; d < 3; d++)
        first[d] = run->code->counts_items
                       ? worker->begin[d]
                       : run->launch->offset[d] + worker->begin[d] * run->slots[ND_QUERY_ENQUEUED_LOCAL_SIZE + d];
    return nd_linear_id(run, first) > failed;
}

static void look_at_clock(job *j) {
    j->now = nd_now();
    nd_ask_if_interrupted(&j->run, j->now);
    if (j->now > j->deadline)
        j->is_pausing = true;
}

static void run_chunks(job *j, nd_member *member, unsigned share) {
    nd_worker *worker = &member->shared;
    while (!j->run.is_stopping && !j->is_pausing && nd_take_chunk(&j->chunks, &share, worker)) {
        if (follows_a_failure(&j->run, worker))
            continue;
        member->gives_up = false;
        memset(member->released, 0, sizeof member->released);
        unsigned mode = nd_enter_float_mode(j->run.kernel->module->flushes_denormals);
        j->run.code->run(worker);
        nd_restore_float_mode(mode);
        if (!member->is_caller)
            continue;
        uint64_t before = j->now;
        look_at_clock(j);
        j->caller_ns += (double)(j->now - before);
        j->caller_units += (double)(worker->end[0] - worker->begin[0]) * (double)(worker->end[1] - worker->begin[1]) *
                           (double)(worker->end[2] - worker->begin[2]);
    }
}

typedef struct {
    job *job;
    unsigned number;
} member_role;

static void take_part(void *context) {
    job *j = ((member_role *)context)->job;
    unsigned number = ((member_role *)context)->number;
    const nd_code *code = j->run.code;
    nd_member member; // its arrays are large, and written before they are read
    member.shared.slots = j->run.slots;
    member.shared.serve = j->run.watch ? nd_serve_watched : nd_serve_kernel;
    member.shared.local_memory = member.shared.private_memory = NULL;
    member.run = &j->run;
    member.is_caller = !number;
    member.runaway = (nd_runaway){0};
    member.fault.kind = member.warning.kind = ND_FAULT_NONE;
    member.local_bytes = code->local_bytes + j->run.local_bytes;
    member.private_items = code->private_items ? code->private_items : group_size(&j->run);
    member.private_bytes = code->private_bytes * (member.private_items + idle_shares(&j->run));

    struct nd_scratch *scratch = NULL;
    if ((member.local_bytes || member.private_bytes) && !(scratch = nd_take_scratch(&member))) {
        nd_stop_run(&j->run, ND_FAULT_RESOURCES);
        return;
    }
    if (member.is_caller && j->chunks.total > 1)
        j->now = nd_now();
    nd_start_reductions(&member);
    run_chunks(j, &member, number);
    nd_merge_reductions(&member);
    nd_hand_in_incidents(&member);
    if (scratch)
        nd_return_scratch(scratch);
}

// A long kernel may spill more than a thread's stack can hold.
static void work(void *context, unsigned number) {
    member_role role = {context, number};
    size_t bytes = role.job->run.code->stack_bytes;
    if (bytes <= SMALL_FRAME_BYTES || bytes + SERVICE_STACK_BYTES <= nd_stack_bytes_left())
        take_part(&role);
    else if (bytes + SERVICE_STACK_BYTES > ND_LARGE_STACK_BYTES || !nd_call_on_large_stack(take_part, &role))
        nd_stop_run(&role.job->run, ND_FAULT_RESOURCES);
}

static void idle(void *context) {
    nd_ask_if_interrupted(&((job *)context)->run, nd_now());
}

// True if work is left.
static bool run_until(job *j, unsigned members, uint64_t patience_ns) {
    j->deadline = patience_ns ? j->now + patience_ns : UINT64_MAX;
    atomic_store_explicit(&j->is_pausing, false, memory_order_relaxed);
    nd_team_run(&(nd_team_job){work, idle, j, (unsigned)ND_MIN(members, j->most_members), j->needs_all});
    return j->is_pausing && !j->run.is_stopping && nd_chunks_left(&j->chunks) > 0;
}

// Returns how many members to start with.
static unsigned divide_work(job *j, double item_ns, unsigned most_members) {
    const nd_kernel_ir *kernel = j->run.kernel;
    const nd_cpu_launch *launch = j->run.launch;
    if (item_ns <= 0)
        item_ns = (double)kernel->instruction_count * (kernel->has_loops ? 2 : 0.05);
    double work_ns = item_ns * j->items;
    unsigned members = (unsigned)ND_MAX(ND_MIN(work_ns / SHORTEST_SHARE_NS, most_members), 1);
    double chunks = ND_MAX(ND_MIN(work_ns / SHORTEST_CHUNK_NS / members, CHUNKS_PER_MEMBER), 1);
    chunks = ND_MAX((unsigned)chunks * members, work_ns / LONGEST_CHUNK_NS);
    // Loops may run much longer than they did last time.
    if (members == 1 && kernel->has_loops && j->items > ND_MAX_LANES)
        chunks = ND_MAX(chunks, SOLO_CHUNKS * most_members);
    const nd_code *code = j->run.code;
    for (int d = 0; d < 3; d++) {
        j->chunks.origin[d] = code->counts_items ? launch->offset[d] : 0;
        j->chunks.size[d] = code->counts_items ? launch->global_size[d] : j->run.slots[ND_QUERY_GROUP_COUNT + d];
    }
    if (code->row_length) {
        j->chunks.size[0] = code->row_length;
        j->chunks.size[1] = ND_DIVIDE_UP(launch->global_size[0], code->row_length);
    }
    j->most_members = members > 1 ? members : most_members;
    // With one share, groups start in order, so each can wait for an earlier one.
    nd_cut_chunks(&j->chunks, &code->grain, code->counts_items ? ND_MAX_LANES : 1, j->needs_all ? DBL_MAX : chunks,
                  kernel->may_wait ? 1 : (unsigned)j->most_members);
    if (j->needs_all)
        j->most_members = members = most_members;
    j->most_members = ND_MIN(j->most_members, j->chunks.total);
    return members;
}

// For the share of the work that the choice's code has done.
static void record(job *j, nd_variants *variants, nd_choice choice, uint64_t start, double share) {
    const nd_run *run = &j->run;
    // Quick code names the line of a fault best, so a kernel with one earns no other.
    if (run->fault.kind || run->is_stopping || j->caller_units <= 0)
        return;
    double caller_items = j->caller_units * (run->code->counts_items ? 1 : (double)group_size(run));
    uint64_t end = j->chunks.total > 1 ? nd_now() : j->now;
    nd_record_launch(variants, choice, (nd_timing){end - start, j->items * share, j->caller_ns / caller_items});
}

static bool switch_code(job *j, const nd_code *code) {
    if (!code || code->row_length != j->run.code->row_length || !nd_chunks_suit(&j->chunks, &code->grain))
        return false;
    j->run.code = code;
    return true;
}

static void execute(job *j, nd_variants *variants, nd_choice choice) {
    nd_run *run = &j->run;
    unsigned limit = run->launch->thread_limit, most_members = limit ? ND_MIN(limit, nd_team_size()) : nd_team_size();
    const uint64_t *counts = &run->slots[ND_QUERY_GROUP_COUNT];
    j->needs_all = run->kernel->may_wait && counts[0] * counts[1] * counts[2] <= most_members;
    most_members = choice.is_frugal && !j->needs_all ? ND_DIVIDE_UP(most_members, FRUGALITY) : most_members;
    run->code = choice.code;
    bool is_alone = divide_work(j, choice.item_ns, most_members) == 1;
    uint64_t start = j->now = run->asked_at = nd_now();
    if ((is_alone && !run_until(j, 1, SOLO_PATIENCE_NS)) || !run_until(j, most_members, choice.patience_ns)) {
        record(j, variants, choice, start, 1);
        return;
    }

    double left = nd_chunks_left(&j->chunks), share = 1;
    if (choice.proven) {
        bool is_losing = (double)(j->now - start) > HOPELESS * (double)choice.proven_ns * (1 - left);
        if (is_losing && switch_code(j, choice.proven)) {
            record(j, variants, choice, start, 1 - left);
            run_until(j, most_members, 0);
            return;
        }
    } else if (left > 0.5 && !run->fault.kind) {
        nd_choice tuned = nd_choose_tuned_variant(variants, run->slots);
        if (switch_code(j, tuned.code)) {
            choice = tuned;
            start = j->now = nd_now();
            share = left;
            j->caller_ns = j->caller_units = 0;
        }
    }
    run_until(j, most_members, 0);
    record(j, variants, choice, start, share);
}

// On one thread, so that the same mistake is found every time.
static void execute_watched(job *j, const nd_code *code) {
    nd_run *run = &j->run;
    run->code = code;
    if (!nd_begin_watch(run)) {
        nd_stop_run(run, ND_FAULT_RESOURCES);
        return;
    }
    divide_work(j, (double)run->kernel->instruction_count * WATCHED_INSTRUCTION_NS, 1);
    j->now = run->asked_at = nd_now();
    run_until(j, 1, 0);
    nd_end_watch(run);
}

void nd_cpu_run(nd_cpu_program *program, size_t kernel, const nd_cpu_launch *launch, nd_outcome *outcome) {
    outcome->fault.kind = outcome->warning.kind = ND_FAULT_NONE;
    outcome->failed = false;
    outcome->output = NULL;
    outcome->output_size = 0;
    job j; // most of its shares are never used
    j.items = (double)launch->global_size[0] * (double)launch->global_size[1] * (double)launch->global_size[2];
    j.caller_ns = j.caller_units = 0;
    j.needs_all = false;
    if (j.items < 1)
        return;

    nd_failure failure;
    nd_explanation *explanation = launch->inspection.explanation;
    bool is_watched = !explanation && (launch->inspection.debug || launch->inspection.trace), is_explained = false;
    nd_variants *variants = nd_variants_of(program, kernel, is_watched, &failure);
    const nd_kernel_ir *ir = variants ? nd_variants_kernel(variants) : NULL;
    alignas(128) uint64_t few_slots[SLOTS_ON_THE_STACK];
    uint64_t *slots = !ir || ir->slot_count <= SLOTS_ON_THE_STACK ? few_slots : malloc(ir->slot_count * sizeof *slots);
    nd_choice choice = {0};
    if (ir && slots) {
        j.run = (nd_run){launch,
                         ir,
                         NULL,
                         slots,
                         nd_fill_slots(ir, launch, slots),
                         .failed_item = UINT64_MAX,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
        if (explanation)
            is_explained = nd_explain_variant(variants, slots, explanation, &failure);
        else
            choice = nd_choose_variant(variants, slots, &failure);
    }
    if (choice.code) {
        if (is_watched)
            execute_watched(&j, choice.code);
        else
            execute(&j, variants, choice);
        nd_describe_outcome(&j.run, outcome);
    } else if (!is_explained) {
        nd_describe_failure(outcome, ND_FAULT_RESOURCES, "code generation failed: %s",
                            slots ? failure.text : "out of memory");
    }
    if (slots != few_slots)
        free(slots);
}
