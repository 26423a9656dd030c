#include "devices/cpu/tuning/policy.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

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
    nd_specialisation *specialisations; // Only those that have code, here or in the cache, are listed.
    nd_specialisation *latest;          // The last launch found this one, and so will the next if no slot changes.
    unsigned tuned_count;               // This includes those that failed to compile.
    bool is_compiling;                  // An order of the kind ND_ORDER_IMPROVES is unanswered.
    bool has_news;                      // The notes would differ from the last ones.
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
static nd_specialisation *find_specialisation(const nd_policy *p, const uint64_t *slots, nd_tier highest) {
    nd_specialisation *best = NULL;
    for (nd_specialisation *s = p->specialisations; s; s = s->next) {
        size_t i = 0;
        while (i < p->facts.slot_count && (!s->fixed[i] || s->values[i] == slots[i]))
            i++;
        if (i == p->facts.slot_count && !s->is_lost && s->tier <= highest &&
            (!best || s->tier > best->tier || (s->tier == best->tier && s->fixed_count > best->fixed_count)))
            best = s;
    }
    return best;
}

static size_t slot_bytes(const nd_policy *p) {
    return p->facts.slot_count * (sizeof(uint64_t) + sizeof(bool));
}

// Its values follow it, and then its flags. Returns NULL for want of memory.
static nd_specialisation *allocate_specialisation(const nd_policy *p, nd_tier tier) {
    nd_specialisation *s = calloc(1, sizeof *s + slot_bytes(p));
    if (s) {
        s->tier = tier;
        s->values = (uint64_t *)(s + 1);
        s->fixed = (bool *)(s->values + p->facts.slot_count);
    }
    return s;
}

// The order owns it until it has code.
static nd_specialisation *create_specialisation(nd_policy *p, nd_tier tier, const uint64_t *slots) {
    nd_specialisation *s = allocate_specialisation(p, tier);
    if (!s)
        return NULL;
    memcpy(s->values, slots, p->facts.slot_count * sizeof *slots);
    for (const slot_history *h = p->histories; h < p->histories + p->history_count; h++)
        s->fixed_count += s->fixed[h->slot] = would_fix(p, tier, slots, h);
    p->tuned_count += tier == ND_TIER_TUNED;
    return s;
}

static bool looks_long(const nd_policy_facts *facts, double items) {
    double instructions = (double)facts->instruction_count, iterations = facts->has_loops ? ND_ITERATIONS_OF_A_LOOP : 1;
    double run_ns = items * instructions * iterations * ND_INSTRUCTION_RUN_NS / facts->threads;
    return run_ns * ND_EXPECTED_LAUNCHES > ND_BASE_COMPILE_NS + instructions * ND_INSTRUCTION_COMPILE_NS;
}

static nd_action order_first_code(nd_policy *p, const uint64_t *slots, double items) {
    const nd_policy_facts *facts = &p->facts;
    if (facts->is_held)
        return (nd_action){
            .compile = {create_specialisation(p, facts->held_tier, slots), facts->held_plan, ND_ORDER_FIRST}};
    nd_compile_order quick = {create_specialisation(p, ND_TIER_QUICK, slots), 0, ND_ORDER_FIRST};
    nd_specialisation *tuned =
        p->launches <= 1 && looks_long(facts, items) ? create_specialisation(p, ND_TIER_TUNED, slots) : NULL;
    if (!tuned)
        return (nd_action){.compile = quick};
    quick.kind = ND_ORDER_FALLBACK;
    return (nd_action){.compile = {tuned, 0, ND_ORDER_FIRST}, .fallback = quick};
}

static bool may_compile(const nd_policy *p) {
    return !p->facts.is_held && !p->is_compiling;
}

static bool may_specialise(const nd_policy *p) {
    return may_compile(p) && p->tuned_count < ND_MOST_TUNED_SPECIALISATIONS;
}

