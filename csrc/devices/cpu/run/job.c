#include "devices/cpu/run/job.h"

#include "base/numbers.h"
#include "host/clock.h"
#include "host/processor.h"
#include "host/stack.h"
#include "host/thread.h"

#include <float.h>
#include <string.h>

enum {
    SHORTEST_SHARE_NS = 3000, // Less work than this is not worth another thread.
    SHORTEST_CHUNK_NS = 4000,
    LONGEST_CHUNK_NS = 5000000, // An interruption is seen between chunks.
    CHUNKS_PER_MEMBER = 32,
    SOLO_CHUNKS = 4,
    SMALL_FRAME_BYTES = 2 << 10, // Any thread's stack has this much left.
    SERVICE_STACK_BYTES = 64 << 10,
};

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

static void look_at_clock(nd_job *j) {
    j->now = nd_now();
    nd_ask_if_interrupted(&j->run, j->now);
    if (j->now > j->deadline || (j->watched && atomic_load_explicit(j->watched, memory_order_relaxed) != j->seen))
        j->is_pausing = true;
}

static void run_chunks(nd_job *j, nd_member *member, unsigned share) {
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
    nd_job *job;
    unsigned number;
} member_role;

static void take_part(void *context) {
    nd_job *j = ((member_role *)context)->job;
    unsigned number = ((member_role *)context)->number;
    const nd_code *code = j->run.code;
    nd_member member; // It is not cleared, since its arrays are large and are written before they are read.
    member.shared.slots = j->run.slots;
    member.shared.serve = j->run.serve;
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
    nd_hand_in_faults(&member);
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
    nd_ask_if_interrupted(&((nd_job *)context)->run, nd_now());
}

bool nd_run_job(nd_job *j, unsigned members, uint64_t patience_ns) {
    j->deadline = patience_ns ? j->now + patience_ns : UINT64_MAX;
    atomic_store_explicit(&j->is_pausing, false, memory_order_relaxed);
    nd_team_run(&(nd_team_job){work, idle, j, (unsigned)ND_MIN(members, j->most_members), j->needs_all});
    return j->is_pausing && !j->run.is_stopping && nd_chunks_left(&j->chunks) > 0;
}

unsigned nd_divide_job(nd_job *j, double item_ns, unsigned most_members) {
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

bool nd_switch_code(nd_job *j, const nd_code *code) {
    if (code->row_length != j->run.code->row_length || !nd_chunks_suit(&j->chunks, &code->grain))
        return false;
    j->run.code = code;
    return true;
}

double nd_caller_item_ns(const nd_job *j) {
    return j->caller_ns / (j->caller_units * (j->run.code->counts_items ? 1 : (double)group_size(&j->run)));
}
