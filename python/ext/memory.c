// The base of nd.Buffer and nd.Image.
#include "dtypes.h"
#include "errors.h"
#include "pending.h"

static nd_py_memory *memory_create(PyObject *type, cl_context context, PyArray_Descr *dtype, PyObject *shape,
                                   size_t size) {
    nd_py_memory *self = (nd_py_memory *)PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (self) {
        self->context = context;
        self->root = self;
        self->dtype = (PyArray_Descr *)Py_NewRef((PyObject *)dtype);
        self->shape = Py_NewRef(shape);
        self->size = size;
    }
    return self;
}

static void memory_dealloc(nd_py_memory *self) {
    if (self->handle)
        clReleaseMemObject(self->handle);
    if (self->root != self)
        Py_DECREF(self->root);
    Py_XDECREF(self->pin);
    Py_XDECREF(self->array);
    Py_DECREF(self->dtype);
    Py_DECREF(self->shape);
    nd_free_object(self);
}

static PyObject *finish_creating(nd_py_memory *self, cl_int status) {
    if (!nd_check(status))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static cl_mem_flags access_of(const nd_py_memory *self) {
    return self->read_only ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
}

// The buffer uses the host's memory if `self->host` is set.
static PyObject *create_buffer(nd_py_memory *self, cl_mem_flags flags) {
    cl_int status;
    if (self->size > 0) {
        self->handle = self->host ? ndrange_share(self->context, flags, self->size, self->host, &status)
                                  : clCreateBuffer(self->context, flags, self->size, NULL, &status);
        return finish_creating(self, status);
    }
    // Only a view may be empty.
    cl_mem byte = clCreateBuffer(self->context, 0, 1, NULL, &status);
    if (byte) {
        self->handle = ndrange_create_view(byte, 0, 0, 0, &status);
        clReleaseMemObject(byte);
    }
    return finish_creating(self, status);
}

static PyObject *memory_allocate(PyObject *type, PyObject *arguments) {
    nd_py_context *context;
    PyArray_Descr *dtype;
    PyObject *shape;
    Py_ssize_t size;
    int is_cleared;
    if (!PyArg_ParseTuple(arguments, "O!O!O!np", nd_context_type, &context, &PyArrayDescr_Type, &dtype, &PyTuple_Type,
                          &shape, &size, &is_cleared))
        return NULL;
    nd_py_memory *self = memory_create(type, context->handle, dtype, shape, (size_t)size);
    return self ? create_buffer(self, is_cleared ? 0 : ND_MEM_UNCLEARED) : NULL;
}

static nd_py_memory *memory_on_array(PyObject *type, nd_py_context *context, PyArrayObject *array) {
    const char *flaw = !PyArray_IS_C_CONTIGUOUS(array)       ? "is not contiguous in C order"
                       : nd_is_swapped(PyArray_DESCR(array)) ? "is not in native byte order"
                       : !PyArray_ISALIGNED(array)           ? "is not aligned"
                                                             : NULL;
    if (flaw) {
        PyErr_Format(PyExc_ValueError,
                     "cannot share the memory of an array that %s. Pass it to the kernel as it is, or share a copy",
                     flaw);
        return NULL;
    }
    PyObject *shape = PyArray_IntTupleFromIntp(PyArray_NDIM(array), PyArray_DIMS(array));
    if (!shape)
        return NULL;
    nd_py_memory *self =
        memory_create(type, context->handle, PyArray_DESCR(array), shape, (size_t)PyArray_NBYTES(array));
    Py_DECREF(shape);
    if (!self)
        return NULL;
    self->array = Py_NewRef((PyObject *)array);
    self->host = PyArray_DATA(array);
    self->read_only = !PyArray_ISWRITEABLE(array);
    if (!(self->pin = nd_pin_array(self->array)))
        Py_CLEAR(self);
    return self;
}

static PyObject *memory_share(PyObject *type, PyObject *arguments) {
    nd_py_context *context;
    PyArrayObject *array;
    if (!PyArg_ParseTuple(arguments, "O!O!", nd_context_type, &context, &PyArray_Type, &array))
        return NULL;
    nd_py_memory *self = memory_on_array(type, context, array);
    return self ? create_buffer(self, access_of(self)) : NULL;
}

static PyObject *memory_share_as_image(PyObject *type, PyObject *arguments) {
    static const struct {
        const char *name;
        cl_mem_object_type type;
    } kinds[] = {{"image1d_t", CL_MEM_OBJECT_IMAGE1D},
                 {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
                 {"image3d_t", CL_MEM_OBJECT_IMAGE3D},
                 {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
                 {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY}};
    nd_py_context *context;
    PyArrayObject *array;
    cl_image_format format;
    cl_image_desc image = {0};
    if (!PyArg_ParseTuple(arguments, "O!O!II(kkk)k", nd_context_type, &context, &PyArray_Type, &array,
                          &format.image_channel_order, &format.image_channel_data_type, &image.image_width,
                          &image.image_height, &image.image_depth, &image.image_array_size))
        return NULL;
    nd_py_memory *self = memory_on_array(type, context, array);
    if (!self)
        return NULL;
    size_t kind =
        image.image_array_size ? 3 + (image.image_height > 0) : (image.image_height > 0) + (image.image_depth > 0);
    image.image_type = kinds[kind].type;
    self->image_type = kinds[kind].name;
    cl_int status;
    self->handle =
        clCreateImage(self->context, access_of(self) | CL_MEM_USE_HOST_PTR, &format, &image, self->host, &status);
    // NumPy needs no mapping to use its own memory.
    return finish_creating(self, self->handle ? ndrange_expose(self->handle) : status);
}

static PyObject *memory_slice(nd_py_memory *self, PyObject *arguments) {
    size_t offset, size;
    PyArray_Descr *dtype;
    PyObject *shape;
    if (!PyArg_ParseTuple(arguments, "kO!O!k", &offset, &PyArrayDescr_Type, &dtype, &PyTuple_Type, &shape, &size))
        return NULL;
    nd_py_memory *slice = memory_create((PyObject *)Py_TYPE((PyObject *)self), self->context, dtype, shape, size);
    if (!slice)
        return NULL;
    slice->root = (nd_py_memory *)Py_NewRef((PyObject *)self->root);
    slice->offset = self->offset + offset;
    slice->read_only = self->read_only;
    cl_int status;
    slice->handle = ndrange_create_view(self->root->handle, 0, slice->offset, size, &status);
    return finish_creating(slice, status);
}

static PyObject *memory_wait(nd_py_memory *self, PyObject *arguments) {
    int written;
    nd_py_span span = nd_span_of(self);
    return PyArg_ParseTuple(arguments, "p", &written) && nd_wait_for_span(&span, written) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *memory_import_array(PyObject *Py_UNUSED(nothing), PyObject *arguments) {
    PyObject *subject, *object;
    int is_lasting = true;
    if (!PyArg_ParseTuple(arguments, "UO|p", &subject, &object, &is_lasting))
        return NULL;
    return (PyObject *)nd_import_array(subject, object, is_lasting);
}

// `_export()` gives an ndarray, and either None or a better format than the array's own, which lives as long as it.
static int memory_get_buffer(PyObject *self, Py_buffer *view, int flags) {
    view->obj = NULL;
    PyObject *exported = PyObject_CallMethod(self, "_export", NULL), *array, *format;
    bool failed =
        !exported || !PyArg_ParseTuple(exported, "OO", &array, &format) || PyObject_GetBuffer(array, view, flags) < 0;
    if (!failed && view->format && PyBytes_Check(format))
        view->format = PyBytes_AsString(format);
    Py_XDECREF(exported);
    return failed ? -1 : 0;
}

static PyObject *memory_image_type(nd_py_memory *self, void *Py_UNUSED(closure)) {
    return Py_BuildValue("z", self->image_type);
}

static PyMethodDef memory_methods[] = {
    {"_allocate", memory_allocate, METH_VARARGS | METH_CLASS, NULL},
    {"_share", memory_share, METH_VARARGS | METH_CLASS, NULL},
    {"_share_as_image", memory_share_as_image, METH_VARARGS | METH_CLASS, NULL},
    {"_import_array", memory_import_array, METH_VARARGS | METH_STATIC, NULL},
    {"_slice", (PyCFunction)memory_slice, METH_VARARGS, NULL},
    {"_wait", (PyCFunction)memory_wait, METH_VARARGS, NULL},
    {0},
};

static PyMemberDef memory_members[] = {
    {"dtype", T_OBJECT, offsetof(nd_py_memory, dtype), READONLY, "The type of the elements."},
    {"shape", T_OBJECT, offsetof(nd_py_memory, shape), READONLY, "The extents, as for a NumPy array."},
    {"nbytes", T_ULONG, offsetof(nd_py_memory, size), READONLY, "The size in bytes."},
    {"read_only", T_BOOL, offsetof(nd_py_memory, read_only), READONLY, "Whether it shares a read-only array."},
    {0},
};

PyType_Spec nd_memory_spec = {
    .name = "ndrange._core.Memory",
    .basicsize = sizeof(nd_py_memory),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots =
        (PyType_Slot[]){
            {Py_tp_dealloc, memory_dealloc},
            {Py_tp_methods, memory_methods},
            {Py_tp_members, memory_members},
            {Py_tp_getset, (PyGetSetDef[]){{"_image_type", (getter)memory_image_type, NULL, NULL, NULL}, {0}}},
            {Py_bf_getbuffer, memory_get_buffer},
            {0},
        },
};
