// What every file of the extension needs: CPython's stable ABI, NumPy, ndrange, and the objects that wrap its handles.
#pragma once

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

// The headers of 3.12 and later take no reference in these, though the module must also run on 3.11.
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#undef Py_RETURN_RICHCOMPARE

#define NPY_NO_DEPRECATED_API NPY_1_25_API_VERSION
#define NPY_TARGET_VERSION NPY_1_25_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL nd_numpy_api
#ifndef ND_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <ndrange.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    PyObject ob_base;
    cl_context handle;
} nd_py_context;

typedef struct {
    PyObject ob_base;
    cl_program handle;
} nd_py_program;

typedef struct {
    PyObject ob_base;
    cl_command_queue handle;
    cl_context context;
    cl_device_id device;
    bool in_order;
    bool is_default; // Each of its commands is waited for at once.
    uint64_t visit;  // This numbers the last search for faults that took in all of this queue's earlier commands.
} nd_py_queue;

// A buffer or an image.
typedef struct nd_py_memory {
    PyObject ob_base;
    cl_mem handle;
    cl_context context;
    struct nd_py_memory *root; // This reference is owned, unless it is to the object itself.
    PyObject *array;           // A root shares this array's memory, unless it is NULL.
    PyObject *pin;             // See nd_pin_array.
    PyArray_Descr *dtype;
    PyObject *shape;
    size_t offset, size; // These count bytes within the root.
    char *host;          // A root lies here in the host's memory, once that is known.
    const char *image_type;
    char read_only;
} nd_py_memory;

typedef struct {
    PyObject ob_base;
    cl_sampler handle;
} nd_py_sampler;

typedef struct {
    PyObject ob_base;
    Py_ssize_t count;
} nd_py_local;

// Each has a spec `nd_<name>_spec` in the file that implements it, and a type `nd_<name>_type`.
#define ND_PY_TYPES(X) X(context) X(program) X(kernel) X(queue) X(event) X(memory) X(mapping) X(sampler) X(local)

#define ND_DECLARE_TYPE(name)                                                                                          \
    extern PyType_Spec nd_##name##_spec;                                                                               \
    extern PyTypeObject *nd_##name##_type;
ND_PY_TYPES(ND_DECLARE_TYPE)

extern PyMethodDef nd_platform_functions[], nd_pending_functions[];
bool nd_add_ufunc_functions(PyObject *module);

// This is the last step of every tp_dealloc.
static inline void nd_free_object(void *object) {
    PyTypeObject *type = Py_TYPE((PyObject *)object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

// This is an "O&" converter for a platform's or device's handle, which Python holds as an int.
int nd_convert_handle(PyObject *object, void *handle);

// Calls `numpy.<name>` with arguments as for Py_BuildValue.
#define ND_CALL_NUMPY(name, ...) PyObject_CallMethod(nd_numpy, name, __VA_ARGS__)
extern PyObject *nd_numpy;
