// How a kernel's faults, warnings and output reach the application.
#pragma once

#include "core/command.h"

// Leaves the long texts uninitialised: nothing reads them without a kind.
static inline void nd_outcome_clear(nd_outcome *outcome) {
    outcome->fault.kind = outcome->warning.kind = ND_FAULT_NONE;
    outcome->failed = false;
    outcome->output = NULL;
    outcome->output_size = 0;
}

static inline bool nd_outcome_is_empty(const nd_outcome *outcome) {
    return !outcome->fault.kind && !outcome->warning.kind && !outcome->output;
}

// Prints and frees the output. Messages go to the context's callback, or else to stderr, once for each kernel and kind.
void nd_outcome_report(nd_outcome *outcome, cl_kernel kernel);

// Moves the outcome to its kernel's event, after reporting it unless the queue keeps outcomes.
void nd_outcome_attach(nd_outcome *outcome, cl_event event);
void nd_outcome_take(nd_outcome *outcome, cl_event event);
