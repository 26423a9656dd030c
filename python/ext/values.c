#include "values.h"

#include "dtypes.h"
#include "errors.h"

#include <math.h>

// These are the least magnitudes that round to infinity.
static const double HALF_OVERFLOW = 65520, FLOAT_OVERFLOW = 0x1.ffffffp127;

static bool refuse_range(PyObject *subject, const nd_type *type, PyObject *value, const char *range) {
    PyErr_Clear();
    return nd_refuse(PyExc_OverflowError, subject, "cannot hold %S: the range of %s is %s. Declare a wider type", value,
                     type->name, range);
}

static bool refuse_integer_range(PyObject *subject, const nd_type *type, PyObject *value, uint64_t most) {
    char range[48];
    long long least = type->kind == ND_TYPE_SIGNED ? -(long long)most - 1 : 0;
    (void)snprintf(range, sizeof range, "%lld to %llu", least, (unsigned long long)most);
    return refuse_range(subject, type, value, range);
}

static bool refuse_non_number(PyObject *subject, const char *wanted, PyObject *value) {
    bool is_memory = PyArray_Check(value) || PyObject_TypeCheck(value, nd_memory_type);
    bool is_real = PyFloat_Check(value) || PyArray_IsScalar(value, Floating);
    return nd_refuse_type(subject, wanted, value,
                          is_memory ? ". Check the order of the arguments, or declare a `global` pointer"
                          : is_real ? ". Convert it with int(), or declare a float"
                                    : "");
}

static bool convert_integer(PyObject *subject, const nd_type *type, PyObject *value, char *bytes) {
    if (!PyLong_CheckExact(value) && PyArray_Check(value)) // A masked array would give the number under its mask.
        return refuse_non_number(subject, "an integer", value);
    PyObject *integer = !PyLong_CheckExact(value) && PyArray_IsScalar(value, Bool)
                            ? PyLong_FromLong(PyObject_IsTrue(value))
                            : PyNumber_Index(value);
    if (!integer)
        return refuse_non_number(subject, "an integer", value);
    bool is_signed = type->kind == ND_TYPE_SIGNED;
    uint64_t most = type->kind == ND_TYPE_BOOL ? 1 : UINT64_MAX >> (64 - 8 * type->size + type->spare_bits + is_signed);
    uint64_t bits = is_signed ? (uint64_t)PyLong_AsLongLong(integer) : PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    if ((bits == UINT64_MAX && PyErr_Occurred()) || (is_signed && (int64_t)bits < 0 ? ~bits : bits) > most)
        return refuse_integer_range(subject, type, value, most);
    memcpy(bytes, &bits, type->size); // The host is little-endian.
    return true;
}

static bool store_half(double real, char *bytes) {
    PyObject *half = ND_CALL_NUMPY("float16", "d", real);
    if (half)
        PyArray_ScalarAsCtype(half, bytes);
    Py_XDECREF(half);
    return half != NULL;
}

static bool is_complex(PyObject *value) {
    return PyComplex_Check(value) || PyArray_IsScalar(value, ComplexFloating);
}

static bool convert_real(PyObject *subject, const nd_type *type, PyObject *value, char *bytes) {
    if (!PyFloat_CheckExact(value) && (is_complex(value) || PyArray_Check(value) || PyArray_IsScalar(value, Flexible)))
        return refuse_non_number(subject, "a real number", value);
    double real = PyFloat_AsDouble(value);
    bool failed = real == -1 && PyErr_Occurred();
    if (failed && !PyErr_ExceptionMatches(PyExc_OverflowError))
        return refuse_non_number(subject, "a real number", value);
    double limit = type->size == 2 ? HALF_OVERFLOW : type->size == 4 ? FLOAT_OVERFLOW : INFINITY;
    if (failed || (isfinite(real) && fabs(real) >= limit))
        return refuse_range(subject, type, value,
                            type->size == 2   ? "-65504 to 65504"
                            : type->size == 4 ? "-3.4e38 to 3.4e38"
                                              : "-1.8e308 to 1.8e308");
    if (type->size == 2)
        return store_half(real, bytes);
    if (type->size == 4)
        memcpy(bytes, &(float){(float)real}, sizeof(float));
    else
        memcpy(bytes, &real, sizeof real);
    return true;
}

