// The one lock on the runtime's bookkeeping. With a single lock, `fork` always finds that in a consistent state. It is
// never held while a command, a build or the application's code runs.
#pragma once

#include "host/clock.h"

#include <pthread.h>
#include <stdint.h>

void nd_lock(void);
void nd_unlock(void);

#define ND_MILLISECOND UINT64_C(1000000)
#define ND_NEVER UINT64_MAX

void nd_condition_init(pthread_cond_t *condition);

// Gives up the lock until `condition` is signalled or nd_now() passes the deadline.
void nd_condition_wait(pthread_cond_t *condition, uint64_t deadline);
