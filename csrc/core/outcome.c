#include "core/outcome.h"

#include "core/lock.h"
#include "core/program.h"
#include "core/queue.h"

#include <stdio.h>
#include <stdlib.h>

static void tell(const nd_fault *fault, cl_context context) {
    if (context->notify)
        context->notify(fault->message, fault, sizeof *fault, context->user_data);
    else
        (void)fprintf(stderr, ND_NAME ": %s\n", fault->message);
}

static void report_fault(const nd_fault *fault, bool failed, cl_kernel kernel) {
    if (!fault->kind || fault->kind == ND_FAULT_INTERRUPTED)
        return;
    cl_context context = kernel->program->context;
    // A bad read in a launch that failed is reported even if a harmless one has been.
    unsigned bit = 1U << (2 * fault->kind + failed);
    if (context->notify || !(atomic_fetch_or(&kernel->program->reported[kernel->index], bit) & bit))
        tell(fault, context);
}

void nd_outcome_report(nd_outcome *outcome, cl_kernel kernel) {
    if (outcome->output) {
        (void)fwrite(outcome->output, 1, outcome->output_size, stdout);
        (void)fflush(stdout);
        free(outcome->output);
        outcome->output = NULL;
        outcome->output_size = 0;
    }
    report_fault(&outcome->warning, false, kernel);
    report_fault(&outcome->fault, outcome->failed, kernel);
}

void nd_outcome_attach(nd_outcome *outcome, cl_event event) {
    nd_outcome *kept = malloc(sizeof *kept);
    bool is_told = !kept || !event->queue->keeps_outcomes;
    if (is_told && event->command.kind == ND_COMMAND_KERNEL)
        nd_outcome_report(outcome, event->command.range.kernel);
    else if (is_told)
        tell(&outcome->fault, event->context);
    if (kept) {
        *kept = *outcome;
        event->outcome = kept;
    }
}

void nd_outcome_take(nd_outcome *outcome, cl_event event) {
    nd_outcome_clear(outcome);
    if (!event->outcome)
        return;
    nd_lock();
    nd_outcome *kept = atomic_exchange(&event->outcome, NULL);
    nd_unlock();
    if (kept)
        *outcome = *kept;
    free(kept);
}
