// How the types of OpenCL C correspond to NumPy's.
#pragma once

#include "extension.h"

// A vector is a subarray, of four where it has three components. A number that NumPy lacks is raw bytes.
PyArray_Descr *nd_dtype_of(const nd_type *type);

// Returns what is left of `type` without its array extents and vector lanes.
const nd_type *nd_innermost_type(const nd_type *type);

// Returns the size of the largest scalar in `type`, which is all the alignment that kernels ask of memory.
size_t nd_scalar_alignment(const nd_type *type);

// Returns whether an item of `dtype` is laid out as one `type`, byte order aside.
bool nd_dtype_matches(PyArray_Descr *dtype, const nd_type *type);

typedef struct {
    const npy_intp *extents;
    int axis_count;
} nd_array_shape;

// `tuple` is a valid shape.
nd_array_shape nd_read_shape(PyObject *tuple, npy_intp extents[NPY_MAXDIMS]);

// Raises unless such an array can stand behind a pointer to `type`.
bool nd_check_pointee(PyObject *subject, const nd_type *type, PyArray_Descr *dtype, nd_array_shape shape);

// Returns whether any part of an item is stored in the other byte order.
bool nd_is_swapped(PyArray_Descr *dtype);

// Finds where each byte of an item in native order lies in an item of `dtype`.
void nd_find_byte_order(PyArray_Descr *dtype, uint32_t *order);
