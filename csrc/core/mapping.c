#include "core/mapping.h"

#include "core/lock.h"
#include "core/residency.h"

#include <stdlib.h>

static void insert(nd_mapping *mapping) {
    cl_mem memory = mapping->transfer.target.memory;
    LIST_INSERT_HEAD(&memory->mappings, mapping, of_object);
    if (mapping->is_exclusive)
        LIST_INSERT_HEAD(&memory->root->writers, mapping, of_root);
    mapping->is_open |= !memory->context->is_mixed;
    memory->root->exposures += mapping->is_open;
}

static void take_out(nd_mapping *mapping) {
    LIST_REMOVE(mapping, of_object);
    if (mapping->is_exclusive)
        LIST_REMOVE(mapping, of_root);
}

static bool overlaps_a_writer(const nd_transfer *transfer) {
    const nd_mapping *writer;
    LIST_FOREACH (writer, &transfer->target.memory->root->writers, of_root)
        if (nd_boxes_overlap(&transfer->target, transfer->region, &writer->transfer.target, writer->transfer.region))
            return true;
    return false;
}

cl_int nd_mapping_add(const nd_transfer *transfer, bool is_exclusive) {
    nd_mapping *mapping = malloc(sizeof *mapping);
    ND_REQUIRE_MEMORY(mapping);
    *mapping = (nd_mapping){.transfer = *transfer, .is_exclusive = is_exclusive};
    nd_lock();
    bool is_allowed = !is_exclusive || !overlaps_a_writer(transfer);
    if (is_allowed)
        insert(mapping);
    else
        free(mapping);
    nd_unlock();
    ND_REQUIRE(is_allowed, CL_INVALID_OPERATION, "the region overlaps one that is already mapped for writing");
    return CL_SUCCESS;
}

// Mappings at one address cannot be told apart. An exclusive one goes first, so that it never bars a later one wrongly.
static nd_mapping *find(cl_mem memory, const void *address) {
    nd_mapping *mapping;
    LIST_FOREACH (mapping, &memory->root->writers, of_root)
        if (mapping->transfer.target.memory == memory && nd_place_address(&mapping->transfer.target) == address)
            return mapping;
    LIST_FOREACH (mapping, &memory->mappings, of_object)
        if (nd_place_address(&mapping->transfer.target) == address)
            return mapping;
    return NULL;
}

cl_int nd_mapping_remove(cl_mem memory, const void *address, nd_mapping **removed) {
    nd_lock();
    nd_mapping *mapping = find(memory, address);
    if (mapping)
        take_out(mapping);
    nd_unlock();
    ND_REQUIRE(mapping, CL_INVALID_VALUE, "the pointer is not that of a mapping of this object");
    *removed = mapping;
    // An upload may have been under way when the mapping opened.
    if (mapping->is_open && mapping->transfer.map_flags != CL_MAP_READ)
        nd_distrust(nd_extent_of(memory), NULL);
    memory->root->exposures -= mapping->is_open;
    return CL_SUCCESS;
}

void nd_mapping_restore(nd_mapping *mapping) {
    nd_lock();
    insert(mapping);
    nd_unlock();
}

void nd_mapping_open(const nd_transfer *transfer) {
    cl_mem memory = transfer->target.memory;
    nd_lock();
    nd_mapping *mapping, *oldest = NULL;
    LIST_FOREACH (mapping, &memory->mappings, of_object)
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
    const nd_mapping *mapping;
    nd_lock();
    LIST_FOREACH (mapping, &memory->mappings, of_object)
        count++;
    nd_unlock();
    return count;
}

void nd_mappings_clear(cl_mem memory) {
    if (LIST_EMPTY(&memory->mappings))
        return;
    nd_lock();
    for (nd_mapping *mapping = LIST_FIRST(&memory->mappings), *next; mapping; mapping = next) {
        next = LIST_NEXT(mapping, of_object);
        take_out(mapping);
        memory->root->exposures -= mapping->is_open;
        free(mapping);
    }
    nd_unlock();
}
