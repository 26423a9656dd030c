// Memory for the arrays that kernels work on.
#pragma once

#include <stddef.h>

// Returns NULL for want of memory. The caller later frees `*block`. `alignment` is a power of two, at least 16.
void *nd_allocate_data(size_t size, size_t alignment, void **block);
