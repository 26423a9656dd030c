// Decides which code runs each launch of one kernel, and when more is worth compiling.
//
// Quick code runs first, unless the first launch looks long. Once it has run for about as long as compiling takes,
// tuned code is made for the slots that have proved stable. As that earns more time, other plans are compiled and
// timed, and the fastest stays (contest.h). constants.h has the numbers.
//
// The policy is pure: events go in through the nd_policy_on_ functions, and actions come out. It reads no clock,
// compiles nothing, takes no lock and never looks inside code, so the same events always give the same actions. Its
// caller passes it one event at a time. Any number of others may come between an order to compile and its result.
#pragma once

#include "compiler/tiers.h"
#include "devices/cpu/tuning/contest.h"

#include <stddef.h>

// What the policy knows of a kernel and of the machine.
typedef struct {
    size_t slot_count;
    const nd_slot_policy *slot_policies; // These must outlive the policy.
    size_t instruction_count;
    bool has_loops;
    unsigned threads;
    bool is_held; // Every launch then runs in the tier and plan below, and nothing is tuned further.
    nd_tier held_tier;
    unsigned held_plan;
} nd_policy_facts;

// The code that fixes the same slots to the same values, in any number of plans.
typedef struct nd_specialisation {
    nd_tier tier;
    bool *fixed;
    uint64_t *values;
    // The rest is the policy's own.
    struct nd_specialisation *next;
    size_t fixed_count;
    uint64_t compile_ns; // Its first plan took so long.
    uint64_t hotness_ns; // It has run for so long since a narrower specialisation was last considered.
    nd_contest contest;
} nd_specialisation;

// An order to compile one plan. Each must be answered by nd_policy_on_compiled, even if it fails.
typedef struct {
    nd_specialisation *specialisation; // This is NULL if there is nothing to compile.
    unsigned plan;
    bool is_urgent; // The launch has no other code to run.
} nd_compile_order;

// The code to run a launch with.
typedef struct {
    void *code; // This is NULL if there is none.
    bool uses_fewer_threads;
    double item_ns;       // This is one thread's recent time for a work-item, or 0 if that is unknown.
    uint64_t patience_ns; // A launch that lasts longer should pause for nd_policy_on_overdue. Zero means never.
    // The rest is the policy's own.
    nd_specialisation *specialisation;
    nd_candidate *candidate; // This is NULL if the launch's time says nothing.
    void *fallback;          // The best code takes over if a challenger falls far behind,
    uint64_t fallback_ns;    // and takes so long for a whole launch.
} nd_choice;

// A caller that waits for the compilation runs the choice that answers it instead, if that has code.
typedef struct {
    nd_choice run;
    nd_compile_order compile;
} nd_action;

typedef struct {
    uint64_t elapsed_ns;
    double share_left;
    bool has_fault;
} nd_progress;

typedef struct {
    uint64_t elapsed_ns;
    double items, item_ns; // The latter is one thread's time for a work-item.
    bool was_replaced;     // Other code ran the rest of the launch.
} nd_timing;

typedef struct nd_policy nd_policy;

// Returns NULL for want of memory.
nd_policy *nd_policy_create(const nd_policy_facts *facts);
void nd_policy_destroy(nd_policy *policy, void (*destroy_code)(void *code));

// A launch of so many work-items is about to start. The action is empty only for want of memory.
nd_action nd_policy_on_launch(nd_policy *policy, const uint64_t *slots, double items);
// A launch has outlasted its patience. If the action gives no code, it goes on as it was.
nd_action nd_policy_on_overdue(nd_policy *policy, const uint64_t *slots, const nd_choice *running,
                               nd_progress progress);
// The policy keeps the code. Returns what the launch that caused the order would now run, if anything.
nd_choice nd_policy_on_compiled(nd_policy *policy, nd_compile_order order, nd_compiled compiled);
// The chosen code has done its part of a launch, without a fault.
nd_trial_result nd_policy_on_timed(nd_policy *policy, const nd_choice *choice, nd_timing timing);

// Returns how many of the threads that a launch may use it should.
unsigned nd_choice_threads(const nd_choice *choice, unsigned available);

// Describes the best code of this tier that the slots have, or else the first that they would get if they kept coming.
// Marks the slots that it fixes in `fixed`, which arrives cleared, and returns its plan.
unsigned nd_policy_foresee(const nd_policy *policy, nd_tier tier, const uint64_t *slots, bool *fixed);
