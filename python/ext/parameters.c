// What a kernel works out once about its parameters, so that a call need not.
#include "dtypes.h"
#include "kernel.h"

// Spells a declaration up to its name, such as "global const float *".
static PyObject *spell_type(const nd_parameter *declared, bool is_cuda) {
    static const char *const spaces[] = {[ND_SPACE_GLOBAL] = "global ",
                                         [ND_SPACE_CONSTANT] = "constant ",
                                         [ND_SPACE_LOCAL] = "local ",
                                         [ND_SPACE_PRIVATE] = "",
                                         [ND_SPACE_GENERIC] = ""};
    static const char *const accesses[] = {[ND_ACCESS_NONE] = "",
                                           [ND_ACCESS_READ_ONLY] = "read_only ",
                                           [ND_ACCESS_WRITE_ONLY] = "write_only ",
                                           [ND_ACCESS_READ_WRITE] = "read_write "};
    if (declared->kind != ND_PARAMETER_POINTER)
        return PyUnicode_FromFormat("%s%s", accesses[declared->access], declared->type_name);
    size_t length = strlen(declared->type_name);
    bool has_star = length > 0 && declared->type_name[length - 1] == '*';
    PyObject *pointee = PyUnicode_FromStringAndSize(declared->type_name, (Py_ssize_t)(length - has_star));
    if (!pointee)
        return NULL;
    bool is_const = declared->is_const && declared->space != ND_SPACE_CONSTANT;
    const char *space = !is_cuda                               ? spaces[declared->space]
                        : declared->space == ND_SPACE_CONSTANT ? "__constant__ "
                                                               : "";
    PyObject *type = PyUnicode_FromFormat("%s%s%U%s", space, is_const ? "const " : "", pointee, has_star ? " *" : "");
    Py_DECREF(pointee);
    return type;
}

static bool describe_parameter(nd_py_kernel *kernel, size_t index) {
    nd_py_parameter *parameter = &kernel->parameters[index];
    const nd_parameter *declared = parameter->declared = &kernel->signature->parameters[index];
    PyObject *type = spell_type(declared, kernel->signature->is_cuda);
    if (!type)
        return false;
    const char *gap = PyUnicode_ReadChar(type, PyUnicode_GetLength(type) - 1) == '*' ? "" : " ";
    PyObject *declaration = PyUnicode_FromFormat("%U%s%s", type, gap, declared->name);
    if (declaration && PyTuple_SetItem(kernel->declarations, (Py_ssize_t)index, declaration) == 0)
        parameter->subject = PyUnicode_FromFormat("%U: parameter '%s' (%U)", kernel->name, declared->name, type);
    Py_DECREF(type);
    if (!parameter->subject)
        return false;

    parameter->alignment = 1;
    if (declared->kind == ND_PARAMETER_VALUE) {
        parameter->value_offset = kernel->value_bytes;
        kernel->value_bytes += (declared->type->size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    } else if (declared->kind == ND_PARAMETER_POINTER) {
        nd_type_kind kind = declared->type->kind;
        parameter->alignment = nd_scalar_alignment(declared->type);
        if (kind == ND_TYPE_SIGNED || kind == ND_TYPE_UNSIGNED || kind == ND_TYPE_FLOAT)
            return (parameter->dtype = (PyObject *)nd_dtype_of(declared->type)) != NULL;
    }
    return true;
}

bool nd_describe_parameters(nd_py_kernel *kernel) {
    const nd_signature *signature = kernel->signature;
    size_t count = signature->parameter_count;
    count -= signature->is_cuda && count && signature->parameters[count - 1].space == ND_SPACE_LOCAL;
    kernel->positional_count = count;
    if (!(kernel->declarations = PyTuple_New((Py_ssize_t)count)))
        return false;
    if (!(kernel->parameters = calloc(count + 1, sizeof *kernel->parameters)))
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++)
        if (!describe_parameter(kernel, i))
            return false;
    return true;
}
