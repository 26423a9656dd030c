// The platform, its devices and contexts.
#include "errors.h"

int nd_convert_handle(PyObject *object, void *handle) {
    *(void **)handle = PyLong_AsVoidPtr(object);
    return !PyErr_Occurred();
}

static cl_int platform_handle(cl_platform_id *platform) {
    return clGetDeviceInfo(ndrange_cpu_device(), CL_DEVICE_PLATFORM, sizeof *platform, platform, NULL);
}

// Queries `device`, or the platform if that is NULL.
static cl_int ask(cl_device_id device, cl_uint name, size_t size, void *answer, size_t *needed) {
    if (device)
        return clGetDeviceInfo(device, name, size, answer, needed);
    cl_platform_id platform;
    cl_int status = platform_handle(&platform);
    return status == CL_SUCCESS ? clGetPlatformInfo(platform, name, size, answer, needed) : status;
}

static PyObject *info(PyObject *Py_UNUSED(module), PyObject *arguments) {
    cl_uint name;
    cl_device_id device = NULL;
    size_t size;
    if (!PyArg_ParseTuple(arguments, "I|O&", &name, nd_convert_handle, &device) ||
        !nd_check(ask(device, name, 0, NULL, &size)))
        return NULL;
    PyObject *answer = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (answer && !nd_check(ask(device, name, size, PyBytes_AsString(answer), NULL)))
        Py_CLEAR(answer);
    return answer;
}

static PyObject *cpu_device(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    return PyLong_FromVoidPtr(ndrange_cpu_device());
}

static PyObject *all_devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    PyThreadState *thread = PyEval_SaveThread(); // Loading drivers is slow.
    cl_uint count = ndrange_all_devices(0, NULL);
    PyEval_RestoreThread(thread);
    PyObject *handles = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(count * sizeof(cl_device_id)));
    if (handles)
        ndrange_all_devices(count, (cl_device_id *)PyBytes_AsString(handles));
    return handles;
}

static PyObject *driver_problems(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    return PyUnicode_DecodeFSDefault(ndrange_driver_problems());
}

PyMethodDef nd_platform_functions[] = {
    {"info", info, METH_VARARGS, "The bytes of a property of a device, or without one, of the platform."},
    {"cpu_device", cpu_device, METH_NOARGS, "The handle of ndrange's own device."},
    {"all_devices", all_devices, METH_NOARGS, "The bytes of every device's handle."},
    {"driver_problems", driver_problems, METH_NOARGS, "A line for each driver that gave no device."},
    {0},
};

static PyObject *context_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    cl_device_id device;
    if (!PyArg_ParseTuple(arguments, "O&", nd_convert_handle, &device))
        return NULL;
    nd_py_context *self = (nd_py_context *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    cl_int status;
    self->handle = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    if (!nd_check(status))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void context_dealloc(nd_py_context *self) {
    if (self->handle)
        clReleaseContext(self->handle);
    nd_free_object(self);
}

static PyObject *context_add_device(nd_py_context *self, PyObject *handle) {
    cl_device_id device;
    if (!nd_convert_handle(handle, &device) || !nd_check(ndrange_add_device(self->handle, device)))
        return NULL;
    return Py_NewRef(Py_None);
}

PyType_Spec nd_context_spec = {
    .name = "ndrange._core.Context",
    .basicsize = sizeof(nd_py_context),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, context_new},
            {Py_tp_dealloc, context_dealloc},
            {Py_tp_methods, (PyMethodDef[]){{"_add_device", (PyCFunction)context_add_device, METH_O, NULL}, {0}}},
            {0},
        },
};
