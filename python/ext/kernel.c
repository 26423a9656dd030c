// The base of nd.Kernel: the launch.
#include "kernel.h"

#include "errors.h"
#include "pending.h"
#include "signals.h"

static struct {
    const char *text;
    size_t offset;
    PyObject *interned;
} keyword_table[] = {
#define KEYWORD_ENTRY(name) {#name, offsetof(nd_keywords, name), NULL},
    ND_KEYWORDS(KEYWORD_ENTRY)};

enum { KEYWORD_COUNT = sizeof keyword_table / sizeof *keyword_table };

bool nd_intern_keywords(void) {
    for (size_t i = 0; i < KEYWORD_COUNT; i++)
        if (!(keyword_table[i].interned = PyUnicode_InternFromString(keyword_table[i].text)))
            return false;
    return true;
}

static size_t find_keyword(PyObject *key) {
    size_t i = 0;
    while (i < KEYWORD_COUNT && keyword_table[i].interned != key)
        i++;
    if (i < KEYWORD_COUNT)
        return i;
    for (i = 0; i < KEYWORD_COUNT && PyUnicode_CompareWithASCIIString(key, keyword_table[i].text) != 0;)
        i++;
    return i;
}

static bool parse_keywords(const nd_py_kernel *self, PyObject *given, nd_keywords *keywords) {
#define KEYWORD_TEXT(name) " " #name "="
    PyObject *key, *value;
    for (Py_ssize_t position = 0; given && PyDict_Next(given, &position, &key, &value);) {
        size_t index = find_keyword(key);
        if (index == KEYWORD_COUNT)
            return nd_refuse(PyExc_TypeError, self->name,
                             "has no keyword %R. Its own arguments go by position, and the keywords are%s", key,
                             ND_KEYWORDS(KEYWORD_TEXT));
        if (value != Py_None)
            *(PyObject **)((char *)keywords + keyword_table[index].offset) = value;
    }
    return true;
}

// Returns a new reference. Anything unusual is left to `_choose_queue`.
static nd_py_queue *choose_queue(nd_py_kernel *self, const nd_keywords *keywords) {
    PyObject *device = keywords->device, *queue = keywords->queue;
    if (!queue && (!device || (PyUnicode_Check(device) && PyUnicode_CompareWithASCIIString(device, "cpu") == 0)))
        return (nd_py_queue *)Py_NewRef((PyObject *)self->cpu_queue);
    if (!device && PyObject_TypeCheck(queue, nd_queue_type) &&
        ((nd_py_queue *)queue)->context == self->cpu_queue->context)
        return (nd_py_queue *)Py_NewRef(queue);
    queue = PyObject_CallMethod((PyObject *)self, "_choose_queue", "OO", device ? device : Py_None,
                                queue ? queue : Py_None);
    if (queue && !PyObject_TypeCheck(queue, nd_queue_type)) {
        nd_refuse_type(self->name, "a Queue", queue, "");
        Py_CLEAR(queue);
    }
    return (nd_py_queue *)queue;
}

static bool is_empty(const nd_launch *launch) {
    for (cl_uint i = 0; i < launch->dimensions; i++)
        if (launch->global_size[i] == 0)
            return true;
    return false;
}

static cl_int enqueue_launch(cl_command_queue queue, void *launch, cl_uint wait_count, const cl_event *wait_list,
                             cl_event *event) {
    return ndrange_enqueue(queue, launch, wait_count, wait_list, event);
}

static PyObject *submit(nd_py_kernel *self, nd_py_queue *queue, nd_launch *launch, nd_bound_arguments *bound,
                        PyObject *after) {
    nd_py_command command = {.name = self->name, .enqueue = nd_enqueue_marker};
    if (!is_empty(launch))
        command = (nd_py_command){.name = self->name,
                                  .operands = bound->operands,
                                  .operand_count = bound->operand_count,
                                  .dimensions = launch->dimensions,
                                  .enqueue = enqueue_launch,
                                  .details = launch};
    return nd_submit(queue, &command, after);
}

static bool wait_for_memory_objects(const nd_bound_arguments *bound) {
    for (size_t i = 0; bound->has_memory_objects && i < bound->operand_count; i++) {
        const nd_operand *operand = &bound->operands[i];
        if (nd_operand_memory(operand) && !nd_wait_for_span(&operand->span, operand->written))
            return false;
    }
    return true;
}

