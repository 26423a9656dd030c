#include "devices/cpu/tuning/variants.h"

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

struct nd_variants {
    nd_cpu_program *program;
    nd_kernel_ir *ir;
    nd_policy *policy; // This needs the core's lock, which is never held while compiling.
};

struct nd_cpu_program {
    const nd_module *module;
    pthread_mutex_t compiling;
    nd_variants *_Atomic kernels[]; // Each kernel has two entries: its ordinary variants, and then its watched ones.
};

// One call into the compiler. It makes `code` for the request if it is given `ir`, and else makes `ir`.
typedef struct {
    nd_cpu_program *program;
    size_t entry;
    nd_kernel_ir *ir;
    nd_request request;
    nd_code *code;
    nd_failure *failure;
} task;

static void begin_compiling(nd_cpu_program *program) {
    nd_hold_off_forks();
    pthread_mutex_lock(&program->compiling);
}

static void end_compiling(nd_cpu_program *program) {
    pthread_mutex_unlock(&program->compiling);
    nd_allow_forks();
}

static void blame_memory(nd_failure *failure) {
    (void)snprintf(failure->text, sizeof failure->text, "out of memory");
}

static void call_compiler(void *context) {
    task *t = context;
    if (t->ir)
        t->code = nd_code_create(t->ir, &t->request, t->failure);
    else
        t->ir = nd_kernel_ir_create(t->program->module, t->entry / 2, t->entry % 2, NULL, t->failure);
}

static void compile(task *t) {
    blame_memory(t->failure);
    nd_call_on_large_stack(call_compiler, t);
}

nd_cpu_program *nd_cpu_program_create(const nd_module *module) {
    nd_cpu_program *program = calloc(1, sizeof *program + 2 * module->kernel_count * sizeof *program->kernels);
    if (program) {
        program->module = module;
        pthread_mutex_init(&program->compiling, NULL);
    }
    return program;
}

static void destroy_code(void *code) {
    nd_code_destroy(code);
}

void nd_cpu_program_destroy(nd_cpu_program *program) {
    if (!program)
        return;
    for (size_t i = 0; i < 2 * program->module->kernel_count; i++) {
        nd_variants *variants = program->kernels[i];
        if (!variants)
            continue;
        nd_policy_destroy(variants->policy, destroy_code);
        nd_kernel_ir_destroy(variants->ir);
        free(variants);
    }
    pthread_mutex_destroy(&program->compiling);
    free(program);
}

// NDRANGE_TIER=oracle, quick or tuned holds every launch to that tier, and tuned:N also picks the plan.
static nd_policy *create_policy(const nd_kernel_ir *ir) {
    const char *setting = getenv("NDRANGE_TIER"), *name = setting ? setting : "", *plan = strchr(name, ':');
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

static nd_variants *create_variants(nd_cpu_program *program, size_t entry, nd_failure *failure) {
    task t = {.program = program, .entry = entry, .failure = failure};
    compile(&t);
    if (!t.ir)
        return NULL;
    nd_variants *variants = malloc(sizeof *variants);
    nd_policy *policy = variants ? create_policy(t.ir) : NULL;
    if (!policy) {
        free(variants);
        nd_kernel_ir_destroy(t.ir);
        return NULL;
    }
    *variants = (nd_variants){program, t.ir, policy};
    return variants;
}

nd_variants *nd_variants_of(nd_cpu_program *program, size_t index, bool is_watched, nd_failure *failure) {
    size_t entry = 2 * index + is_watched;
    if (!program->kernels[entry]) {
        begin_compiling(program);
        if (!program->kernels[entry])
            program->kernels[entry] = create_variants(program, entry, failure);
        end_compiling(program);
    }
    return program->kernels[entry];
}

const nd_kernel_ir *nd_variants_kernel(const nd_variants *variants) {
    return variants->ir;
}

// This is called under the lock, and gives it up while it compiles.
static nd_choice carry_out(nd_variants *v, const nd_action *action, const uint64_t *slots, nd_failure *failure) {
    const nd_specialisation *wanted = action->compile.specialisation;
    if (!wanted)
        return action->run;
    task t = {
        .ir = v->ir, .request = {wanted->tier, slots, wanted->fixed, action->compile.plan, NULL}, .failure = failure};
    nd_unlock();
    begin_compiling(v->program);
    uint64_t start = nd_now();
    compile(&t);
    nd_compiled compiled = {t.code, t.code ? t.code->choice_count : 0, t.code && t.code->is_draft, nd_now() - start};
    nd_lock(); // This comes before forks are allowed, or a child could inherit an order that is never answered.
    end_compiling(v->program);
    nd_choice choice = nd_policy_on_compiled(v->policy, action->compile, compiled);
    return choice.code ? choice : action->run;
}

nd_choice nd_choose_variant(nd_variants *v, const uint64_t *slots, double items, nd_failure *failure) {
    nd_lock();
    nd_action action = nd_policy_on_launch(v->policy, slots, items);
    if (!action.run.code)
        blame_memory(failure);
    nd_choice choice = carry_out(v, &action, slots, failure);
    nd_unlock();
    return choice;
}

nd_choice nd_replace_variant(nd_variants *v, const uint64_t *slots, const nd_choice *running, nd_progress progress) {
    nd_failure ignored; // The running code still works.
    nd_lock();
    nd_action action = nd_policy_on_overdue(v->policy, slots, running, progress);
    nd_choice choice = carry_out(v, &action, slots, &ignored);
    nd_unlock();
    return choice;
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
    if (result.challenger && getenv("NDRANGE_DUMP"))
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
    task t = {.ir = v->ir, .request = {tier, slots, fixed, plan, explanation}, .failure = failure};
    begin_compiling(v->program);
    compile(&t);
    end_compiling(v->program);
    free(fixed);
    if (t.code)
        nd_code_destroy(t.code);
    return t.code;
}
