#include "devices/cpu/tuning/contest.h"

#include "base/numbers.h"

#include <math.h>
#include <stddef.h>

enum { BEST, CHALLENGER };

static void start_trial(nd_contest *contest, nd_candidate *challenger) {
    contest->challenger = challenger;
    for (int side = BEST; side <= CHALLENGER; side++)
        contest->sides[side].elapsed_ns = contest->sides[side].count = 0;
}

// A candidate may have lost to noise, or to work that has since changed.
static void review_next_loser(nd_contest *contest) {
    if (!contest->review_at_ns || contest->reviewed == contest->count) {
        contest->review_at_ns = contest->run_ns * ND_REVIEW_GROWTH;
        contest->reviewed = 0;
    }
    if (contest->run_ns < contest->review_at_ns)
        return;
    nd_candidate *loser = &contest->candidates[contest->reviewed++];
    if (loser != contest->best &&
        loser->ratio * (double)contest->longest_ns * ND_LAUNCHES_PER_REVIEW < (double)contest->run_ns)
        start_trial(contest, loser);
}

static bool is_thread_trial_due(const nd_contest *contest) {
    uint64_t launches = contest->longest_ns < ND_SHORT_LAUNCH_NS ? ND_SHORT_LAUNCHES_PER_THREAD_TRIAL
                                                                 : ND_LONG_LAUNCHES_PER_THREAD_TRIAL;
    return contest->run_ns > ND_MAX(contest->thread_trial_at_ns, contest->longest_ns * launches);
}

static void start_thread_trial(nd_contest *contest) {
    contest->thread_trial_at_ns = contest->run_ns * ND_REVIEW_GROWTH;
    contest->on_other_threads = *contest->best;
    start_trial(contest, &contest->on_other_threads);
}

static bool has_earned_another_plan(const nd_contest *contest) {
    return contest->run_ns >= contest->compile_ns * (1 + contest->back_off / ND_LOSSES_PER_BACK_OFF) &&
           contest->run_ns >= contest->longest_ns * ND_LAUNCHES_PER_TRIAL * contest->count;
}

bool nd_contest_advance(nd_contest *contest, bool has_threads_to_spare) {
    if (contest->challenger)
        return false;
    // An earlier run's losers may have lost to noise too. Their code is in the cache, so a long run tries them again.
    if (contest->remembered.next_plan &&
        contest->run_ns > ND_REVIEW_GROWTH * ND_REVIEW_GROWTH * contest->remembered.compile_ns) {
        contest->remembered.next_plan = contest->next_plan = contest->back_off = 0;
        contest->compile_ns = 0;
    }
    if (has_threads_to_spare && is_thread_trial_due(contest))
        start_thread_trial(contest);
    else if (contest->next_plan < ND_MIN(contest->best->compiled.plan_count, ND_MOST_CANDIDATES) &&
             contest->count < ND_MOST_CANDIDATES)
        return has_earned_another_plan(contest);
    else
        review_next_loser(contest);
    return false;
}

void nd_contest_enter(nd_contest *contest, unsigned plan, nd_compiled compiled) {
    contest->compile_ns += compiled.compile_ns;
    contest->next_plan = plan + (!plan && !compiled.is_draft ? 2 : 1);
    if (!compiled.code)
        return;
    nd_candidate *candidate = &contest->candidates[contest->count++];
    *candidate = (nd_candidate){compiled, plan, contest->best ? contest->best->item_ns : 0, 1};
    if (contest->best)
        start_trial(contest, candidate);
    else
        contest->best = candidate;
}

void nd_contest_resume(nd_contest *contest, nd_compiled compiled) {
    const nd_contest_outcome *earlier = &contest->remembered;
    nd_contest_enter(contest, earlier->plan, compiled);
    contest->best->item_ns = earlier->item_ns;
    contest->next_plan = earlier->next_plan;
    contest->back_off = earlier->back_off;
    contest->compile_ns = earlier->compile_ns;
    contest->prefers_fewer_threads = earlier->prefers_fewer_threads;
}

nd_contest_outcome nd_contest_outcome_of(const nd_contest *contest) {
    if (!contest->best)
        return contest->remembered;
    // A plan whose first trial is not over gets another.
    bool is_undecided = contest->challenger == &contest->candidates[contest->count - 1] &&
                        contest->challenger->plan < contest->next_plan;
    return (nd_contest_outcome){contest->best->plan,    is_undecided ? contest->challenger->plan : contest->next_plan,
                                contest->back_off,      contest->compile_ns,
                                contest->best->item_ns, contest->prefers_fewer_threads};
}

