#include "staging.h"

#include "dtypes.h"

enum { COPY_ALIGNMENT = 128 };

struct nd_staging {
    char *array, *copy;
    size_t item_size;
    const uint32_t *byte_order; // This is NULL if the order is native.
    int axis_count;             // There is at least one. Neighbours that step evenly are merged.
    npy_intp shape[NPY_MAXDIMS], strides[NPY_MAXDIMS];
};

static void take_axes(nd_staging *staging, PyArrayObject *array) {
    int last = 0;
    staging->shape[0] = 1;
    staging->strides[0] = 0;
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        npy_intp extent = PyArray_DIM(array, axis), stride = PyArray_STRIDE(array, axis);
        if (extent == 1)
            continue;
        if (staging->shape[last] == 1 || staging->strides[last] == extent * stride)
            staging->shape[last] *= extent;
        else
            staging->shape[++last] = extent;
        staging->strides[last] = stride;
    }
    staging->axis_count = last + 1;
}

nd_staging *nd_staging_create(PyArrayObject *array) {
    PyArray_Descr *dtype = PyArray_DESCR(array);
    size_t item_size = (size_t)PyArray_ITEMSIZE(array), size = (size_t)PyArray_NBYTES(array);
    size_t order_size = nd_is_swapped(dtype) ? item_size * sizeof(uint32_t) : 0;
    nd_staging *staging = malloc(sizeof *staging + order_size + COPY_ALIGNMENT + size);
    if (!staging) {
        PyErr_Format(PyExc_MemoryError, "cannot allocate %zu bytes for a contiguous copy of an array", size);
        return NULL;
    }
    uint32_t *order = (uint32_t *)(staging + 1);
    if (order_size)
        nd_find_byte_order(dtype, order);
    char *end = (char *)order + order_size;
    staging->array = PyArray_DATA(array);
    staging->copy = end + -(uintptr_t)end % COPY_ALIGNMENT;
    staging->item_size = item_size;
    staging->byte_order = order_size ? order : NULL;
    take_axes(staging, array);
    return staging;
}

void *nd_staging_bytes(nd_staging *staging) {
    return staging->copy;
}

static inline void move_items(char *to, npy_intp to_step, const char *from, npy_intp from_step, npy_intp count,
                              size_t size) {
    for (npy_intp i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

// Swapping bytes is its own inverse, so this serves both directions.
static void move_row(const nd_staging *staging, char *to, npy_intp to_step, const char *from, npy_intp from_step,
                     npy_intp count) {
    size_t size = staging->item_size;
    if (staging->byte_order)
        for (npy_intp i = 0; i < count; i++, to += to_step, from += from_step)
            for (size_t byte = 0; byte < size; byte++)
                to[byte] = from[staging->byte_order[byte]];
    else if (to_step == from_step)
        memcpy(to, from, (size_t)count * size);
    else if (size == 1)
        move_items(to, to_step, from, from_step, count, 1);
    else if (size == 4)
        move_items(to, to_step, from, from_step, count, 4);
    else if (size == 8)
        move_items(to, to_step, from, from_step, count, 8);
    else
        move_items(to, to_step, from, from_step, count, size);
}

// Returns how far the copy has got.
static char *move(const nd_staging *staging, int axis, char *array, char *copy, bool to_array) {
    npy_intp count = staging->shape[axis], stride = staging->strides[axis], size = (npy_intp)staging->item_size;
    if (axis + 1 < staging->axis_count) {
        for (npy_intp i = 0; i < count; i++)
            copy = move(staging, axis + 1, array + i * stride, copy, to_array);
        return copy;
    }
    if (to_array)
        move_row(staging, array, stride, copy, size, count);
    else
        move_row(staging, copy, size, array, stride, count);
    return copy + count * size;
}

void nd_staging_gather(nd_staging *staging) {
    move(staging, 0, staging->array, staging->copy, false);
}

void nd_staging_scatter(nd_staging *staging) {
    move(staging, 0, staging->array, staging->copy, true);
}

// Each axis must step past all that the axes with shorter steps cover.
bool nd_may_overlap_itself(PyArrayObject *array) {
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        npy_intp step = labs(PyArray_STRIDE(array, axis)), covered = PyArray_ITEMSIZE(array);
        for (int other = 0; other < PyArray_NDIM(array); other++)
            if (other != axis && labs(PyArray_STRIDE(array, other)) <= step)
                covered += labs(PyArray_STRIDE(array, other)) * (PyArray_DIM(array, other) - 1);
        if (PyArray_DIM(array, axis) > 1 && step < covered)
            return true;
    }
    return false;
}
