// A launch's sizes and offset.
#include "errors.h"
#include "kernel.h"

typedef struct {
    cl_uint count; // This is 0 if the keyword was not given.
    size_t values[3];
} sizes;

static bool parse_size(PyObject *kernel, const char *keyword, PyObject *whole, PyObject *item, size_t *size) {
    Py_ssize_t value = PyLong_CheckExact(item) ? PyLong_AsSsize_t(item) : PyNumber_AsSsize_t(item, PyExc_OverflowError);
    *size = (size_t)value;
    if (value >= 0)
        return true;
    bool is_integer = !PyErr_Occurred() || PyErr_ExceptionMatches(PyExc_OverflowError);
    PyErr_Clear();
    if (is_integer)
        return nd_refuse(PyExc_ValueError, kernel, "needs sizes from 0 to 2**63 - 1, but got %s=%R", keyword, whole);
    return nd_refuse(PyExc_TypeError, kernel, "needs an int or a tuple of ints, but got %s=%R%s", keyword, whole,
                     PyFloat_Check(item) || PyArray_IsScalar(item, Floating) ? ". Divide with //, or use int()"
                     : PyArray_Check(item)                                   ? ". Pass its .size, or a tuple()"
                                                                             : "");
}

static bool parse_sizes(PyObject *kernel, const char *keyword, PyObject *given, sizes *result) {
    *result = (sizes){0, {1, 1, 1}};
    if (!given)
        return true;
    if (PyLong_CheckExact(given) || !(PyTuple_Check(given) || PyList_Check(given))) {
        result->count = 1;
        return parse_size(kernel, keyword, given, given, &result->values[0]);
    }
    Py_ssize_t count = PySequence_Size(given);
    if (count < 1 || count > 3)
        return nd_refuse(PyExc_ValueError, kernel, "needs 1 to 3 dimensions, but got %s=%R", keyword, given);
    result->count = (cl_uint)count;
    bool parsed = true;
    for (Py_ssize_t i = 0; parsed && i < count; i++) {
        PyObject *item = PySequence_GetItem(given, i);
        parsed = item && parse_size(kernel, keyword, given, item, &result->values[i]);
        Py_XDECREF(item);
    }
    return parsed;
}

typedef struct {
    char text[72];
} spelling;

// Spells the sizes as the user would type them.
static spelling spell(cl_uint count, const size_t *values) {
    spelling result;
    if (count == 1)
        (void)snprintf(result.text, sizeof result.text, "%zu", values[0]);
    else if (count == 2)
        (void)snprintf(result.text, sizeof result.text, "(%zu, %zu)", values[0], values[1]);
    else
        (void)snprintf(result.text, sizeof result.text, "(%zu, %zu, %zu)", values[0], values[1], values[2]);
    return result;
}

static bool parse_grid(PyObject *kernel, const nd_keywords *keywords, sizes *global, sizes *local) {
    if (keywords->global_size || keywords->local_size || !keywords->grid || !keywords->block)
        return nd_refuse(PyExc_TypeError, kernel,
                         "needs either grid= and block=, or global_size= and perhaps local_size=");
    if (!parse_sizes(kernel, "grid", keywords->grid, global) || !parse_sizes(kernel, "block", keywords->block, local))
        return false;
    global->count = local->count = global->count > local->count ? global->count : local->count;
    for (cl_uint i = 0; i < global->count; i++)
        if (__builtin_mul_overflow(global->values[i], local->values[i], &global->values[i]))
            return nd_refuse(PyExc_ValueError, kernel, "cannot run grid=%R times block=%R work-items", keywords->grid,
                             keywords->block);
    return true;
}

static bool check_dimensions(PyObject *kernel, const char *keyword, const sizes *given, const sizes *global) {
    return given->count == 0 || given->count == global->count ||
           nd_refuse(PyExc_ValueError, kernel, "needs as many dimensions in %s=%s as in global_size=%s", keyword,
                     spell(given->count, given->values).text, spell(global->count, global->values).text);
}

