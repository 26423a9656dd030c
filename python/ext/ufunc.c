// A numpy.ufunc whose loops are launches. _ufunc.py writes their kernels.
#include "errors.h"
#include "kernel.h"
#include "signals.h"

#include <numpy/ufuncobject.h>

#include <fenv.h>

enum { MOST_OPERANDS = 32, ARGUMENTS_PER_STRIDED_OPERAND = 3 };
enum { WARNED_FLAGS = FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID };

// One overload. Its kernels' parameters are:
//   dense: a pointer for each operand, then a mask of the inputs that are one repeated value;
//   strided: a pointer, a start and a step in bytes for each operand;
//   serial: the same, then the count, for one work-item.
typedef struct {
    const nd_py_kernel *dense, *strided, *serial;
    int input_count, operand_count;
} overload;

typedef struct {
    char *begin, *end;
} extent;

// NumPy goes on calling a loop that has raised, and looks for the exception only at the end.
static _Thread_local bool may_have_raised;

static bool has_raised(void) {
    if (may_have_raised) {
        PyGILState_STATE state = PyGILState_Ensure();
        may_have_raised = PyErr_Occurred();
        PyGILState_Release(state);
    }
    return may_have_raised;
}

static bool is_interrupted(void *Py_UNUSED(context)) {
    if (!may_have_raised && nd_handles_signals()) {
        PyGILState_STATE state = PyGILState_Ensure();
        may_have_raised = PyErr_CheckSignals() < 0;
        PyGILState_Release(state);
    }
    return may_have_raised;
}

static void run(const nd_py_kernel *kernel, const nd_argument *arguments, npy_intp work_items) {
    nd_launch launch = {.kernel = kernel->handle,
                        .arguments = arguments,
                        .argument_count = (cl_uint)kernel->signature->parameter_count,
                        .dimensions = 1,
                        .global_size = {(size_t)work_items}};
    nd_outcome outcome;
    // NumPy would warn of floating-point flags, which idle lanes and the compiler set too, and other threads do not.
    // Clearing a flag is slow and testing one is not, so only those that the launch raised are cleared.
    int unraised = WARNED_FLAGS & ~fetestexcept(WARNED_FLAGS);
    cl_int status = ndrange_run(kernel->cpu_queue->handle, &launch, &(nd_poll){is_interrupted, NULL}, &outcome);
    int raised = fetestexcept(unraised);
    if (raised)
        feclearexcept(raised);
    if (status == CL_SUCCESS && !nd_has_news(&outcome))
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    may_have_raised = !nd_raise_outcome(status, &outcome, 0);
    PyGILState_Release(state);
}

// `reduce` and `accumulate` pass an output that is the next element's input.
static bool elements_depend(const overload *self, const extent *extents, const npy_intp *steps) {
    for (int out = self->input_count; out < self->operand_count; out++)
        for (int other = 0; other < self->operand_count; other++) {
            extent a = extents[out], b = extents[other];
            bool is_in_step = a.begin == b.begin && a.end == b.end && steps[out] == steps[other] && steps[out] != 0;
            if (a.begin < b.end && b.begin < a.end && !is_in_step)
                return true;
        }
    return false;
}

static nd_argument memory_argument(extent memory) {
    return (nd_argument){ND_ARGUMENT_HOST, .pointer = memory.begin, .size = (size_t)(memory.end - memory.begin)};
}

static nd_argument value_argument(const npy_intp *value) {
    return (nd_argument){ND_ARGUMENT_VALUE, .pointer = (void *)value, .size = sizeof *value};
}

static void loop(char **operands, const npy_intp *dimensions, const npy_intp *steps, void *data) {
    const overload *self = data;
    npy_intp count = dimensions[0], repeated = 0, starts[MOST_OPERANDS];
    if (count == 0 || has_raised())
        return;
    extent extents[MOST_OPERANDS];
    bool is_dense = true;
    for (int i = 0; i < self->operand_count; i++) {
        npy_intp size = (npy_intp)self->dense->signature->parameters[i].type->size, last = (count - 1) * steps[i];
        extents[i] = (extent){operands[i] + (last < 0 ? last : 0), operands[i] + (last < 0 ? 0 : last) + size};
        starts[i] = operands[i] - extents[i].begin;
        repeated |= (npy_intp)(steps[i] == 0) << i;
        is_dense &= last == 0 || steps[i] == size;
    }
    bool is_serial = count > 1 && elements_depend(self, extents, steps);
    nd_argument arguments[ARGUMENTS_PER_STRIDED_OPERAND * MOST_OPERANDS + 1], *next = arguments;
    is_dense &= !is_serial;
    for (int i = 0; i < self->operand_count; i++) {
        *next++ = memory_argument(extents[i]);
        if (!is_dense) {
            *next++ = value_argument(&starts[i]);
            *next++ = value_argument(&steps[i]);
        }
    }
    *next = value_argument(is_dense ? &repeated : &count);
    run(is_dense ? self->dense : is_serial ? self->serial : self->strided, arguments, is_serial ? 1 : count);
}

