// The tuning policy, on a false clock: the tests say how long each launch and each compilation takes.
#include "harness.h"

#include "devices/cpu/tuning/policy.h"

#define MS UINT64_C(1000000)

enum { ADDRESS, SIZE, STRIDE, FORMAT, SLOT_COUNT };
enum { ITEMS = 1000, MOST_CODES = 128, MOST_PLANS = 32 };

static const nd_slot_policy slot_policies[SLOT_COUNT] = {ND_FIX_NEVER, ND_FIX_IF_STABLE, ND_FIX_IF_RECURRING,
                                                         ND_FIX_ALWAYS};

typedef struct {
    nd_tier tier;
    unsigned plan;
    bool fixed[SLOT_COUNT];
    uint64_t ordered_at_ns; // Launches had run for so long.
} false_code;

static struct {
    nd_policy *policy;
    uint64_t slots[SLOT_COUNT];
    double items;
    uint64_t compile_ns, run_ns;
    uint64_t launch_ns, plan_ns[MOST_PLANS]; // A launch takes the former, unless its tuned plan has a time of its own.
    double fewer_threads_ratio;
    unsigned plan_count;
    bool is_draft, fails;
    false_code codes[MOST_CODES];
    unsigned orders, destroyed;
} world = {.items = ITEMS,
           .compile_ns = 10 * MS,
           .launch_ns = MS,
           .fewer_threads_ratio = 1,
           .plan_count = 1,
           .is_draft = true};

static void begin_with(nd_policy_facts facts) {
    facts.slot_count = SLOT_COUNT;
    facts.slot_policies = slot_policies;
    facts.instruction_count = 100;
    world.policy = nd_policy_create(&facts);
    CHECK(world.policy);
}

static void begin(void) {
    begin_with((nd_policy_facts){.threads = 1});
}

static nd_choice answer(nd_compile_order order) {
    CHECK(order.specialisation && world.orders < MOST_CODES);
    false_code *code = &world.codes[world.orders++];
    *code = (false_code){order.specialisation->tier, order.plan, .ordered_at_ns = world.run_ns};
    memcpy(code->fixed, order.specialisation->fixed, sizeof code->fixed);
    return nd_policy_on_compiled(
        world.policy, order,
        (nd_compiled){world.fails ? NULL : code, world.plan_count, world.is_draft, world.compile_ns});
}

static nd_action announce(void) {
    world.slots[ADDRESS] += 64;
    return nd_policy_on_launch(world.policy, world.slots, world.items);
}

// Waits for any compilation, as the device does.
static nd_choice start(void) {
    nd_action action = announce();
    nd_choice compiled = action.compile.specialisation ? answer(action.compile) : (nd_choice){0};
    return compiled.code ? compiled : action.run;
}

static const false_code *finish(nd_choice choice) {
    const false_code *code = choice.code;
    CHECK(code);
    uint64_t ns =
        code->tier == ND_TIER_TUNED && world.plan_ns[code->plan] ? world.plan_ns[code->plan] : world.launch_ns;
    ns = choice.uses_fewer_threads ? (uint64_t)((double)ns * world.fewer_threads_ratio) : ns;
    world.run_ns += ns;
    nd_policy_on_timed(world.policy, &choice, (nd_timing){ns, world.items, (double)ns / world.items, false});
    return code;
}

// Returns the code of the last launch.
static const false_code *run(unsigned launches) {
    while (--launches)
        finish(start());
    return finish(start());
}

static void begin_tuned(unsigned threads) {
    begin_with((nd_policy_facts){.threads = threads});
    world.items = 1e9;
    EQUAL(run(1)->tier, ND_TIER_TUNED);
}

static nd_choice await_challenger(unsigned plan) {
    for (int launches = 0; launches < 1000; launches++) {
        nd_choice choice = start();
        if (((const false_code *)choice.code)->plan == plan)
            return choice;
        finish(choice);
    }
    fail(__FILE__, __LINE__, "the plan's trials", 0, 1);
}

static unsigned best_plan(void) {
    bool fixed[SLOT_COUNT] = {0};
    return nd_policy_foresee(world.policy, ND_TIER_TUNED, world.slots, fixed);
}

static nd_action overdue(nd_choice running, nd_progress progress) {
    return nd_policy_on_overdue(world.policy, world.slots, &running, progress);
}

TEST(tuning_starts_when_quick_code_has_run_for_twice_its_compile_time) {
    begin();
    const false_code *quick = run(21);
    EQUAL(quick->tier, ND_TIER_QUICK);
    CHECK(quick->fixed[FORMAT] && !quick->fixed[SIZE]);
    const false_code *tuned = run(1);
    EQUAL(tuned->tier, ND_TIER_TUNED);
    CHECK(tuned->fixed[SIZE] && !tuned->fixed[ADDRESS]);
    CHECK(run(1000) == tuned);
    EQUAL(world.orders, 2);
}