// A kernel whose work-items cooperate is written for whole groups of a size that its caller knows.
static bool refuse_uneven(const nd_py_kernel *kernel, const sizes *global, const sizes *local) {
    static const size_t usual[3][3] = {{256}, {16, 16}, {8, 8, 4}};
    size_t divisor[3] = {0}, padded[3] = {0};
    const size_t *wanted = local->count ? local->values : usual[global->count - 1];
    for (cl_uint i = 0; i < global->count; i++) {
        for (divisor[i] = wanted[i] < 1024 ? wanted[i] : 1024; global->values[i] % divisor[i];)
            divisor[i]--;
        padded[i] = (global->values[i] + wanted[i] - 1) / wanted[i] * wanted[i];
    }
    const char *reason = kernel->signature->uses_local_memory ? "local memory" : "barriers or group functions";
    spelling global_text = spell(global->count, global->values), wanted_text = spell(global->count, wanted),
             divisor_text = spell(global->count, divisor), padded_text = spell(global->count, padded);
    if (!local->count)
        return nd_refuse(PyExc_ValueError, kernel->name,
                         "uses %s, so it needs a local size that divides global_size=%s, such as local_size=%s. "
                         "With uneven=True the device chooses one",
                         reason, global_text.text, divisor_text.text);
    bool is_fixed = kernel->signature->required_local_size[0];
    return nd_refuse(PyExc_ValueError, kernel->name,
                     "uses %s, so its local size %s must divide global_size=%s. Use %s%s%sglobal_size=%s with a guard "
                     "in the kernel. uneven=True allows a smaller last group",
                     reason, wanted_text.text, global_text.text,
                     is_fixed ? "" : "local_size=", is_fixed ? "" : divisor_text.text, is_fixed ? "" : ", or ",
                     padded_text.text);
}

static bool check_local_size(const nd_py_kernel *kernel, PyObject *uneven, const sizes *global, sizes *local) {
    const nd_signature *signature = kernel->signature;
    if (!local->count && signature->required_local_size[0]) {
        local->count = global->count;
        memcpy(local->values, signature->required_local_size, sizeof local->values);
    }
    bool divides = local->count > 0, is_empty = false;
    for (cl_uint i = 0; i < global->count; i++) {
        if (local->values[i] == 0)
            return nd_refuse(PyExc_ValueError, kernel->name,
                             "needs at least 1 work-item in a group, but the local size is %s",
                             spell(local->count, local->values).text);
        is_empty |= global->values[i] == 0;
        divides = divides && global->values[i] % local->values[i] == 0;
    }
    if (divides || is_empty || !(signature->uses_barriers || signature->uses_local_memory))
        return true;
    int allowed = uneven ? PyObject_IsTrue(uneven) : 0;
    return allowed ? allowed > 0 : refuse_uneven(kernel, global, local);
}

bool nd_parse_range(const nd_py_kernel *kernel, const nd_keywords *keywords, nd_launch *launch) {
    PyObject *name = kernel->name;
    sizes global = {0}, local = {0}, offset;
    if (keywords->grid || keywords->block) {
        if (!parse_grid(name, keywords, &global, &local))
            return false;
    } else if (!keywords->global_size && kernel->signature->is_cuda) {
        return nd_refuse(PyExc_TypeError, name,
                         "needs grid=, the number of blocks, and block=, the number of threads in each");
    } else if (!keywords->global_size) {
        return nd_refuse(PyExc_TypeError, name,
                         "needs global_size=, the number of work-items, such as global_size=x.size");
    } else if (!parse_sizes(name, "global_size", keywords->global_size, &global) ||
               !parse_sizes(name, "local_size", keywords->local_size, &local) ||
               !check_dimensions(name, "local_size", &local, &global)) {
        return false;
    }
    if (!parse_sizes(name, "offset", keywords->offset, &offset) ||
        !check_dimensions(name, "offset", &offset, &global) ||
        !check_local_size(kernel, keywords->uneven, &global, &local))
        return false;
    launch->dimensions = global.count;
    for (cl_uint i = 0; i < global.count; i++) {
        launch->global_size[i] = global.values[i];
        launch->local_size[i] = local.count ? local.values[i] : 0;
        launch->offset[i] = offset.count ? offset.values[i] : 0;
    }
    return true;
}
