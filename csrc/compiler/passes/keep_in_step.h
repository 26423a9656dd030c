// In a loop such as `for (i = id; i < n; i += global_size)`, a tile that runs to the end before the next one starts
// takes a sliver from every page. A barrier every few turns makes the tiles read memory side by side instead.
#pragma once

#include "compiler/analysis/shapes.h"

// Adds barriers only to turns that every work-item is sure to take. True if there were any.
bool nd_keep_in_step(const nd_shapes *shapes);
