// Converts Python objects to the arguments that kernels take by value.
#pragma once

#include "extension.h"

// Writes `type->size` bytes. `subject` begins the message of an error.
bool nd_convert_value(PyObject *subject, const nd_type *type, PyObject *value, char *bytes);
