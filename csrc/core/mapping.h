// The regions of buffers and images that the application has mapped.
#pragma once

#include "core/memory.h"

typedef struct nd_mapping {
    LIST_ENTRY(nd_mapping) of_object, of_root;
    nd_transfer transfer;
    bool is_exclusive; // It is for writing and not ND_MAP_SHARED, so it is among its root's `writers`.
    bool is_open;      // The application may be using it, and it counts among the root's exposures.
} nd_mapping;

// Records a mapping of the transfer's target. Refuses an exclusive one that overlaps another.
cl_int nd_mapping_add(const nd_transfer *transfer, bool is_exclusive);

// Takes out a mapping at `address`, for the caller to free or to restore.
cl_int nd_mapping_remove(cl_mem memory, const void *address, nd_mapping **removed);
void nd_mapping_restore(nd_mapping *mapping);

// In a mixed context, a mapping opens only when its command runs: launches before it may still keep their data remote.
void nd_mapping_open(const nd_transfer *transfer);

cl_uint nd_mapping_count(cl_mem memory);

// Drops the mappings of an object that is being destroyed.
void nd_mappings_clear(cl_mem memory);
