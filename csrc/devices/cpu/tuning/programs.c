#include "devices/cpu/tuning/programs.h"

#include "core/lock.h"
#include "host/environment.h"
#include "host/exit.h"

#include <stdlib.h>
#include <string.h>

// These bound the memory that released programs keep.
enum { MOST_KEPT = 32, MOST_KEPT_DATA_BYTES = 1 << 20 };

// The list has those that are in use or kept, with the last to be released at its end. It needs the core's lock.
static TAILQ_HEAD(, nd_cpu_program) programs = TAILQ_HEAD_INITIALIZER(programs);
static unsigned kept_count;
static bool has_exit_handler;

#define EACH_VARIANTS(v, program)                                                                                      \
    for (nd_variants *v = (program)->kernels; (v) < (program)->kernels + 2 * (program)->holder.module->kernel_count;   \
         (v)++)

static void write_notes(nd_variants *v, bool keeps_lock) {
    size_t size;
    char *notes = v->ir ? nd_policy_take_notes(v->policy, &size) : NULL;
    if (!keeps_lock)
        nd_unlock();
    if (notes)
        nd_remember_notes(v->ir, notes, size);
    free(notes);
}

void nd_save_notes(nd_variants *v) {
    nd_lock();
    write_notes(v, false);
}

static void save_at_exit(void *unused) {
    (void)unused;
    nd_cpu_program *program;
    nd_lock();
    TAILQ_FOREACH (program, &programs, in_list)
        EACH_VARIANTS(v, program)
    write_notes(v, true);
    nd_unlock();
}

static void destroy_code(void *code) {
    nd_code_destroy(code);
}

static void destroy(nd_cpu_program *program) {
    EACH_VARIANTS(v, program) {
        if (!v->ir)
            continue;
        nd_save_notes(v);
        nd_policy_destroy(v->policy, destroy_code);
        nd_kernel_ir_destroy(v->ir);
    }
    program->holder.destroy(program->holder.owner);
    free(program);
}

static nd_cpu_program *find_twin(const nd_module *module) {
    nd_cpu_program *program;
    TAILQ_FOREACH (program, &programs, in_list)
        if (program->is_shareable &&
            !memcmp(&program->holder.module->identity, &module->identity, sizeof module->identity)) {
            kept_count -= !program->users++;
            return program;
        }
    return NULL;
}

nd_cpu_program *nd_cpu_program_for(nd_module_holder holder) {
    // The last two are read at launch, so they may be meant for this program alone.
    bool is_shareable =
        !holder.has_variables && nd_may_reuse_code() && !nd_getenv("NDRANGE_TIER") && !nd_getenv("NDRANGE_DISABLE");
    nd_lock();
    nd_cpu_program *program = is_shareable ? find_twin(holder.module) : NULL;
    if (!program &&
        (program = calloc(1, sizeof *program + 2 * holder.module->kernel_count * sizeof *program->kernels))) {
        *program = (nd_cpu_program){holder, is_shareable, .users = 1, .is_listed = true};
        EACH_VARIANTS(v, program) {
            size_t entry = (size_t)(v - program->kernels);
            *v = (nd_variants){program, entry / 2, entry % 2, .preparing = PTHREAD_MUTEX_INITIALIZER};
            for (nd_tier tier = 0; tier <= ND_TIER_TUNED; tier++)
                pthread_mutex_init(&v->first_code[tier], NULL);
        }
        TAILQ_INSERT_TAIL(&programs, program, in_list);
        has_exit_handler = has_exit_handler || nd_at_exit(save_at_exit);
    }
    nd_unlock();
    return program;
}

// This gives up the lock.
static void destroy_if_unused(nd_cpu_program *program) {
    bool is_unused = program && !program->is_listed && !program->errands;
    nd_unlock();
    if (is_unused)
        destroy(program);
}

// Returns the program that has to leave the list for this one to stay, if any.
static nd_cpu_program *keep(nd_cpu_program *program) {
    if (!program->is_shareable || program->holder.module->data_size > MOST_KEPT_DATA_BYTES)
        return program;
    TAILQ_REMOVE(&programs, program, in_list);
    TAILQ_INSERT_TAIL(&programs, program, in_list);
    if (kept_count < MOST_KEPT) {
        kept_count++;
        return NULL;
    }
    for (program = TAILQ_FIRST(&programs); program->users;)
        program = TAILQ_NEXT(program, in_list);
    return program;
}

void nd_cpu_program_release(nd_cpu_program *program) {
    nd_lock();
    nd_cpu_program *leaving = --program->users ? NULL : keep(program);
    if (leaving) {
        TAILQ_REMOVE(&programs, leaving, in_list);
        leaving->is_listed = false;
    }
    destroy_if_unused(leaving);
}

void nd_cpu_program_lend(nd_cpu_program *program) {
    nd_lock();
    program->errands++;
    nd_unlock();
}

void nd_cpu_program_return(nd_cpu_program *program) {
    nd_lock();
    program->errands--;
    destroy_if_unused(program);
}
