// Arrays on the memory of DLPack objects.
#pragma once

#include "extension.h"

// The array is writable only if writes are allowed and reach the object. Raises, beginning with `subject`, unless the
// memory is on the CPU. `is_lasting` says that it will be used after the current call has returned.
PyObject *nd_import_dlpack(PyObject *subject, PyObject *object, bool is_lasting);
