// A rival and the best plan take turns, since both the work and the machine change from launch to launch.
#include "devices/cpu/tuning/contest.h"

#include "base/numbers.h"
#include "devices/cpu/run/team.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAUNCHES_PER_DUEL = 4, // a poor plan wastes some time, so this many launches must have paid for each
    LAUNCHES_PER_REVIEW = 48,
    LOSSES_PER_STEP = 3, // by which the wait for the next plan grows
    REVIEW_GROWTH = 3,
    LONGEST_DUEL_NS = 40000000,
    SHORT_LAUNCH_NS = 400000,
    FORGETFULNESS = 32, // launches over which the longest one fades
};

static const double MARGIN = 0.98, FRUGAL_MARGIN = 0.95, STANDARD_ERRORS = 3, HOPELESS = 2;

static void start_duel(nd_contest *contest, nd_entrant *rival) {
    contest->rival = rival;
    for (int side = 0; side < 2; side++)
        contest->duel[side].elapsed_ns = contest->duel[side].count = 0;
}

static void review(nd_contest *contest) {
    if (!contest->review_at_ns || contest->reviewed == contest->count) {
        contest->review_at_ns = contest->run_ns * REVIEW_GROWTH;
        contest->reviewed = 0;
    }
    if (contest->run_ns < contest->review_at_ns)
        return;
    nd_entrant *entrant = &contest->entrants[contest->reviewed++];
    if (entrant != contest->best &&
        entrant->ratio * (double)contest->longest_ns * LAUNCHES_PER_REVIEW < (double)contest->run_ns)
        start_duel(contest, entrant);
}

// Moving data between the cores' caches may cost a launch more than the cores save, above all a short one.
static bool review_team(nd_contest *contest) {
    uint64_t launches = contest->longest_ns < SHORT_LAUNCH_NS ? LAUNCHES_PER_REVIEW / 2 : 2 * LAUNCHES_PER_REVIEW;
    if (contest->run_ns <= ND_MAX(contest->team_review_at_ns, contest->longest_ns * launches) || nd_team_size() < 2)
        return false;
    contest->team_review_at_ns = contest->run_ns * REVIEW_GROWTH;
    contest->other_team = *contest->best;
    start_duel(contest, &contest->other_team);
    return true;
}

bool nd_is_frugal(const nd_contest *contest, const nd_entrant *entrant) {
    return contest->is_frugal != (entrant == &contest->other_team);
}

bool nd_contest_wants_entrant(nd_contest *contest) {
    if (contest->rival || review_team(contest))
        return false;
    if (contest->invited < ND_MIN(contest->best->code->choice_count, ND_MOST_PLANS))
        return contest->run_ns >= contest->compile_ns * (1 + contest->reluctance / LOSSES_PER_STEP) &&
               contest->run_ns >= contest->longest_ns * LAUNCHES_PER_DUEL * contest->count;
    review(contest);
    return false;
}

void nd_enter_contest(nd_contest *contest, nd_code *code, uint64_t compile_ns) {
    contest->compile_ns += compile_ns;
    contest->invited += !contest->invited && code && !code->is_draft ? 2 : 1;
    if (!code)
        return;
    nd_entrant *entrant = &contest->entrants[contest->count++];
    *entrant = (nd_entrant){code, contest->best ? contest->best->item_ns : 0, 1};
    if (contest->best)
        start_duel(contest, entrant);
    else
        contest->best = entrant;
}

// The Thue-Morse sequence, which shares out trends and cycles fairly.
nd_entrant *nd_next_entrant(nd_contest *contest) {
    bool is_rivals_turn = contest->rival && !__builtin_parity(contest->duel[0].count + contest->duel[1].count);
    return is_rivals_turn ? contest->rival : contest->best;
}

// Each side's slowest launch counts as its second slowest: it may have been cold, or interrupted.
static void forgive_slowest(const float *rates, unsigned count, double *forgiven) {
    unsigned slowest = 0;
    double second = 0;
    for (unsigned i = 0; i < count; i++)
        slowest = (forgiven[i] = rates[i]) > rates[slowest] ? i : slowest;
    for (unsigned i = 0; i < count; i++)
        second = i == slowest ? second : ND_MAX(second, forgiven[i]);
    forgiven[slowest] = second;
}

// True once the duel is decided.
static bool judge(nd_contest *contest, unsigned pairs) {
    double rates[2][ND_LONGEST_DUEL], mean[2] = {0}, squares = 0;
    for (int side = 0; side < 2; side++) {
        forgive_slowest(contest->duel[side].rates, pairs, rates[side]);
        for (unsigned i = 0; i < pairs; i++)
            mean[side] += rates[side][i] / pairs;
    }
    double lead = mean[1] - mean[0], ratio = contest->rival->ratio = mean[1] / mean[0];
    for (unsigned i = 0; i < pairs; i++)
        squares += pow(rates[1][i] - rates[0][i] - lead, 2);
    uint64_t best_ns = contest->duel[0].elapsed_ns;
    bool is_clear =
        pairs > 2 ? fabs(lead) > STANDARD_ERRORS * sqrt(squares / pairs / (pairs - 1)) || best_ns > LONGEST_DUEL_NS
                  : ratio > HOPELESS;
    // Light launches say nothing about heavy ones.
    return pairs == ND_LONGEST_DUEL || (is_clear && 2 * best_ns >= contest->longest_ns * ND_MIN(pairs, 4));
}

static void end_duel(nd_contest *contest) {
    nd_entrant *rival = contest->rival;
    contest->rival = NULL;
    if (rival == &contest->other_team) {
        contest->is_frugal = contest->is_frugal ? rival->ratio > 1 : rival->ratio < FRUGAL_MARGIN;
        return;
    }
    if (getenv("NDRANGE_DUMP"))
        (void)fprintf(stderr, "plan %d (%s), %u x %u along %u: %.2f times the best's time in %u launches\n",
                      (int)(rival - contest->entrants), rival->code->plan_name, rival->code->tile.columns,
                      rival->code->tile.rows, rival->code->tile.dimension, rival->ratio, contest->duel[1].count);
    contest->reluctance = rival->ratio < MARGIN ? 0 : contest->reluctance + 1;
    if (rival->ratio < MARGIN) {
        contest->best->ratio = 1 / rival->ratio;
        contest->best = rival;
    }
}

void nd_time_entrant(nd_contest *contest, nd_entrant *entrant, uint64_t elapsed_ns, double items) {
    contest->run_ns += elapsed_ns;
    if (entrant == contest->best)
        contest->longest_ns = ND_MAX(elapsed_ns, contest->longest_ns - contest->longest_ns / FORGETFULNESS);
    if (!contest->rival || entrant != nd_next_entrant(contest))
        return;
    __typeof__(*contest->duel) *side = &contest->duel[entrant == contest->rival];
    side->rates[side->count++] = (float)((double)elapsed_ns / items);
    side->elapsed_ns += elapsed_ns;
    if (side->count > 1 && contest->duel[0].count == contest->duel[1].count && judge(contest, side->count))
        end_duel(contest);
}