// The order is the Thue-Morse sequence, which shares out trends and cycles fairly.
nd_candidate *nd_contest_next(nd_contest *contest) {
    unsigned launches = contest->sides[BEST].count + contest->sides[CHALLENGER].count;
    return contest->challenger && !__builtin_parity(launches) ? contest->challenger : contest->best;
}

bool nd_contest_gives_fewer_threads(const nd_contest *contest, const nd_candidate *candidate) {
    return contest->prefers_fewer_threads != (candidate == &contest->on_other_threads);
}

// A side's slowest launch counts as its second slowest, because it may have been cold, or interrupted.
static void forgive_slowest(const nd_trial_side *side, double *forgiven) {
    unsigned slowest = 0;
    double second = 0;
    for (unsigned i = 0; i < side->count; i++)
        slowest = (forgiven[i] = side->item_ns[i]) > side->item_ns[slowest] ? i : slowest;
    for (unsigned i = 0; i < side->count; i++)
        second = i == slowest ? second : ND_MAX(second, forgiven[i]);
    forgiven[slowest] = second;
}

// Sets the challenger's ratio, and returns whether a paired test on the launches so far decides the trial.
static bool judge(nd_contest *contest, unsigned pairs) {
    double times[2][ND_LONGEST_TRIAL], mean[2] = {0}, squares = 0;
    for (int side = BEST; side <= CHALLENGER; side++) {
        forgive_slowest(&contest->sides[side], times[side]);
        for (unsigned i = 0; i < contest->sides[side].count; i++)
            mean[side] += times[side][i] / pairs;
    }
    double lead = mean[CHALLENGER] - mean[BEST], ratio = contest->challenger->ratio = mean[CHALLENGER] / mean[BEST];
    for (unsigned i = 0; i < pairs; i++)
        squares += pow(times[CHALLENGER][i] - times[BEST][i] - lead, 2);
    uint64_t best_ns = contest->sides[BEST].elapsed_ns;
    bool is_clear = pairs > 2 ? fabs(lead) > ND_STANDARD_ERRORS * sqrt(squares / pairs / (pairs - 1)) ||
                                    best_ns > ND_LONGEST_TRIAL_NS
                              : ratio > ND_HOPELESS_RATIO;
    bool is_heavy = 2 * best_ns >= contest->longest_ns * ND_MIN(pairs, ND_HEAVY_PAIRS);
    return pairs == ND_LONGEST_TRIAL || (is_clear && is_heavy);
}

static nd_trial_result end_trial(nd_contest *contest) {
    nd_candidate *challenger = contest->challenger;
    contest->challenger = NULL;
    if (challenger == &contest->on_other_threads) {
        contest->prefers_fewer_threads =
            contest->prefers_fewer_threads ? challenger->ratio > 1 : challenger->ratio < ND_FEWER_THREADS_WINNING_RATIO;
        return (nd_trial_result){0};
    }
    if (challenger->ratio < ND_WINNING_RATIO) {
        contest->best->ratio = 1 / challenger->ratio;
        contest->best = challenger;
        contest->back_off = 0;
    } else {
        contest->back_off++;
    }
    return (nd_trial_result){challenger, contest->sides[CHALLENGER].count};
}

nd_trial_result nd_contest_record(nd_contest *contest, nd_candidate *candidate, uint64_t elapsed_ns, double items) {
    contest->run_ns += elapsed_ns;
    if (candidate == contest->best)
        contest->longest_ns = ND_MAX(elapsed_ns, contest->longest_ns - contest->longest_ns / ND_LONGEST_LAUNCH_MEMORY);
    // Launches on several threads may end out of order, and those count for no trial.
    if (!contest->challenger || candidate != nd_contest_next(contest))
        return (nd_trial_result){0};
    nd_trial_side *side = &contest->sides[candidate == contest->challenger ? CHALLENGER : BEST];
    side->item_ns[side->count++] = (float)((double)elapsed_ns / items);
    side->elapsed_ns += elapsed_ns;
    bool is_paired = side->count > 1 && contest->sides[BEST].count == contest->sides[CHALLENGER].count;
    return is_paired && judge(contest, side->count) ? end_trial(contest) : (nd_trial_result){0};
}
