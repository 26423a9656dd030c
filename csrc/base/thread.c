#include "base/thread.h"

#include "base/affinity.h"

#include <pthread.h>
#include <signal.h>

bool nd_start_thread(void *(*run)(void *unused), size_t stack_bytes) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (stack_bytes)
        pthread_attr_setstacksize(&attributes, stack_bytes);
    // A mask is set only where it differs, since a sandbox may forbid the call.
    cpu_set_t own, cores;
    if (nd_unbound_affinity(&cores) && !sched_getaffinity(0, sizeof own, &own) && !CPU_EQUAL(&own, &cores))
        pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
    // The application's signals belong to its own threads, but its crash handler should see a native kernel's fault.
    sigset_t all, previous;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    bool is_started = !pthread_create(&thread, &attributes, run, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return is_started;
}
