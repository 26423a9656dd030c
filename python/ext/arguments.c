// Checks a call's arguments against the kernel's signature.
#include "dtypes.h"
#include "errors.h"
#include "kernel.h"
#include "values.h"

static bool refuse_count(const nd_py_kernel *kernel, size_t given) {
    size_t count = kernel->positional_count;
    PyObject *separator = PyUnicode_FromString(", ");
    PyObject *list = separator ? PyUnicode_Join(separator, kernel->declarations) : NULL;
    if (list && given < count)
        PyErr_Format(PyExc_TypeError, "%U(%U) takes %zu argument%s, but got %zu. Add one for parameter '%s'%s",
                     kernel->name, list, count, count == 1 ? "" : "s", given, kernel->signature->parameters[given].name,
                     given + 1 < count ? " and those after it" : "");
    else if (list)
        PyErr_Format(PyExc_TypeError, "%U(%U) takes %zu argument%s, but got %zu. Sizes go by keyword, as in %s",
                     kernel->name, list, count, count == 1 ? "" : "s", given,
                     kernel->signature->is_cuda ? "grid=blocks, block=threads" : "global_size=n");
    Py_XDECREF(list);
    Py_XDECREF(separator);
    return false;
}

static bool bind_local(const nd_py_parameter *parameter, PyObject *given, nd_argument *argument) {
    if (!Py_IS_TYPE(given, nd_local_type))
        return nd_refuse_type(parameter->subject, "nd.Local(count)", given,
                              ". Local memory belongs to a work-group, so it cannot come from the host");
    size_t element_size = parameter->declared->type->size;
    *argument = (nd_argument){.kind = ND_ARGUMENT_LOCAL};
    if (__builtin_mul_overflow((size_t)((nd_py_local *)given)->count, element_size ? element_size : 1, &argument->size))
        return nd_refuse(PyExc_ValueError, parameter->subject, "cannot have as much memory as %R", given);
    return true;
}

// As in CUDA, a kernel may be given shared memory that it does not use.
static bool bind_shared(nd_bound_arguments *bound, const nd_py_kernel *kernel, PyObject *given) {
    const nd_signature *signature = kernel->signature;
    if (!signature->is_cuda)
        return nd_refuse(PyExc_TypeError, kernel->name,
                         "is OpenCL C, so it takes no shared=. Pass nd.Local(count) for a `local` pointer");
    Py_ssize_t bytes = given ? PyNumber_AsSsize_t(given, NULL) : 0;
    if (bytes < 0) {
        PyObject *kind = PyErr_Occurred() ? PyExc_TypeError : PyExc_ValueError;
        PyErr_Clear();
        return nd_refuse(kind, kernel->name, "needs a number of bytes, but got shared=%R", given);
    }
    size_t last = kernel->positional_count;
    if (last == signature->parameter_count)
        return true;
    bound->arguments[last] = (nd_argument){ND_ARGUMENT_LOCAL, .size = (size_t)bytes};
    return bytes || nd_refuse(PyExc_TypeError, kernel->name,
                              "declares `extern __shared__ %s[]`, so it needs shared=, that array's size in bytes",
                              signature->parameters[last].name);
}

static bool check_elements(const nd_py_parameter *parameter, const nd_operand *operand, PyObject *given) {
    PyArray_Descr *dtype = nd_operand_dtype(operand);
    if ((PyObject *)dtype == parameter->dtype)
        return true;
    const nd_type *type = parameter->declared->type;
    if (type->kind == ND_TYPE_SIGNED && type->size == 1 && (PyBytes_Check(given) || PyByteArray_Check(given)))
        return true;
    nd_py_memory *memory = nd_operand_memory(operand);
    if (!memory) {
        PyArrayObject *array = (PyArrayObject *)operand->object;
        return nd_check_pointee(parameter->subject, type, dtype,
                                (nd_array_shape){PyArray_DIMS(array), PyArray_NDIM(array)});
    }
    npy_intp extents[NPY_MAXDIMS];
    return nd_check_pointee(parameter->subject, type, dtype, nd_read_shape(memory->shape, extents));
}

