// A buffer's memory as the host sees it.
#pragma once

#include "extension.h"

// The result stands for one mapping of `buffer`, which it undoes on `unmapper` when the last view goes.
PyObject *nd_mapping_create(nd_py_memory *buffer, nd_py_queue *unmapper);

// This is the `enqueue` of a command whose details are a mapping.
cl_int nd_enqueue_map(cl_command_queue queue, void *mapping, cl_uint wait_count, const cl_event *wait_list,
                      cl_event *event);

// Returns an ndarray on the mapped memory, which keeps the mapping alive.
PyObject *nd_mapping_array(PyObject *mapping);
