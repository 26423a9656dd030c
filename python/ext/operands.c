#include "operands.h"

#include "dlpack.h"
#include "dtypes.h"
#include "errors.h"

// Past this many candidate solutions, NumPy gives up deciding whether two arrays overlap.
enum { OVERLAP_EFFORT = 1000000 };

static int is_masked(PyObject *array) {
    PyObject *module = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy.ma");
    if (!module)
        return 0;
    PyObject *type = PyObject_GetAttrString(module, "MaskedArray");
    int masked = type ? PyObject_IsInstance(array, type) : -1;
    Py_XDECREF(type);
    return masked;
}

static PyObject *import_buffer(PyObject *object) {
    PyObject *view = PyMemoryView_FromObject(object);
    PyObject *array = view ? PyArray_FROM_O(view) : NULL;
    Py_XDECREF(view);
    return array;
}

static PyObject *import_other(PyObject *subject, PyObject *object, bool is_lasting) {
    if (PyArray_Check(object)) {
        int masked = is_masked(object);
        if (masked > 0)
            nd_refuse(PyExc_TypeError, subject,
                      "cannot take a masked array, because the mask would be ignored. Pass .filled(value) or .data");
        return masked ? NULL : Py_NewRef(object);
    }
    bool is_number = PyArray_IsScalar(object, Generic) || PyLong_Check(object) || PyFloat_Check(object);
    if (!is_number && PyObject_CheckBuffer(object))
        return import_buffer(object);
    if (!is_number && PyObject_HasAttrString(object, "__dlpack__"))
        return nd_import_dlpack(subject, object, is_lasting);
    bool is_convertible = PyList_Check(object) || PyTuple_Check(object) || PyObject_HasAttrString(object, "__array__");
    nd_refuse_type(subject, "an array or a Buffer", object,
                   is_number        ? ". Check the order of the arguments"
                   : is_convertible ? ". Make an array of it with np.asarray(..., dtype)"
                                    : "");
    return NULL;
}

PyArrayObject *nd_import_array(PyObject *subject, PyObject *object, bool is_lasting) {
    PyArrayObject *array =
        (PyArrayObject *)(PyArray_CheckExact(object) ? Py_NewRef(object) : import_other(subject, object, is_lasting));
    if (array && PyDataType_REFCHK(PyArray_DESCR(array))) {
        nd_refuse(PyExc_TypeError, subject,
                  "cannot take an array of dtype %S, which holds references to objects. Convert it with .astype()",
                  PyArray_DESCR(array));
        Py_CLEAR(array);
    }
    return array;
}

PyObject *nd_pin_array(PyObject *array) {
    for (PyObject *base; (base = PyArray_BASE((PyArrayObject *)array)) && PyArray_Check(base);)
        array = base;
    return PyWeakref_NewRef(array, NULL);
}

nd_py_span nd_span_of(const nd_py_memory *memory) {
    char *host = memory->root->host;
    return (nd_py_span){memory->root, memory->offset, host ? host + memory->offset : NULL, memory->size};
}

static bool ranges_overlap(size_t a, size_t a_size, size_t b, size_t b_size) {
    return a_size && b_size && a < b + b_size && b < a + a_size;
}

bool nd_spans_overlap(const nd_py_span *a, const nd_py_span *b) {
    if (a->root && a->root == b->root)
        return ranges_overlap(a->offset, a->size, b->offset, b->size);
    return a->host && b->host && ranges_overlap((uintptr_t)a->host, a->size, (uintptr_t)b->host, b->size);
}

static bool stage(nd_operand *operand, PyObject *subject, PyArrayObject *array) {
    if (operand->written && nd_may_overlap_itself(array))
        return nd_refuse(PyExc_ValueError, subject,
                         "is written, but the array overlaps itself, as a broadcast does. Pass a .copy() of it");
    operand->staging = nd_staging_create(array);
    if (!operand->staging)
        return false;
    operand->bytes = nd_staging_bytes(operand->staging);
    operand->span.size = (size_t)PyArray_ITEMSIZE(array);
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        npy_intp reach = PyArray_STRIDE(array, axis) * (PyArray_DIM(array, axis) - 1);
        operand->span.host += reach < 0 ? reach : 0;
        operand->span.size += (size_t)labs(reach);
    }
    return true;
}

