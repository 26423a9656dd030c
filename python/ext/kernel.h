// A kernel, and the three parts of a call: its keywords, its range and its arguments.
#pragma once

#include "operands.h"

typedef struct {
    const nd_parameter *declared;
    PyObject *subject;   // This begins its errors, as in "saxpy: parameter 'x' (global const float *)".
    PyObject *dtype;     // An array of this type needs no further check. It may be NULL.
    size_t alignment;    // An array must have this alignment.
    size_t value_offset; // Its value lies here in the block of values.
} nd_py_parameter;

typedef struct {
    PyObject ob_base;
    cl_kernel handle;
    const nd_signature *signature;
    PyObject *name;
    PyObject *declarations; // This tuple has a text for each parameter, such as "global const float *x".
    nd_py_queue *cpu_queue; // This belongs to the program's context.
    nd_py_parameter *parameters;
    size_t value_bytes;
    size_t positional_count; // This counts all parameters but CUDA's dynamic shared memory.
} nd_py_kernel;

#define ND_KEYWORDS(X)                                                                                                 \
    X(global_size) X(local_size) X(queue) X(device) X(after) X(offset) X(grid) X(block) X(shared) X(uneven) X(debug)

// The references are borrowed, and are NULL where the keyword is absent or None.
typedef struct {
#define ND_KEYWORD_FIELD(name) PyObject *name;
    ND_KEYWORDS(ND_KEYWORD_FIELD)
} nd_keywords;

bool nd_intern_keywords(void);

// Fills the dimensions, offset and sizes of `launch`, which are zero to begin with.
bool nd_parse_range(const nd_py_kernel *kernel, const nd_keywords *keywords, nd_launch *launch);

enum { ND_INLINE_ARGUMENTS = 24, ND_INLINE_VALUE_BYTES = 512 };

// This lies on the stack, and needs the heap only for a kernel with unusually many or large parameters.
typedef struct {
    nd_argument *arguments;
    nd_operand *operands;
    size_t operand_count;
    bool is_for_vendor, is_queued; // The caller sets these before binding.
    bool has_staging, has_memory_objects;
    void *heap;
    nd_argument inline_arguments[ND_INLINE_ARGUMENTS];
    nd_operand inline_operands[ND_INLINE_ARGUMENTS];
    _Alignas(max_align_t) char inline_values[ND_INLINE_VALUE_BYTES];
} nd_bound_arguments;

bool nd_describe_parameters(nd_py_kernel *kernel);

// Checks and converts a tuple of arguments, and `shared=` or NULL. The caller unbinds, whether or not this succeeds.
bool nd_bind_arguments(nd_bound_arguments *bound, const nd_py_kernel *kernel, PyObject *given, PyObject *shared);
void nd_unbind_arguments(nd_bound_arguments *bound);

// Calls the kernel, completing `launch`, whose inspection is set. A trace or an explanation is always waited for.
PyObject *nd_call_kernel(nd_py_kernel *kernel, PyObject *arguments, PyObject *keywords, nd_launch *launch);

// inspection.c
PyObject *nd_explain_kernel(nd_py_kernel *kernel, PyObject *arguments);
PyObject *nd_trace_kernel(nd_py_kernel *kernel, PyObject *arguments);
