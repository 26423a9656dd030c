#include "core/memory.h"

#include "core/mapping.h"
#include "core/residency.h"
#include "host/pages.h"

#include <stdlib.h>

static void destroy_memory(void *self) {
    cl_mem memory = self;
    nd_run_destructors(memory->destructors, memory);
    nd_mappings_clear(memory);
    if (memory->residency)
        nd_residency_destroy(memory);
    free(memory->block);
    nd_release(memory->parent);
    nd_release(memory->context);
}

static cl_int new_memory(cl_context context, cl_mem_object_type type, cl_mem_flags flags, size_t size, cl_mem *result) {
    cl_mem memory = malloc(sizeof *memory);
    ND_REQUIRE_MEMORY(memory);
    *memory = (struct _cl_mem){
        .object = ND_OBJECT(ND_MEMORY, destroy_memory),
        .context = nd_retain(context),
        .type = type,
        .flags = flags,
        .size = size,
        .root = memory,
    };
    *result = memory;
    return CL_SUCCESS;
}

cl_int nd_memory_check_flags(cl_mem_flags flags) {
    ND_REQUIRE(!(flags & ~(cl_mem_flags)(ND_KERNEL_ACCESS | ND_HOST_ACCESS | ND_HOST_POINTER | ND_MEM_UNCLEARED)),
               CL_INVALID_VALUE, "the memory flags %#lx have an unknown bit", flags);
    ND_REQUIRE(__builtin_popcountl(flags & ND_KERNEL_ACCESS) <= 1 && __builtin_popcountl(flags & ND_HOST_ACCESS) <= 1,
               CL_INVALID_VALUE, "the memory flags name more than one kind of access");
    ND_REQUIRE(!(flags & CL_MEM_USE_HOST_PTR) || (flags & ND_HOST_POINTER) == CL_MEM_USE_HOST_PTR, CL_INVALID_VALUE,
               "CL_MEM_USE_HOST_PTR excludes CL_MEM_ALLOC_HOST_PTR and CL_MEM_COPY_HOST_PTR");
    return CL_SUCCESS;
}

cl_int nd_memory_check_properties(const cl_mem_properties *properties) {
    ND_REQUIRE(!properties || !*properties, CL_INVALID_PROPERTY, "buffers and images have no properties");
    return CL_SUCCESS;
}

cl_int nd_memory_create(cl_context context, cl_mem_object_type type, cl_mem_flags flags, size_t size, void *host,
                        cl_mem *result) {
    ND_TRY(nd_memory_check_flags(flags));
    ND_REQUIRE(!host == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)), CL_INVALID_HOST_PTR,
               "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and neither without the other");
    void *block = NULL;
    if (!(flags & CL_MEM_USE_HOST_PTR))
        host = nd_allocate_data(size, ND_ALIGNMENT, &block);
    ND_REQUIRE(host, CL_MEM_OBJECT_ALLOCATION_FAILURE, "%zu bytes could not be allocated", size);
    cl_int status = new_memory(context, type, flags ? flags : CL_MEM_READ_WRITE, size, result);
    if (status != CL_SUCCESS) {
        free(block);
        return status;
    }
    (*result)->host = host;
    (*result)->block = block;
    if (!(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))) {
        if (!(flags & ND_MEM_UNCLEARED))
            nd_clear_data(host, size);
        (*result)->starts_blank = context->is_mixed && type == CL_MEM_OBJECT_BUFFER;
    }
    return CL_SUCCESS;
}

cl_int nd_memory_derive(cl_mem parent, cl_mem_object_type type, cl_mem_flags flags, size_t offset, size_t size,
                        cl_mem *result) {
    ND_TRY(nd_memory_check_flags(flags));
    ND_REQUIRE(!(flags & ND_HOST_POINTER), CL_INVALID_VALUE,
               "an object made from another takes its host pointer flags from that one");
    flags |= parent->flags & ((flags & ND_KERNEL_ACCESS ? 0 : ND_KERNEL_ACCESS) |
                              (flags & ND_HOST_ACCESS ? 0 : ND_HOST_ACCESS) | ND_HOST_POINTER);
    cl_mem_flags lost = parent->flags & ~flags;
    ND_REQUIRE(!(lost & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) &&
                   (!(lost & ND_HOST_ACCESS) || flags & CL_MEM_HOST_NO_ACCESS),
               CL_INVALID_VALUE, "the flags allow access that the parent's do not");
    ND_REQUIRE(offset <= parent->size && size <= parent->size - offset, CL_INVALID_VALUE,
               "%zu bytes at offset %zu do not fit in the parent's %zu", size, offset, parent->size);
    ND_TRY(new_memory(parent->context, type, flags, size, result));
    cl_mem memory = *result;
    memory->host = parent->host + offset;
    memory->root = parent->root;
    memory->is_svm = parent->is_svm;
    // A view of a view hangs on the outer one's parent, so that slicing again and again keeps no chain alive.
    bool skips = type == CL_MEM_OBJECT_BUFFER && parent->parent;
    memory->parent = nd_retain(skips ? parent->parent : parent);
    memory->offset = skips ? parent->offset + offset : offset;
    return CL_SUCCESS;
}

void nd_copy_on_host(const nd_transfer *transfer) {
    cl_device_id cpu = nd_cpu_device();
    nd_outcome unused;
    cpu->backend->submit(cpu, &(nd_command){.kind = ND_COMMAND_COPY, .transfer = *transfer}, NULL, &unused);
}

bool nd_boxes_overlap(const nd_place *a, const size_t a_region[3], const nd_place *b, const size_t b_region[3]) {
    size_t a_rows = a_region[1] * a_region[2], b_rows = b_region[1] * b_region[2];
    if (!a_region[0] || !b_region[0])
        return false;
    uintptr_t a_end = (uintptr_t)nd_place_row(a, a_region, a_rows - 1) + a_region[0];
    uintptr_t b_end = (uintptr_t)nd_place_row(b, b_region, b_rows - 1) + b_region[0];
    // Rows ascend on both sides, so always step past the one that lies lower.
    for (size_t i = 0, j = 0; i < a_rows && j < b_rows;) {
        uintptr_t a_row = (uintptr_t)nd_place_row(a, a_region, i), b_row = (uintptr_t)nd_place_row(b, b_region, j);
        if (a_row >= b_end || b_row >= a_end)
            return false;
        if (a_row + a_region[0] <= b_row)
            i++;
        else if (b_row + b_region[0] <= a_row)
            j++;
        else
            return true;
    }
    return false;
}
