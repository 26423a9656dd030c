#include "mapping.h"

#include "pending.h"

typedef struct {
    PyObject ob_base;
    nd_py_memory *memory;
    nd_py_queue *unmapper;
    char *address; // This is NULL unless there is something to unmap.
} mapping;

PyObject *nd_mapping_create(nd_py_memory *buffer, nd_py_queue *unmapper) {
    mapping *self = (mapping *)PyType_GenericAlloc(nd_mapping_type, 0);
    if (self) {
        self->memory = (nd_py_memory *)Py_NewRef((PyObject *)buffer);
        self->unmapper = (nd_py_queue *)Py_NewRef((PyObject *)unmapper);
    }
    return (PyObject *)self;
}

static void mapping_dealloc(mapping *self) {
    if (self->address)
        clEnqueueUnmapMemObject(self->unmapper->handle, self->memory->handle, self->address, 0, NULL, NULL);
    Py_DECREF(self->unmapper);
    Py_DECREF(self->memory);
    nd_free_object(self);
}

cl_int nd_enqueue_map(cl_command_queue queue, void *details, cl_uint wait_count, const cl_event *wait_list,
                      cl_event *event) {
    mapping *self = details;
    nd_py_memory *memory = self->memory;
    if (memory->image_type) // An image shares an array's memory.
        return nd_enqueue_marker(queue, NULL, wait_count, wait_list, event);
    cl_int status;
    self->address = clEnqueueMapBuffer(queue, memory->handle, CL_FALSE,
                                       CL_MAP_READ | (memory->read_only ? 0 : CL_MAP_WRITE | ND_MAP_SHARED), 0,
                                       memory->size, wait_count, wait_list, event, &status);
    if (self->address)
        memory->root->host = self->address - memory->offset;
    return status;
}

PyObject *nd_mapping_array(PyObject *object) {
    static max_align_t nothing;
    nd_py_memory *memory = ((mapping *)object)->memory;
    npy_intp shape[NPY_MAXDIMS];
    int axis_count = PyArray_IntpFromSequence(memory->shape, shape, NPY_MAXDIMS);
    if (axis_count < 0)
        return NULL;
    void *address = memory->size ? nd_span_of(memory).host : (void *)&nothing;
    PyObject *array =
        PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef((PyObject *)memory->dtype), axis_count, shape,
                             NULL, address, memory->read_only ? 0 : NPY_ARRAY_WRITEABLE, NULL);
    if (array && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(object)) < 0)
        Py_CLEAR(array);
    return array;
}

PyType_Spec nd_mapping_spec = {
    .name = "ndrange._core.MappedMemory",
    .basicsize = sizeof(mapping),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, mapping_dealloc}, {0}},
};
