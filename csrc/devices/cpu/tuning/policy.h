// Decides which code runs each launch of one kernel, and when more is worth compiling.
//
// Quick code runs first, unless the first launch looks long. Once it has run for long enough to pay for a compilation,
// tuned code is made for the slots that have proved stable. As that earns more time, other plans are compiled and
// timed, and the fastest stays (contest.h). constants.h has the numbers. Only a launch without any code waits for a
// compilation. What was learnt can be saved as notes, from which a later run starts with the winners.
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
    bool is_lost;        // It is known from notes, but the cache no longer has its code.
    uint64_t compile_ns; // Its first plan took so long.
    uint64_t hotness_ns; // It has run for so long since a narrower specialisation was last considered.
    uint64_t untuned_ns; // Quick code has run for so long, in all runs, since tuned code last arrived.
    nd_contest contest;
} nd_specialisation;

// An order to compile one plan. Each must be answered by nd_policy_on_compiled, even if it fails.
typedef struct {
    nd_specialisation *specialisation; // This is NULL if there is nothing to compile.
    unsigned plan;
    enum {
        ND_ORDER_IMPROVES, // Launches go on in other code. A kernel has one such order at a time.
        ND_ORDER_FIRST,    // The launch has no other code to run.
        ND_ORDER_RECALLS,  // Likewise, but it is only to be taken from the cache.
        ND_ORDER_FALLBACK, // This is quick code, so that a launch with other slots need not wait.
    } kind;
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

// If there is no code to run, the caller carries out `compile` and then asks nd_policy_choose.
typedef struct {
    nd_choice run;
    nd_compile_order compile, fallback;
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
    bool was_disturbed;    // A compilation had some of the cores, so the time says nothing about the plan.
} nd_timing;

typedef struct nd_policy nd_policy;

// Returns NULL for want of memory.
nd_policy *nd_policy_create(const nd_policy_facts *facts);
void nd_policy_destroy(nd_policy *policy, void (*destroy_code)(void *code));

// A launch of so many work-items is about to start. The action is empty only for want of memory.
nd_action nd_policy_on_launch(nd_policy *policy, const uint64_t *slots, double items);
// This is the same for a launch that has been announced, or that is still in a queue. It orders only what is missing.
nd_action nd_policy_choose(nd_policy *policy, const uint64_t *slots, double items);
// A launch has outlasted its patience, or a compilation has ended. If the action gives no code, it goes on as it was.
nd_action nd_policy_on_overdue(nd_policy *policy, const uint64_t *slots, const nd_choice *running,
                               nd_progress progress);
// Answers an order that another has made needless since it was given, and returns whether it did.
bool nd_policy_withdraw(nd_policy *policy, nd_compile_order order);
// The policy keeps the code.
void nd_policy_on_compiled(nd_policy *policy, nd_compile_order order, nd_compiled compiled);
// The chosen code has done its part of a launch, without a fault.
nd_trial_result nd_policy_on_timed(nd_policy *policy, const nd_choice *choice, nd_timing timing);

// Returns how many of the threads that a launch may use it should.
unsigned nd_choice_threads(const nd_choice *choice, unsigned available);

// Describes the best code of this tier that the slots have, or else the first that they would get if they kept coming.
// Marks the slots that it fixes in `fixed`, which arrives cleared, and returns its plan.
unsigned nd_policy_foresee(const nd_policy *policy, nd_tier tier, const uint64_t *slots, bool *fixed);

// Returns notes for the caller to free, or NULL if nothing has been learnt since the last ones.
char *nd_policy_take_notes(nd_policy *policy, size_t *size);
// The notes must be those of the same kernel and the same build, and come before any launch.
void nd_policy_read_notes(nd_policy *policy, const char *notes, size_t size);
