// The base of nd.Queue: every command but the launch.
#include "dtypes.h"
#include "errors.h"
#include "mapping.h"
#include "pending.h"

static PyObject *queue_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    nd_py_context *context;
    cl_device_id device;
    int in_order, is_default;
    if (!PyArg_ParseTuple(arguments, "O!O&pp", nd_context_type, &context, nd_convert_handle, &device, &in_order,
                          &is_default))
        return NULL;
    nd_py_queue *self = (nd_py_queue *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    cl_queue_properties flags =
        (in_order ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) | (is_default ? 0 : CL_QUEUE_PROFILING_ENABLE);
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, ND_QUEUE_KEEP_OUTCOMES, CL_TRUE, 0};
    cl_int status;
    self->handle = clCreateCommandQueueWithProperties(context->handle, device, properties, &status);
    self->context = context->handle;
    self->device = device;
    self->in_order = in_order;
    self->is_default = is_default;
    if (!nd_check(status))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void queue_dealloc(nd_py_queue *self) {
    if (self->handle)
        clReleaseCommandQueue(self->handle);
    nd_free_object(self);
}

static void CL_CALLBACK move_host_bytes(void *details) {
    const nd_operand *ends = details;
    memmove(ends[0].bytes, ends[1].bytes, ends[0].size);
}

// An image shares an array's memory, so for copies it is that array.
static cl_mem buffer_of(nd_operand *operand) {
    nd_py_memory *memory = nd_operand_memory(operand);
    if (memory && memory->image_type)
        operand->bytes = memory->host;
    return memory && !memory->image_type ? memory->handle : NULL;
}

static cl_int enqueue_copy(cl_command_queue queue, void *details, cl_uint count, const cl_event *wait_list,
                           cl_event *event) {
    nd_operand *ends = details;
    cl_mem to = buffer_of(&ends[0]), from = buffer_of(&ends[1]);
    size_t size = ends[0].size;
    if (size == 0)
        return nd_enqueue_marker(queue, NULL, count, wait_list, event);
    if (to && from)
        return clEnqueueCopyBuffer(queue, from, to, 0, 0, size, count, wait_list, event);
    if (to)
        return clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, size, ends[1].bytes, count, wait_list, event);
    if (from)
        return clEnqueueReadBuffer(queue, from, CL_FALSE, 0, size, ends[0].bytes, count, wait_list, event);
    return clEnqueueNativeKernel(queue, move_host_bytes, ends, 2 * sizeof *ends, 0, NULL, NULL, count, wait_list,
                                 event);
}

static bool check_copy(PyObject *subject, const nd_operand *to, const nd_operand *from) {
    PyArray_Descr *to_dtype = nd_operand_dtype(to), *from_dtype = nd_operand_dtype(from);
    if (!PyArray_CanCastTypeTo(from_dtype, to_dtype, NPY_EQUIV_CASTING) ||
        PyDataType_ELSIZE(to_dtype) != PyDataType_ELSIZE(from_dtype))
        return nd_refuse(PyExc_TypeError, subject, "has dtype %S, but src has %S. Convert src with .astype()", to_dtype,
                         from_dtype);
    size_t item_size = (size_t)PyDataType_ELSIZE(to_dtype);
    return to->size == from->size ||
           nd_refuse(PyExc_ValueError, subject, "has %zu elements, but src has %zu. Slice the larger one",
                     to->size / item_size, from->size / item_size);
}

static PyObject *submit_named(nd_py_queue *self, const char *name, nd_py_command command, PyObject *after) {
    command.name = PyUnicode_InternFromString(name);
    PyObject *event = command.name ? nd_submit(self, &command, after) : NULL;
    Py_XDECREF(command.name);
    return event;
}

static bool open_operand(nd_operand *operand, const char *name, PyObject *object, bool written) {
    PyObject *subject = PyUnicode_FromString(name);
    bool opened = subject && nd_operand_open(operand, subject, object, (nd_need){written, true, 1});
    Py_XDECREF(subject);
    return opened;
}

static PyObject *queue_copy(nd_py_queue *self, PyObject *arguments) {
    PyObject *to, *from, *after, *event = NULL;
    if (!PyArg_ParseTuple(arguments, "OOO", &to, &from, &after))
        return NULL;
    nd_operand ends[2] = {0};
    PyObject *subject = PyUnicode_FromString("copy: dst");
    if (subject && nd_operand_open(&ends[0], subject, to, (nd_need){true, true, 1}) &&
        open_operand(&ends[1], "copy: src", from, false) && check_copy(subject, &ends[0], &ends[1])) {
        nd_operand details[2] = {ends[0], ends[1]};
        nd_py_command command = {.operands = ends, .operand_count = 2, .enqueue = enqueue_copy, .details = details};
        event = submit_named(self, "copy", command, after);
    }
    nd_operand_close(&ends[0]);
    nd_operand_close(&ends[1]);
    Py_XDECREF(subject);
    return event;
}