// Resolves the types as NumPy does, and lists the overloads when none fits.
static int resolve_types(PyUFuncObject *ufunc, NPY_CASTING casting, PyArrayObject **operands, PyObject *wanted,
                         PyArray_Descr **resolved) {
    if (PyUFunc_DefaultTypeResolver(ufunc, casting, operands, wanted, resolved) == 0)
        return 0;
    nd_report report = {0};
    nd_report_catch(&report);
    Py_XDECREF(PyObject_CallMethod(
        report.first, "add_note", "N",
        PyUnicode_FromFormat("%s\nConvert the inputs with .astype(), pass dtype=, or add an overload", ufunc->doc)));
    PyErr_Clear();
    nd_report_raise(&report);
    return -1;
}

static PyObject *make_ufunc(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name, *doc, *types;
    Py_ssize_t type_count;
    int input_count;
    PyObject *kernels, *identity, *recipe;
    if (!PyArg_ParseTuple(arguments, "ssy#O!iOO", &name, &doc, &types, &type_count, &PyTuple_Type, &kernels,
                          &input_count, &identity, &recipe))
        return NULL;
    int count = (int)PyTuple_Size(kernels), operand_count = count ? (int)type_count / count : 0;
    if (operand_count > MOST_OPERANDS)
        return PyErr_Format(PyExc_ValueError, "a ufunc has at most %d inputs and outputs", MOST_OPERANDS);
    size_t bytes = (size_t)count * (sizeof(overload) + sizeof(void *) + sizeof(PyUFuncGenericFunction));
    PyObject *tables = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)bytes);
    PyObject *kept = Py_BuildValue("OON", recipe, arguments, tables);
    if (!kept)
        return NULL;
    overload *overloads = (overload *)PyByteArray_AsString(tables);
    void **data = (void **)(overloads + count);
    PyUFuncGenericFunction *loops = (PyUFuncGenericFunction *)(data + count);
    bool are_kernels = true;
    for (int i = 0; are_kernels && i < count; i++) {
        overload *each = data[i] = &overloads[i];
        *each = (overload){.input_count = input_count, .operand_count = operand_count};
        loops[i] = loop;
        are_kernels = PyArg_ParseTuple(PyTuple_GetItem(kernels, i), "O!O!O!", nd_kernel_type, &each->dense,
                                       nd_kernel_type, &each->strided, nd_kernel_type, &each->serial);
    }
    PyObject *made =
        !are_kernels ? NULL
                     : PyUFunc_FromFuncAndDataAndSignatureAndIdentity(
                           loops, data, types, count, input_count, operand_count - input_count,
                           identity == Py_None ? PyUFunc_None : PyUFunc_IdentityValue, name, doc, 0, NULL, identity);
    if (made) {
        ((PyUFuncObject *)made)->obj = Py_NewRef(kept); // This keeps alive everything that the ufunc points into.
        ((PyUFuncObject *)made)->type_resolver = resolve_types;
    }
    Py_DECREF(kept);
    return made;
}

static PyObject *ufunc_recipe(PyObject *Py_UNUSED(module), PyObject *given) {
    const PyUFuncObject *ufunc = (PyUFuncObject *)given;
    bool is_ours = PyObject_TypeCheck(given, &PyUFunc_Type) && ufunc->type_resolver == resolve_types;
    return Py_NewRef(is_ours ? PyTuple_GetItem(ufunc->obj, 0) : Py_None);
}

bool nd_add_ufunc_functions(PyObject *module) {
    static PyMethodDef functions[] = {
        {"make_ufunc", make_ufunc, METH_VARARGS, "Makes a numpy.ufunc from three kernels for each overload."},
        {"ufunc_recipe", ufunc_recipe, METH_O, "What make_ufunc was given to keep; None for any other ufunc."},
        {0},
    };
    return _import_umath() == 0 && PyModule_AddFunctions(module, functions) == 0;
}
