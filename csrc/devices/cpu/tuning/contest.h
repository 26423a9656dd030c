// Finds the fastest plan for one specialisation, by timing the launches that the user makes anyway.
//
// Each compiled plan is a candidate. In a trial, a challenger and the best candidate run launches alternately, since
// both the work and the machine change from launch to launch. The challenger is a new plan, an earlier loser under
// review, or the best plan on another number of threads. This is part of the policy, and as pure: see policy.h.
#pragma once

#include "devices/cpu/tuning/constants.h"

#include <stdbool.h>
#include <stdint.h>

// What a compilation gave.
typedef struct {
    void *code;          // The policy never looks inside. It is NULL if the compilation failed.
    unsigned plan_count; // The compiler has so many plans for the specialisation.
    bool is_draft;       // Plan 0 left out some rewrites. If it did not, plan 1 would be the same code.
    uint64_t compile_ns;
} nd_compiled;

typedef struct {
    nd_compiled compiled;
    unsigned plan;
    double item_ns; // This is one thread's recent time for a work-item, or 0 if that is unknown.
    double ratio;   // This is its time divided by its opponent's, in its last trial.
} nd_candidate;

typedef struct {
    float item_ns[ND_LONGEST_TRIAL]; // Each launch's elapsed time is divided by its work-items.
    unsigned count;
    uint64_t elapsed_ns;
} nd_trial_side;

// A later run needs this much to go on where a contest stopped.
typedef struct {
    unsigned plan, next_plan, back_off;
    uint64_t compile_ns;
    double item_ns;
    bool prefers_fewer_threads;
} nd_contest_outcome;

// A zeroed one is ready for its first candidate.
typedef struct {
    nd_candidate candidates[ND_MOST_CANDIDATES];
    unsigned count, next_plan;
    nd_candidate *best, *challenger; // There is a challenger only during a trial.
    nd_trial_side sides[2];          // The best's side comes first.
    uint64_t compile_ns, run_ns;     // These are totals over all candidates.
    uint64_t longest_ns;             // This is the best's longest recent launch.
    unsigned back_off;               // This counts the losses since a challenger last won.

    unsigned reviewed;     // The current round of reviews has got through so many candidates.
    uint64_t review_at_ns; // The next round starts when `run_ns` reaches this.

    bool prefers_fewer_threads;
    nd_candidate
        on_other_threads; // This copy of the best challenges it on the number of threads that is not preferred.
    uint64_t thread_trial_at_ns;

    nd_contest_outcome remembered; // This comes from an earlier run, and is zero otherwise.
} nd_contest;

// How a trial between two plans ended. `challenger` is NULL if none did.
typedef struct {
    const nd_candidate *challenger;
    unsigned launches;
} nd_trial_result;

// Starts any trial that is due and needs no new code. Otherwise, returns whether the next plan is worth compiling.
bool nd_contest_advance(nd_contest *contest, bool has_threads_to_spare);
void nd_contest_enter(nd_contest *contest, unsigned plan, nd_compiled compiled);
// Goes on from what is remembered, given the code of its plan.
void nd_contest_resume(nd_contest *contest, nd_compiled compiled);
nd_contest_outcome nd_contest_outcome_of(const nd_contest *contest);

// Returns the candidate that should run the next launch.
nd_candidate *nd_contest_next(nd_contest *contest);
bool nd_contest_gives_fewer_threads(const nd_contest *contest, const nd_candidate *candidate);
nd_trial_result nd_contest_record(nd_contest *contest, nd_candidate *candidate, uint64_t elapsed_ns, double items);
