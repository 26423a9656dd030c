// The zero-terminated lists of names and values that objects are created with.
#pragma once

#include "core/error.h"

enum { ND_MAX_PROPERTIES = 4 };

// The list is kept as it was given, since queries return it. `count` includes the terminator, and is 0 for a null list.
typedef struct {
    cl_properties items[2 * ND_MAX_PROPERTIES + 1];
    size_t count;
} nd_properties;

// Refuses with `code` a name that is repeated, or is not among the at most ND_MAX_PROPERTIES zero-terminated `known`.
cl_int nd_properties_read(nd_properties *properties, const cl_properties *list, const cl_properties *known,
                          cl_int code);

cl_properties nd_properties_get(const nd_properties *properties, cl_properties name, cl_properties otherwise);
