#include "devices/cpu/tuning/variants.h"

#include "base/numbers.h"
#include "core/lock.h"
#include "devices/cpu/run/team.h"
#include "host/clock.h"
#include "host/fork.h"
#include "host/stack.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TUNED_FAMILIES = 32,
    FREELY_TUNED_FAMILIES = 8,  // each one beyond must earn more time than the last
    LONGEST_STREAK_BITS = 6,    // a slot that keeps changing is stable after 2^6 launches without
    LEAST_COMPILE_NS = 3000000, // what came from the cache says nothing about the next compilation
    SHORTEST_WATCHED_TRIAL_NS = 1000000,
    RECURRENCES = 61,
    RECURRING_LAUNCHES = 8,
    RECURRING_RELUCTANCE = 15,
};

// The variants that fix the same slots to the same values.
typedef struct nd_family {
    struct nd_family *next;
    nd_tier tier;
    bool *fixed;
    uint64_t *values;
    size_t fixed_count;
    uint64_t compile_ns;
    uint64_t heat_ns; // run since a more specialised family was last considered
    nd_contest contest;
} family;

typedef struct {
    uint64_t value, changed_at;
    unsigned changes;
} slot_history;

// The time spent with one set of values in the slots that may recur.
typedef struct {
    uint64_t hash, heat_ns;
    unsigned launches;
    bool has_earned_code;
} recurrence;

struct nd_variants {
    nd_cpu_program *program;
    nd_kernel_ir *ir;
    // All below change under the core's lock, which is never held while compiling.
    family *families, *latest;
    unsigned tuned_count;
    bool is_tuning;
    uint64_t launches, changed_at;
    recurrence recurrences[RECURRENCES], *current; // NULL if the latest launch's code fixes those slots
    slot_history history[];
};

struct nd_cpu_program {
    const nd_module *module;
    pthread_mutex_t compiling;
    nd_variants *_Atomic kernels[]; // each kernel's ordinary ones, and then its watched ones
};

typedef struct {
    nd_cpu_program *program;
    size_t index;
    nd_kernel_ir *ir;
    nd_request request;
    nd_code *code;
    nd_failure *failure;
} order;

// NDRANGE_TIER=oracle, quick or tuned holds every launch to that tier. tuned:N also picks the plan.
static const char *forced_tier(void) {
    const char *name = getenv("NDRANGE_TIER");
    return name ? name : "";
}

static void begin_compiling(nd_cpu_program *program) {
    nd_hold_off_forks();
    pthread_mutex_lock(&program->compiling);
}

static void end_compiling(nd_cpu_program *program) {
    pthread_mutex_unlock(&program->compiling);
    nd_allow_forks();
}

static void carry_out(void *context) {
    order *o = context;
    if (o->ir)
        o->code = nd_code_create(o->ir, &o->request, o->failure);
    else
        o->ir = nd_kernel_ir_create(o->program->module, o->index / 2, o->index % 2, NULL, o->failure);
}

static void compile(order *o) {
    (void)snprintf(o->failure->text, sizeof o->failure->text, "out of memory");
    nd_call_on_large_stack(carry_out, o);
}

nd_cpu_program *nd_cpu_program_create(const nd_module *module) {
    nd_cpu_program *program = calloc(1, sizeof *program + 2 * module->kernel_count * sizeof *program->kernels);
    if (program) {
        program->module = module;
        pthread_mutex_init(&program->compiling, NULL);
    }
    return program;
}

static void destroy_family(family *f) {
    for (unsigned i = 0; i < f->contest.count; i++)
        nd_code_destroy(f->contest.entrants[i].code);
    free(f->fixed);
    free(f->values);
    free(f);
}

void nd_cpu_program_destroy(nd_cpu_program *program) {
    if (!program)
        return;
    for (size_t i = 0; i < 2 * program->module->kernel_count; i++) {
        nd_variants *variants = program->kernels[i];
        if (!variants)
            continue;
        for (family *f = variants->families, *next; f; f = next) {
            next = f->next;
            destroy_family(f);
        }
        nd_kernel_ir_destroy(variants->ir);
        free(variants);
    }
    pthread_mutex_destroy(&program->compiling);
    free(program);
}