TEST(code_from_the_cache_does_not_make_tuning_look_free) {
    world.compile_ns = 1000;
    begin();
    EQUAL(run(7)->tier, ND_TIER_QUICK);
    EQUAL(run(1)->tier, ND_TIER_TUNED);
}

TEST(only_a_first_launch_is_tuned_for_looking_long) {
    begin_tuned(1);
    world.slots[SIZE]++;
    EQUAL(run(1)->tier, ND_TIER_QUICK);
}

TEST(a_long_launch_in_quick_code_is_tuned_if_most_of_it_is_left) {
    begin();
    nd_choice quick = start();
    EQUAL(quick.patience_ns, world.compile_ns);
    CHECK(!overdue(quick, (nd_progress){quick.patience_ns, 0.4, false}).compile.specialisation);
    CHECK(!overdue(quick, (nd_progress){quick.patience_ns, 0.9, .has_fault = true}).compile.specialisation);
    nd_choice tuned = answer(overdue(quick, (nd_progress){quick.patience_ns, 0.9, false}).compile);
    EQUAL(((const false_code *)tuned.code)->tier, ND_TIER_TUNED);
    // Another launch that is overdue in the same quick code gets that too.
    nd_action second = overdue(quick, (nd_progress){quick.patience_ns, 0.9, false});
    CHECK(second.run.code == tuned.code && !second.compile.specialisation);
}

TEST(a_slot_must_rest_twice_as_long_after_each_change) {
    static const unsigned streaks[] = {2, 4, 8, 16, 32, 64, 64};
    world.launch_ns = 100 * MS;
    begin();
    run(1);
    for (size_t i = 0; i < sizeof streaks / sizeof *streaks; i++) {
        world.slots[SIZE]++;
        CHECK(!run(streaks[i])->fixed[SIZE]);
        CHECK(run(1)->fixed[SIZE]);
    }
}

TEST(a_counter_is_never_fixed) {
    begin();
    for (int i = 0; i < 1000; i++, world.slots[SIZE]++)
        CHECK(!run(1)->fixed[SIZE]);
    EQUAL(world.orders, 2);
    EQUAL(run(1)->tier, ND_TIER_TUNED);
}

TEST(strides_that_keep_coming_back_each_earn_code) {
    begin();
    for (unsigned i = 0; i < 200; i++) {
        world.slots[STRIDE] = 1U << i % 4;
        const false_code *code = run(1);
        CHECK(i < 50 ? !code->fixed[STRIDE] : i < 100 || code->fixed[STRIDE]);
    }
    EQUAL(world.orders, 2 + 4);
}

TEST(specialisations_cost_more_after_every_eight_and_end_at_32) {
    begin();
    run(1);
    for (unsigned i = 0; i < 32; i++) {
        world.slots[FORMAT]++;
        EQUAL(run((20 << i / 8) + 1)->tier, ND_TIER_QUICK);
        EQUAL(run(1)->tier, ND_TIER_TUNED);
    }
    world.slots[FORMAT]++;
    EQUAL(run(10000)->tier, ND_TIER_QUICK);
    EQUAL(start().patience_ns, 0);
}

TEST(the_fastest_plan_wins_its_trial_and_stays) {
    world.plan_count = 4;
    world.plan_ns[1] = 3 * MS;
    world.plan_ns[2] = MS / 2;
    world.plan_ns[3] = MS / 2 - MS / 200; // This lead is within the margin.
    begin_tuned(1);
    unsigned launches[4] = {0};
    for (int i = 0; i < 2000; i++)
        launches[run(1)->plan]++;
    EQUAL(world.orders, 4);
    EQUAL(best_plan(), 2);
    CHECK(launches[2] > 1900 && launches[1] < 10);
}

TEST(one_stalled_launch_does_not_lose_a_trial) {
    world.plan_count = 2;
    world.plan_ns[1] = 50 * MS;
    begin_tuned(1);
    finish(await_challenger(1));
    world.plan_ns[1] = MS / 2;
    run(5);
    EQUAL(best_plan(), 1);
}

TEST(a_loser_is_tried_again_and_can_win) {
    world.plan_count = 2;
    world.plan_ns[1] = 2 * MS;
    begin_tuned(1);
    run(100);
    EQUAL(best_plan(), 0);
    world.plan_ns[1] = MS / 2;
    run(1000);
    EQUAL(best_plan(), 1);
    EQUAL(world.orders, 2);
}

