// Finds where code must poll, and its weight: how much of ND_POLL_BUDGET it uses up between two polls.
#pragma once

#include "compiler/analysis/shapes.h"

// Gives the weight of one iteration of a loop, or 0 if the loop needs no poll of its own.
int64_t nd_loop_poll_weight(const nd_shapes *shapes, const nd_block *header);

// Gives the weight of one tile's run through a region, apart from the loops that poll.
int64_t nd_region_poll_weight(const nd_shapes *shapes);
