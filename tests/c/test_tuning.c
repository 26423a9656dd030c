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

static const false_code *answer(nd_compile_order order) {
    CHECK(order.specialisation && world.orders < MOST_CODES);
    false_code *code = &world.codes[world.orders++];
    *code = (false_code){order.specialisation->tier, order.plan, .ordered_at_ns = world.run_ns};
    memcpy(code->fixed, order.specialisation->fixed, sizeof code->fixed);
    nd_policy_on_compiled(world.policy, order,
                          (nd_compiled){world.fails ? NULL : code, world.plan_count, world.is_draft, world.compile_ns});
    return code;
}

static nd_action announce(void) {
    world.slots[ADDRESS] += 64;
    return nd_policy_on_launch(world.policy, world.slots, world.items);
}

// Every compilation ends at once. A fallback is left out, as if it were still in line.
static nd_choice start(void) {
    nd_action action = announce();
    while (action.compile.specialisation) {
        answer(action.compile);
        action = nd_policy_choose(world.policy, world.slots, world.items);
    }
    return action.run;
}

static const false_code *finish(nd_choice choice) {
    const false_code *code = choice.code;
    CHECK(code);
    uint64_t ns =
        code->tier == ND_TIER_TUNED && world.plan_ns[code->plan] ? world.plan_ns[code->plan] : world.launch_ns;
    ns = choice.uses_fewer_threads ? (uint64_t)((double)ns * world.fewer_threads_ratio) : ns;
    world.run_ns += ns;
    nd_policy_on_timed(world.policy, &choice, (nd_timing){ns, world.items, (double)ns / world.items, false, false});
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

TEST(tuning_starts_when_quick_code_has_run_for_three_times_its_compile_time) {
    begin();
    const false_code *quick = run(31);
    EQUAL(quick->tier, ND_TIER_QUICK);
    CHECK(quick->fixed[FORMAT] && !quick->fixed[SIZE]);
    const false_code *tuned = run(1);
    EQUAL(tuned->tier, ND_TIER_TUNED);
    CHECK(tuned->fixed[SIZE] && !tuned->fixed[ADDRESS]);
    CHECK(run(1000) == tuned);
    EQUAL(world.orders, 2);
}

TEST(a_spare_core_starts_tuning_early) {
    world.compile_ns = 80 * MS;
    begin_with((nd_policy_facts){.threads = 2});
    EQUAL(run(11)->tier, ND_TIER_QUICK);
    EQUAL(run(1)->tier, ND_TIER_TUNED);
}

TEST(tuned_first_code_comes_with_quick_code_for_other_slots) {
    begin();
    world.items = 1e9;
    nd_action first = announce(), twin = nd_policy_choose(world.policy, world.slots, world.items);
    EQUAL(answer(first.fallback)->tier, ND_TIER_QUICK);
    CHECK(!nd_policy_withdraw(world.policy, first.compile));
    EQUAL(answer(first.compile)->tier, ND_TIER_TUNED);
    CHECK(nd_policy_withdraw(world.policy, twin.compile) && nd_policy_withdraw(world.policy, twin.fallback));
    world.slots[SIZE]++;
    CHECK(announce().run.code == &world.codes[0]);
}

static void run_again(void) {
    size_t size;
    char *notes = nd_policy_take_notes(world.policy, &size);
    CHECK(notes && !nd_policy_take_notes(world.policy, &(size_t){0}));
    begin();
    nd_policy_read_notes(world.policy, notes, size);
    world.orders = 0;
}

TEST(a_second_run_starts_with_the_winner_and_compiles_nothing) {
    world.plan_count = 8;
    world.plan_ns[1] = 3 * MS;
    world.plan_ns[2] = MS / 2;
    begin_tuned(1);
    run(60);
    EQUAL(best_plan(), 2);
    run_again();
    nd_compile_order order = announce().compile;
    CHECK(order.kind == ND_ORDER_RECALLS && order.plan == 2);
    answer(order);
    EQUAL(run(60)->plan, 2);
    EQUAL(world.orders, 1);
    // A longer one goes on with the contest.
    world.plan_ns[7] = MS / 4;
    run(3000);
    EQUAL(best_plan(), 7);
}

TEST(notes_whose_code_has_left_the_cache_are_ignored) {
    begin_tuned(1);
    run_again();
    nd_policy_on_compiled(world.policy, announce().compile, (nd_compiled){0});
    EQUAL(nd_policy_choose(world.policy, world.slots, world.items).compile.kind, ND_ORDER_FIRST);
}

TEST(runs_that_end_before_tuned_code_is_ready_get_it_in_the_end) {
    begin();
    for (int runs = 0; runs < 4; runs++) {
        CHECK(answer(announce().compile)->tier == ND_TIER_QUICK);
        for (int launches = 0; launches < 10; launches++)
            finish(announce().run);
        run_again();
    }
    nd_compile_order order = announce().compile;
    CHECK(order.kind == ND_ORDER_FIRST && order.specialisation->tier == ND_TIER_TUNED);
}

TEST(a_launch_beside_a_compilation_counts_for_no_trial) {
    world.plan_count = 2;
    begin_tuned(1);
    nd_choice challenger = await_challenger(1);
    for (int i = 0; i < 200; i++) {
        CHECK(
            !nd_policy_on_timed(world.policy, &challenger, (nd_timing){MS, 1e9, 1, .was_disturbed = true}).challenger);
        CHECK(start().code == challenger.code);
    }
}

TEST(launches_that_outlast_a_compilation_still_try_other_plans) {
    world.plan_count = 2;
    world.launch_ns = 50 * MS;
    world.plan_ns[1] = 20 * MS;
    begin_tuned(1);
    run(20);
    EQUAL(best_plan(), 1);
}

TEST(only_a_first_launch_is_tuned_for_looking_long) {
    begin_tuned(1);
    world.slots[SIZE]++;
    EQUAL(run(1)->tier, ND_TIER_QUICK);
}

TEST(a_long_launch_in_quick_code_orders_tuned_code_and_takes_it_when_it_comes) {
    begin();
    nd_choice quick = start();
    EQUAL(quick.patience_ns, 15 * MS);
    CHECK(!overdue(quick, (nd_progress){MS, 0.9, false}).compile.specialisation);
    CHECK(!overdue(quick, (nd_progress){quick.patience_ns, 0.9, .has_fault = true}).compile.specialisation);
    const false_code *tuned = answer(overdue(quick, (nd_progress){quick.patience_ns, 0.9, false}).compile);
    EQUAL(tuned->tier, ND_TIER_TUNED);
    nd_action second = overdue(quick, (nd_progress){quick.patience_ns, 0.9, false});
    CHECK(second.run.code == tuned && !second.compile.specialisation);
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
        CHECK(i < 60 ? !code->fixed[STRIDE] : i < 110 || code->fixed[STRIDE]);
    }
    EQUAL(world.orders, 2 + 4);
}

