#include "dtypes.h"

#include "errors.h"

static bool is_record(const nd_type *type) {
    return type->kind == ND_TYPE_STRUCT || type->kind == ND_TYPE_UNION;
}

// NumPy has no complex halves or integers, so those are taken as vectors of two.
static bool has_lanes(const nd_type *type) {
    if (type->kind == ND_TYPE_COMPLEX)
        return type->element->kind != ND_TYPE_FLOAT || type->element->size < sizeof(float);
    return type->kind == ND_TYPE_VECTOR;
}

static bool is_repeated(const nd_type *type) {
    return has_lanes(type) || type->kind == ND_TYPE_ARRAY;
}

// OpenCL pads a vector of three, and CUDA does not.
static size_t stored_count(const nd_type *type) {
    return type->kind == ND_TYPE_VECTOR ? type->size / type->element->size : type->count;
}

static char numpy_kind(const nd_type *scalar) {
    if (scalar->spare_bits)
        return 'V';
    switch (scalar->kind) {
    case ND_TYPE_COMPLEX:
        return 'c';
    case ND_TYPE_BOOL:
        return 'b';
    case ND_TYPE_SIGNED:
        return 'i';
    case ND_TYPE_FLOAT:
        return 'f';
    case ND_TYPE_UNSIGNED:
    case ND_TYPE_POINTER:
        return 'u';
    default:
        return 'V';
    }
}

const nd_type *nd_innermost_type(const nd_type *type) {
    while (is_repeated(type))
        type = type->element;
    return type;
}

size_t nd_scalar_alignment(const nd_type *type) {
    type = nd_innermost_type(type);
    if (!is_record(type))
        return type->alignment ? type->alignment : 1;
    size_t largest = 1;
    for (size_t i = 0; i < type->count; i++) {
        size_t alignment = nd_scalar_alignment(type->fields[i].type);
        largest = alignment > largest ? alignment : largest;
    }
    return largest < type->alignment ? largest : type->alignment; // A packed struct asks for less.
}

// Appends `item`, which this consumes and which may be NULL after an error.
static bool append(PyObject *list, PyObject *item) {
    bool appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return appended;
}

// An anonymous struct or union lends its members to the enclosing one, as in C.
static bool add_fields(const nd_type *type, size_t base, PyObject *names, PyObject *formats, PyObject *offsets) {
    for (size_t i = 0; i < type->count; i++) {
        const nd_field *field = &type->fields[i];
        bool added = field->name[0] ? append(names, PyUnicode_FromString(field->name)) &&
                                          append(formats, (PyObject *)nd_dtype_of(field->type)) &&
                                          append(offsets, PyLong_FromSize_t(base + field->offset))
                                    : add_fields(field->type, base + field->offset, names, formats, offsets);
        if (!added)
            return false;
    }
    return true;
}

static PyObject *describe_record(const nd_type *type) {
    PyObject *names = PyList_New(0), *formats = PyList_New(0), *offsets = PyList_New(0);
    PyObject *description =
        Py_BuildValue("{sNsNsNsk}", "names", names, "formats", formats, "offsets", offsets, "itemsize", type->size);
    if (description && !add_fields(type, 0, names, formats, offsets))
        Py_CLEAR(description);
    return description;
}

static PyObject *describe_repeated(const nd_type *type) {
    PyObject *shape = PyList_New(0);
    for (; shape && is_repeated(type); type = type->element)
        if (!append(shape, PyLong_FromSize_t(stored_count(type))))
            Py_CLEAR(shape);
    PyObject *description = shape ? Py_BuildValue("NN", nd_dtype_of(type), PyList_AsTuple(shape)) : NULL;
    Py_XDECREF(shape);
    return description;
}

PyArray_Descr *nd_dtype_of(const nd_type *type) {
    PyObject *description = is_record(type)     ? describe_record(type)
                            : is_repeated(type) ? describe_repeated(type)
                                                : PyUnicode_FromFormat("%c%zu", numpy_kind(type), type->size);
    PyArray_Descr *dtype = NULL;
    if (description)
        PyArray_DescrConverter(description, &dtype);
    Py_XDECREF(description);
    return dtype;
}

static size_t item_size(PyArray_Descr *dtype) {
    return (size_t)PyDataType_ELSIZE(dtype);
}

static PyArray_Descr *without_subarray(PyArray_Descr *dtype) {
    while (PyDataType_HASSUBARRAY(dtype))
        dtype = PyDataType_SUBARRAY(dtype)->base;
    return dtype;
}

typedef struct {
    PyArray_Descr *dtype; // This is NULL if there is no such field.
    size_t offset;
} numpy_field;

static numpy_field field_from(PyObject *entry) {
    if (!entry)
        return (numpy_field){0};
    return (numpy_field){(PyArray_Descr *)PyTuple_GetItem(entry, 0), PyLong_AsSize_t(PyTuple_GetItem(entry, 1))};
}

