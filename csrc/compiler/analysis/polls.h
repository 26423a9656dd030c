// Where code must ask whether to stop, and how much of its budget (ND_POLL_BUDGET) it uses up between two such places.
#pragma once

#include "compiler/analysis/shapes.h"

// For one iteration of a loop; 0 if the loop needs no poll of its own.
int64_t nd_loop_poll_weight(const nd_shapes *shapes, const nd_block *header);

// For one tile's way through a region, apart from the loops that poll.
int64_t nd_region_poll_weight(const nd_shapes *shapes);
