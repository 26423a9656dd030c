#include "errors.h"

enum { MOST_NOTES = 4 };

PyObject *nd_error, *nd_build_error, *nd_kernel_error;

static PyObject *add_error(PyObject *module, const char *name, PyObject *base, PyObject *defaults, const char *doc) {
    PyObject *type = defaults ? PyErr_NewExceptionWithDoc(name, doc, base, defaults) : NULL;
    Py_XDECREF(defaults);
    return type && PyModule_AddObjectRef(module, strchr(name, '.') + 1, type) == 0 ? type : NULL;
}

bool nd_add_errors(PyObject *module) {
    nd_error = add_error(module, "ndrange.Error", PyExc_RuntimeError, Py_BuildValue("{sO}", "code", Py_None),
                         "Base of ndrange's exceptions. `code` names the OpenCL error, if there was one.");
    if (!nd_error)
        return false;
    nd_build_error = add_error(module, "ndrange.BuildError", nd_error, PyDict_New(),
                               "The source did not compile. The message holds the compiler's diagnostics.");
    if (!nd_build_error)
        return false;
    nd_kernel_error = add_error(
        module, "ndrange.KernelError", nd_error,
        Py_BuildValue("{sOsOsOsOsOsOsO}", "other_line", Py_None, "other_work_item", Py_None, "kind", Py_None, "line",
                      Py_None, "argument", Py_None, "index", Py_None, "work_item", Py_None),
        "A kernel went wrong while it ran.\n\n"
        "`kind` is 'read', 'write', 'barrier', 'trap', 'resources', or with debug=True 'race' or 'uninitialised'.\n"
        "`line`, `argument`, `index` (in elements) and `work_item` (a global id for each dimension) say where, and "
        "are\n"
        "None when that is not known. `other_line` and `other_work_item` give the other side of a race or a barrier.");
    return nd_kernel_error != NULL;
}

PyObject *nd_decode(const char *text, size_t size) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "replace");
}

// Raises `type(message)` with the attributes in a dict, which this consumes.
static void raise_with(PyObject *type, const char *message, PyObject *attributes) {
    PyObject *error = attributes ? PyObject_CallFunction(type, "N", nd_decode(message, strlen(message))) : NULL;
    if (error && PyObject_SetAttrString(error, "__dict__", attributes) == 0)
        PyErr_SetObject(type, error);
    Py_XDECREF(error);
    Py_XDECREF(attributes);
}

static PyObject *type_for_status(cl_int status) {
    switch (status) {
    case CL_OUT_OF_HOST_MEMORY:
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return PyExc_MemoryError;
    case CL_IMAGE_FORMAT_NOT_SUPPORTED:
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_CONTEXT:
    case CL_INVALID_GLOBAL_OFFSET:
    case CL_INVALID_GLOBAL_WORK_SIZE:
    case CL_INVALID_IMAGE_FORMAT_DESCRIPTOR:
    case CL_INVALID_IMAGE_SIZE:
    case CL_INVALID_VALUE:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_MEM_COPY_OVERLAP:
        return PyExc_ValueError;
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_INVALID_BUILD_OPTIONS:
        return nd_build_error;
    default:
        return nd_error;
    }
}

bool nd_check(cl_int status) {
    if (status == CL_SUCCESS)
        return true;
    raise_with(type_for_status(status), ndrange_last_error(),
               Py_BuildValue("{ss}", "code", ndrange_error_name(status)));
    return false;
}

bool nd_refuse(PyObject *type, PyObject *subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    PyObject *text = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    if (text)
        PyErr_Format(type, "%U %U", subject, text);
    Py_XDECREF(text);
    return false;
}

bool nd_refuse_type(PyObject *subject, const char *wanted, PyObject *given, const char *advice) {
    PyErr_Clear();
    PyObject *name = PyType_GetName(Py_TYPE(given));
    if (name)
        nd_refuse(PyExc_TypeError, subject, "needs %s, but got %U%s", wanted, name, advice);
    Py_XDECREF(name);
    return false;
}

