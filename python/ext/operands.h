// The memory that a command reads or writes: an array of any kind, a Buffer or an Image.
#pragma once

#include "staging.h"

// A span says where memory lies. It outlives the memory, so that a later view can find the command that went wrong
// there.
typedef struct {
    const void *root; // This identifies a Buffer's or Image's allocation, and is NULL for an array.
    size_t offset;    // The span starts here within the root.
    char *host;       // This is the lowest address, or NULL if that is not known.
    size_t size;
} nd_py_span;

typedef struct {
    PyObject *object; // This is an owned ndarray, or an owned Memory if `span.root` is set.
    PyObject *pin;    // This is owned, or NULL.
    nd_staging *staging;
    cl_mem guard; // This is an owned read-only buffer on `bytes`, or NULL.
    void *bytes;  // This points to an array's data, or to its staged copy.
    size_t size;
    nd_py_span span;
    bool written;
} nd_operand;

// A command asks this of its memory.
typedef struct {
    bool written;
    bool is_lasting;  // The command goes on after the call returns.
    size_t alignment; // An array that lacks this, or is not contiguous and native, is staged.
} nd_need;

// Wraps `object` without a copy. Raises, beginning with `subject`, unless it is memory that may be used so.
bool nd_operand_open(nd_operand *operand, PyObject *subject, PyObject *object, nd_need need);

// Drops all but the span. Needs the GIL, and may run any Python code.
void nd_operand_close(nd_operand *operand);

static inline nd_py_memory *nd_operand_memory(const nd_operand *operand) {
    return operand->span.root ? (nd_py_memory *)operand->object : NULL;
}

static inline bool nd_operand_is_read_only(const nd_operand *operand) {
    nd_py_memory *memory = nd_operand_memory(operand);
    return memory ? memory->read_only : !PyArray_ISWRITEABLE((PyArrayObject *)operand->object);
}

PyArray_Descr *nd_operand_dtype(const nd_operand *operand);

// Of the operands that are staged, all are gathered, and the written ones are scattered. Neither needs the GIL.
void nd_gather_operands(const nd_operand *operands, size_t count);
void nd_scatter_operands(const nd_operand *operands, size_t count);

// Returns 1 if the two have a byte in common, 0 if not, and -1 after an error.
int nd_operands_overlap(const nd_operand *a, const nd_operand *b);

nd_py_span nd_span_of(const nd_py_memory *memory);
bool nd_spans_overlap(const nd_py_span *a, const nd_py_span *b);

// Returns an ndarray on the memory of an ndarray, a buffer-protocol object or a CPU DLPack object.
PyArrayObject *nd_import_array(PyObject *subject, PyObject *object, bool is_lasting);

// While the result lives, NumPy will not resize the array that owns this one's memory, even with `refcheck=False`.
PyObject *nd_pin_array(PyObject *array);
