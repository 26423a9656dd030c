// Chooses which work-items share a vector.
#pragma once

#include "compiler/analysis/guards.h"
#include "compiler/analysis/shapes.h"

// Fast code runs whole tiles, and assumes what rarely fails. General code takes over the rest, a register at a time.
typedef struct {
    const nd_shapes *fast; // This is NULL if there is only general code.
    const nd_shapes *general;
    nd_id_limit guards[3];
} nd_region_plan;

typedef struct {
    nd_region_plan *regions;
    bool goes_down; // Tiles follow one another down the rows, which share what they load.
    bool streams;   // Large outputs that are never read go past the cache.
    nd_region_plan after_yields;
} nd_plan;

// Also records the tile, the number of choices and the shares of private memory in the code.
nd_plan nd_choose_plan(nd_compilation *c, const nd_regions *regions);
