// Every number that the tuning policy depends on, with its reason.
#pragma once

// When tuning starts.
enum {
    // Tuned code takes about three times as long to compile as quick code. On one core, quick code runs that long
    // first.
    ND_TUNED_TO_QUICK_COMPILE_TIME = 3,
    // With a second core that compilation holds nobody up, and often has an idle one, so quick code need run for only
    // this fraction of its own compile time.
    ND_SPARE_CORE_DISCOUNT = 8,
    // A first launch is tuned at once if it looks like taking a sixth of the time to tune it, since more tend to
    // follow.
    ND_EXPECTED_LAUNCHES = 6,
    // One launch in quick code asks for tuning after half the usual wait, since the rest of it may gain too.
    ND_MID_LAUNCH_DISCOUNT = 2,
};
// These rough figures from ordinary kernels estimate a first launch, before anything has been timed.
#define ND_INSTRUCTION_RUN_NS 0.08
#define ND_ITERATIONS_OF_A_LOOP 50
#define ND_BASE_COMPILE_NS 5e6
#define ND_INSTRUCTION_COMPILE_NS 4e4

// Which slots are fixed, and in how many specialisations.
enum {
    // A slot is stable again after a streak of launches without a change. The streak doubles with each change, so that
    // a counter is not fixed again and again, but only up to 2^6, so that a slot that has settled is fixed in the end.
    ND_LONGEST_STREAK_BITS = 6,
    // This bounds the memory and the compile time that one kernel can take.
    ND_MOST_TUNED_SPECIALISATIONS = 32,
    // A kernel that keeps needing new code is unlikely to stop, so the wait doubles after each batch of this many.
    ND_SPECIALISATIONS_PER_DOUBLING = 8,
    // The table of recurring values has a prime size, about twice the most specialisations that they could earn.
    ND_RECURRENCES = 61,
    // Values have come back, and are not passing through, once this many launches have used them.
    ND_RECURRING_LAUNCHES = 8,
    // Code for recurring strides is several times faster, so they earn it in a quarter of the usual time.
    ND_RECURRING_DISCOUNT = 4,
    // Such code is one of many specialisations, which cannot all afford a contest at once, so it starts backed off.
    ND_RECURRING_BACK_OFF = 15,
};

// What a later run is told.
enum {
    // There is room for every specialisation of one run, and for some of other runs.
    ND_MOST_NOTES = 48,
    // Quick code that has run for less than this is not worth writing a file about.
    ND_LEAST_NOTED_HOTNESS_NS = 200000,
};

// When a trial starts.
enum {
    // This bounds the plans that one specialisation compiles.
    ND_MOST_CANDIDATES = 16,
    // A poor plan wastes a few launches on trial, so this many must have run for each candidate.
    ND_LAUNCHES_PER_TRIAL = 4,
    // Plans come most promising first, so after every three losses the next waits for the compile time once more.
    ND_LOSSES_PER_BACK_OFF = 3,
    // A loser gets a second trial only when the code has run this many times as long as one launch of the loser takes.
    ND_LAUNCHES_PER_REVIEW = 48,
    // Reviews come each time that the running time has tripled, so that their share of it keeps falling.
    ND_REVIEW_GROWTH = 3,
    // The longest launch is forgotten over about this many others, so that one stall does not hold up trials for good.
    ND_LONGEST_LAUNCH_MEMORY = 32,
};

// When a trial ends.
enum {
    // Two plans that so many pairs of launches cannot tell apart are equally good.
    ND_LONGEST_TRIAL = 64,
    // Long launches are timed precisely and are costly to waste, so a trial of them ends after this much of each side.
    ND_LONGEST_TRIAL_NS = 40000000,
    // Otherwise a lead must be this many standard errors, which noise seldom gives.
    ND_STANDARD_ERRORS = 3,
    // Light launches say nothing about heavy ones, so up to this many pairs must average half of the longest launch.
    ND_HEAVY_PAIRS = 4,
    // A challenger that is this many times as slow as the best has lost, without any statistics.
    ND_HOPELESS_RATIO = 2,
    // Stopping the team to look at a challenger's progress costs too much in launches that are shorter than this.
    ND_SHORTEST_CHECKED_LAUNCH_NS = 1000000,
    // That look comes after a third of the best's time, when enough is done to judge and most is left to save.
    ND_CHECKED_FRACTION = 3,
};
// A challenger must take less than this share of the best's time, or noise would swap equal plans.
#define ND_WINNING_RATIO 0.98

// How many threads run a launch.
enum {
    // Moving data between the cores' caches can cost more than the cores save, so a quarter of them is tried too.
    ND_FEWER_THREADS_DIVISOR = 4,
    // That mostly pays for launches shorter than this, so they try it sooner.
    ND_SHORT_LAUNCH_NS = 400000,
    ND_SHORT_LAUNCHES_PER_THREAD_TRIAL = 24,
    ND_LONG_LAUNCHES_PER_THREAD_TRIAL = 96,
    // Too few threads cost more than too many, so the time for a work-item rises at once but falls by quarters.
    ND_ITEM_TIME_INERTIA = 4,
};
// For the same reason, fewer threads must win by a wider margin than a plan, and are given up as soon as they lose.
#define ND_FEWER_THREADS_WINNING_RATIO 0.95