static nd_variants *create_variants(nd_cpu_program *program, size_t kernel, nd_failure *failure) {
    order o = {.program = program, .index = kernel, .failure = failure};
    compile(&o);
    nd_variants *variants = o.ir ? calloc(1, sizeof *variants + o.ir->slot_count * sizeof *variants->history) : NULL;
    if (variants) {
        variants->program = program;
        variants->ir = o.ir;
    } else if (o.ir) {
        nd_kernel_ir_destroy(o.ir);
    }
    return variants;
}

nd_variants *nd_variants_of(nd_cpu_program *program, size_t index, bool is_watched, nd_failure *failure) {
    size_t kernel = 2 * index + is_watched;
    if (!program->kernels[kernel]) {
        begin_compiling(program);
        if (!program->kernels[kernel])
            program->kernels[kernel] = create_variants(program, kernel, failure);
        end_compiling(program);
    }
    return program->kernels[kernel];
}

const nd_kernel_ir *nd_variants_kernel(const nd_variants *variants) {
    return variants->ir;
}

static void observe(nd_variants *v, const uint64_t *slots) {
    v->launches++;
    for (size_t i = 0; i < v->ir->slot_count; i++)
        if (slots[i] != v->history[i].value && v->ir->policy[i] != ND_FIX_NEVER) {
            v->history[i] = (slot_history){slots[i], v->launches, v->history[i].changes + (v->launches > 1)};
            v->changed_at = v->launches;
        }
}

static bool is_stable(const nd_variants *v, size_t slot) {
    const slot_history *history = &v->history[slot];
    return !history->changes ||
           v->launches - history->changed_at >= 1U << ND_MIN(history->changes, LONGEST_STREAK_BITS);
}

static recurrence *find_recurrence(nd_variants *v, const family *f, const uint64_t *slots) {
    uint64_t hash = 0;
    for (size_t i = ND_SLOT_PARAMETERS; i < v->ir->slot_count; i++)
        if (v->ir->policy[i] == ND_FIX_IF_RECURRING && !f->fixed[i])
            hash = (hash + slots[i] + 1) * UINT64_C(0x9E3779B97F4A7C15);
    recurrence *found = &v->recurrences[(hash >> 32) % RECURRENCES];
    if (hash && found->hash != hash)
        *found = (recurrence){.hash = hash};
    return hash ? found : NULL;
}

static bool would_fix(const nd_variants *v, nd_tier tier, const uint64_t *slots, size_t slot) {
    nd_slot_policy policy = v->ir->policy[slot];
    return policy == ND_FIX_ALWAYS || (policy == ND_FIX_IF_ZERO && !slots[slot] && tier != ND_TIER_ORACLE) ||
           (policy != ND_FIX_NEVER && tier == ND_TIER_TUNED &&
            (is_stable(v, slot) || (policy == ND_FIX_IF_RECURRING && v->current && v->current->has_earned_code)));
}

static family *find_family(const nd_variants *v, const uint64_t *slots) {
    family *best = NULL;
    for (family *f = v->families; f; f = f->next) {
        size_t i = 0;
        while (i < v->ir->slot_count && (!f->fixed[i] || f->values[i] == slots[i]))
            i++;
        if (i == v->ir->slot_count &&
            (!best || f->tier > best->tier || (f->tier == best->tier && f->fixed_count > best->fixed_count)))
            best = f;
    }
    return best;
}

// Lets go of the lock meanwhile.
static bool add_plan(nd_variants *v, family *f, const uint64_t *slots, nd_failure *failure) {
    order o = {.ir = v->ir, .request = {f->tier, slots, f->fixed, f->contest.invited, NULL}, .failure = failure};
    nd_unlock();
    begin_compiling(v->program);
    uint64_t start = nd_now();
    compile(&o);
    uint64_t took = nd_now() - start;
    nd_lock(); // first, or a child could inherit a tuning that never ends
    end_compiling(v->program);
    f->compile_ns = f->compile_ns ? f->compile_ns : ND_MAX(took, LEAST_COMPILE_NS);
    nd_enter_contest(&f->contest, o.code, took);
    return o.code;
}

