// Times plans for one specialisation against each other, on the launches that the user makes anyway.
#pragma once

#include "compiler/kernel.h"

enum { ND_MOST_PLANS = 16, ND_REMEMBERED_LAUNCHES = 96 };

typedef struct {
    nd_code *code;
    double item_ns; // one thread's time for a work-item lately; 0 if unknown
    double ratio;   // of its time to the winner's in its latest trial
} nd_entrant;

// Rates are in elapsed nanoseconds for each work-item.
typedef struct {
    nd_entrant entrants[ND_MOST_PLANS];
    unsigned count, invited; // plans that were compiled, and that were asked for
    nd_entrant *best, *trial;
    uint64_t compile_ns, run_ns, longest_ns;
    float rates[ND_REMEMBERED_LAUNCHES]; // a ring, of the best's
    uint64_t best_launches;
    struct {
        unsigned launches;
        double least_rate, rate_sum, elapsed_ns;
    } tried;
    unsigned reviewed;     // entrants that this round of reviews has got through
    uint64_t review_at_ns; // of running
} nd_contest;

// Whether another plan has earned its compilation. If not, it may put an earlier one on trial again.
bool nd_contest_wants_entrant(nd_contest *contest);
// `code` is NULL if it could not be had.
void nd_enter_contest(nd_contest *contest, nd_code *code, uint64_t compile_ns);
void nd_time_entrant(nd_contest *contest, nd_entrant *entrant, uint64_t elapsed_ns, double items);
