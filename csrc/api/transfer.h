// The checks and commands that transfers of buffers, images and shared virtual memory have in common.
#pragma once

#include "core/memory.h"
#include "core/queue.h"

// Checks that the queue is valid, and that the object is valid and belongs to its context.
cl_int nd_check_memory(cl_command_queue queue, cl_mem memory);
cl_int nd_check_buffer(cl_command_queue queue, cl_mem buffer);

// Checks the buffer, and that the bytes lie inside it.
cl_int nd_buffer_place(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size, nd_place *place);

// Completes the pitches that are zero, and moves the place to `origin`. The box must fit in the place's buffer, or
// without one, in the address space.
cl_int nd_place_box(nd_place *place, const size_t origin[3], const size_t region[3]);

cl_int nd_check_map_flags(cl_map_flags flags);
cl_int nd_check_migration_flags(cl_mem_migration_flags flags);
cl_int nd_check_pattern(const void *pattern, size_t pattern_size, size_t offset, size_t size);

// Copies between the host and a buffer or image, if its flags let the host do that. The two sides may overlap.
cl_int nd_enqueue_host_copy(const nd_order *order, const nd_place *memory, const nd_place *host, const size_t region[3],
                            bool reads);

// Refuses sides that overlap.
cl_int nd_enqueue_copy(const nd_order *order, const nd_transfer *transfer);

// These act on the transfer's target.
cl_int nd_enqueue_fill(const nd_order *order, const nd_transfer *transfer, const void *pattern, size_t pattern_size);
cl_int nd_enqueue_map(const nd_order *order, const nd_transfer *transfer, void **address);