TEST(plans_back_off_after_three_losses_and_end_at_16) {
    world.plan_count = MOST_PLANS;
    world.compile_ns = 100 * MS;
    begin_tuned(1);
    run(20000);
    EQUAL(world.orders, 16);
    for (unsigned plan = 1; plan < 16; plan++)
        EQUAL(world.codes[plan].ordered_at_ns, plan * world.compile_ns * (1 + (plan - 1) / 3));
}

TEST(plan_1_is_skipped_unless_plan_0_is_a_draft) {
    world.plan_count = 3;
    world.is_draft = false;
    begin_tuned(1);
    run(1000);
    EQUAL(world.orders, 2);
    EQUAL(world.codes[1].plan, 2);
}

TEST(a_challenger_far_behind_hands_back_its_launch) {
    world.plan_count = 2;
    world.launch_ns = 30 * MS;
    world.compile_ns = 100 * MS;
    begin_tuned(1);
    EQUAL(start().patience_ns, 0);
    nd_choice challenger = await_challenger(1);
    EQUAL(challenger.patience_ns, 10 * MS);
    CHECK(!overdue(challenger, (nd_progress){10 * MS, 0.8, false}).run.code);
    for (int trial_launch = 0; trial_launch < 2; trial_launch++) {
        challenger = trial_launch ? await_challenger(1) : challenger;
        nd_choice rest = overdue(challenger, (nd_progress){10 * MS, 0.9, false}).run;
        CHECK(rest.code == &world.codes[0]);
        nd_trial_result result = nd_policy_on_timed(world.policy, &challenger, (nd_timing){10 * MS, 1e8, 0.1, true});
        EQUAL(result.launches, trial_launch ? 2 : 0);
        // The best's time for a part of a launch must not count in the trial.
        CHECK(!nd_policy_on_timed(world.policy, &rest, (nd_timing){27 * MS, 9e8, 0.03, false}).challenger);
    }
    EQUAL(best_plan(), 0);
}

static unsigned count_launches_on(unsigned threads, unsigned launches) {
    unsigned count = 0;
    while (launches--) {
        nd_choice choice = start();
        count += nd_choice_threads(&choice, 8) == threads;
        finish(choice);
    }
    return count;
}

TEST(fewer_threads_are_used_while_they_are_clearly_faster) {
    world.launch_ns = MS / 10;
    world.fewer_threads_ratio = 0.97;
    begin_tuned(8);
    EQUAL(count_launches_on(2, 20), 0);
    CHECK(count_launches_on(8, 980) > 950);
    world.fewer_threads_ratio = 0.5;
    run(3000);
    CHECK(count_launches_on(2, 1000) > 990);
    world.fewer_threads_ratio = 1.01;
    run(10000);
    CHECK(count_launches_on(8, 1000) > 990);
}

TEST(one_thread_is_never_tried_against_fewer) {
    world.fewer_threads_ratio = 0.5;
    begin_tuned(1);
    EQUAL(count_launches_on(8, 1000), 1000);
}

TEST(launches_go_on_while_an_order_is_unanswered) {
    begin();
    const false_code *quick = run(21);
    nd_action action = announce();
    CHECK(action.run.code == quick && !action.compile.is_urgent);
    CHECK(run(100) == quick);
    EQUAL(world.orders, 1);
    // Slots that no code fits cannot wait for it.
    world.slots[FORMAT]++;
    nd_action urgent = announce();
    CHECK(!urgent.run.code && urgent.compile.is_urgent);
    answer(urgent.compile);
    EQUAL(run(100)->tier, ND_TIER_QUICK);
    world.slots[FORMAT]--;
    const false_code *tuned = answer(action.compile).code;
    CHECK(run(1) == tuned);
}

static void count_destroyed(void *code) {
    CHECK(code);
    world.destroyed++;
}

TEST(a_failed_compilation_leaves_the_old_code_running) {
    begin();
    const false_code *quick = run(1);
    world.fails = true;
    CHECK(run(30) == quick);
    EQUAL(world.orders, 2);
    world.fails = false;
    EQUAL(run(30)->tier, ND_TIER_TUNED);
    nd_policy_destroy(world.policy, count_destroyed);
    EQUAL(world.destroyed, 2);
}

TEST(a_held_kernel_is_compiled_once) {
    world.plan_count = 8;
    begin_with((nd_policy_facts){.threads = 8, .is_held = true, .held_tier = ND_TIER_TUNED, .held_plan = 3});
    EQUAL(count_launches_on(8, 1000), 1000);
    EQUAL(world.orders, 1);
    EQUAL(best_plan(), 3);
}
