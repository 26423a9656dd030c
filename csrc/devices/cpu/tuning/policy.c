#include "devices/cpu/tuning/policy.h"

#include "base/numbers.h"

#include <stdlib.h>

typedef struct {
    size_t slot;
    uint64_t value, changed_at; // The latter counts launches.
    unsigned changes;
} slot_history;

// The time spent with one set of values in the slots that are fixed if they recur.
typedef struct {
    uint64_t hash, hotness_ns;
    unsigned launches;
    bool has_earned_code;
} recurrence;

struct nd_policy {
    nd_policy_facts facts;
    nd_specialisation *specialisations; // Only those that have code are listed.
    nd_specialisation *latest;          // The last launch found this one, and so will the next if no slot changes.
    unsigned tuned_count;               // This includes those that failed to compile.
    bool is_compiling;                  // An order that is not urgent is unanswered. There is one such at a time.
    uint64_t launches, changed_at;
    recurrence recurrences[ND_RECURRENCES];
    recurrence *recurring; // This is the last launch's, or NULL if its code leaves no such slot free.
    // Every launch walks these, so slots that are never fixed have no history, and those that may recur come first.
    size_t recurring_count, history_count;
    slot_history histories[];
};

nd_policy *nd_policy_create(const nd_policy_facts *facts) {
    nd_policy *p = calloc(1, sizeof *p + facts->slot_count * sizeof *p->histories);
    if (!p)
        return NULL;
    p->facts = *facts;
    for (size_t i = 0; i < facts->slot_count; i++)
        if (facts->slot_policies[i] == ND_FIX_IF_RECURRING)
            p->histories[p->history_count++].slot = i;
    p->recurring_count = p->history_count;
    for (size_t i = 0; i < facts->slot_count; i++)
        if (facts->slot_policies[i] != ND_FIX_IF_RECURRING && facts->slot_policies[i] != ND_FIX_NEVER)
            p->histories[p->history_count++].slot = i;
    return p;
}

void nd_policy_destroy(nd_policy *p, void (*destroy_code)(void *code)) {
    for (nd_specialisation *s = p->specialisations, *next; s; s = next) {
        next = s->next;
        for (unsigned i = 0; i < s->contest.count; i++)
            destroy_code(s->contest.candidates[i].compiled.code);
        free(s);
    }
    free(p);
}

static void observe(nd_policy *p, const uint64_t *slots) {
    p->launches++;
    for (slot_history *h = p->histories; h < p->histories + p->history_count; h++)
        if (slots[h->slot] != h->value) {
            *h = (slot_history){h->slot, slots[h->slot], p->launches, h->changes + (p->launches > 1)};
            p->changed_at = p->launches;
        }
}

static bool is_stable(const nd_policy *p, const slot_history *h) {
    return !h->changes || p->launches - h->changed_at >= 1U << ND_MIN(h->changes, ND_LONGEST_STREAK_BITS);
}

static recurrence *find_recurrence(nd_policy *p, const nd_specialisation *s, const uint64_t *slots) {
    uint64_t hash = 0;
    for (const slot_history *h = p->histories; h < p->histories + p->recurring_count; h++)
        if (!s->fixed[h->slot])
            hash = (hash + slots[h->slot] + 1) * UINT64_C(0x9E3779B97F4A7C15);
    recurrence *found = &p->recurrences[(hash >> 32) % ND_RECURRENCES];
    if (hash && found->hash != hash)
        *found = (recurrence){.hash = hash};
    return hash ? found : NULL;
}

static bool has_recurred(const nd_policy *p) {
    return p->recurring && p->recurring->has_earned_code;
}

static bool would_fix(const nd_policy *p, nd_tier tier, const uint64_t *slots, const slot_history *h) {
    nd_slot_policy policy = p->facts.slot_policies[h->slot];
    if (policy == ND_FIX_ALWAYS || (policy == ND_FIX_IF_ZERO && !slots[h->slot] && tier != ND_TIER_ORACLE))
        return true;
    return tier == ND_TIER_TUNED && (is_stable(p, h) || (policy == ND_FIX_IF_RECURRING && has_recurred(p)));
}

// Of the specialisations that fit the slots, this finds the one of the highest tier that fixes most.
static nd_specialisation *find_specialisation(const nd_policy *p, const uint64_t *slots) {
    nd_specialisation *best = NULL;
    for (nd_specialisation *s = p->specialisations; s; s = s->next) {
        size_t i = 0;
        while (i < p->facts.slot_count && (!s->fixed[i] || s->values[i] == slots[i]))
            i++;
        if (i == p->facts.slot_count &&
            (!best || s->tier > best->tier || (s->tier == best->tier && s->fixed_count > best->fixed_count)))
            best = s;
    }
    return best;
}

