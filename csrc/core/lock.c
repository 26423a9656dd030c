#include "core/lock.h"

#include "host/thread.h"

#include <time.h>

#define SECOND (1000 * ND_MILLISECOND)

static pthread_mutex_t mutex = ND_SPINNING_MUTEX_INITIALIZER;

void nd_lock(void) {
    pthread_mutex_lock(&mutex);
}

void nd_unlock(void) {
    pthread_mutex_unlock(&mutex);
}

void nd_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void nd_condition_wait(pthread_cond_t *condition, uint64_t deadline) {
    if (deadline == ND_NEVER)
        pthread_cond_wait(condition, &mutex);
    else
        pthread_cond_timedwait(condition, &mutex,
                               &(struct timespec){(time_t)(deadline / SECOND), (long)(deadline % SECOND)});
}
