// A program's kernels and their code. Programs that were built from the same text share all of it, and the latest are
// kept after their release, so a library that builds anew in every call goes on where it stopped.
#pragma once

#include "compiler/kernel.h"
#include "devices/cpu/tuning/policy.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

// These are one kernel's variants. All but the mutexes need the core's lock, which is never held while compiling.
typedef struct nd_variants {
    struct nd_cpu_program *program;
    size_t index;
    bool is_watched;
    nd_policy *policy;
    nd_kernel_ir *_Atomic ir; // This is NULL until the kernel is prepared, and `policy` is set before it.
    atomic_bool is_expected;  // A launch has run, or its code has been asked for.
    pthread_mutex_t preparing;
    pthread_mutex_t first_code[ND_TIER_TUNED + 1]; // Whoever makes code that a launch may need holds that of its tier.
} nd_variants;

// It holds a module, and can end its life.
typedef struct {
    const nd_module *module;
    void *owner;
    void (*destroy)(void *owner);
    bool has_variables; // Those are a program's own, so it cannot be shared.
} nd_module_holder;

typedef struct nd_cpu_program {
    nd_module_holder holder;
    bool is_shareable;
    unsigned users, errands;
    bool is_listed;
    TAILQ_ENTRY(nd_cpu_program) in_list;
    nd_variants kernels[]; // Each kernel has two entries: its ordinary variants, and then its watched ones.
} nd_cpu_program;

// This is cheap, since code is generated at launch. A new program takes over the holder, which the result then shows.
// Returns NULL for want of memory.
nd_cpu_program *nd_cpu_program_for(nd_module_holder holder);
void nd_cpu_program_release(nd_cpu_program *program);

// An errand keeps a program alive, though nobody may want its code any more.
void nd_cpu_program_lend(nd_cpu_program *program);
void nd_cpu_program_return(nd_cpu_program *program);

// Writes to the cache what the kernel's policy has learnt, if anything.
void nd_save_notes(nd_variants *variants);
