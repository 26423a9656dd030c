// The threads that compile while launches go on. They leave at least one core to the launches.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

// Errands are started in this order, and those of one kind as they came.
typedef enum {
    ND_ERRAND_FIRST_CODE, // A launch that is waiting in a queue will need it.
    ND_ERRAND_SPECIALISATION,
    ND_ERRAND_FALLBACK, // It is quick code, for when the slots of tuned code change.
    ND_ERRAND_PLAN,
    ND_ERRAND_KINDS,
} nd_errand_kind;

typedef struct nd_errand {
    void (*run)(struct nd_errand *errand);     // This is called with forks held off, so no child inherits half of it.
    void (*destroy)(struct nd_errand *errand); // This follows, once forks are allowed again.
    struct nd_environment *environment;
    STAILQ_ENTRY(nd_errand) in_line;
} nd_errand;

// Call this without the core's lock. If no thread can be started, the errand runs at once on this one.
void nd_run_in_background(nd_errand *errand, nd_errand_kind kind);

// After a fork, this starts a thread for the errands that the child has inherited. It needs the core's lock.
void nd_resume_errands(void);

// The first counts the errands that are running now, and the second changes whenever one starts or ends.
extern atomic_uint nd_running_errands, nd_errand_changes;
