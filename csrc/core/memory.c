#include "core/memory.h"

#include "base/pages.h"
#include "core/lock.h"
#include "core/residency.h"

#include <stdlib.h>

static void destroy_memory(void *self) {
    cl_mem memory = self;
    nd_run_destructors(memory->destructors, memory);
    for (nd_mapping *mapping = memory->mappings, *older; mapping; mapping = older) {
        older = mapping->older;
        memory->root->exposures -= mapping->is_open;
        free(mapping);
    }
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
    ND_REQUIRE(!(flags & ~(cl_mem_flags)(ND_KERNEL_ACCESS | ND_HOST_ACCESS | ND_HOST_POINTER)), CL_INVALID_VALUE,
               "the memory flags %#lx have an unknown bit", flags);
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
    (*result)->starts_blank = context->is_mixed && !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR));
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

void nd_mapping_insert(nd_mapping *mapping) {
    cl_mem memory = mapping->transfer.target.memory;
    nd_lock();
    mapping->older = memory->mappings;
    mapping->is_open |= !memory->context->is_mixed;
    memory->root->exposures += mapping->is_open;
    memory->mappings = mapping;
    nd_unlock();
}

cl_int nd_mapping_add(const nd_transfer *transfer) {
    nd_mapping *mapping = malloc(sizeof *mapping);
    ND_REQUIRE_MEMORY(mapping);
    *mapping = (nd_mapping){.transfer = *transfer};
    nd_mapping_insert(mapping);
    return CL_SUCCESS;
}

cl_int nd_mapping_remove(cl_mem memory, const void *address, nd_mapping **removed) {
    nd_lock();
    nd_mapping **link = &memory->mappings;
    while (*link && nd_place_address(&(*link)->transfer.target) != address)
        link = &(*link)->older;
    nd_mapping *mapping = *link;
    if (mapping)
        *link = mapping->older;
    nd_unlock();
    ND_REQUIRE(mapping, CL_INVALID_VALUE, "the pointer is not that of a mapping of this object");
    *removed = mapping;
    // An upload may have been under way when it opened.
    if (mapping->is_open && mapping->transfer.map_flags != CL_MAP_READ)
        nd_distrust(nd_extent_of(memory), NULL);
    memory->root->exposures -= mapping->is_open;
    return CL_SUCCESS;
}

void nd_mapping_open(const nd_transfer *transfer) {
    cl_mem memory = transfer->target.memory;
    nd_lock();
    nd_mapping *oldest = NULL;
    for (nd_mapping *mapping = memory->mappings; mapping; mapping = mapping->older)
        if (!mapping->is_open && mapping->transfer.target.offset == transfer->target.offset)
            oldest = mapping;
    if (oldest) {
        oldest->is_open = true;
        memory->root->exposures++;
    }
    nd_unlock();
}

cl_uint nd_mapping_count(cl_mem memory) {
    cl_uint count = 0;
    nd_lock();
    for (const nd_mapping *mapping = memory->mappings; mapping; mapping = mapping->older)
        count++;
    nd_unlock();
    return count;
}

void nd_copy_on_host(const nd_transfer *transfer) {
    cl_device_id cpu = nd_cpu_device();
    nd_outcome unused;
    cpu->backend->submit(cpu, &(nd_command){.kind = ND_COMMAND_COPY, .transfer = *transfer}, NULL, &unused);
}

bool nd_transfer_overlaps(const nd_transfer *transfer) {
    const size_t *region = transfer->region;
    size_t width = region[0], rows = region[1] * region[2];
    if (!width || !rows)
        return false;
    uintptr_t source_end = (uintptr_t)nd_place_row(&transfer->source, region, rows - 1) + width;
    uintptr_t target_end = (uintptr_t)nd_place_row(&transfer->target, region, rows - 1) + width;
    // Rows ascend on both sides, so always step past the one that lies lower.
    for (size_t i = 0, j = 0; i < rows && j < rows;) {
        uintptr_t source = (uintptr_t)nd_place_row(&transfer->source, region, i);
        uintptr_t target = (uintptr_t)nd_place_row(&transfer->target, region, j);
        if (source >= target_end || target >= source_end)
            return false;
        if (source + width <= target)
            i++;
        else if (target + width <= source)
            j++;
        else
            return true;
    }
    return false;
}