// `parts` has one item for each field, element or component.
static bool convert_parts(PyObject *subject, const nd_type *type, PyObject *parts, char *bytes) {
    Py_ssize_t count = PySequence_Size(parts);
    if (count < 0)
        return false;
    bool has_padding = type->kind == ND_TYPE_VECTOR && type->count == 3 && count == 4;
    if ((size_t)count != type->count && !has_padding)
        return nd_refuse(PyExc_TypeError, subject, "needs %zu values for a %s, but got %zd", type->count, type->name,
                         count);
    // This takes them in order, which the indices of a pandas Series need not be.
    PyObject *items = PySequence_Tuple(parts);
    bool converted = items != NULL;
    for (size_t i = 0; converted && i < type->count; i++) {
        PyObject *part = PyTuple_GetItem(items, (Py_ssize_t)i);
        const nd_type *part_type = type->kind == ND_TYPE_STRUCT ? type->fields[i].type : type->element;
        size_t offset = type->kind == ND_TYPE_STRUCT ? type->fields[i].offset : i * part_type->size;
        converted = part && nd_convert_value(subject, part_type, part, bytes + offset);
    }
    Py_XDECREF(items);
    return converted;
}

static bool convert_vector(PyObject *subject, const nd_type *type, PyObject *value, char *bytes) {
    if (PySequence_Check(value) && !PyUnicode_Check(value) && !PyObject_TypeCheck(value, nd_memory_type))
        return convert_parts(subject, type, value, bytes);
    if (is_complex(value) && nd_innermost_type(type->element)->kind != ND_TYPE_COMPLEX) {
        PyObject *pair =
            Py_BuildValue("NN", PyObject_GetAttrString(value, "real"), PyObject_GetAttrString(value, "imag"));
        bool converted = pair && convert_parts(subject, type, pair, bytes);
        Py_XDECREF(pair);
        return converted;
    }
    size_t size = type->element->size;
    if (!type->count)
        return nd_refuse_type(subject, "an empty sequence", value, "");
    if (!nd_convert_value(subject, type->element, value, bytes))
        return false;
    for (size_t i = 1; i < type->count && type->kind != ND_TYPE_COMPLEX; i++) // A real number has no imaginary part.
        memcpy(bytes + i * size, bytes, size);
    return true;
}

// Converts a NumPy record, or an array of one.
static bool convert_record(PyObject *subject, const nd_type *type, PyObject *value, char *bytes) {
    PyArrayObject *array = (PyArrayObject *)PyArray_FROM_O(value);
    if (!array)
        return false;
    PyArray_Descr *dtype = PyArray_DESCR(array);
    bool converted = nd_check_pointee(subject, type, dtype, (nd_array_shape){0});
    if (converted && (PyArray_SIZE(array) != 1 || nd_is_swapped(dtype)))
        converted = nd_refuse(PyExc_TypeError, subject, "needs one %s in native byte order, but got %zd of %S",
                              type->name, PyArray_SIZE(array), dtype);
    if (converted)
        memcpy(bytes, PyArray_DATA(array), type->size);
    Py_DECREF(array);
    return converted;
}

bool nd_convert_value(PyObject *subject, const nd_type *type, PyObject *value, char *bytes) {
    if (!PyFloat_CheckExact(value) && !PyLong_CheckExact(value) && PyArray_CheckExact(value) &&
        PyArray_NDIM((PyArrayObject *)value) == 0 && PyArray_TYPE((PyArrayObject *)value) != NPY_OBJECT) {
        PyObject *scalar = PyArray_Return((PyArrayObject *)Py_NewRef(value));
        bool converted = scalar && nd_convert_value(subject, type, scalar, bytes);
        Py_XDECREF(scalar);
        return converted;
    }
    switch (type->kind) {
    case ND_TYPE_FLOAT:
        return convert_real(subject, type, value, bytes);
    case ND_TYPE_VOID:
    case ND_TYPE_OPAQUE:
        if (type->size && (PyArray_Check(value) || PyArray_IsScalar(value, Void)))
            return convert_record(subject, type, value, bytes);
        return nd_refuse(PyExc_TypeError, subject, "has a %s, which NumPy lacks. Pass %s", type->name,
                         type->size ? "its bytes as an np.void" : "a record of program.dtype(name)");
    case ND_TYPE_COMPLEX:
    case ND_TYPE_VECTOR:
    case ND_TYPE_ARRAY:
        memset(bytes, 0, type->size);
        return convert_vector(subject, type, value, bytes);
    case ND_TYPE_STRUCT:
    case ND_TYPE_UNION:
        memset(bytes, 0, type->size);
        if (PyArray_Check(value) || PyArray_IsScalar(value, Void))
            return convert_record(subject, type, value, bytes);
        if (type->kind == ND_TYPE_STRUCT && (PyTuple_Check(value) || PyList_Check(value)))
            return convert_parts(subject, type, value, bytes);
        return nd_refuse_type(subject, "a NumPy record, or for a struct a tuple of its fields", value, "");
    default:
        return convert_integer(subject, type, value, bytes);
    }
}
