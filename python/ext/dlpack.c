#include "dlpack.h"

#include "errors.h"

// A DLManagedTensorVersioned begins with these fields.
typedef struct {
    uint32_t major, minor;
    void *manager, (*deleter)(void *);
    uint64_t flags;
} versioned_tensor;

enum { FLAG_READ_ONLY = 1, FLAG_IS_COPIED = 2 };

// Consumes the arguments and the keywords, which may be NULL after an error.
static PyObject *call_method(PyObject *object, const char *name, PyObject *arguments, PyObject *keywords) {
    PyObject *method = arguments && keywords ? PyObject_GetAttrString(object, name) : NULL;
    PyObject *result = method ? PyObject_Call(method, arguments, keywords) : NULL;
    Py_XDECREF(method);
    Py_XDECREF(arguments);
    Py_XDECREF(keywords);
    return result;
}

// NumPy makes read-only whatever came by the unversioned protocol, by which only writable memory should be exported.
// Some exporters offer it for any memory, so the versioned one has the last word.
static bool is_writable(PyObject *object) {
    PyObject *capsule =
        call_method(object, "__dlpack__", PyTuple_New(0), Py_BuildValue("{s(ii)}", "max_version", 1, 0));
    bool is_unversioned = capsule ? PyCapsule_IsValid(capsule, "dltensor") : PyErr_ExceptionMatches(PyExc_TypeError);
    const versioned_tensor *tensor = capsule ? PyCapsule_GetPointer(capsule, "dltensor_versioned") : NULL;
    bool writable = tensor ? !(tensor->flags & (FLAG_READ_ONLY | FLAG_IS_COPIED)) : is_unversioned;
    PyErr_Clear();
    Py_XDECREF(capsule);
    return writable;
}

static PyArrayObject *convert(PyObject *object) {
    PyArrayObject *array = (PyArrayObject *)call_method(nd_numpy, "from_dlpack", PyTuple_Pack(1, object),
                                                        Py_BuildValue("{sO}", "copy", Py_False));
    if (array && PyArray_ISWRITEABLE(array))
        return array;
    if (!array && PyErr_ExceptionMatches(PyExc_Exception)) { // The keyword is too new, or there can only be a copy.
        PyErr_Clear();
        array = (PyArrayObject *)ND_CALL_NUMPY("from_dlpack", "(O)", object);
    }
    if (array)
        (is_writable(object) ? PyArray_ENABLEFLAGS : PyArray_CLEARFLAGS)(array, NPY_ARRAY_WRITEABLE);
    return array;
}

static bool has_other_threads(void) {
    PyObject *module = PyDict_GetItemString(PyImport_GetModuleDict(), "_thread");
    PyObject *count = module ? PyObject_CallMethod(module, "_count", NULL) : NULL;
    bool found = !count || PyObject_IsTrue(count);
    Py_XDECREF(count);
    PyErr_Clear();
    return found;
}

static bool is_same_memory(PyArrayObject *a, PyArrayObject *b) {
    return PyArray_DATA(a) == PyArray_DATA(b) && PyArray_NBYTES(a) == PyArray_NBYTES(b);
}

// DLPack keeps a tensor alive, but PyTorch still frees its memory when it is resized. Memory that it has handed out as
// an ndarray stays. So the result is a view like `array` that rests on the object's own ndarray, if there is one.
static PyObject *hold_in_place(PyObject *object, PyArrayObject *array) {
    PyObject *own = PyObject_CallMethod(object, "__array__", NULL);
    if (!own || !PyArray_Check(own) || !is_same_memory((PyArrayObject *)own, array)) {
        Py_XDECREF(own);
        if (!own && !PyErr_ExceptionMatches(PyExc_Exception))
            return NULL;
        PyErr_Clear();
        return Py_NewRef((PyObject *)array);
    }
    PyObject *view = PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef((PyObject *)PyArray_DESCR(array)),
                                          PyArray_NDIM(array), PyArray_DIMS(array), PyArray_STRIDES(array),
                                          PyArray_DATA(array), PyArray_FLAGS(array) & NPY_ARRAY_WRITEABLE, NULL);
    if (view && PyArray_SetBaseObject((PyArrayObject *)view, Py_NewRef(own)) < 0)
        Py_CLEAR(view);
    Py_DECREF(own);
    return view;
}

PyObject *nd_import_dlpack(PyObject *subject, PyObject *object, bool is_lasting) {
    PyArrayObject *array = convert(object);
    if (!array) {
        nd_report cause = {0};
        nd_report_catch(&cause);
        nd_refuse(PyExc_TypeError, subject, "needs memory on the CPU, but DLPack could not share the object's: %S",
                  cause.first);
        Py_DECREF(cause.first);
        return NULL;
    }
    // PyTorch never lets go again, so it is asked only if some code could resize the tensor meanwhile.
    if (!is_lasting && !has_other_threads())
        return (PyObject *)array;
    PyObject *held = hold_in_place(object, array);
    Py_DECREF(array);
    return held;
}