TEST(specialisations_cost_more_after_every_eight_and_end_at_32) {
    begin();
    run(1);
    for (unsigned i = 0; i < 32; i++) {
        world.slots[FORMAT]++;
        EQUAL(run((30 << i / 8) + 1)->tier, ND_TIER_QUICK);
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
        nd_trial_result result =
            nd_policy_on_timed(world.policy, &challenger, (nd_timing){10 * MS, 1e8, 0.1, true, false});
        EQUAL(result.launches, trial_launch ? 2 : 0);
        // The best's time for a part of a launch must not count in the trial.
        CHECK(!nd_policy_on_timed(world.policy, &rest, (nd_timing){27 * MS, 9e8, 0.03, false, false}).challenger);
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
    const false_code *quick = run(31);
    nd_action action = announce();
    CHECK(action.run.code == quick && action.compile.kind == ND_ORDER_IMPROVES);
    CHECK(run(100) == quick);
    EQUAL(world.orders, 1);
    // Slots that no code fits cannot wait for it.
    world.slots[FORMAT]++;
    nd_action urgent = announce();
    CHECK(!urgent.run.code && urgent.compile.kind == ND_ORDER_FIRST);
    answer(urgent.compile);
    EQUAL(run(100)->tier, ND_TIER_QUICK);
    world.slots[FORMAT]--;
    const false_code *tuned = answer(action.compile);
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
    CHECK(run(40) == quick);
    EQUAL(world.orders, 2);
    world.fails = false;
    EQUAL(run(40)->tier, ND_TIER_TUNED);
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
