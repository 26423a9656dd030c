// Times plans for one specialisation against each other, on the launches that the user makes anyway.
#pragma once

#include "compiler/kernel.h"

enum { ND_MOST_PLANS = 16, ND_LONGEST_DUEL = 64 };

typedef struct {
    nd_code *code;
    double item_ns; // one thread's time for a work-item lately; 0 if unknown
    double ratio;   // of its time to the best's, when they last met
} nd_entrant;

typedef struct {
    nd_entrant entrants[ND_MOST_PLANS];
    nd_entrant other_team;   // the best code on few threads if the contest uses all, and the other way round
    unsigned count, invited; // plans that were compiled, and that were asked for
    nd_entrant *best, *rival;
    uint64_t compile_ns, run_ns, longest_ns;
    unsigned reluctance; // grows with each rival that loses, and makes the next wait longer
    bool is_frugal;
    uint64_t team_review_at_ns;
    unsigned reviewed;     // entrants that this round of reviews has got through
    uint64_t review_at_ns; // of running
    struct {
        float rates[ND_LONGEST_DUEL]; // elapsed nanoseconds for each work-item
        unsigned count;
        uint64_t elapsed_ns;
    } duel[2]; // the best's, then the rival's
} nd_contest;

// Whether another plan has earned its compilation. If not, it may give an earlier one a second chance.
bool nd_contest_wants_entrant(nd_contest *contest);
// `code` is NULL if it could not be had.
void nd_enter_contest(nd_contest *contest, nd_code *code, uint64_t compile_ns);
nd_entrant *nd_next_entrant(nd_contest *contest);
bool nd_is_frugal(const nd_contest *contest, const nd_entrant *entrant);
void nd_time_entrant(nd_contest *contest, nd_entrant *entrant, uint64_t elapsed_ns, double items);
