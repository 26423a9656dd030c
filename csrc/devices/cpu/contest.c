#include "devices/cpu/contest.h"

#include "base/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAUNCHES_PER_TRIAL = 6, // a poor plan may be much slower, so this many launches must have paid for each
    STEADY_LAUNCHES = 4,    // that make a trial if all launches do the same work, and if not
    VARIED_LAUNCHES = ND_REMEMBERED_LAUNCHES / 2,
    SHORTEST_TRIAL_NS = 1000000,
    RECENT_LAUNCHES = 16,
    REVIEW_GROWTH = 3,
};

static const double NOISE = 1.4, MARGIN = 0.97;

typedef struct {
    double least, mean;
    bool is_steady;
} summary;

// Noise only ever adds time, so steady work is best judged by its fastest launch. Other work needs the mean.
static summary summarise_best(const nd_contest *contest) {
    uint64_t count = ND_MIN(contest->best_launches, ND_REMEMBERED_LAUNCHES), recent = ND_MIN(count, RECENT_LAUNCHES),
             near = 0;
    summary s = {INFINITY, 0, false};
    for (uint64_t age = 1; age <= count; age++) {
        double rate = contest->rates[(contest->best_launches - age) % ND_REMEMBERED_LAUNCHES];
        s.mean += rate / (double)count;
        s.least = age <= recent ? ND_MIN(s.least, rate) : s.least;
    }
    for (uint64_t age = 1; age <= recent; age++)
        near += contest->rates[(contest->best_launches - age) % ND_REMEMBERED_LAUNCHES] < NOISE * s.least;
    s.is_steady = 3 * near >= 2 * recent;
    return s;
}

static bool knows_the_best(const nd_contest *contest) {
    return contest->best_launches >= STEADY_LAUNCHES &&
           (contest->best_launches >= VARIED_LAUNCHES || summarise_best(contest).is_steady);
}

static void start_trial(nd_contest *contest, nd_entrant *entrant) {
    contest->trial = entrant;
    contest->tried.launches = 0;
    contest->tried.least_rate = INFINITY;
    contest->tried.rate_sum = contest->tried.elapsed_ns = 0;
}

// A trial may have met a busy machine, or the data may have changed.
static void review(nd_contest *contest) {
    if (!contest->review_at_ns || contest->reviewed == contest->count) {
        contest->review_at_ns = contest->run_ns * (contest->review_at_ns ? REVIEW_GROWTH : 1);
        contest->reviewed = 0;
    }
    if (contest->run_ns < contest->review_at_ns || !knows_the_best(contest))
        return;
    nd_entrant *entrant = &contest->entrants[contest->reviewed++];
    if (entrant != contest->best &&
        entrant->ratio * (double)contest->longest_ns * VARIED_LAUNCHES < (double)contest->run_ns)
        start_trial(contest, entrant);
}

bool nd_contest_wants_entrant(nd_contest *contest) {
    if (contest->trial)
        return false;
    if (contest->invited < ND_MIN(contest->best->code->choice_count, ND_MOST_PLANS))
        return contest->run_ns >= contest->compile_ns &&
               contest->run_ns >= contest->longest_ns * LAUNCHES_PER_TRIAL * contest->invited &&
               knows_the_best(contest);
    review(contest);
    return false;
}

void nd_enter_contest(nd_contest *contest, nd_code *code, uint64_t compile_ns) {
    contest->compile_ns += compile_ns;
    contest->invited++;
    if (!code)
        return;
    nd_entrant *entrant = &contest->entrants[contest->count++];
    *entrant = (nd_entrant){code, contest->best ? contest->best->item_ns : 0, 1};
    if (contest->best)
        start_trial(contest, entrant);
    else
        contest->best = entrant;
}

static void judge(nd_contest *contest) {
    nd_entrant *trial = contest->trial;
    unsigned launches = contest->tried.launches;
    summary best = summarise_best(contest);
    trial->ratio =
        best.is_steady ? contest->tried.least_rate / best.least : contest->tried.rate_sum / launches / best.mean;
    bool is_hopeless = best.is_steady ? trial->ratio > (launches > 1 ? NOISE : 3 * NOISE)
                                      : contest->tried.rate_sum > NOISE * VARIED_LAUNCHES * best.mean;
    bool is_complete = launches >= (best.is_steady ? STEADY_LAUNCHES : VARIED_LAUNCHES);
    if (!is_hopeless && !is_complete)
        return;
    if (getenv("NDRANGE_DUMP"))
        (void)fprintf(stderr, "plan %d, %u x %u along %u: %.2f times the best's %s time\n",
                      (int)(trial - contest->entrants), trial->code->tile.columns, trial->code->tile.rows,
                      trial->code->tile.dimension, trial->ratio, best.is_steady ? "least" : "mean");
    if (trial->ratio < MARGIN) {
        contest->best->ratio = 1 / trial->ratio;
        contest->best = trial;
        contest->best_launches = 0;
    }
    contest->trial = NULL;
}

void nd_time_entrant(nd_contest *contest, nd_entrant *entrant, uint64_t elapsed_ns, double items) {
    double rate = (double)elapsed_ns / items;
    contest->run_ns += elapsed_ns;
    if (entrant == contest->best) {
        contest->rates[contest->best_launches++ % ND_REMEMBERED_LAUNCHES] = (float)rate;
        contest->longest_ns = ND_MAX(elapsed_ns, contest->longest_ns / 2);
    } else if (entrant == contest->trial) {
        contest->tried.launches++;
        contest->tried.least_rate = ND_MIN(contest->tried.least_rate, rate);
        contest->tried.rate_sum += rate;
        contest->tried.elapsed_ns += (double)elapsed_ns;
        if (contest->tried.elapsed_ns >= SHORTEST_TRIAL_NS)
            judge(contest);
    }
}
