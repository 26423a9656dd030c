#include "devices/cpu/tuning/variants.h"

#include "core/lock.h"
#include "devices/cpu/run/slots.h"
#include "devices/cpu/run/team.h"
#include "devices/cpu/tuning/background.h"
#include "host/environment.h"
#include "host/fork.h"
#include "host/stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// One call into the compiler. It makes `code` for the request if the kernel is prepared, and else makes `ir`.
typedef struct {
    nd_variants *variants;
    nd_failure *failure;
    nd_request request;
    nd_kernel_ir *ir;
    nd_code *code;
} task;

static void blame_memory(nd_failure *failure) {
    (void)snprintf(failure->text, sizeof failure->text, "out of memory");
}

static void call_compiler(void *context) {
    task *t = context;
    const nd_variants *v = t->variants;
    if (v->ir)
        t->code = nd_code_create(v->ir, &t->request, t->failure);
    else
        t->ir = nd_kernel_ir_create(v->program->holder.module, v->index, v->is_watched, NULL, t->failure);
}

// The caller holds off forks.
static void compile(task *t) {
    static const char *const tiers[] = {"oracle", "quick", "tuned"};
    uint64_t start = nd_now();
    blame_memory(t->failure);
    nd_call_on_large_stack(call_compiler, t);
    if (nd_getenv("NDRANGE_DUMP"))
        (void)fprintf(stderr, "%s: %s:%u %s in %.1f ms\n",
                      t->variants->program->holder.module->kernels[t->variants->index].name,
                      t->request.slots ? tiers[t->request.tier] : "prepared", t->request.choice,
                      t->request.is_cached_only ? "recalled" : "made", (double)(nd_now() - start) / 1e6);
}

// NDRANGE_TIER=oracle, quick or tuned holds every launch to that tier, and tuned:N also picks the plan.
static nd_policy *create_policy(const nd_kernel_ir *ir) {
    const char *setting = nd_getenv("NDRANGE_TIER"), *name = setting ? setting : "", *plan = strchr(name, ':');
    bool is_oracle = !ir->module->optimise || ir->is_watched || !strcmp(name, "oracle");
    bool is_tuned = !strncmp(name, "tuned", strlen("tuned"));
    return nd_policy_create(&(nd_policy_facts){
        .slot_count = ir->slot_count,
        .slot_policies = ir->policy,
        .instruction_count = ir->instruction_count,
        .has_loops = ir->has_loops,
        .threads = nd_team_size(),
        .is_held = is_oracle || *name,
        .held_tier = is_oracle  ? ND_TIER_ORACLE
                     : is_tuned ? ND_TIER_TUNED
                                : ND_TIER_QUICK,
        .held_plan = plan ? (unsigned)strtoul(plan + 1, NULL, 10) : 0,
    });
}

// The caller holds off forks.
static void prepare(nd_variants *v, nd_failure *failure) {
    task t = {v, .failure = failure};
    pthread_mutex_lock(&v->preparing);
    if (!v->ir)
        compile(&t);
    if (t.ir && (v->policy = create_policy(t.ir))) {
        nd_arena arena = {0};
        size_t size;
        const char *notes = nd_may_reuse_code() ? nd_recall_notes(t.ir, &arena, &size) : NULL;
        if (notes)
            nd_policy_read_notes(v->policy, notes, size);
        nd_arena_release(&arena);
        v->ir = t.ir;
    } else if (t.ir) {
        nd_kernel_ir_destroy(t.ir);
    }
    pthread_mutex_unlock(&v->preparing);
}

nd_variants *nd_variants_of(nd_cpu_program *program, size_t index, bool is_watched, nd_failure *failure) {
    nd_variants *v = &program->kernels[2 * index + is_watched];
    if (!v->ir) {
        v->is_expected = true;
        nd_hold_off_forks();
        prepare(v, failure);
        nd_allow_forks();
    }
    return v->ir ? v : NULL;
}

// Returns false if the code that was ordered cannot be had. The caller holds off forks.
static bool carry_out(nd_variants *v, nd_compile_order order, nd_failure *failure) {
    const nd_specialisation *s = order.specialisation;
    pthread_mutex_t *mutex = order.kind == ND_ORDER_IMPROVES ? NULL : &v->first_code[s->tier];
    task t = {v, failure, .request = {s->tier, s->values, s->fixed, order.plan, NULL, order.kind == ND_ORDER_RECALLS}};
    if (mutex)
        pthread_mutex_lock(mutex);
    nd_lock();
    bool is_needless = nd_policy_withdraw(v->policy, order), is_wanted = v->program->is_listed;
    nd_unlock();
    if (!is_needless) {
        if (is_wanted)
            compile(&t);
        nd_compiled compiled = {0};
        if (t.code)
            compiled = (nd_compiled){t.code, t.code->choice_count, t.code->is_draft, t.code->compile_ns};
        nd_lock();
        nd_policy_on_compiled(v->policy, order, compiled);
        nd_unlock();
    }
    if (mutex)
        pthread_mutex_unlock(mutex);
    nd_save_notes(v);
    return is_needless || t.code || order.kind == ND_ORDER_RECALLS;
}

typedef struct {
    nd_errand errand;
    nd_variants *variants;
    nd_compile_order order;
    nd_cpu_launch launch; // This is one that is anticipated. Its arguments follow, and then their values.
} errand;

static void destroy_errand(nd_errand *self) {
    nd_cpu_program_return(((errand *)self)->variants->program);
    free(self);
}

static void post(errand *e, nd_errand_kind kind) {
    nd_cpu_program_lend(e->variants->program);
    nd_run_in_background(&e->errand, kind);
}