static bool check_memory_object(const nd_py_kernel *kernel, const nd_py_parameter *parameter, nd_py_memory *memory) {
    const nd_parameter *declared = parameter->declared;
    if (memory->context != kernel->cpu_queue->context)
        return nd_refuse(PyExc_ValueError, parameter->subject,
                         "got memory of another context. Give it and the program the same context=");
    if (declared->kind == ND_PARAMETER_POINTER && memory->image_type)
        return nd_refuse(PyExc_TypeError, parameter->subject,
                         "needs an array or a Buffer, but got an Image. Pass np.asarray(image), or declare an %s",
                         memory->image_type);
    if (declared->kind == ND_PARAMETER_IMAGE && strcmp(memory->image_type, declared->base_type_name) != 0)
        return nd_refuse(PyExc_TypeError, parameter->subject,
                         "got an %s, of shape %R. An Image's channels= and layered= say how its axes are read",
                         memory->image_type, memory->shape);
    return true;
}

// Our own compiler saw no write. A `const` parameter is taken at its word for memory that could not take one.
static bool allow_for_vendor_writes(const nd_py_parameter *parameter, nd_operand *operand) {
    bool is_frozen = nd_operand_is_read_only(operand);
    operand->written = !is_frozen && !(operand->staging && nd_may_overlap_itself((PyArrayObject *)operand->object));
    return operand->written || parameter->declared->is_const ||
           nd_refuse(PyExc_ValueError, parameter->subject,
                     "may be written as the driver compiles it, but the array %s. Declare it const, or pass a .copy()",
                     is_frozen ? "is read-only" : "overlaps itself");
}

// Only a memory object can tell the device that not even a stray pointer may write it.
static bool bind_array(const nd_py_kernel *kernel, nd_operand *operand, nd_argument *argument) {
    if (!nd_operand_is_read_only(operand) || !operand->size) {
        *argument = (nd_argument){ND_ARGUMENT_HOST, .pointer = operand->bytes, .size = operand->size};
        return true;
    }
    cl_int status;
    operand->guard =
        ndrange_share(kernel->cpu_queue->context, CL_MEM_READ_ONLY, operand->size, operand->bytes, &status);
    *argument = (nd_argument){ND_ARGUMENT_MEMORY, .memory = operand->guard};
    return nd_check(status);
}

static bool bind_memory(nd_bound_arguments *bound, const nd_py_kernel *kernel, const nd_py_parameter *parameter,
                        PyObject *given, nd_argument *argument) {
    const nd_parameter *declared = parameter->declared;
    bool is_image = declared->kind == ND_PARAMETER_IMAGE;
    bool written = is_image ? declared->access != ND_ACCESS_READ_ONLY : declared->is_written;
    nd_operand *operand = &bound->operands[bound->operand_count++];
    if (!nd_operand_open(operand, parameter->subject, given,
                         (nd_need){written, bound->is_queued, parameter->alignment}))
        return false;
    if (bound->is_for_vendor && declared->may_be_written_by_vendor && !written &&
        !allow_for_vendor_writes(parameter, operand))
        return false;
    nd_py_memory *memory = nd_operand_memory(operand);
    if (memory)
        *argument = (nd_argument){ND_ARGUMENT_MEMORY, .memory = memory->handle};
    else if (!bind_array(kernel, operand, argument))
        return false;
    bound->has_staging |= operand->staging != NULL;
    bound->has_memory_objects |= memory != NULL;
    return (!memory || check_memory_object(kernel, parameter, memory)) &&
           (is_image || check_elements(parameter, operand, given));
}