static family *add_family(nd_variants *v, nd_tier tier, const uint64_t *slots, unsigned plan, nd_failure *failure) {
    size_t count = v->ir->slot_count;
    family *f = calloc(1, sizeof *f);
    (void)snprintf(failure->text, sizeof failure->text, "out of memory");
    if (!f)
        return NULL;
    *f = (family){
        .tier = tier, .fixed = calloc(count, sizeof(bool)), .values = calloc(count, 8), .contest.invited = plan};
    for (size_t i = 0; f->fixed && f->values && i < count; i++) {
        f->fixed_count += f->fixed[i] = would_fix(v, tier, slots, i);
        f->values[i] = slots[i];
    }
    v->tuned_count += tier == ND_TIER_TUNED;
    if (!f->fixed || !f->values || !add_plan(v, f, slots, failure)) {
        destroy_family(f);
        return NULL;
    }
    f->next = v->families;
    v->latest = NULL;
    return v->families = f;
}

// Rough figures from ordinary kernels. A launch that would take a fair part of the time to tune it is tuned at once,
// since more like it tend to follow.
static bool looks_long(const nd_kernel_ir *ir, const uint64_t *slots) {
    const double instruction_ns = 0.08, turns_of_a_loop = 50, base_compile_ns = 5e6, instruction_compile_ns = 4e4;
    double instructions = (double)ir->instruction_count;
    double run_ns = instructions * instruction_ns * (ir->has_loops ? turns_of_a_loop : 1) / nd_team_size();
    for (size_t d = 0; d < 3; d++)
        run_ns *= (double)slots[ND_QUERY_GLOBAL_SIZE + d];
    return run_ns > (base_compile_ns + instructions * instruction_compile_ns) / 6;
}

static family *add_first_family(nd_variants *v, const uint64_t *slots, nd_failure *failure) {
    const char *forced = forced_tier(), *plan = strchr(forced, ':');
    nd_tier tier = !v->ir->module->optimise || v->ir->is_watched || !strcmp(forced, "oracle") ? ND_TIER_ORACLE
                   : !strncmp(forced, "tuned", strlen("tuned"))                               ? ND_TIER_TUNED
                                                                                              : ND_TIER_QUICK;
    if (!*forced && tier == ND_TIER_QUICK && v->launches == 1 && looks_long(v->ir, slots))
        tier = ND_TIER_TUNED;
    v->is_tuning |= *forced || tier == ND_TIER_ORACLE; // for good
    return add_family(v, tier, slots, plan ? (unsigned)strtoul(plan + 1, NULL, 10) : 0, failure);
}

// How long a family must have run for a more specialised one to be compiled; 0 if none will be.
static uint64_t price_of_tuning(const nd_variants *v, const family *f) {
    if (v->is_tuning || v->tuned_count >= MOST_TUNED_FAMILIES)
        return 0;
    return (f->tier == ND_TIER_QUICK ? 2 : 1) * f->compile_ns << (v->tuned_count / FREELY_TUNED_FAMILIES);
}

static family *specialise(nd_variants *v, family *f, const uint64_t *slots) {
    size_t fixed_count = 0;
    for (size_t i = 0; i < v->ir->slot_count; i++)
        fixed_count += would_fix(v, ND_TIER_TUNED, slots, i);
    f->heat_ns = 0;
    if (f->tier == ND_TIER_TUNED && fixed_count <= f->fixed_count)
        return f;
    nd_failure ignored; // the code that there is still works
    v->is_tuning = true;
    recurrence *earned = v->current;
    family *tuned = add_family(v, ND_TIER_TUNED, slots, 0, &ignored);
    if (tuned && earned && earned->has_earned_code) // one of many, which cannot all afford a contest at once
        tuned->contest.reluctance = RECURRING_RELUCTANCE;
    if (earned)
        *earned = (recurrence){0};
    v->is_tuning = false;
    return tuned ? tuned : f;
}

static void try_another_plan(nd_variants *v, family *f, const uint64_t *slots) {
    if (v->is_tuning || !nd_contest_wants_entrant(&f->contest))
        return;
    nd_failure ignored;
    v->is_tuning = true;
    add_plan(v, f, slots, &ignored);
    v->is_tuning = false;
}

