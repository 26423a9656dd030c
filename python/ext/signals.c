#include "signals.h"

#include <sys/syscall.h>
#include <unistd.h>

bool nd_handles_signals(void) {
    return syscall(SYS_gettid) == getpid();
}

static bool check_signals(void *context) {
    nd_waiter *waiter = context;
    if (!waiter->raised && nd_handles_signals()) {
        PyEval_RestoreThread(waiter->thread);
        waiter->raised = PyErr_CheckSignals() < 0;
        waiter->thread = PyEval_SaveThread();
    }
    return waiter->raised;
}

const nd_poll *nd_begin_wait(nd_waiter *waiter) {
    *waiter = (nd_waiter){.poll = {check_signals, waiter}, .thread = PyEval_SaveThread()};
    return &waiter->poll;
}

void nd_end_wait(nd_waiter *waiter) {
    PyEval_RestoreThread(waiter->thread);
}