// The order owns it until it has code. Returns NULL for want of memory.
static nd_specialisation *create_specialisation(nd_policy *p, nd_tier tier, const uint64_t *slots) {
    size_t count = p->facts.slot_count;
    nd_specialisation *s = calloc(1, sizeof *s + count * (sizeof *s->values + sizeof *s->fixed));
    if (!s)
        return NULL;
    s->tier = tier;
    s->values = (uint64_t *)(s + 1);
    s->fixed = (bool *)(s->values + count);
    for (const slot_history *h = p->histories; h < p->histories + p->history_count; h++) {
        s->fixed_count += s->fixed[h->slot] = would_fix(p, tier, slots, h);
        s->values[h->slot] = slots[h->slot];
    }
    p->tuned_count += tier == ND_TIER_TUNED;
    return s;
}

static bool looks_long(const nd_policy_facts *facts, double items) {
    double instructions = (double)facts->instruction_count, iterations = facts->has_loops ? ND_ITERATIONS_OF_A_LOOP : 1;
    double run_ns = items * instructions * iterations * ND_INSTRUCTION_RUN_NS / facts->threads;
    return run_ns * ND_EXPECTED_LAUNCHES > ND_BASE_COMPILE_NS + instructions * ND_INSTRUCTION_COMPILE_NS;
}

static nd_compile_order order_first_code(nd_policy *p, const uint64_t *slots, double items) {
    const nd_policy_facts *facts = &p->facts;
    nd_tier tier = facts->is_held                                 ? facts->held_tier
                   : p->launches == 1 && looks_long(facts, items) ? ND_TIER_TUNED
                                                                  : ND_TIER_QUICK;
    return (nd_compile_order){create_specialisation(p, tier, slots), facts->is_held ? facts->held_plan : 0, true};
}

static bool may_compile(const nd_policy *p) {
    return !p->facts.is_held && !p->is_compiling;
}

static bool may_specialise(const nd_policy *p) {
    return may_compile(p) && p->tuned_count < ND_MOST_TUNED_SPECIALISATIONS;
}

// Returns how long a specialisation must have run for a narrower one to be compiled.
static uint64_t price_of_specialising(const nd_policy *p, const nd_specialisation *s) {
    uint64_t compile_ns = s->compile_ns * (s->tier == ND_TIER_QUICK ? ND_TUNED_TO_QUICK_COMPILE_TIME : 1);
    return compile_ns << ND_MIN(p->tuned_count, ND_MOST_TUNED_SPECIALISATIONS) / ND_SPECIALISATIONS_PER_DOUBLING;
}

// Orders nothing if the new code would fix no more than `wider` does.
static nd_compile_order order_specialisation(nd_policy *p, nd_specialisation *wider, const uint64_t *slots) {
    size_t fixed_count = 0;
    for (const slot_history *h = p->histories; h < p->histories + p->history_count; h++)
        fixed_count += would_fix(p, ND_TIER_TUNED, slots, h);
    wider->hotness_ns = 0;
    if (wider->tier == ND_TIER_TUNED && fixed_count <= wider->fixed_count)
        return (nd_compile_order){0};
    nd_specialisation *s = create_specialisation(p, ND_TIER_TUNED, slots);
    if (s && has_recurred(p))
        s->contest.back_off = ND_RECURRING_BACK_OFF;
    if (p->recurring)
        *p->recurring = (recurrence){0};
    p->is_compiling = s;
    return (nd_compile_order){.specialisation = s};
}

static nd_compile_order order_plan(nd_policy *p, nd_specialisation *s) {
    p->is_compiling = true;
    return (nd_compile_order){s, .plan = s->contest.next_plan};
}

static nd_choice choose(const nd_policy *p, nd_specialisation *s) {
    nd_contest *contest = &s->contest;
    nd_candidate *candidate = nd_contest_next(contest);
    nd_choice choice = {candidate->compiled.code, nd_contest_gives_fewer_threads(contest, candidate),
                        candidate->item_ns, .specialisation = s, .candidate = candidate};
    if (s->tier == ND_TIER_QUICK) {
        choice.patience_ns = may_specialise(p) ? price_of_specialising(p, s) / ND_MID_LAUNCH_DISCOUNT : 0;
    } else if (candidate != contest->best && contest->longest_ns > ND_SHORTEST_CHECKED_LAUNCH_NS) {
        choice.fallback = contest->best->compiled.code;
        choice.fallback_ns = contest->longest_ns;
        choice.patience_ns = choice.fallback_ns / ND_CHECKED_FRACTION;
    }
    return choice;
}