static numpy_field field_at(PyArray_Descr *dtype, Py_ssize_t index) {
    if (!PyDataType_HASFIELDS(dtype) || index >= PyTuple_Size(PyDataType_NAMES(dtype)))
        return (numpy_field){0};
    return field_from(PyDict_GetItem(PyDataType_FIELDS(dtype), PyTuple_GetItem(PyDataType_NAMES(dtype), index)));
}

// Returns whether `dtype` is a run of `scalar`s: one, a complex pair, a subarray, or a record such as PyOpenCL's
// vectors.
static bool is_made_of(PyArray_Descr *dtype, const nd_type *scalar) {
    dtype = without_subarray(dtype);
    if (is_record(scalar))
        return nd_dtype_matches(dtype, scalar);
    if (dtype->kind == 'c' && scalar->kind != ND_TYPE_COMPLEX)
        return scalar->kind == ND_TYPE_FLOAT && item_size(dtype) == 2 * scalar->size;
    if (!PyDataType_HASFIELDS(dtype))
        return dtype->kind == numpy_kind(scalar) && item_size(dtype) == scalar->size;
    size_t end = 0;
    numpy_field field;
    for (Py_ssize_t i = 0; (field = field_at(dtype, i)).dtype; i++) {
        if (field.offset != end || !is_made_of(field.dtype, scalar))
            return false;
        end += item_size(field.dtype);
    }
    return end > 0;
}

static bool fields_match(PyArray_Descr *dtype, const nd_type *type, size_t base) {
    for (size_t i = 0; i < type->count; i++) {
        const nd_field *wanted = &type->fields[i];
        if (!wanted->name[0]) {
            if (!fields_match(dtype, wanted->type, base + wanted->offset))
                return false;
            continue;
        }
        numpy_field given = field_from(PyDict_GetItemString(PyDataType_FIELDS(dtype), wanted->name));
        if (!given.dtype || given.offset != base + wanted->offset || !nd_dtype_matches(given.dtype, wanted->type))
            return false;
    }
    return true;
}

nd_array_shape nd_read_shape(PyObject *tuple, npy_intp extents[NPY_MAXDIMS]) {
    nd_array_shape shape = {extents, (int)PyTuple_Size(tuple)};
    for (int axis = 0; axis < shape.axis_count; axis++)
        extents[axis] = PyLong_AsSsize_t(PyTuple_GetItem(tuple, axis));
    return shape;
}

static const nd_type *without_extents(const nd_type *type) {
    while (type->kind == ND_TYPE_ARRAY)
        type = type->element;
    return type;
}

// Returns whether so many bytes are one of the array's rows, at some depth, or no more than an element.
static bool is_part_of(const nd_type *type, size_t bytes) {
    for (; type->kind == ND_TYPE_ARRAY; type = type->element)
        if (type->size == bytes)
            return true;
    return bytes <= type->size;
}

// Returns whether the last axes make up one of the array type, and none cuts across its rows. Flat data need only be
// whole.
static bool rows_match(const nd_type *type, size_t bytes, nd_array_shape shape) {
    if (type->kind != ND_TYPE_ARRAY || !type->size)
        return true;
    if (shape.axis_count == 1 && is_part_of(type, bytes))
        return bytes * (size_t)shape.extents[0] % type->size == 0;
    for (int axis = shape.axis_count; bytes != type->size; bytes *= (size_t)shape.extents[axis])
        if (!is_part_of(type, bytes) || axis-- == 0)
            return false;
    return true;
}

bool nd_dtype_matches(PyArray_Descr *dtype, const nd_type *type) {
    size_t size = item_size(dtype);
    npy_intp extents[NPY_MAXDIMS];
    const PyArray_ArrayDescr *subarray = PyDataType_SUBARRAY(dtype);
    if (subarray && !rows_match(type, item_size(subarray->base), nd_read_shape(subarray->shape, extents)))
        return false;
    if (is_record(type))
        return size == type->size && PyDataType_HASFIELDS(dtype) && fields_match(dtype, type, 0);
    bool lacks_only_padding = type->kind == ND_TYPE_VECTOR && size == type->count * type->element->size;
    return (size == type->size || lacks_only_padding) && is_made_of(dtype, nd_innermost_type(type));
}

