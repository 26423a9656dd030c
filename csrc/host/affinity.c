// Under OMP_PROC_BIND and its kin, a library such as PyTorch binds the thread that loads it, and so every thread that
// this one starts. That is meant for the runtime's own team, and must not squeeze ours onto one core.
#include "host/affinity.h"

#include "base/numbers.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *paths[16];
    size_t count;
} libraries;

static bool is_binding_asked_for(void) {
    return getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") || getenv("KMP_AFFINITY");
}

// Wheels rename their copies of libgomp, libomp and libiomp5.
static int note_runtime(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    libraries *found = context;
    if (strstr(basename(library->dlpi_name), "omp") && (found->paths[found->count] = strdup(library->dlpi_name)))
        found->count++;
    return found->count == ND_COUNT(found->paths);
}

// LLVM's and Intel's runtimes would start up and bind the caller if asked for their places. This call fails instead,
// on any thread that they do not know.
static void undo_llvm_binding(int (*unbind)(void), const cpu_set_t *own, cpu_set_t *cores) {
    cpu_set_t before;
    if (unbind())
        return;
    if (!sched_getaffinity(0, sizeof before, &before))
        CPU_OR(cores, cores, &before);
    sched_setaffinity(0, sizeof *own, own);
}

// libgomp keeps the number of cores that it started with, but its places may name only some. The rest are known if the
// parent or the first process has just that many, those among them.
static void complete_from_ancestors(cpu_set_t *known, int count) {
    const pid_t ancestors[] = {getppid(), 1};
    for (size_t i = 0; i < ND_COUNT(ancestors) && CPU_COUNT(known) < count; i++) {
        cpu_set_t theirs;
        if (sched_getaffinity(ancestors[i], sizeof theirs, &theirs) || CPU_COUNT(&theirs) != count)
            continue;
        CPU_OR(&theirs, &theirs, known);
        if (CPU_COUNT(&theirs) == count)
            *known = theirs;
    }
}

static void undo_gnu_binding(void *runtime, const cpu_set_t *own, cpu_set_t *cores) {
    int (*count_cores)(void) = dlsym(runtime, "omp_get_num_procs");
    int (*count_places)(void) = dlsym(runtime, "omp_get_num_places");
    int (*size_of)(int place) = dlsym(runtime, "omp_get_place_num_procs");
    void (*list)(int place, int *ids) = dlsym(runtime, "omp_get_place_proc_ids");
    if (!count_cores || !count_places || !size_of || !list)
        return;
    cpu_set_t all = {0};
    bool is_bound = false; // A mask that is no place is the application's choice.
    for (int i = 0; i < count_places() && size_of(i) <= CPU_SETSIZE; i++) {
        int ids[CPU_SETSIZE];
        cpu_set_t place = {0};
        list(i, ids);
        for (int j = size_of(i); j--;)
            CPU_SET(ids[j], &place);
        is_bound |= CPU_EQUAL(&place, own);
        CPU_OR(&all, &all, &place);
    }
    if (is_bound) {
        complete_from_ancestors(&all, count_cores());
        CPU_OR(cores, cores, &all);
    }
}

bool nd_unbound_affinity(cpu_set_t *cores) {
    if (sched_getaffinity(0, sizeof *cores, cores))
        return false;
    const cpu_set_t own = *cores;
    libraries found = {0};
    if (is_binding_asked_for())
        dl_iterate_phdr(note_runtime, &found);
    for (size_t i = 0; i < found.count; i++) {
        void *runtime = dlopen(found.paths[i], RTLD_LAZY | RTLD_NOLOAD);
        free(found.paths[i]);
        if (!runtime)
            continue;
        int (*unbind)(void) = dlsym(runtime, "kmp_set_thread_affinity_mask_initial");
        if (unbind)
            undo_llvm_binding(unbind, &own, cores);
        else if (!dlsym(runtime, "kmp_set_defaults"))
            undo_gnu_binding(runtime, &own, cores);
        dlclose(runtime);
    }
    return true;
}