static bool run(nd_py_queue *queue, const nd_launch *launch, const nd_bound_arguments *bound, PyObject *after) {
    if ((after && !nd_wait_for_events(after)) || !wait_for_memory_objects(bound))
        return false;
    if (is_empty(launch))
        return true;
    nd_waiter waiter;
    nd_outcome outcome;
    const nd_poll *poll = nd_begin_wait(&waiter);
    if (bound->has_staging)
        nd_gather_operands(bound->operands, bound->operand_count);
    cl_int status = ndrange_run(queue->handle, launch, poll, &outcome);
    if (bound->has_staging && status == CL_SUCCESS)
        nd_scatter_operands(bound->operands, bound->operand_count);
    nd_end_wait(&waiter);
    return (status == CL_SUCCESS && !waiter.raised && !nd_has_news(&outcome)) ||
           nd_raise_outcome(status, &outcome, launch->dimensions);
}

PyObject *nd_call_kernel(nd_py_kernel *self, PyObject *arguments, PyObject *given_keywords, nd_launch *launch) {
    nd_keywords keywords = {0};
    if (!parse_keywords(self, given_keywords, &keywords))
        return NULL;
    int debug = keywords.debug ? PyObject_IsTrue(keywords.debug) : 0;
    if (debug < 0)
        return NULL;
    launch->inspection.debug = debug;
    nd_py_queue *queue = choose_queue(self, &keywords);
    if (!queue)
        return NULL;
    PyObject *result = NULL;
    nd_bound_arguments bound;
    bound.is_for_vendor = queue->device != self->cpu_queue->device;
    bound.is_queued = keywords.queue && !launch->inspection.trace && !launch->inspection.explanation;
    launch->kernel = self->handle;
    launch->argument_count = (cl_uint)self->signature->parameter_count;
    if (nd_bind_arguments(&bound, self, arguments, keywords.shared) && nd_parse_range(self, &keywords, launch)) {
        launch->arguments = bound.arguments;
        if (bound.is_queued)
            result = submit(self, queue, launch, &bound, keywords.after);
        else if (run(queue, launch, &bound, keywords.after))
            result = Py_NewRef(Py_None);
    }
    nd_unbind_arguments(&bound);
    Py_DECREF(queue);
    return result;
}

static PyObject *kernel_call(nd_py_kernel *self, PyObject *arguments, PyObject *keywords) {
    return nd_call_kernel(self, arguments, keywords, &(nd_launch){0});
}

static PyObject *kernel_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    nd_py_program *program;
    const char *name;
    PyObject *queue;
    if (!PyArg_ParseTuple(arguments, "O!sO!", nd_program_type, &program, &name, nd_queue_type, &queue))
        return NULL;
    nd_py_kernel *self = (nd_py_kernel *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    cl_int status;
    self->cpu_queue = (nd_py_queue *)Py_NewRef(queue);
    self->handle = clCreateKernel(program->handle, name, &status);
    if (nd_check(status)) {
        self->signature = ndrange_kernel_signature(self->handle);
        self->name = PyUnicode_FromString(name);
    }
    if (!self->name || !nd_describe_parameters(self))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static void kernel_dealloc(nd_py_kernel *self) {
    for (size_t i = 0; self->parameters && i < self->signature->parameter_count; i++) {
        Py_XDECREF(self->parameters[i].subject);
        Py_XDECREF(self->parameters[i].dtype);
    }
    free(self->parameters);
    if (self->handle)
        clReleaseKernel(self->handle);
    Py_XDECREF(self->name);
    Py_XDECREF(self->declarations);
    Py_DECREF(self->cpu_queue);
    nd_free_object(self);
}

static PyMemberDef kernel_members[] = {
    {"name", T_OBJECT, offsetof(nd_py_kernel, name), READONLY, "The kernel's name in the source."},
    {"parameters", T_OBJECT, offsetof(nd_py_kernel, declarations), READONLY, "The declaration of each parameter."},
    {0},
};

static PyMethodDef kernel_methods[] = {
    {"_explain", (PyCFunction)nd_explain_kernel, METH_VARARGS, NULL},
    {"_trace", (PyCFunction)nd_trace_kernel, METH_VARARGS, NULL},
    {0},
};

PyType_Spec nd_kernel_spec = {
    .name = "ndrange._core.Kernel",
    .basicsize = sizeof(nd_py_kernel),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, kernel_new},
            {Py_tp_dealloc, kernel_dealloc},
            {Py_tp_call, kernel_call},
            {Py_tp_methods, kernel_methods},
            {Py_tp_members, kernel_members},
            {0},
        },
};
