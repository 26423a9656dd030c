// The base of nd.Sampler.
#include "errors.h"

static PyObject *sampler_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    nd_py_context *context;
    int normalized;
    cl_uint addressing, filter;
    if (!PyArg_ParseTuple(arguments, "O!pII", nd_context_type, &context, &normalized, &addressing, &filter))
        return NULL;
    nd_py_sampler *self = (nd_py_sampler *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    cl_sampler_properties properties[] = {CL_SAMPLER_NORMALIZED_COORDS,
                                          normalized,
                                          CL_SAMPLER_ADDRESSING_MODE,
                                          addressing,
                                          CL_SAMPLER_FILTER_MODE,
                                          filter,
                                          0};
    cl_int status;
    self->handle = clCreateSamplerWithProperties(context->handle, properties, &status);
    if (!nd_check(status))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void sampler_dealloc(nd_py_sampler *self) {
    if (self->handle)
        clReleaseSampler(self->handle);
    nd_free_object(self);
}

PyType_Spec nd_sampler_spec = {
    .name = "ndrange._core.Sampler",
    .basicsize = sizeof(nd_py_sampler),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){{Py_tp_new, sampler_new}, {Py_tp_dealloc, sampler_dealloc}, {0}},
};