static bool refuse_dtype(PyObject *subject, const nd_type *scalar, PyArray_Descr *given) {
    PyArray_Descr *wanted = nd_dtype_of(scalar);
    if (!wanted)
        return false;
    if (is_record(scalar))
        nd_refuse(PyExc_TypeError, subject,
                  "needs the layout of %s, %S, but the array has %S. Make it with dtype=kernel.program.dtype(\"%s\")",
                  scalar->name, wanted, given, scalar->name);
    else if (wanted->kind == 'V')
        nd_refuse(PyExc_TypeError, subject,
                  "needs %s, which NumPy lacks, but the array has %S. Pass its bytes with .view(\"V%zu\")",
                  scalar->name, given, scalar->size);
    else if (given->kind == 'c' && wanted->kind != 'c')
        nd_refuse(PyExc_TypeError, subject,
                  "needs %S, but the array has %S. Declare complex64 as float2 and complex128 as double2", wanted,
                  given);
    else
        nd_refuse(PyExc_TypeError, subject,
                  "needs %S, but the array has %S. Make it with dtype=np.%S, or convert it with .astype(np.%S)", wanted,
                  given, wanted, wanted);
    Py_DECREF(wanted);
    return false;
}

static bool check_element(PyObject *subject, const nd_type *type, PyArray_Descr *dtype, nd_array_shape shape) {
    if (type->kind == ND_TYPE_VOID)
        return true;
    const nd_type *scalar = nd_innermost_type(type);
    bool is_byte = scalar->size == 1 && strchr("iu", numpy_kind(scalar));
    bool is_text_or_mask = is_byte && (dtype->kind == 'S' || dtype->kind == 'b');
    if (!has_lanes(type))
        return is_text_or_mask || nd_dtype_matches(dtype, type) || refuse_dtype(subject, scalar, dtype);

    if (!is_text_or_mask && !is_made_of(dtype, scalar))
        return refuse_dtype(subject, scalar, dtype);
    if (item_size(dtype) == type->size)
        return true;
    if (PyDataType_HASFIELDS(dtype))
        return refuse_dtype(subject, scalar, dtype);
    size_t last_extent = shape.axis_count ? (size_t)shape.extents[shape.axis_count - 1] : 1;
    size_t row = last_extent * item_size(dtype), lanes = row / scalar->size;
    if (type->count != stored_count(type))
        return row == type->size || (shape.axis_count == 1 && row == 0) ||
               nd_refuse(PyExc_TypeError, subject,
                         "needs shape (n, 4), but the last axis has %zu values: in memory a %s is padded to 4 "
                         "components. Add a fourth column, or declare a pointer to %s and use vload3 and vstore3",
                         lanes, type->name, scalar->name);
    return row % type->size == 0 ||
           nd_refuse(PyExc_TypeError, subject,
                     "needs shape (n, %zu), but the last axis has %zu values, which is not a whole number of %s",
                     type->count, lanes, type->name);
}

static bool refuse_rows(PyObject *subject, const nd_type *type, PyArray_Descr *dtype, nd_array_shape shape) {
    PyArray_Descr *wanted = nd_dtype_of(type);
    PyObject *given = wanted ? PyArray_IntTupleFromIntp(shape.axis_count, shape.extents) : NULL;
    if (given)
        nd_refuse(PyExc_TypeError, subject,
                  "needs rows of shape %S, but the array has shape %S and dtype %S. Reshape it, or declare other rows",
                  PyDataType_SUBARRAY(wanted)->shape, given, dtype);
    Py_XDECREF(given);
    Py_XDECREF((PyObject *)wanted);
    return false;
}

bool nd_check_pointee(PyObject *subject, const nd_type *type, PyArray_Descr *dtype, nd_array_shape shape) {
    return check_element(subject, without_extents(type), dtype, shape) &&
           (rows_match(type, item_size(dtype), shape) || refuse_rows(subject, type, dtype, shape));
}

bool nd_is_swapped(PyArray_Descr *dtype) {
    dtype = without_subarray(dtype);
    numpy_field field;
    for (Py_ssize_t i = 0; (field = field_at(dtype, i)).dtype; i++)
        if (nd_is_swapped(field.dtype))
            return true;
    return !PyArray_ISNBO(dtype->byteorder);
}

static void reverse_scalars(PyArray_Descr *dtype, uint32_t *order, size_t offset) {
    size_t end = offset + item_size(dtype);
    dtype = without_subarray(dtype);
    size_t size = item_size(dtype), unit = dtype->kind == 'c' ? size / 2 : dtype->kind == 'U' ? 4 : size;
    for (; offset < end; offset += size) {
        numpy_field field;
        for (Py_ssize_t i = 0; (field = field_at(dtype, i)).dtype; i++)
            reverse_scalars(field.dtype, order, offset + field.offset);
        for (size_t i = 0; i < size && !PyArray_ISNBO(dtype->byteorder); i++)
            order[offset + i] = (uint32_t)(offset + i / unit * unit + unit - 1 - i % unit);
    }
}

void nd_find_byte_order(PyArray_Descr *dtype, uint32_t *order) {
    for (uint32_t i = 0; i < item_size(dtype); i++)
        order[i] = i;
    reverse_scalars(dtype, order, 0);
}
