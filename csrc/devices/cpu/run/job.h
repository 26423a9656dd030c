// Shares the work of a launch among the team. It can pause, so that the launch may go on in other code.
#pragma once

#include "devices/cpu/run/chunks.h"
#include "devices/cpu/run/run.h"

typedef struct {
    nd_run run;
    double items;
    uint64_t deadline, now; // `now` is the caller's latest look at the clock.
    // Unless this is NULL, the job also pauses when the word differs from `seen`.
    const atomic_uint *watched;
    unsigned seen;
    atomic_bool is_pausing; // Members then take no more chunks.
    uint64_t most_members;  // There is work for no more than these.
    bool needs_all;         // Its groups may wait for each other, so each has a member of its own.
    // The caller has run so many work-items or groups, whichever the code counts, in so much time.
    double caller_units, caller_ns;
    nd_chunks chunks;
} nd_job;

// Cuts the job into chunks for `run.code`, and returns how many members it is worth. `item_ns` is 0 if unknown.
unsigned nd_divide_job(nd_job *job, double item_ns, unsigned most_members);

// Runs chunks until they are done, or until `patience_ns` has passed if that is not 0. Returns whether work is left.
bool nd_run_job(nd_job *job, unsigned members, uint64_t patience_ns);

// Has other code run the remaining chunks, unless they do not suit it.
bool nd_switch_code(nd_job *job, const nd_code *code);

// Returns the caller's time for one work-item. It must have run some.
double nd_caller_item_ns(const nd_job *job);
