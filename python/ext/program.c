// A built program.
#include "dtypes.h"
#include "errors.h"

static PyObject *program_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    nd_py_context *context;
    const char *source;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "O!s#", nd_context_type, &context, &source, &size))
        return NULL;
    nd_py_program *self = (nd_py_program *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    cl_int status;
    self->handle = clCreateProgramWithSource(context->handle, 1, &source, &(size_t){(size_t)size}, &status);
    if (!nd_check(status))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void program_dealloc(nd_py_program *self) {
    if (self->handle)
        clReleaseProgram(self->handle);
    nd_free_object(self);
}

// Queries the build for `device`, or the program if that is NULL.
static cl_int ask(cl_program program, cl_device_id device, cl_uint name, size_t size, char *text, size_t *needed) {
    return device ? clGetProgramBuildInfo(program, device, name, size, text, needed)
                  : clGetProgramInfo(program, name, size, text, needed);
}

static PyObject *read_text(nd_py_program *self, cl_device_id device, cl_uint name) {
    size_t size;
    if (!nd_check(ask(self->handle, device, name, 0, NULL, &size)))
        return NULL;
    char *bytes = malloc(size);
    if (!bytes)
        return PyErr_NoMemory();
    PyObject *text = nd_check(ask(self->handle, device, name, size, bytes, NULL)) ? nd_decode(bytes, size - 1) : NULL;
    free(bytes);
    return text;
}

static PyObject *program_compile(nd_py_program *self, PyObject *arguments) {
    const char *options;
    cl_device_id device;
    nd_py_program *other = NULL;
    if (!PyArg_ParseTuple(arguments, "yO&|O!", &options, nd_convert_handle, &device, nd_program_type, &other))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    cl_int status = other ? ndrange_build_sharing(self->handle, options, other->handle)
                          : clBuildProgram(self->handle, 1, &device, options, NULL, NULL);
    PyEval_RestoreThread(thread);
    if (status != CL_BUILD_PROGRAM_FAILURE && !nd_check(status))
        return NULL;
    return Py_BuildValue("NN", PyBool_FromLong(status == CL_SUCCESS), read_text(self, device, CL_PROGRAM_BUILD_LOG));
}

static PyObject *program_kernel_names(nd_py_program *self, PyObject *Py_UNUSED(nothing)) {
    return read_text(self, NULL, CL_PROGRAM_KERNEL_NAMES);
}

static PyObject *program_dtype(nd_py_program *self, PyObject *arguments) {
    const char *name;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    const nd_type *type = ndrange_program_type(self->handle, name);
    return type ? (PyObject *)nd_dtype_of(type) : Py_NewRef(Py_None);
}

// Takes over `item`, and returns NULL if either it or `list` is NULL.
static PyObject *append(PyObject *list, PyObject *item) {
    if (list && (!item || PyList_Append(list, item) < 0))
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

static PyObject *describe_parameter(const nd_parameter *parameter) {
    nd_type_kind kind = parameter->type->kind;
    bool is_private = parameter->space == ND_SPACE_PRIVATE || parameter->space == ND_SPACE_GENERIC;
    bool is_pointer = parameter->kind == ND_PARAMETER_POINTER;
    bool is_array = kind == ND_TYPE_ARRAY || kind == ND_TYPE_POINTER || !is_private || parameter->is_const;
    bool is_number = kind != ND_TYPE_VOID && kind != ND_TYPE_ARRAY && kind != ND_TYPE_STRUCT && kind != ND_TYPE_UNION;
    return Py_BuildValue("ssNNN", parameter->name, parameter->type_name,
                         is_number ? (PyObject *)nd_dtype_of(parameter->type) : Py_NewRef(Py_None),
                         PyBool_FromLong(is_pointer), PyBool_FromLong(is_array));
}

static PyObject *describe_function(const nd_function *function) {
    PyObject *parameters = PyList_New(0);
    if (parameters && !function->is_template)
        parameters = append(parameters, describe_parameter(&function->result));
    for (size_t i = 0; parameters && i < function->parameter_count; i++)
        parameters = append(parameters, describe_parameter(&function->parameters[i]));
    return Py_BuildValue("sNNNN", function->name, parameters, PyBool_FromLong(function->is_kernel),
                         PyBool_FromLong(function->is_template), PyBool_FromLong(function->is_included));
}

static PyObject *program_functions(nd_py_program *self, PyObject *Py_UNUSED(nothing)) {
    const nd_description *description = ndrange_program_description(self->handle);
    PyObject *functions = PyList_New(0);
    for (size_t i = 0; functions && description && i < description->function_count; i++)
        functions = append(functions, describe_function(&description->functions[i]));
    return functions;
}

static PyObject *program_includes(nd_py_program *self, PyObject *Py_UNUSED(nothing)) {
    const nd_description *description = ndrange_program_description(self->handle);
    PyObject *folders = PyList_New(0), *files = folders ? PyList_New(0) : NULL;
    for (size_t i = 0; files && description && i < description->file_count; i++) {
        const nd_included_file *file = &description->files[i];
        files = append(files, Py_BuildValue("yy#", file->path, file->bytes, (Py_ssize_t)file->size));
    }
    for (size_t i = 0; files && folders && description && i < description->folder_count; i++)
        folders = append(folders, PyBytes_FromString(description->folders[i]));
    return Py_BuildValue("NN", folders, files);
}

static PyMethodDef program_methods[] = {
    {"compile", (PyCFunction)program_compile, METH_VARARGS, "Builds for a device; gives success and the log."},
    {"kernel_names", (PyCFunction)program_kernel_names, METH_NOARGS, "The kernels' names, between semicolons."},
    {"dtype", (PyCFunction)program_dtype, METH_VARARGS, "The dtype of a struct or union, or None."},
    {"functions", (PyCFunction)program_functions, METH_NOARGS, "The fields of a _description.Function for each one."},
    {"includes", (PyCFunction)program_includes, METH_NOARGS, "The folders searched, and each file's path and text."},
    {0},
};

PyType_Spec nd_program_spec = {
    .name = "ndrange._core.Program",
    .basicsize = sizeof(nd_py_program),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, program_new},
            {Py_tp_dealloc, program_dealloc},
            {Py_tp_methods, program_methods},
            {0},
        },
};
