#include "host/fork.h"

#include <pthread.h>

// A fork goes first, so that a stream of builds cannot starve it.
static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

void nd_hold_off_forks(void) {
    pthread_rwlock_rdlock(&gate);
}

void nd_allow_forks(void) {
    pthread_rwlock_unlock(&gate);
}

void nd_begin_fork(void) {
    pthread_rwlock_wrlock(&gate);
}

void nd_end_fork(bool is_child) {
    if (is_child) // The lock remembers its owner and its waiters, who are gone.
        gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    else
        pthread_rwlock_unlock(&gate);
}
