// The raw results behind Kernel.explain and Kernel.trace.
#include "errors.h"
#include "kernel.h"

static PyObject *text_of(const char *text) {
    return text ? nd_decode(text, strlen(text)) : PyUnicode_FromString("");
}

static PyObject *list_of(const void *items, size_t count, size_t size, PyObject *(*convert)(const void *item)) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = convert((const char *)items + i * size);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *convert_access(const void *item) {
    const nd_explained_access *access = item;
    return Py_BuildValue("NINNiiLi", text_of(access->file), access->line, text_of(access->source),
                         text_of(access->argument), access->use, access->pattern, (long long)access->stride,
                         access->checking);
}

PyObject *nd_explain_kernel(nd_py_kernel *kernel, PyObject *arguments) {
    PyObject *given, *keywords;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyTuple_Type, &given, &PyDict_Type, &keywords))
        return NULL;
    nd_explanation e = {0};
    PyObject *result = nd_call_kernel(kernel, given, keywords, &(nd_launch){.inspection.explanation = &e});
    if (result) {
        Py_DECREF(result);
        result =
            Py_BuildValue("IIIIKNNN", e.columns, e.dimension, e.rows, e.row_dimension, (unsigned long long)e.row_length,
                          list_of(e.accesses, e.access_count, sizeof *e.accesses, convert_access), text_of(e.ir),
                          text_of(e.assembly));
    }
    free(e.accesses);
    free(e.ir);
    free(e.assembly);
    return result;
}

static PyObject *convert_array(const void *item) {
    const nd_traced_array *array = item;
    return Py_BuildValue("NKi", text_of(array->name), (unsigned long long)array->count, array->space);
}

static PyObject *convert_size(const void *item) {
    return PyLong_FromSize_t(*(const size_t *)item);
}

static PyObject *convert_trace(const nd_trace *trace, const nd_launch *launch) {
    size_t dimensions = launch->dimensions;
    return Py_BuildValue(
        "NNNNNN",
        PyBytes_FromStringAndSize((char *)trace->accesses, (Py_ssize_t)(trace->access_count * sizeof *trace->accesses)),
        list_of(trace->arrays, trace->array_count, sizeof *trace->arrays, convert_array),
        PyBool_FromLong(trace->is_cut), list_of(launch->global_size, dimensions, sizeof(size_t), convert_size),
        list_of(trace->local_size, dimensions, sizeof(size_t), convert_size),
        list_of(launch->offset, dimensions, sizeof(size_t), convert_size));
}

PyObject *nd_trace_kernel(nd_py_kernel *kernel, PyObject *arguments) {
    PyObject *given, *keywords, *groups;
    Py_ssize_t limit;
    Py_buffer view = {0};
    if (!PyArg_ParseTuple(arguments, "O!O!On", &PyTuple_Type, &given, &PyDict_Type, &keywords, &groups, &limit) ||
        (groups != Py_None && PyObject_GetBuffer(groups, &view, PyBUF_SIMPLE) < 0))
        return NULL;
    nd_trace trace = {view.buf, (size_t)view.len / sizeof *trace.groups, (size_t)limit, .local_size = {1, 1, 1}};
    nd_launch launch = {.inspection.trace = &trace};
    PyObject *result = nd_call_kernel(kernel, given, keywords, &launch);
    if (result) {
        Py_DECREF(result);
        result = convert_trace(&trace, &launch);
    }
    PyBuffer_Release(&view);
    free(trace.accesses);
    free(trace.arrays);
    return result;
}
