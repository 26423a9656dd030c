// Where the bytes of a buffer or image are valid: on the host, on remote devices, or on several of them.
#pragma once

#include "core/remote.h"

// An extent is some bytes of a root. A root that is an image is always taken whole.
typedef struct {
    cl_mem root;
    size_t start, end;
} nd_extent;

nd_extent nd_extent_within(cl_mem memory, size_t offset, size_t size);

static inline nd_extent nd_extent_of(cl_mem memory) {
    return nd_extent_within(memory, 0, memory->size);
}

// Returns false while the application may touch the host's bytes between commands, or if the root is too large for the
// device. Commands must then work from the host's bytes, and leave their results there.
bool nd_may_reside(cl_mem memory, cl_device_id device);

// Below, a NULL `device` is the host.

// Makes the bytes valid there, moving only those that are not.
cl_int nd_bring(nd_extent extent, cl_device_id device);

// Notes that the bytes are, or are about to be, written there, so that they are valid nowhere else.
cl_int nd_claim(nd_extent extent, cl_device_id device);

// Brings the bytes to the host if it `reads` them, and claims them for it if it `writes` them.
cl_int nd_use_on_host(nd_extent extent, bool reads, bool writes);

// Stops counting on the device's bytes, or with NULL on any device's, wherever the host has them too.
void nd_distrust(nd_extent extent, cl_device_id device);

// Finds the device's copy of the root, and makes one if need be.
cl_int nd_replica_of(cl_mem root, cl_device_id device, nd_replica **replica);

// Returns the device's copy of the root if the bytes are valid in it, and else NULL.
nd_replica *nd_valid_replica(nd_extent extent, cl_device_id device);

// Returns a device that has all of the bytes while the host has none of them, or NULL.
cl_device_id nd_sole_holder(nd_extent extent);

void nd_residency_destroy(cl_mem root);