static void add_note(PyObject *error, PyObject *note) {
    Py_XDECREF(PyObject_CallMethod(error, "add_note", "N", note));
    PyErr_Clear();
}

void nd_report_catch(nd_report *report) {
    if (!PyErr_Occurred())
        return;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback)
        PyException_SetTraceback(error, traceback);
    if (!report->first)
        report->first = Py_NewRef(error);
    else if (++report->later <= MOST_NOTES)
        add_note(report->first, PyUnicode_FromFormat("Also: %S", error));
    Py_DECREF(type);
    Py_DECREF(error);
    Py_XDECREF(traceback);
}

bool nd_report_raise(nd_report *report) {
    if (!report->first)
        return true;
    if (report->later > MOST_NOTES)
        add_note(report->first, PyUnicode_FromFormat("And %zu more.", report->later - MOST_NOTES));
    PyErr_SetObject((PyObject *)Py_TYPE(report->first), report->first);
    Py_CLEAR(report->first);
    return false;
}

static PyObject *number_if(bool known, long long number) {
    return known ? PyLong_FromLongLong(number) : Py_NewRef(Py_None);
}

static void raise_fault(const nd_fault *fault, unsigned dimensions) {
    static const char *const kinds[] = {[ND_FAULT_READ] = "read",       [ND_FAULT_WRITE] = "write",
                                        [ND_FAULT_BARRIER] = "barrier", [ND_FAULT_RESOURCES] = "resources",
                                        [ND_FAULT_RACE] = "race",       [ND_FAULT_UNINITIALISED] = "uninitialised",
                                        [ND_FAULT_TRAP] = "trap"};
    static const char *const tuples[] = {"", "(k)", "(kk)", "(kkk)"};
    const size_t *id = fault->work_item, *other = fault->other_work_item;
    bool is_named = fault->argument[0], has_other = fault->kind == ND_FAULT_BARRIER || fault->kind == ND_FAULT_RACE;
    PyObject *work_item =
        Py_BuildValue(tuples[fault->kind == ND_FAULT_RESOURCES ? 0 : dimensions], id[0], id[1], id[2]);
    PyObject *argument = is_named ? nd_decode(fault->argument, strlen(fault->argument)) : Py_NewRef(Py_None);
    raise_with(nd_kernel_error, fault->message,
               Py_BuildValue("{sssNsNsNsNsNsN}", "kind", kinds[fault->kind], "line",
                             number_if(fault->line, fault->line), "argument", argument, "index",
                             number_if(is_named, fault->index), "work_item", work_item, "other_line",
                             number_if(fault->other_line, fault->other_line), "other_work_item",
                             Py_BuildValue(tuples[has_other ? dimensions : 0], other[0], other[1], other[2])));
}

void nd_report_outcome(nd_report *report, nd_outcome *outcome, unsigned dimensions) {
    if (outcome->fault.kind != ND_FAULT_NONE && outcome->fault.kind != ND_FAULT_INTERRUPTED) {
        raise_fault(&outcome->fault, dimensions);
        nd_report_catch(report);
    }
    PyObject *stream = PySys_GetObject("stdout");
    if (outcome->output && stream && stream != Py_None) {
        Py_XDECREF(PyObject_CallMethod(stream, "write", "N", nd_decode(outcome->output, outcome->output_size)));
        nd_report_catch(report);
    }
    free(outcome->output);
    outcome->output = NULL;
    if (outcome->warning.kind != ND_FAULT_NONE) {
        PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s", outcome->warning.message);
        nd_report_catch(report);
    }
}

bool nd_raise_outcome(cl_int status, nd_outcome *outcome, unsigned dimensions) {
    nd_report report = {0};
    if (!PyErr_Occurred() && outcome->fault.kind == ND_FAULT_NONE)
        nd_check(status);
    nd_report_catch(&report);
    nd_report_outcome(&report, outcome, dimensions);
    return nd_report_raise(&report);
}
