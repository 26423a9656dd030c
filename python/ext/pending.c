#include "pending.h"

#include "errors.h"
#include "signals.h"

// A flush wakes a thread, which takes longer than a command on less memory than this does. The library starts such a
// command within two milliseconds, unless a wait has run it by then.
enum { WORTH_FLUSHING_BYTES = 256 << 10 };

// The GIL guards all of this. Any call into Python can let another thread in, so code that walks `events` holds its
// own reference: the list is appended to or replaced, never edited. It is never freed, so neither is the memory of a
// command that outlives the interpreter.
static struct {
    PyObject *events; // This holds every command that is not settled, in the order of their serials.
    Py_ssize_t calls_until_sweep;
    uint64_t last_serial, last_visit;
} pending;

static nd_py_event *event_at(PyObject *list, Py_ssize_t index) {
    return (nd_py_event *)PyList_GetItem(list, index);
}

static Py_ssize_t dependency_count(const nd_py_event *event) {
    return event->after ? PyTuple_Size(event->after) : 0;
}

static nd_py_event *dependency(const nd_py_event *event, Py_ssize_t index) {
    return (nd_py_event *)PyTuple_GetItem(event->after, index);
}

cl_int nd_event_status(cl_event event) {
    cl_int status = CL_INVALID_EVENT;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status;
}

// Returns whether a command has this status only because of a failure, or a Ctrl-C, that is reported elsewhere.
static bool is_consequence(cl_int status) {
    return status == ND_INTERRUPTED || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
}

static void settle(nd_py_event *event) {
    event->state = ND_COMMAND_SETTLED;
    Py_CLEAR(event->after);
}

static void take_outcome(nd_py_event *event) {
    nd_outcome outcome = {0};
    event->status = nd_event_status(event->command);
    if (event->dimensions || event->status < 0)
        ndrange_take_outcome(event->command, &outcome);
    if (event->status < 0 && !is_consequence(event->status) && outcome.fault.kind == ND_FAULT_NONE) {
        outcome.fault.kind = ND_FAULT_RESOURCES;
        (void)snprintf(outcome.fault.message, sizeof outcome.fault.message, "a command failed with %s",
                       ndrange_error_name(event->status));
    }
    if (!nd_has_news(&outcome))
        return;
    event->outcome = malloc(sizeof outcome);
    if (event->outcome)
        *event->outcome = outcome;
    else
        free(outcome.output);
}

// Lets go of what a command holds, if it has finished.
static void retire(nd_py_event *event) {
    if (event->state == ND_COMMAND_RUNNING && nd_event_status(event->handle) <= CL_COMPLETE) {
        event->state = ND_COMMAND_FINISHED;
        take_outcome(event);
        for (size_t i = 0; i < event->operand_count; i++)
            nd_operand_close(&event->operands[i]);
        Py_CLEAR(event->kept);
    }
    if (event->state != ND_COMMAND_FINISHED || event->outcome)
        return;
    for (Py_ssize_t i = 0; i < dependency_count(event); i++)
        if (dependency(event, i)->state != ND_COMMAND_SETTLED)
            return;
    settle(event);
}

// Retires what has finished and forgets what is settled. Long lists are walked less often, so a call costs O(1).
static void sweep(void) {
    if (!pending.events || pending.calls_until_sweep-- > 0)
        return;
    PyObject *events = Py_NewRef(pending.events);
    pending.calls_until_sweep = PyList_Size(events) / 8;
    for (Py_ssize_t i = 0; i < PyList_Size(events); i++)
        retire(event_at(events, i));
    Py_DECREF(events);

    PyObject *unsettled = PyList_New(0);
    events = pending.events;
    for (Py_ssize_t i = 0; unsettled && i < PyList_Size(events); i++)
        if (event_at(events, i)->state != ND_COMMAND_SETTLED && PyList_Append(unsettled, PyList_GetItem(events, i)) < 0)
            Py_CLEAR(unsettled);
    if (!unsettled) {
        PyErr_Clear(); // The old list still serves.
        return;
    }
    pending.events = unsettled;
    pending.calls_until_sweep = PyList_Size(unsettled) / 8;
    Py_DECREF(events);
}

