// What the parts of a watch share.
#pragma once

#include "compiler/watch.h"
#include "devices/cpu/run/run.h"

enum { ND_ITEM_BITS = 10 };
_Static_assert(ND_MAX_GROUP_SIZE <= 1 << ND_ITEM_BITS, "stamps and taints hold a local id");

typedef struct nd_watch {
    nd_run *run;
    nd_member *member;
    const nd_location *locations;
    uint64_t group, group_size, item; // The ids are linear, and the work-item's is local.
    uint32_t phase;

    bool is_checking, is_tracing;
    bool is_copying; // See ND_WATCH_COPY.
    nd_fault_record finding;
    unsigned polls; // This counts the polls since the finding.
    // These findings were logged lately. Most repeat for each work-item.
    struct nd_logged {
        nd_fault_kind kind;
        const nd_location *location, *other_location;
    } logged[64];

    uint64_t arrivals;
    bool has_arrived[ND_MAX_GROUP_SIZE];
    // These lanes have yet to go on from a barrier whose order has been noted.
    uint32_t passing[ND_MAX_GROUP_SIZE / ND_SUB_GROUP_SIZE];

    struct nd_races *races;

    // These have an entry for each byte of local and private memory.
    uint8_t *states; // Zero means that the byte is initialised.
    uint64_t *taints;
    uint64_t scratch, scratch_bytes;

    size_t trace_capacity, group_records; // The latter counts the records before this group's.
    uint64_t traced_end;                  // The latest traced access ended at this address.
} nd_watch;

// watch.c
uint64_t nd_global_id_of(const nd_watch *watch, uint64_t group, uint64_t item);
// Keeps the first finding, except that any other displaces an uninitialised value, which it may well have caused.
// A launch that logs its findings keeps none.
void nd_report(nd_watch *watch, nd_fault_record finding);
// Stops the launch.
void nd_run_out_of_memory(nd_watch *watch);
// Returns the object of an access, or NULL if it is in none that the code names.
const nd_memory_object *nd_object_of(const nd_watch *watch, const nd_location *location, uint64_t address);

// log.c
// Writes a finding to stderr, unless the process has written one of its kind on the same lines.
void nd_log_finding(nd_watch *watch, const nd_fault_record *finding);

// races.c
// Here and below, a function returns false for want of memory.
bool nd_begin_races(nd_watch *watch);
void nd_end_races(nd_watch *watch);
bool nd_order_group(nd_watch *watch);
void nd_order_phase(nd_watch *watch);
void nd_order_lanes(nd_watch *watch, uint32_t lanes);
// `is_silent` marks a store of what is already there.
void nd_check_for_race(nd_watch *watch, uint32_t location, uint64_t address, bool is_silent);

// taint.c
bool nd_begin_taints(nd_watch *watch);
void nd_end_taints(nd_watch *watch);
// Forgets what the previous work-item or group left, as the running one starts.
void nd_reset_taints(nd_watch *watch);
uint64_t nd_load_taint(nd_watch *watch, uint32_t location, uint64_t address);
void nd_store_taint(nd_watch *watch, uint32_t location, uint64_t address, uint64_t taint);
void nd_use_taint(nd_watch *watch, uint32_t location, uint64_t taint);

// trace.c
bool nd_begin_trace(nd_watch *watch);
void nd_trace_group(nd_watch *watch);
void nd_trace_access(nd_watch *watch, const nd_location *location, uint64_t address, nd_use use);