static nd_choice offer(const nd_variants *v, family *f) {
    nd_entrant *entrant = nd_next_entrant(&f->contest);
    nd_choice choice = {entrant->code, nd_is_frugal(&f->contest, entrant), entrant->item_ns, .family = f,
                        .entrant = entrant};
    if (f->tier == ND_TIER_QUICK) {
        choice.patience_ns = price_of_tuning(v, f) / 2;
    } else if (entrant != f->contest.best && f->contest.longest_ns > SHORTEST_WATCHED_TRIAL_NS) {
        choice.proven = f->contest.best->code;
        choice.proven_ns = f->contest.longest_ns;
        choice.patience_ns = choice.proven_ns / 3;
    }
    return choice;
}

nd_choice nd_choose_variant(nd_variants *v, const uint64_t *slots, nd_failure *failure) {
    nd_lock();
    observe(v, slots);
    family *f = v->latest && v->changed_at != v->launches ? v->latest : find_family(v, slots);
    v->latest = f;
    v->current = f && f->tier == ND_TIER_TUNED ? find_recurrence(v, f, slots) : NULL;
    if (!f)
        f = add_first_family(v, slots, failure);
    else if (price_of_tuning(v, f) &&
             (f->heat_ns > price_of_tuning(v, f) || (v->current && v->current->has_earned_code)))
        f = specialise(v, f, slots);
    else if (f->tier == ND_TIER_TUNED)
        try_another_plan(v, f, slots);
    nd_choice choice = f ? offer(v, f) : (nd_choice){0};
    nd_unlock();
    return choice;
}

nd_choice nd_choose_tuned_variant(nd_variants *v, const uint64_t *slots) {
    nd_lock();
    family *f = find_family(v, slots);
    if (f->tier != ND_TIER_TUNED && price_of_tuning(v, f))
        f = specialise(v, f, slots);
    nd_choice choice = f->tier == ND_TIER_TUNED ? offer(v, f) : (nd_choice){0};
    nd_unlock();
    return choice;
}

bool nd_explain_variant(nd_variants *v, const uint64_t *slots, nd_explanation *explanation, nd_failure *failure) {
    bool *fixed = calloc(v->ir->slot_count, sizeof *fixed);
    if (!fixed) {
        (void)snprintf(failure->text, sizeof failure->text, "out of memory");
        return false;
    }
    order o = {.ir = v->ir, .request = {ND_TIER_TUNED, slots, fixed, 0, explanation}, .failure = failure};
    if (!v->ir->module->optimise)
        o.request.tier = ND_TIER_ORACLE;
    nd_lock();
    const family *f = find_family(v, slots);
    bool exists = f && f->tier == o.request.tier;
    o.request.choice = exists ? f->contest.best->code->choice : 0;
    for (size_t i = 0; i < v->ir->slot_count; i++)
        fixed[i] = exists                            ? f->fixed[i]
                   : o.request.tier == ND_TIER_TUNED ? v->ir->policy[i] != ND_FIX_NEVER
                                                     : would_fix(v, o.request.tier, slots, i);
    nd_unlock();
    begin_compiling(v->program);
    compile(&o);
    end_compiling(v->program);
    free(fixed);
    if (o.code)
        nd_code_destroy(o.code);
    return o.code;
}

void nd_record_launch(nd_variants *v, nd_choice choice, nd_timing timing) {
    family *f = choice.family;
    nd_lock();
    // Too few threads cost more than too many, so a light launch is slow to be believed.
    choice.entrant->item_ns = ND_MAX(timing.item_ns, (3 * choice.entrant->item_ns + timing.item_ns) / 4);
    f->heat_ns += timing.elapsed_ns;
    if (v->current) {
        v->current->heat_ns += timing.elapsed_ns;
        v->current->has_earned_code =
            ++v->current->launches >= RECURRING_LAUNCHES && 4 * v->current->heat_ns > price_of_tuning(v, f);
    }
    nd_time_entrant(&f->contest, choice.entrant, timing.elapsed_ns, timing.items);
    nd_unlock();
}
