#include "host/thread.h"

#include "host/affinity.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool nd_start_thread(void *(*run)(void *context), void *context, size_t stack_bytes) {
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
    bool is_started = !pthread_create(&thread, &attributes, run, context);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return is_started;
}

void nd_name_thread(const char *name) {
    pthread_setname_np(pthread_self(), name);
}

size_t nd_stack_bytes_left(void) {
    static _Thread_local void *lowest;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!size && !pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return left < size ? left : 0;
}

void nd_yield_core(void) {
    sched_yield();
}

void nd_nap(long nanoseconds) {
    nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

void nd_sleep_while(atomic_uint *word, unsigned value) {
    while (*word == value)
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

void nd_wake_sleepers(atomic_uint *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