static PyObject *event_tuple(PyObject *after) {
    if (!after || after == Py_None)
        return PyTuple_New(0);
    PyObject *events = PyObject_TypeCheck(after, nd_event_type) ? PyTuple_Pack(1, after) : PySequence_Tuple(after);
    bool valid = events != NULL;
    for (Py_ssize_t i = 0; valid && i < PyTuple_Size(events); i++)
        valid = PyObject_TypeCheck(PyTuple_GetItem(events, i), nd_event_type);
    if (valid || (!events && !PyErr_ExceptionMatches(PyExc_TypeError)))
        return events;
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError,
                 "after= needs a list of events, but got %R. Only a launch with queue= returns an event", after);
    Py_XDECREF(events);
    return NULL;
}

cl_int nd_enqueue_marker(cl_command_queue queue, void *Py_UNUSED(details), cl_uint wait_count,
                         const cl_event *wait_list, cl_event *event) {
    return clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
}

typedef struct {
    void (*move)(const nd_operand *operands, size_t count);
    const nd_operand *operands;
    size_t count;
} staged_copy;

static void CL_CALLBACK run_staged_copy(void *details) {
    staged_copy *copy = details;
    copy->move(copy->operands, copy->count);
}

// Each step waits for the one before, and `event->handle` is the last that was accepted.
static cl_int enqueue_steps(nd_py_event *event, const nd_py_command *command, cl_uint count,
                            const cl_event *wait_list) {
    cl_command_queue queue = event->queue->handle;
    bool gathers = false, scatters = false;
    for (size_t i = 0; i < event->operand_count; i++) {
        gathers |= event->operands[i].staging != NULL;
        scatters |= event->operands[i].staging && event->operands[i].written;
    }
    staged_copy copy = {nd_gather_operands, event->operands, event->operand_count};
    cl_int status = CL_SUCCESS;
    if (gathers) {
        status = clEnqueueNativeKernel(queue, run_staged_copy, &copy, sizeof copy, 0, NULL, NULL, count, wait_list,
                                       &event->handle);
        count = 1;
        wait_list = &event->handle;
    }
    if (status == CL_SUCCESS)
        status = command->enqueue(queue, command->details, count, wait_list, &event->command);
    if (status != CL_SUCCESS)
        return status;
    if (event->handle)
        clReleaseEvent(event->handle);
    copy.move = nd_scatter_operands;
    if (scatters)
        status = clEnqueueNativeKernel(queue, run_staged_copy, &copy, sizeof copy, 0, NULL, NULL, 1, &event->command,
                                       &event->handle);
    if (!scatters || status != CL_SUCCESS)
        clRetainEvent(event->handle = event->command);
    return status;
}

static bool enqueue(nd_py_event *event, const nd_py_command *command) {
    cl_uint count = (cl_uint)dependency_count(event);
    cl_event *wait_list = count ? malloc(count * sizeof *wait_list) : NULL;
    if (count && !wait_list)
        return PyErr_NoMemory();
    for (cl_uint i = 0; i < count; i++)
        wait_list[i] = dependency(event, i)->handle;
    cl_int status = enqueue_steps(event, command, count, wait_list);
    free((void *)wait_list);
    if (event->handle) { // Even after a refusal, a copy that was accepted needs its memory.
        if (!event->command)
            clRetainEvent(event->command = event->handle);
        event->state = ND_COMMAND_RUNNING;
    }
    size_t bytes = 0;
    for (size_t i = 0; i < event->operand_count; i++)
        bytes += event->operands[i].size;
    if (status == CL_SUCCESS && bytes >= WORTH_FLUSHING_BYTES && !event->queue->is_default)
        clFlush(event->queue->handle);
    return nd_check(status);
}