static void run_order(nd_errand *self) {
    nd_failure ignored; // The code that there is still works.
    carry_out(((errand *)self)->variants, ((errand *)self)->order, &ignored);
}

static void order_in_background(nd_variants *v, nd_compile_order order, nd_errand_kind kind) {
    errand *e = malloc(sizeof *e);
    if (e) {
        *e = (errand){{run_order, .destroy = destroy_errand}, v, .order = order};
        post(e, kind);
        return;
    }
    nd_lock();
    nd_policy_on_compiled(v->policy, order, (nd_compiled){0});
    nd_unlock();
}

// This gives up the lock.
static void start_improvement(nd_variants *v, nd_compile_order order) {
    bool is_new = order.specialisation && !order.specialisation->contest.count;
    nd_resume_errands();
    nd_unlock();
    if (order.specialisation)
        order_in_background(v, order, is_new ? ND_ERRAND_SPECIALISATION : ND_ERRAND_PLAN);
}

// Gets the code that an action without any asks for. This gives up the lock meanwhile.
static nd_action get_first_code(nd_variants *v, nd_action action, const uint64_t *slots, double items,
                                nd_failure *failure) {
    for (; !action.run.code; action = nd_policy_choose(v->policy, slots, items)) {
        nd_unlock();
        if (action.fallback.specialisation)
            order_in_background(v, action.fallback, ND_ERRAND_FALLBACK);
        blame_memory(failure);
        nd_hold_off_forks();
        bool goes_on = action.compile.specialisation && carry_out(v, action.compile, failure);
        nd_allow_forks();
        nd_lock();
        if (!goes_on)
            return (nd_action){0};
    }
    return action;
}

nd_choice nd_choose_variant(nd_variants *v, const uint64_t *slots, double items, nd_failure *failure) {
    nd_lock();
    nd_action action = nd_policy_on_launch(v->policy, slots, items);
    if (!action.run.code)
        action = get_first_code(v, action, slots, items, failure);
    start_improvement(v, action.compile);
    return action.run;
}

nd_choice nd_replace_variant(nd_variants *v, const uint64_t *slots, const nd_choice *running, nd_progress progress) {
    nd_lock();
    nd_action action = nd_policy_on_overdue(v->policy, slots, running, progress);
    start_improvement(v, action.compile);
    return action.run;
}

static void run_anticipation(nd_errand *self) {
    errand *e = (errand *)self;
    nd_variants *v = e->variants;
    nd_failure ignored; // The launch will meet it again.
    prepare(v, &ignored);
    uint64_t *slots = v->ir ? malloc(v->ir->slot_count * sizeof *slots) : NULL;
    if (!slots)
        return;
    nd_fill_slots(v->ir, &e->launch, slots);
    nd_lock();
    nd_action action = nd_policy_choose(v->policy, slots, nd_work_items(&e->launch));
    nd_unlock();
    if (action.fallback.specialisation)
        order_in_background(v, action.fallback, ND_ERRAND_FALLBACK);
    if (action.compile.specialisation)
        carry_out(v, action.compile, &ignored);
    free(slots);
}

void nd_anticipate_launch(nd_cpu_program *program, size_t index, const nd_cpu_launch *launch) {
    nd_variants *v = &program->kernels[2 * index];
    const nd_signature *signature = &program->holder.module->kernels[index];
    size_t count = signature->parameter_count, bytes = count * sizeof(nd_cpu_argument);
    for (size_t i = 0; i < count; i++)
        bytes += nd_value_bytes(&signature->parameters[i]);
    errand *e = atomic_exchange(&v->is_expected, true) || nd_team_size() < 2 ? NULL : malloc(sizeof *e + bytes);
    if (!e)
        return;
    nd_cpu_argument *arguments = (nd_cpu_argument *)(e + 1);
    char *values = (char *)(arguments + count);
    for (size_t i = 0, size; i < count; i++, values += size) {
        arguments[i] = launch->arguments[i];
        if ((size = nd_value_bytes(&signature->parameters[i])))
            arguments[i].address = memcpy(values, arguments[i].address, size);
    }
    *e = (errand){{run_anticipation, .destroy = destroy_errand}, v, .launch = *launch};
    e->launch.arguments = arguments;
    post(e, ND_ERRAND_FIRST_CODE);
}

static void dump_trial(nd_trial_result result) {
    const nd_code *code = result.challenger->compiled.code;
    (void)fprintf(stderr, "plan %u (%s), %u x %u along %u: %.2f times the best's time in %u launches\n",
                  result.challenger->plan, code->plan_name, code->tile.columns, code->tile.rows, code->tile.dimension,
                  result.challenger->ratio, result.launches);
}

void nd_time_variant(nd_variants *v, const nd_choice *choice, nd_timing timing) {
    nd_lock();
    nd_trial_result result = nd_policy_on_timed(v->policy, choice, timing);
    if (result.challenger && nd_getenv("NDRANGE_DUMP"))
        dump_trial(result);
    nd_unlock();
}

bool nd_explain_variant(nd_variants *v, const uint64_t *slots, nd_explanation *explanation, nd_failure *failure) {
    bool *fixed = calloc(v->ir->slot_count, sizeof *fixed);
    if (!fixed) {
        blame_memory(failure);
        return false;
    }
    nd_tier tier = v->ir->module->optimise ? ND_TIER_TUNED : ND_TIER_ORACLE;
    nd_lock();
    unsigned plan = nd_policy_foresee(v->policy, tier, slots, fixed);
    nd_unlock();
    task t = {v, failure, .request = {tier, slots, fixed, plan, .explanation = explanation}};
    nd_hold_off_forks();
    compile(&t);
    nd_allow_forks();
    free(fixed);
    if (t.code)
        nd_code_destroy(t.code);
    return t.code;
}