static bool refuse_read_only(PyObject *subject) {
    return nd_refuse(PyExc_ValueError, subject,
                     "is written, but the array is read-only. Pass a writable .copy() of it");
}

static bool open_memory(nd_operand *operand, PyObject *subject, nd_py_memory *memory) {
    operand->object = Py_NewRef((PyObject *)memory);
    operand->size = memory->size;
    operand->span = nd_span_of(memory);
    return !(operand->written && memory->read_only) || refuse_read_only(subject);
}

bool nd_operand_open(nd_operand *operand, PyObject *subject, PyObject *object, nd_need need) {
    *operand = (nd_operand){.written = need.written};
    if (!PyArray_CheckExact(object) && PyObject_TypeCheck(object, nd_memory_type))
        return open_memory(operand, subject, (nd_py_memory *)object);
    PyArrayObject *array = nd_import_array(subject, object, need.is_lasting);
    if (!array)
        return false;
    operand->object = (PyObject *)array;
    if (need.written && !PyArray_ISWRITEABLE(array))
        return refuse_read_only(subject);
    size_t size = (size_t)PyArray_ITEMSIZE(array);
    for (int axis = 0; axis < PyArray_NDIM(array); axis++)
        size *= (size_t)PyArray_DIM(array, axis);
    operand->bytes = operand->span.host = PyArray_DATA(array);
    operand->size = operand->span.size = size;
    PyArray_Descr *dtype = PyArray_DESCR(array);
    bool is_native = dtype->byteorder == '=' || !nd_is_swapped(dtype);
    bool is_aligned = ((uintptr_t)operand->bytes & (need.alignment - 1)) == 0;
    return (PyArray_IS_C_CONTIGUOUS(array) && is_native && is_aligned) || !size || stage(operand, subject, array);
}

void nd_operand_close(nd_operand *operand) {
    if (operand->staging)
        free(operand->staging);
    operand->staging = NULL;
    if (operand->guard)
        clReleaseMemObject(operand->guard);
    operand->guard = NULL;
    Py_CLEAR(operand->pin);
    Py_CLEAR(operand->object);
}

PyArray_Descr *nd_operand_dtype(const nd_operand *operand) {
    nd_py_memory *memory = nd_operand_memory(operand);
    return memory ? memory->dtype : PyArray_DESCR((PyArrayObject *)operand->object);
}

void nd_gather_operands(const nd_operand *operands, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (operands[i].staging)
            nd_staging_gather(operands[i].staging);
}

void nd_scatter_operands(const nd_operand *operands, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (operands[i].staging && operands[i].written)
            nd_staging_scatter(operands[i].staging);
}

static PyObject *as_array(const nd_operand *operand) {
    if (!nd_operand_memory(operand))
        return Py_NewRef(operand->object);
    return PyArray_SimpleNewFromData(1, &(npy_intp){(npy_intp)operand->size}, NPY_UINT8, operand->span.host);
}

int nd_operands_overlap(const nd_operand *a, const nd_operand *b) {
    if (!nd_spans_overlap(&a->span, &b->span))
        return 0;
    // Arrays can interleave, like a[::2] and a[1::2], and have no byte in common.
    PyObject *shared = ND_CALL_NUMPY("shares_memory", "NNi", as_array(a), as_array(b), OVERLAP_EFFORT);
    if (!shared && PyErr_ExceptionMatches(PyExc_RuntimeError)) {
        PyErr_Clear();
        return 1;
    }
    int overlap = shared ? PyObject_IsTrue(shared) : -1;
    Py_XDECREF(shared);
    return overlap;
}