static bool take_operands(nd_py_event *event, const nd_py_command *command) {
    event->operands = malloc(command->operand_count * sizeof(nd_operand) + 1);
    if (!event->operands)
        return PyErr_NoMemory();
    for (size_t i = 0; i < command->operand_count; i++) {
        nd_operand *operand = &event->operands[event->operand_count++];
        *operand = command->operands[i];
        command->operands[i] = (nd_operand){0};
        if (!nd_operand_memory(operand) && !(operand->pin = nd_pin_array(operand->object)))
            return false;
    }
    return true;
}

PyObject *nd_submit(nd_py_queue *queue, const nd_py_command *command, PyObject *after) {
    sweep();
    if (!pending.events && !(pending.events = PyList_New(0)))
        return NULL;
    nd_py_event *event = (nd_py_event *)PyType_GenericAlloc(nd_event_type, 0);
    if (!event)
        return NULL;
    event->state = ND_COMMAND_SETTLED;
    event->queue = (nd_py_queue *)Py_NewRef((PyObject *)queue);
    event->name = Py_NewRef(command->name);
    event->kept = Py_XNewRef(command->kept);
    event->dimensions = command->dimensions;
    event->after = event_tuple(after);
    bool ready = event->after && take_operands(event, command);
    event->serial = ++pending.last_serial;
    if (!ready || PyList_Append(pending.events, (PyObject *)event) < 0 || !enqueue(event, command))
        Py_CLEAR(event);
    return (PyObject *)event;
}

static void visit(nd_py_event *event) {
    event->visit = pending.last_visit;
    for (Py_ssize_t i = 0; i < dependency_count(event); i++)
        dependency(event, i)->visit = pending.last_visit;
    if (event->queue && event->queue->in_order)
        event->queue->visit = pending.last_visit;
}

// Lists the unsettled commands among `targets` and among those that they had to wait for, latest first.
static PyObject *find_causes(PyObject *targets) {
    PyObject *causes = PyList_New(0), *events = pending.events;
    if (!causes || !events || PyList_Size(targets) == 0)
        return causes;
    pending.last_visit++;
    for (Py_ssize_t i = 0; i < PyList_Size(targets); i++)
        event_at(targets, i)->visit = pending.last_visit;
    nd_py_event *last = event_at(targets, PyList_Size(targets) - 1);
    visit(last); // It is not in the list if it was settled long ago.
    Py_ssize_t end = 0;
    while (end < PyList_Size(events) && event_at(events, end)->serial <= last->serial)
        end++;
    while (causes && end-- > 0) {
        nd_py_event *event = event_at(events, end);
        if (event->visit != pending.last_visit && event->queue->visit != pending.last_visit)
            continue;
        visit(event);
        if (event->state != ND_COMMAND_SETTLED && PyList_Append(causes, (PyObject *)event) < 0)
            Py_CLEAR(causes);
    }
    return causes;
}

static void report_event(nd_report *report, nd_py_event *event) {
    retire(event);
    if (event->state != ND_COMMAND_FINISHED)
        return;
    nd_outcome *outcome = event->outcome;
    event->outcome = NULL;
    event->had_fault = outcome && outcome->fault.kind != ND_FAULT_NONE && event->status != ND_INTERRUPTED;
    settle(event);
    if (outcome)
        nd_report_outcome(report, outcome, event->dimensions);
    free(outcome);
}

// Follows a wait for `targets`, a list in the order of their serials, which this consumes.
static bool conclude(PyObject *targets) {
    nd_report report = {0};
    nd_report_catch(&report);
    PyObject *causes = find_causes(targets);
    nd_report_catch(&report);
    for (Py_ssize_t i = causes ? PyList_Size(causes) : 0; i-- > 0;)
        report_event(&report, event_at(causes, i));
    Py_XDECREF(causes);
    Py_DECREF(targets);
    sweep();
    return nd_report_raise(&report);
}

// Returns false if Ctrl-C stopped the wait.
static bool await(nd_py_event *event) {
    if (nd_event_status(event->handle) <= CL_COMPLETE)
        return true;
    nd_waiter waiter;
    ndrange_wait(1, &event->handle, nd_begin_wait(&waiter));
    nd_end_wait(&waiter);
    return !waiter.raised;
}

