// The work-group as one row of work-items.
#pragma once

#include "generic.h"

ND_HELPER uint nd_group_size(void) {
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

ND_HELPER size_t nd_linear_id(size_t x, size_t y, size_t z) {
    return (z * get_local_size(1) + y) * get_local_size(0) + x;
}
