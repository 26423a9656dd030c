// Waits that Ctrl-C can stop.
#pragma once

#include "extension.h"

// Only the main thread runs signal handlers. Another that took the GIL mid-launch would end if Python were exiting.
bool nd_handles_signals(void);

// Releases the GIL for a wait that Ctrl-C can stop. If a signal handler raised, its exception is set afterwards.
typedef struct {
    nd_poll poll;
    PyThreadState *thread;
    bool raised;
} nd_waiter;

const nd_poll *nd_begin_wait(nd_waiter *waiter);
void nd_end_wait(nd_waiter *waiter);