bool nd_wait_for_event(nd_py_event *event) {
    PyObject *targets = Py_BuildValue("[O]", event);
    if (!targets)
        return false;
    await(event);
    if (!conclude(targets))
        return false;
    cl_int status = nd_event_status(event->handle);
    if (status >= 0 || event->had_fault || event->outcome)
        return true;
    return nd_refuse(nd_error, event->name,
                     !event->queue                     ? "was marked as failed"
                     : event->status == ND_INTERRUPTED ? "was cancelled by an interrupt"
                                                       : "did not run, because a command that it waited for failed");
}

bool nd_wait_for_events(PyObject *after) {
    PyObject *events = event_tuple(after);
    bool succeeded = events != NULL;
    for (Py_ssize_t i = 0; succeeded && i < PyTuple_Size(events); i++)
        succeeded = nd_wait_for_event((nd_py_event *)PyTuple_GetItem(events, i));
    Py_XDECREF(events);
    return succeeded;
}

// Lists the unsettled commands that `wanted` picks, in order.
static PyObject *select_events(bool (*wanted)(const nd_py_event *event, const void *key), const void *key) {
    PyObject *chosen = PyList_New(0);
    for (Py_ssize_t i = 0; chosen && pending.events && i < PyList_Size(pending.events); i++) {
        nd_py_event *event = event_at(pending.events, i);
        if (event->state != ND_COMMAND_SETTLED && wanted(event, key) && PyList_Append(chosen, (PyObject *)event) < 0)
            Py_CLEAR(chosen);
    }
    return chosen;
}

static bool is_on_queue(const nd_py_event *event, const void *queue) {
    return !queue || event->queue == queue;
}

bool nd_wait_for_queue(nd_py_queue *queue) {
    PyObject *targets = select_events(is_on_queue, queue);
    if (!targets)
        return false;
    nd_waiter waiter;
    ndrange_finish(queue->handle, nd_begin_wait(&waiter));
    nd_end_wait(&waiter);
    pending.calls_until_sweep = 0;
    return conclude(targets);
}

static bool conflicts(const nd_py_event *event, const void *key) {
    const nd_operand *use = key;
    for (size_t i = 0; i < event->operand_count; i++)
        if ((use->written || event->operands[i].written) && nd_spans_overlap(&use->span, &event->operands[i].span))
            return true;
    return false;
}

bool nd_wait_for_span(const nd_py_span *span, bool written) {
    if (!pending.events || PyList_Size(pending.events) == 0)
        return true;
    PyObject *targets = select_events(conflicts, &(nd_operand){.span = *span, .written = written});
    if (!targets)
        return false;
    for (Py_ssize_t i = PyList_Size(targets); i-- > 0;)
        if (!await(event_at(targets, i)))
            break;
    return conclude(targets);
}

// Returns whether a script is ending because of a Ctrl-C. At a prompt, the last exception may be long past.
static bool was_interrupted(void) {
    PyObject *last = PySys_GetObject("last_value");
    return last && !PySys_GetObject("ps1") && PyErr_GivenExceptionMatches(last, PyExc_KeyboardInterrupt);
}

static PyObject *shut_down(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    PyObject *targets = select_events(is_on_queue, NULL);
    if (!targets)
        return NULL;
    bool cancels = was_interrupted();
    cl_context context = NULL;
    for (Py_ssize_t i = 0; i < PyList_Size(targets); i++) {
        if (context == event_at(targets, i)->queue->context)
            continue;
        context = event_at(targets, i)->queue->context;
        nd_waiter waiter;
        const nd_poll *poll = nd_begin_wait(&waiter);
        waiter.raised = cancels;
        ndrange_drain(context, poll);
        nd_end_wait(&waiter);
        cancels = waiter.raised;
    }
    return conclude(targets) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef nd_pending_functions[] = {
    {"shut_down", shut_down, METH_NOARGS, "Waits for the pending commands that can still run, as Python exits."},
    {0},
};
