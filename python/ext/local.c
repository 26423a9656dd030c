// nd.Local.
#include "extension.h"

static PyObject *local_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    Py_ssize_t count;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "n:Local", (char *[]){"count", NULL}, &count))
        return NULL;
    if (count <= 0)
        return PyErr_Format(PyExc_ValueError, "Local needs a count of at least 1, but got %zd", count);
    nd_py_local *self = (nd_py_local *)PyType_GenericAlloc(type, 0);
    if (self)
        self->count = count;
    return (PyObject *)self;
}

static PyObject *local_repr(nd_py_local *self) {
    return PyUnicode_FromFormat("ndrange.Local(%zd)", self->count);
}

static PyObject *local_reduce(nd_py_local *self, PyObject *Py_UNUSED(nothing)) {
    return Py_BuildValue("O(n)", nd_local_type, self->count);
}

static PyMemberDef local_members[] = {
    {"count", T_PYSSIZET, offsetof(nd_py_local, count), READONLY, "The number of elements."},
    {0},
};

PyType_Spec nd_local_spec = {
    .name = "ndrange.Local",
    .basicsize = sizeof(nd_py_local),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_doc, "Local(count)\n--\n\n"
                        "The argument for a `local` pointer: each work-group gets `count` elements of its type."},
            {Py_tp_new, local_new},
            {Py_tp_repr, local_repr},
            {Py_tp_methods, (PyMethodDef[]){{"__reduce__", (PyCFunction)local_reduce, METH_NOARGS, NULL}, {0}}},
            {Py_tp_members, local_members},
            {0},
        },
};
