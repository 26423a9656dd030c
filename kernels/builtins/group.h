// The work-group as one row of work-items.
#pragma once

#include "generic.h"

ND_HELPER uint nd_group_size(void) {
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

// Waits for the work-items of the sub-group that take the same path, and returns them as a bit each.
ND_HELPER uint nd_converge(void) {
    return __nd_sub_group_barrier(ND_BARRIER_CONVERGED, UINT_MAX);
}

ND_HELPER size_t nd_linear_id(size_t x, size_t y, size_t z) {
    return (z * get_local_size(1) + y) * get_local_size(0) + x;
}
