// The contiguous, aligned, native copy through which a command sees an array that is none of these.
#pragma once

#include "extension.h"

typedef struct nd_staging nd_staging;

// Remembers the array's layout, but does not keep it alive. The result is freed with free(). Raises on failure.
nd_staging *nd_staging_create(PyArrayObject *array);

void *nd_staging_bytes(nd_staging *staging);

// These copy from the array to the copy, and back. Neither needs the GIL.
void nd_staging_gather(nd_staging *staging);
void nd_staging_scatter(nd_staging *staging);

// Returns false if no two items of the array share a byte.
bool nd_may_overlap_itself(PyArrayObject *array);
