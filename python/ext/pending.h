// Commands that Python does not wait for: what they keep alive, and who is told of their faults.
#pragma once

#include "operands.h"

typedef enum {
    ND_COMMAND_RUNNING,  // It is running or still to run, and holds its operands.
    ND_COMMAND_FINISHED, // It, or a command that it waited for, has something to report.
    ND_COMMAND_SETTLED,
} nd_command_state;

typedef struct {
    PyObject ob_base;
    cl_event handle;  // This ends last, after the copies back to staged arrays.
    cl_event command; // This has the outcome and the times.
    nd_py_queue *queue;
    PyObject *name;
    PyObject *after; // This is a tuple of the events that it waits for, until it is settled.
    PyObject *kept;  // This holds whatever else must live until it has finished.
    nd_operand *operands;
    size_t operand_count;
    unsigned dimensions;
    nd_command_state state;
    cl_int status;       // This is the status of `command`, once that has finished.
    nd_outcome *outcome; // This is NULL unless there is something to report.
    bool had_fault;
    uint64_t serial, visit;
} nd_py_event;

typedef struct {
    PyObject *name;
    nd_operand *operands;
    size_t operand_count;
    PyObject *kept;
    unsigned dimensions;
    cl_int (*enqueue)(cl_command_queue queue, void *details, cl_uint wait_count, const cl_event *wait_list,
                      cl_event *event);
    void *details;
} nd_py_command;

// Enqueues the command, between the copies that its staged operands need, to start `after` an event or an iterable of
// them. Takes over what the operands hold, though the caller may still close them. Returns the Event.
PyObject *nd_submit(nd_py_queue *queue, const nd_py_command *command, PyObject *after);

// This is the `enqueue` of a command that does nothing.
cl_int nd_enqueue_marker(cl_command_queue queue, void *details, cl_uint wait_count, const cl_event *wait_list,
                         cl_event *event);

// Each of these waits, then prints, warns and raises for what it waited for, unless that has been done before.
bool nd_wait_for_event(nd_py_event *event);
bool nd_wait_for_events(PyObject *events);
bool nd_wait_for_queue(nd_py_queue *queue);
// Waits for the commands that write the span, and for those that read it if it is to be `written`.
bool nd_wait_for_span(const nd_py_span *span, bool written);

cl_int nd_event_status(cl_event event);
