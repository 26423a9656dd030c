#include "api/transfer.h"

#include "core/mapping.h"

#include <stdlib.h>

enum { MAX_PATTERN_SIZE = 128 };

cl_int nd_check_memory(cl_command_queue queue, cl_mem memory) {
    ND_CHECK(queue, ND_QUEUE);
    ND_CHECK(memory, ND_MEMORY);
    ND_REQUIRE(memory->context == queue->context, CL_INVALID_CONTEXT,
               "the buffer or image belongs to another context than the queue");
    return CL_SUCCESS;
}

cl_int nd_check_buffer(cl_command_queue queue, cl_mem buffer) {
    ND_TRY(nd_check_memory(queue, buffer));
    ND_REQUIRE(buffer->type == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "an image was given for a buffer");
    return CL_SUCCESS;
}

cl_int nd_buffer_place(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size, nd_place *place) {
    ND_TRY(nd_check_buffer(queue, buffer));
    ND_REQUIRE(offset <= buffer->size && size <= buffer->size - offset, CL_INVALID_VALUE,
               "%zu bytes at offset %zu do not fit in the buffer's %zu", size, offset, buffer->size);
    *place = (nd_place){.memory = buffer, .offset = offset};
    return CL_SUCCESS;
}

// Adds the offset of a point to `total`, and returns false on overflow.
static bool advance(size_t *total, const nd_place *place, size_t x, size_t y, size_t z) {
    return !__builtin_mul_overflow(y, place->row_pitch, &y) && !__builtin_mul_overflow(z, place->slice_pitch, &z) &&
           !__builtin_add_overflow(*total, x, total) && !__builtin_add_overflow(*total, y, total) &&
           !__builtin_add_overflow(*total, z, total);
}

cl_int nd_place_box(nd_place *place, const size_t origin[3], const size_t region[3]) {
    ND_REQUIRE(origin && region, CL_INVALID_VALUE, "an origin or the region is null");
    ND_REQUIRE(region[0] && region[1] && region[2], CL_INVALID_VALUE, "the region is empty in some dimension");
    place->row_pitch = place->row_pitch ? place->row_pitch : region[0];
    ND_REQUIRE(place->row_pitch >= region[0], CL_INVALID_VALUE, "the row pitch %zu is less than a row's %zu bytes",
               place->row_pitch, region[0]);
    size_t slice;
    ND_REQUIRE(!__builtin_mul_overflow(place->row_pitch, region[1], &slice), CL_INVALID_VALUE,
               "the region is too large");
    place->slice_pitch = place->slice_pitch ? place->slice_pitch : slice;
    ND_REQUIRE(place->slice_pitch >= slice, CL_INVALID_VALUE, "the slice pitch %zu is less than a slice's %zu bytes",
               place->slice_pitch, slice);
    bool fits = advance(&place->offset, place, origin[0], origin[1], origin[2]);
    size_t end = place->offset;
    fits = fits && advance(&end, place, region[0], region[1] - 1, region[2] - 1);
    ND_REQUIRE(fits && end <= (place->memory ? place->memory->size : PTRDIFF_MAX), CL_INVALID_VALUE,
               "the region reaches past the end of the memory");
    return CL_SUCCESS;
}

cl_int nd_check_map_flags(cl_map_flags flags) {
    ND_REQUIRE(flags == CL_MAP_WRITE_INVALIDATE_REGION || !(flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE)),
               CL_INVALID_VALUE, "%#lx is not a combination of map flags", flags);
    return CL_SUCCESS;
}

cl_int nd_check_migration_flags(cl_mem_migration_flags flags) {
    const cl_mem_migration_flags known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ND_REQUIRE(!(flags & ~known), CL_INVALID_VALUE, "%#lx is not a combination of migration flags", flags);
    return CL_SUCCESS;
}

cl_int nd_check_pattern(const void *pattern, size_t pattern_size, size_t offset, size_t size) {
    ND_REQUIRE(pattern && __builtin_popcountl(pattern_size) == 1 && pattern_size <= MAX_PATTERN_SIZE, CL_INVALID_VALUE,
               "a fill needs a pattern whose size is a power of two up to %d", MAX_PATTERN_SIZE);
    ND_REQUIRE(offset % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
               "a fill must start and end at multiples of the pattern's %zu bytes", pattern_size);
    return CL_SUCCESS;
}

static cl_int check_host_access(cl_mem memory, bool reads, bool writes) {
    ND_REQUIRE(!reads || !(memory->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION,
               "the object's flags forbid the host to read it");
    ND_REQUIRE(!writes || !(memory->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION,
               "the object's flags forbid the host to write it");
    return CL_SUCCESS;
}

cl_int nd_enqueue_host_copy(const nd_order *order, const nd_place *memory, const nd_place *host, const size_t region[3],
                            bool reads) {
    ND_REQUIRE(host->host, CL_INVALID_VALUE, "the host pointer is null");
    ND_TRY(check_host_access(memory->memory, reads, !reads));
    nd_transfer transfer = {
        .source = reads ? *memory : *host,
        .target = reads ? *host : *memory,
        .region = {region[0], region[1], region[2]},
    };
    return nd_enqueue(order, &(nd_command){.kind = ND_COMMAND_COPY, .transfer = transfer});
}

cl_int nd_enqueue_copy(const nd_order *order, const nd_transfer *transfer) {
    cl_mem source = transfer->source.memory, target = transfer->target.memory;
    ND_REQUIRE((source && source->root != target->root) || !nd_transfer_overlaps(transfer), CL_MEM_COPY_OVERLAP,
               "the source and the target of the copy overlap");
    return nd_enqueue(order, &(nd_command){.kind = ND_COMMAND_COPY, .transfer = *transfer});
}

cl_int nd_enqueue_fill(const nd_order *order, const nd_transfer *transfer, const void *pattern, size_t pattern_size) {
    nd_argument argument = {.kind = ND_ARGUMENT_VALUE, .pointer = (void *)pattern, .size = pattern_size};
    return nd_enqueue(order, &(nd_command){ND_COMMAND_FILL, &argument, 1, .transfer = *transfer});
}

cl_int nd_enqueue_map(const nd_order *order, const nd_transfer *transfer, void **address) {
    cl_mem memory = transfer->target.memory;
    nd_command command = {.kind = ND_COMMAND_MAP, .transfer = *transfer};
    cl_map_flags flags = command.transfer.map_flags &= ~ND_MAP_SHARED;
    bool writes = flags & ~CL_MAP_READ;
    ND_TRY(nd_check_map_flags(flags));
    ND_TRY(check_host_access(memory, flags & CL_MAP_READ, writes));
    ND_TRY(nd_mapping_add(&command.transfer, writes && !(transfer->map_flags & ND_MAP_SHARED)));
    nd_mapping *failed = NULL;
    cl_int status = nd_enqueue(order, &command);
    if (status == CL_SUCCESS)
        *address = nd_place_address(&transfer->target);
    else
        nd_mapping_remove(memory, nd_place_address(&transfer->target), &failed);
    free(failed);
    return status;
}
