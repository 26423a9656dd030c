// Keeps track of which work-item is running, and hands what it does to the checks and the trace.
#include "devices/cpu/watch/watch.h"

#include "base/numbers.h"
#include "devices/cpu/watch/state.h"

#include <stdlib.h>
#include <string.h>

// A group runs on after a finding, since a better one may follow. But the mistake may have made it endless.
enum { MOST_POLLS_AFTER_A_FINDING = 64 };

uint64_t nd_global_id_of(const nd_watch *watch, uint64_t group, uint64_t item) {
    const uint64_t *slots = watch->run->slots;
    uint64_t id[3];
    for (int d = 0; d < 3; d++) {
        uint64_t size = slots[ND_QUERY_ENQUEUED_LOCAL_SIZE + d], first = group % slots[ND_QUERY_GROUP_COUNT + d] * size;
        size = ND_MIN(size, slots[ND_QUERY_GLOBAL_SIZE + d] - first);
        id[d] = slots[ND_QUERY_GLOBAL_OFFSET + d] + first + item % size;
        item /= size;
        group /= slots[ND_QUERY_GROUP_COUNT + d];
    }
    return nd_linear_id(watch->run, id);
}

void nd_report(nd_watch *watch, nd_fault_record finding) {
    if (watch->run->launch->logs_findings) {
        nd_log_finding(watch, &finding);
        return;
    }
    if (!watch->finding.kind || finding.kind != ND_FAULT_UNINITIALISED)
        watch->finding = finding;
    if (finding.kind != ND_FAULT_UNINITIALISED)
        watch->is_checking = false;
}

void nd_run_out_of_memory(nd_watch *watch) {
    watch->is_checking = watch->is_tracing = false;
    nd_stop_run(watch->run, ND_FAULT_RESOURCES);
}

const nd_memory_object *nd_object_of(const nd_watch *watch, const nd_location *location, uint64_t address) {
    return location->object >= 0 ? &watch->run->code->objects.items[location->object]
                                 : nd_object_at(watch->member, address);
}

static void start_group(nd_watch *watch, nd_member *member, uint64_t group, uint64_t size) {
    bool is_first = !watch->member;
    watch->member = member;
    watch->group = group;
    watch->group_size = size;
    watch->phase = 0;
    if (watch->arrivals)
        memset(watch->has_arrived, 0, sizeof watch->has_arrived);
    watch->arrivals = 0;
    if (watch->finding.kind) {
        watch->is_checking = false;
        watch->run->failed_item = 0;
    }
    if (watch->run->launch->inspection.trace && !watch->run->is_stopping)
        nd_trace_group(watch);
    if (watch->is_checking &&
        ((is_first && !(nd_begin_races(watch) && nd_begin_taints(watch))) || !nd_order_group(watch)))
        nd_run_out_of_memory(watch);
}

static uint64_t first_item_that(const nd_watch *watch, bool has_arrived) {
    const bool *found = memchr(watch->has_arrived, has_arrived, watch->group_size);
    return nd_global_id_of(watch, watch->group, (uint64_t)(found - watch->has_arrived));
}

static void start_phase(nd_watch *watch, const nd_location *barrier) {
    if (watch->is_checking && watch->arrivals < watch->group_size)
        nd_report(watch, (nd_fault_record){ND_FAULT_BARRIER, first_item_that(watch, true), barrier,
                                           .other_item = first_item_that(watch, false)});
    memset(watch->has_arrived, 0, watch->group_size);
    watch->arrivals = 0;
    watch->phase++;
    if (watch->is_checking)
        nd_order_phase(watch);
}

static void pass_barrier(nd_watch *watch, const nd_location *barrier, uint32_t lanes) {
    if (barrier->barrier == ND_BARRIER_GROUP) {
        if (watch->arrivals && watch->has_arrived[watch->item])
            start_phase(watch, barrier);
        return;
    }
    // Lanes in different branches may pass together, and then the lowest need not be the first.
    uint32_t *passing = &watch->passing[watch->item / ND_SUB_GROUP_SIZE], own = 1U << watch->item % ND_SUB_GROUP_SIZE;
    if (watch->is_checking && !(*passing & own))
        nd_order_lanes(watch, *passing = lanes);
    *passing &= ~own;
}

// This detects the usual case, in which there are no taints to look up or to leave.
static bool is_initialised(const nd_watch *watch, uint64_t address, unsigned size) {
    uint64_t at = address - watch->scratch, states = 0;
    if (at < watch->scratch_bytes)
        memcpy(&states, watch->states + at, sizeof states);
    return !(states << (64 - 8 * size));
}

