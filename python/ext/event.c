// nd.Event, and the base of nd.UserEvent.
#include "errors.h"
#include "pending.h"

static PyObject *user_event_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    nd_py_context *context;
    if (type == nd_event_type)
        return PyErr_Format(PyExc_TypeError, "events come from commands; nd.UserEvent() makes one that you complete");
    if (!PyArg_ParseTuple(arguments, "O!", nd_context_type, &context))
        return NULL;
    nd_py_event *self = (nd_py_event *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    cl_int status;
    self->state = ND_COMMAND_SETTLED;
    self->handle = clCreateUserEvent(context->handle, &status);
    if (!nd_check(status) || !(self->name = PyUnicode_FromString("user event")))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void event_dealloc(nd_py_event *self) {
    for (size_t i = 0; i < self->operand_count; i++)
        nd_operand_close(&self->operands[i]);
    free(self->operands);
    if (self->handle)
        clReleaseEvent(self->handle);
    if (self->command)
        clReleaseEvent(self->command);
    Py_XDECREF((PyObject *)self->queue);
    Py_XDECREF(self->name);
    Py_XDECREF(self->after);
    Py_XDECREF(self->kept);
    nd_free_object(self);
}

static PyObject *event_wait(nd_py_event *self, PyObject *Py_UNUSED(nothing)) {
    return nd_wait_for_event(self) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *event_set_status(nd_py_event *self, PyObject *arguments) {
    cl_int status;
    if (!PyArg_ParseTuple(arguments, "i", &status))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    status = clSetUserEventStatus(self->handle, status);
    PyEval_RestoreThread(thread);
    return nd_check(status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *event_done(nd_py_event *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(nd_event_status(self->handle) <= CL_COMPLETE);
}

static const char *status_name(const nd_py_event *self) {
    static const char *const names[] = {
        [CL_COMPLETE] = "complete", [CL_RUNNING] = "running", [CL_SUBMITTED] = "submitted", [CL_QUEUED] = "queued"};
    cl_int status = nd_event_status(self->handle);
    if (status > CL_COMPLETE && self->command && nd_event_status(self->command) <= CL_RUNNING)
        status = CL_RUNNING;
    return status < 0 ? "failed" : names[status];
}

static PyObject *event_status(nd_py_event *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(status_name(self));
}

static bool read_times(nd_py_event *self, cl_ulong times[4]) {
    if (!self->command)
        return nd_refuse(nd_error, self->name, "has no times, because it is not a command");
    bool read = nd_wait_for_event(self);
    for (cl_uint i = 0; read && i < 4; i++)
        read = nd_check(
            clGetEventProfilingInfo(self->command, CL_PROFILING_COMMAND_QUEUED + i, sizeof *times, &times[i], NULL));
    return read;
}

static PyObject *event_times(nd_py_event *self, void *Py_UNUSED(closure)) {
    cl_ulong times[4];
    return read_times(self, times) ? Py_BuildValue("kkkk", times[0], times[1], times[2], times[3]) : NULL;
}

static PyObject *event_duration(nd_py_event *self, void *Py_UNUSED(closure)) {
    cl_ulong times[4];
    return read_times(self, times) ? PyFloat_FromDouble((double)(times[3] - times[2]) * 1e-9) : NULL;
}

static PyObject *event_repr(nd_py_event *self) {
    // Unlike `duration`, this neither waits nor raises the command's fault.
    cl_ulong start, end;
    char took[48] = "";
    if (self->command && nd_event_status(self->handle) == CL_COMPLETE &&
        clGetEventProfilingInfo(self->command, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) == CL_SUCCESS &&
        clGetEventProfilingInfo(self->command, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) == CL_SUCCESS)
        PyOS_snprintf(took, sizeof took, " in %lu.%03lu ms", (end - start) / 1000000, (end - start) / 1000 % 1000);
    return PyUnicode_FromFormat("<ndrange.Event %U: %s%s>", self->name, status_name(self), took);
}

static PyMethodDef event_methods[] = {
    {"wait", (PyCFunction)event_wait, METH_NOARGS,
     "wait($self, /)\n--\n\n"
     "Block until the command is over. Raise its fault, or that of a command it waited for, if nothing has yet."},
    {"_set_status", (PyCFunction)event_set_status, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef event_properties[] = {
    {"done", (getter)event_done, NULL, "Whether the command has completed or failed. Does not wait.", NULL},
    {"status", (getter)event_status, NULL, "'queued', 'submitted', 'running', 'complete' or 'failed'.", NULL},
    {"duration", (getter)event_duration, NULL, "The seconds for which the command ran. Waits for it.", NULL},
    {"times", (getter)event_times, NULL,
     "When the command was queued, submitted, started and ended, in nanoseconds. Waits for it.", NULL},
    {0},
};

static PyMemberDef event_members[] = {
    {"name", T_OBJECT, offsetof(nd_py_event, name), READONLY, "The kernel's name, or the kind of command."},
    {"_dimensions", T_UINT, offsetof(nd_py_event, dimensions), READONLY, "Of a kernel's range; else 0."},
    {"queue", T_OBJECT, offsetof(nd_py_event, queue), READONLY, "The command's queue; None for a user event."},
    {0},
};

PyType_Spec nd_event_spec = {
    .name = "ndrange.Event",
    .basicsize = sizeof(nd_py_event),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots =
        (PyType_Slot[]){
            {Py_tp_doc, "A command in a queue. The command keeps its arrays alive, with or without this object."},
            {Py_tp_new, user_event_new},
            {Py_tp_dealloc, event_dealloc},
            {Py_tp_repr, event_repr},
            {Py_tp_methods, event_methods},
            {Py_tp_getset, event_properties},
            {Py_tp_members, event_members},
            {0},
        },
};