nd_action nd_policy_on_launch(nd_policy *p, const uint64_t *slots, double items) {
    observe(p, slots);
    nd_specialisation *s = p->latest && p->changed_at != p->launches ? p->latest : find_specialisation(p, slots);
    p->latest = s;
    p->recurring = s && s->tier == ND_TIER_TUNED ? find_recurrence(p, s, slots) : NULL;
    if (!s)
        return (nd_action){.compile = order_first_code(p, slots, items)};
    nd_compile_order order = {0};
    if (may_specialise(p) && (s->hotness_ns > price_of_specialising(p, s) || has_recurred(p)))
        order = order_specialisation(p, s, slots);
    else if (s->tier == ND_TIER_TUNED && may_compile(p) && nd_contest_advance(&s->contest, p->facts.threads > 1))
        order = order_plan(p, s);
    return (nd_action){choose(p, s), order};
}

nd_action nd_policy_on_overdue(nd_policy *p, const uint64_t *slots, const nd_choice *running, nd_progress progress) {
    if (running->fallback) {
        double fallback_ns = (double)running->fallback_ns * (1 - progress.share_left);
        bool is_hopeless = (double)progress.elapsed_ns > ND_HOPELESS_RATIO * fallback_ns;
        return (nd_action){.run.code = is_hopeless ? running->fallback : NULL};
    }
    // Quick code names the line of a fault best, so a launch that has one stays in it.
    if (progress.share_left <= ND_LEAST_SHARE_TO_TUNE || progress.has_fault)
        return (nd_action){0};
    nd_specialisation *s = find_specialisation(p, slots);
    if (s->tier == ND_TIER_TUNED)
        return (nd_action){.run = choose(p, s)};
    return may_specialise(p) ? (nd_action){.compile = order_specialisation(p, s, slots)} : (nd_action){0};
}

nd_choice nd_policy_on_compiled(nd_policy *p, nd_compile_order order, nd_compiled compiled) {
    nd_specialisation *s = order.specialisation;
    if (!order.is_urgent)
        p->is_compiling = false;
    if (!s->contest.count) {
        if (!compiled.code) {
            free(s);
            return (nd_choice){0};
        }
        s->compile_ns = ND_MAX(compiled.compile_ns, ND_LEAST_COMPILE_NS);
        s->next = p->specialisations;
        p->specialisations = s;
        p->latest = NULL;
    }
    nd_contest_enter(&s->contest, order.plan, compiled);
    return choose(p, s);
}

nd_trial_result nd_policy_on_timed(nd_policy *p, const nd_choice *choice, nd_timing timing) {
    nd_specialisation *s = choice->specialisation;
    nd_candidate *candidate = choice->candidate;
    // The time of quick code that was replaced has already bought its tuning.
    if (!candidate || (timing.was_replaced && s->tier == ND_TIER_QUICK))
        return (nd_trial_result){0};
    double eased_ns = ((ND_ITEM_TIME_INERTIA - 1) * candidate->item_ns + timing.item_ns) / ND_ITEM_TIME_INERTIA;
    candidate->item_ns = ND_MAX(timing.item_ns, eased_ns);
    s->hotness_ns += timing.elapsed_ns;
    if (p->recurring) {
        p->recurring->hotness_ns += timing.elapsed_ns;
        p->recurring->has_earned_code = ++p->recurring->launches >= ND_RECURRING_LAUNCHES &&
                                        ND_RECURRING_DISCOUNT * p->recurring->hotness_ns > price_of_specialising(p, s);
    }
    return nd_contest_record(&s->contest, candidate, timing.elapsed_ns, timing.items);
}

unsigned nd_choice_threads(const nd_choice *choice, unsigned available) {
    return choice->uses_fewer_threads ? ND_DIVIDE_UP(available, ND_FEWER_THREADS_DIVISOR) : available;
}

unsigned nd_policy_foresee(const nd_policy *p, nd_tier tier, const uint64_t *slots, bool *fixed) {
    const nd_specialisation *s = find_specialisation(p, slots);
    bool exists = s && s->tier == tier;
    for (const slot_history *h = p->histories; h < p->histories + p->history_count; h++)
        fixed[h->slot] = exists ? s->fixed[h->slot] : tier == ND_TIER_TUNED || would_fix(p, tier, slots, h);
    return exists ? s->contest.best->plan : 0;
}