static bool bind_argument(nd_bound_arguments *bound, const nd_py_kernel *kernel, size_t index, PyObject *given,
                          char *values) {
    const nd_py_parameter *parameter = &kernel->parameters[index];
    const nd_parameter *declared = parameter->declared;
    nd_argument *argument = &bound->arguments[index];
    switch (declared->kind) {
    case ND_PARAMETER_VALUE:
        *argument =
            (nd_argument){ND_ARGUMENT_VALUE, .pointer = values + parameter->value_offset, .size = declared->type->size};
        return nd_convert_value(parameter->subject, declared->type, given, argument->pointer);
    case ND_PARAMETER_SAMPLER:
        if (!PyObject_TypeCheck(given, nd_sampler_type))
            return nd_refuse_type(parameter->subject, "an nd.Sampler", given, "");
        *argument = (nd_argument){ND_ARGUMENT_SAMPLER, .sampler = ((nd_py_sampler *)given)->handle};
        return true;
    case ND_PARAMETER_IMAGE:
        if (!PyObject_TypeCheck(given, nd_memory_type) || !((nd_py_memory *)given)->image_type)
            return nd_refuse_type(parameter->subject, "an Image", given, ". Wrap an array with nd.Image(array)");
        break;
    case ND_PARAMETER_POINTER:
        if (declared->space == ND_SPACE_LOCAL)
            return bind_local(parameter, given, argument);
        if (given == Py_None) {
            *argument = (nd_argument){.kind = ND_ARGUMENT_MEMORY};
            return true;
        }
        break;
    }
    return bind_memory(bound, kernel, parameter, given, argument);
}

static const nd_py_parameter *parameter_of(const nd_bound_arguments *bound, const nd_py_kernel *kernel,
                                           size_t operand) {
    for (size_t i = 0;; i++) {
        const nd_argument *argument = &bound->arguments[i];
        bool has_operand =
            argument->kind == ND_ARGUMENT_HOST || (argument->kind == ND_ARGUMENT_MEMORY && argument->memory);
        if (has_operand && operand-- == 0)
            return &kernel->parameters[i];
    }
}

// The kernel would write a copy, so the other argument could neither see those writes nor add its own.
static bool check_staged_overlaps(const nd_bound_arguments *bound, const nd_py_kernel *kernel) {
    for (size_t i = 0; i < bound->operand_count; i++) {
        const nd_operand *staged = &bound->operands[i];
        for (size_t other = 0; staged->staging && staged->written && other < bound->operand_count; other++) {
            int overlap = other == i ? 0 : nd_operands_overlap(staged, &bound->operands[other]);
            if (overlap > 0)
                nd_refuse(PyExc_ValueError, parameter_of(bound, kernel, i)->subject,
                          "is written through a copy, because the array is not contiguous, aligned and native, and it "
                          "overlaps the one for '%s'. Pass a .copy() of one of them",
                          parameter_of(bound, kernel, other)->declared->name);
            if (overlap)
                return false;
        }
    }
    return true;
}

bool nd_bind_arguments(nd_bound_arguments *bound, const nd_py_kernel *kernel, PyObject *given, PyObject *shared) {
    size_t count = kernel->signature->parameter_count;
    char *values = bound->inline_values;
    bound->arguments = bound->inline_arguments;
    bound->operands = bound->inline_operands;
    bound->operand_count = 0;
    bound->has_staging = bound->has_memory_objects = false;
    bound->heap = NULL;
    if ((size_t)Py_SIZE(given) != kernel->positional_count)
        return refuse_count(kernel, (size_t)Py_SIZE(given));
    if (count > ND_INLINE_ARGUMENTS || kernel->value_bytes > ND_INLINE_VALUE_BYTES) {
        if (!(bound->heap = malloc(count * (sizeof(nd_argument) + sizeof(nd_operand)) + kernel->value_bytes)))
            return PyErr_NoMemory();
        bound->arguments = bound->heap;
        bound->operands = (nd_operand *)(bound->arguments + count);
        values = (char *)(bound->operands + count);
    }
    if ((shared || kernel->positional_count < count) && !bind_shared(bound, kernel, shared))
        return false;
    for (size_t i = 0; i < kernel->positional_count; i++)
        if (!bind_argument(bound, kernel, i, PyTuple_GetItem(given, (Py_ssize_t)i), values))
            return false;
    return !bound->has_staging || check_staged_overlaps(bound, kernel);
}

void nd_unbind_arguments(nd_bound_arguments *bound) {
    for (size_t i = 0; i < bound->operand_count; i++)
        nd_operand_close(&bound->operands[i]);
    if (bound->heap)
        free(bound->heap);
}
