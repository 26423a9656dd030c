// Memory for the arrays that kernels work on.
#pragma once

#include <stddef.h>

// Returns NULL for want of memory. The caller later frees `*block`. `alignment` is a power of two, at least 16.
void *nd_allocate_data(size_t size, size_t alignment, void **block);

// Makes such memory read as zero. Pages that the process has not used yet stay so, for whichever thread needs them.
void nd_clear_data(void *data, size_t size);

// Reserves zeroed memory that costs nothing until it is used. Returns NULL if there is no address space for it.
void *nd_reserve_pages(size_t size);
void nd_release_pages(void *pages, size_t size);
