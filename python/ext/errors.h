// Turns what the library reports into exceptions, warnings and text on sys.stdout.
#pragma once

#include "extension.h"

extern PyObject *nd_error, *nd_build_error, *nd_kernel_error;

bool nd_add_errors(PyObject *module);

// Messages quote the user's source, and may have been cut in the middle of a character.
PyObject *nd_decode(const char *text, size_t size);

// Raises, and returns false, unless `status` is CL_SUCCESS.
bool nd_check(cl_int status);

// Raises `type` with the message "<subject> <text>", and returns false. `format` is that of PyUnicode_FromFormat.
bool nd_refuse(PyObject *type, PyObject *subject, const char *format, ...);

// Raises a TypeError that reads "<subject> needs <wanted>, but got a <type><advice>", and returns false.
bool nd_refuse_type(PyObject *subject, const char *wanted, PyObject *given, const char *advice);

// Collects the exceptions of several steps that must all be taken. The first is raised, with the others as its notes.
typedef struct {
    PyObject *first;
    size_t later;
} nd_report;

// Moves the exception that is set, if there is one, into the report.
void nd_report_catch(nd_report *report);

// Prints a launch's output, issues its warning and records its fault. Frees the output.
void nd_report_outcome(nd_report *report, nd_outcome *outcome, unsigned dimensions);

// Returns true if there was nothing to raise.
bool nd_report_raise(nd_report *report);

static inline bool nd_has_news(const nd_outcome *outcome) {
    return outcome->output || outcome->fault.kind != ND_FAULT_NONE || outcome->warning.kind != ND_FAULT_NONE;
}

// Does all of the above for the result of one ndrange_run. An exception that a signal handler has set comes first.
bool nd_raise_outcome(cl_int status, nd_outcome *outcome, unsigned dimensions);