// Submits a command whose one operand is a Buffer.
static PyObject *submit_on_buffer(nd_py_queue *self, const char *name, nd_py_memory *buffer, bool written,
                                  nd_py_command command, PyObject *after) {
    nd_operand operand = {0};
    command.operands = &operand;
    command.operand_count = 1;
    if (buffer->size == 0)
        command.enqueue = nd_enqueue_marker;
    PyObject *event = open_operand(&operand, "the destination", (PyObject *)buffer, written)
                          ? submit_named(self, name, command, after)
                          : NULL;
    nd_operand_close(&operand);
    return event;
}

typedef struct {
    nd_py_memory *buffer;
    const char *pattern;
    Py_ssize_t pattern_size;
} fill_details;

static cl_int enqueue_fill(cl_command_queue queue, void *details, cl_uint count, const cl_event *wait_list,
                           cl_event *event) {
    const fill_details *fill = details;
    return clEnqueueFillBuffer(queue, fill->buffer->handle, fill->pattern, (size_t)fill->pattern_size, 0,
                               fill->buffer->size, count, wait_list, event);
}

static PyObject *queue_fill(nd_py_queue *self, PyObject *arguments) {
    fill_details fill;
    PyObject *after;
    if (!PyArg_ParseTuple(arguments, "O!y#O", nd_memory_type, &fill.buffer, &fill.pattern, &fill.pattern_size, &after))
        return NULL;
    return submit_on_buffer(self, "fill", fill.buffer, true, (nd_py_command){.enqueue = enqueue_fill, .details = &fill},
                            after);
}

static PyObject *queue_map(nd_py_queue *self, PyObject *arguments) {
    nd_py_memory *buffer;
    nd_py_queue *unmapper;
    PyObject *after;
    if (!PyArg_ParseTuple(arguments, "O!O!O", nd_memory_type, &buffer, nd_queue_type, &unmapper, &after))
        return NULL;
    PyObject *mapping = nd_mapping_create(buffer, unmapper);
    if (!mapping)
        return NULL;
    nd_py_command command = {.kept = mapping, .enqueue = nd_enqueue_map, .details = mapping};
    PyObject *event = submit_on_buffer(self, "map", buffer, false, command, after);
    PyObject *result = event ? Py_BuildValue("NN", nd_mapping_array(mapping), event) : NULL;
    Py_DECREF(mapping);
    return result;
}

static cl_int enqueue_barrier(cl_command_queue queue, void *Py_UNUSED(details), cl_uint count,
                              const cl_event *wait_list, cl_event *event) {
    return clEnqueueBarrierWithWaitList(queue, count, wait_list, event);
}

static PyObject *queue_marker(nd_py_queue *self, PyObject *after) {
    return submit_named(self, "marker", (nd_py_command){.enqueue = nd_enqueue_marker}, after);
}

static PyObject *queue_barrier(nd_py_queue *self, PyObject *after) {
    return submit_named(self, "barrier", (nd_py_command){.enqueue = enqueue_barrier}, after);
}

static PyObject *queue_finish(nd_py_queue *self, PyObject *Py_UNUSED(nothing)) {
    return nd_wait_for_queue(self) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef queue_methods[] = {
    {"_copy", (PyCFunction)queue_copy, METH_VARARGS, NULL},
    {"_fill", (PyCFunction)queue_fill, METH_VARARGS, NULL},
    {"_map", (PyCFunction)queue_map, METH_VARARGS, NULL},
    {"_marker", (PyCFunction)queue_marker, METH_O, NULL},
    {"_barrier", (PyCFunction)queue_barrier, METH_O, NULL},
    {"finish", (PyCFunction)queue_finish, METH_NOARGS,
     "finish($self, /)\n--\n\n"
     "Block until every command so far is over, and raise a fault that nothing has raised yet."},
    {0},
};

PyType_Spec nd_queue_spec = {
    .name = "ndrange._core.Queue",
    .basicsize = sizeof(nd_py_queue),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, queue_new},
            {Py_tp_dealloc, queue_dealloc},
            {Py_tp_methods, queue_methods},
            {0},
        },
};