// Returns whether a store leaves memory as it was. Uninitialised padding need not agree.
static bool is_silent(const nd_watch *watch, const nd_location *location, uint64_t address, uint64_t taint,
                      uint64_t value) {
    const void *old = (const void *)address;
    return (taint && watch->is_copying) ||
           !(location->size == 4 ? memcmp(old, &value, 4) : memcmp(old, &value, location->size));
}

static uint64_t access_memory(nd_watch *watch, nd_call call, uint64_t address, uint64_t taint, uint64_t value) {
    const nd_location *location = &watch->locations[call.location];
    bool stores = call.service == ND_WATCH_STORE;
    if (watch->is_tracing && !location->is_ours)
        nd_trace_access(watch, location, address,
                        !location->writes     ? ND_USE_READ
                        : location->is_atomic ? ND_USE_ATOMIC
                                              : ND_USE_WRITE);
    if (!watch->is_checking)
        return 0;
    uint64_t old = 0;
    if (taint || !is_initialised(watch, address, location->size)) {
        old = stores ? 0 : nd_load_taint(watch, call.location, address);
        if (call.service == ND_WATCH_UPDATE)
            taint = ND_MAX(taint, old) & ~(uint64_t)ND_TAINT_CLEAN_BYTES;
        if (location->writes)
            nd_store_taint(watch, call.location, address, taint);
    }
    bool is_private = address - (uintptr_t)watch->member->shared.private_memory < watch->member->private_bytes;
    if (!is_private && !location->is_ours)
        nd_check_for_race(watch, call.location, address, stores && is_silent(watch, location, address, taint, value));
    return old;
}

// A member keeps only one fault, so each bad access is taken from it at once. A caller who would hear of it still does.
static uint64_t serve_unwatched(nd_member *member, nd_call call, uint64_t first, uint64_t second, uint64_t third) {
    uint64_t result = nd_serve_kernel(&member->shared, call, first, second, third);
    const nd_cpu_launch *launch = member->run->launch;
    if (launch->logs_findings && !launch->stops_at_a_fault &&
        (member->fault.kind == ND_FAULT_READ || member->fault.kind == ND_FAULT_WRITE)) {
        nd_log_finding(member->run->watch, &member->fault);
        member->fault.kind = ND_FAULT_NONE;
    }
    return result;
}

static uint64_t serve_watched(nd_worker *worker, nd_call call, uint64_t first, uint64_t second, uint64_t third) {
    nd_member *member = (nd_member *)worker;
    nd_watch *watch = member->run->watch;
    switch (call.service) {
    case ND_WATCH_LOAD:
    case ND_WATCH_STORE:
    case ND_WATCH_EXCHANGE:
    case ND_WATCH_UPDATE:
        return first ? access_memory(watch, call, first, second, third) : 0;
    case ND_WATCH_START:
        watch->item = first;
        watch->is_copying = false;
        if (!first)
            start_group(watch, member, third, second);
        if (watch->is_checking)
            nd_reset_taints(watch);
        return 0;
    case ND_WATCH_ARRIVE:
        watch->has_arrived[watch->item] = true;
        watch->arrivals++;
        return 0;
    case ND_WATCH_RESUME:
        watch->item = first;
        return 0;
    case ND_WATCH_PASS:
        pass_barrier(watch, &watch->locations[call.location], (uint32_t)first);
        return 0;
    case ND_WATCH_USE:
        if (first && watch->is_checking)
            nd_use_taint(watch, call.location, first);
        return 0;
    case ND_WATCH_COPY:
        watch->is_copying = first;
        return 0;
    default:
        if (call.service == ND_SERVICE_POLL && watch->finding.kind && ++watch->polls > MOST_POLLS_AFTER_A_FINDING)
            return true;
        return serve_unwatched(member, call, first, second, third);
    }
}

bool nd_begin_watch(nd_run *run) {
    nd_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return false;
    watch->run = run;
    watch->locations = run->code->locations.items;
    watch->is_checking = run->launch->inspection.debug;
    if (run->launch->inspection.trace && !nd_begin_trace(watch)) {
        free(watch);
        return false;
    }
    run->watch = watch;
    run->serve = serve_watched;
    return true;
}

void nd_end_watch(nd_run *run) {
    nd_watch *watch = run->watch;
    if (watch->finding.kind) {
        run->fault = run->fault.kind ? run->fault : watch->finding;
        run->has_failed = true;
    }
    nd_end_races(watch);
    nd_end_taints(watch);
    free(watch);
    run->watch = NULL;
}