// Returns how long a specialisation must have run for a narrower one to be compiled.
static uint64_t price_of_specialising(const nd_policy *p, const nd_specialisation *s) {
    uint64_t compile_ns = s->compile_ns;
    if (s->tier == ND_TIER_QUICK && p->facts.threads == 1)
        compile_ns *= ND_TUNED_TO_QUICK_COMPILE_TIME;
    else if (s->tier == ND_TIER_QUICK)
        compile_ns /= ND_SPARE_CORE_DISCOUNT;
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

static nd_action run_or_order(nd_policy *p, nd_specialisation *s, const uint64_t *slots, double items) {
    if (!s)
        return order_first_code(p, slots, items);
    // Runs that end before tuned code is ready would never get any, so in the end one of them waits for it.
    if (!s->contest.count && s->untuned_ns > ND_TUNED_TO_QUICK_COMPILE_TIME * s->compile_ns) {
        s->untuned_ns = 0;
        return (nd_action){.compile = {create_specialisation(p, ND_TIER_TUNED, slots), 0, ND_ORDER_FIRST}};
    }
    if (!s->contest.count)
        return (nd_action){.compile = {s, s->contest.remembered.plan, ND_ORDER_RECALLS}};
    return (nd_action){.run = choose(p, s)};
}

nd_action nd_policy_choose(nd_policy *p, const uint64_t *slots, double items) {
    return run_or_order(p, find_specialisation(p, slots, ND_TIER_TUNED), slots, items);
}

nd_action nd_policy_on_launch(nd_policy *p, const uint64_t *slots, double items) {
    observe(p, slots);
    nd_specialisation *s =
        p->latest && p->changed_at != p->launches ? p->latest : find_specialisation(p, slots, ND_TIER_TUNED);
    p->latest = s;
    p->recurring = s && s->tier == ND_TIER_TUNED ? find_recurrence(p, s, slots) : NULL;
    nd_compile_order order = {0};
    if (s && s->contest.count && may_specialise(p) && (s->hotness_ns > price_of_specialising(p, s) || has_recurred(p)))
        order = order_specialisation(p, s, slots);
    if (s && s->contest.count && s->tier == ND_TIER_TUNED && may_compile(p) &&
        nd_contest_advance(&s->contest, p->facts.threads > 1))
        order = order_plan(p, s);
    nd_action action = run_or_order(p, s, slots, items);
    if (action.run.code)
        action.compile = order;
    return action;
}

nd_action nd_policy_on_overdue(nd_policy *p, const uint64_t *slots, const nd_choice *running, nd_progress progress) {
    if (running->fallback) {
        double fallback_ns = (double)running->fallback_ns * (1 - progress.share_left);
        bool is_hopeless = (double)progress.elapsed_ns > ND_HOPELESS_RATIO * fallback_ns;
        return (nd_action){.run.code = is_hopeless ? running->fallback : NULL};
    }
    // Quick code names the line of a fault best, so a launch that has one stays in it.
    if (!running->specialisation || running->specialisation->tier != ND_TIER_QUICK || progress.has_fault)
        return (nd_action){0};
    nd_specialisation *s = find_specialisation(p, slots, ND_TIER_TUNED);
    if (s->tier == ND_TIER_TUNED)
        return s->contest.count ? (nd_action){.run = choose(p, s)} : (nd_action){0};
    bool has_earned_it = may_specialise(p) &&
                         s->hotness_ns + progress.elapsed_ns >= price_of_specialising(p, s) / ND_MID_LAUNCH_DISCOUNT;
    return has_earned_it ? (nd_action){.compile = order_specialisation(p, s, slots)} : (nd_action){0};
}

bool nd_policy_withdraw(nd_policy *p, nd_compile_order order) {
    nd_specialisation *s = order.specialisation;
    if (order.kind == ND_ORDER_RECALLS)
        return s->contest.count || s->is_lost;
    nd_tier highest = order.kind == ND_ORDER_FALLBACK ? ND_TIER_QUICK : ND_TIER_TUNED;
    const nd_specialisation *found = find_specialisation(p, s->values, highest);
    if (order.kind == ND_ORDER_IMPROVES || !found || found->tier < s->tier)
        return false;
    p->tuned_count -= s->tier == ND_TIER_TUNED;
    free(s);
    return true;
}

static void enlist(nd_policy *p, nd_specialisation *s) {
    s->next = p->specialisations;
    p->specialisations = s;
}

void nd_policy_on_compiled(nd_policy *p, nd_compile_order order, nd_compiled compiled) {
    nd_specialisation *s = order.specialisation;
    p->is_compiling &= order.kind != ND_ORDER_IMPROVES;
    p->latest = NULL;
    if (order.kind == ND_ORDER_RECALLS) {
        s->is_lost = !compiled.code;
        p->tuned_count += compiled.code && s->tier == ND_TIER_TUNED;
        if (compiled.code)
            nd_contest_resume(&s->contest, compiled);
        return;
    }
    if (!s->contest.count && !compiled.code) {
        free(s);
        return;
    }
    if (!s->contest.count) {
        s->compile_ns = compiled.compile_ns;
        for (nd_specialisation *other = p->specialisations; other; other = other->next)
            other->untuned_ns = 0;
        enlist(p, s);
    }
    p->has_news = true;
    nd_contest_enter(&s->contest, order.plan, compiled);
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
    s->untuned_ns += s->tier == ND_TIER_QUICK ? timing.elapsed_ns : 0;
    p->has_news |= s->untuned_ns > ND_LEAST_NOTED_HOTNESS_NS;
    if (p->recurring) {
        p->recurring->hotness_ns += timing.elapsed_ns;
        p->recurring->has_earned_code = ++p->recurring->launches >= ND_RECURRING_LAUNCHES &&
                                        ND_RECURRING_DISCOUNT * p->recurring->hotness_ns > price_of_specialising(p, s);
    }
    if (timing.was_disturbed)
        return (nd_trial_result){0};
    nd_trial_result result = nd_contest_record(&s->contest, candidate, timing.elapsed_ns, timing.items);
    p->has_news |= result.challenger != NULL;
    return result;
}

unsigned nd_choice_threads(const nd_choice *choice, unsigned available) {
    return choice->uses_fewer_threads ? ND_DIVIDE_UP(available, ND_FEWER_THREADS_DIVISOR) : available;
}

unsigned nd_policy_foresee(const nd_policy *p, nd_tier tier, const uint64_t *slots, bool *fixed) {
    const nd_specialisation *s = find_specialisation(p, slots, ND_TIER_TUNED);
    bool exists = s && s->tier == tier;
    for (const slot_history *h = p->histories; h < p->histories + p->history_count; h++)
        fixed[h->slot] = exists ? s->fixed[h->slot] : tier == ND_TIER_TUNED || would_fix(p, tier, slots, h);
    return exists ? nd_contest_outcome_of(&s->contest).plan : 0;
}

// Notes are these one after another, each followed by its values and its flags.
typedef struct {
    nd_tier tier;
    size_t fixed_count;
    uint64_t compile_ns, untuned_ns;
    nd_contest_outcome outcome;
} note;

char *nd_policy_take_notes(nd_policy *p, size_t *size) {
    size_t each = sizeof(note) + slot_bytes(p), most = ND_MOST_NOTES * each;
    char *notes = p->has_news && !p->facts.is_held ? calloc(most, 1) : NULL;
    if (!notes)
        return NULL;
    p->has_news = false;
    *size = 0;
    // Those that this run has used come first, so the others are forgotten in the end.
    for (int is_used = 1; is_used >= 0; is_used--)
        for (const nd_specialisation *s = p->specialisations; s && *size < most; s = s->next) {
            if (s->is_lost || (s->contest.count > 0) != is_used)
                continue;
            note n = {s->tier, s->fixed_count, s->compile_ns, s->untuned_ns, nd_contest_outcome_of(&s->contest)};
            memcpy(notes + *size, &n, sizeof n);
            memcpy(notes + *size + sizeof n, s->values, slot_bytes(p));
            *size += each;
        }
    return notes;
}

void nd_policy_read_notes(nd_policy *p, const char *notes, size_t size) {
    size_t each = sizeof(note) + slot_bytes(p);
    for (; size >= each && !p->facts.is_held; size -= each) {
        note n;
        memcpy(&n, notes + size - each, sizeof n);
        nd_specialisation *s = allocate_specialisation(p, n.tier);
        if (!s)
            return;
        memcpy(s->values, notes + size - slot_bytes(p), slot_bytes(p));
        s->fixed_count = n.fixed_count;
        s->compile_ns = n.compile_ns;
        s->hotness_ns = s->untuned_ns = n.untuned_ns; // Runs that are each too short for tuning earn it together.
        s->contest.remembered = n.outcome;
        enlist(p, s);
    }
}
