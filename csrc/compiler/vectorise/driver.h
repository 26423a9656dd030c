// The generated function: loops over groups, regions and tiles, with the regions' vector code inside.
#pragma once

#include "compiler/analysis/plan.h"

// Adds `void name(nd_worker *)` to the vector module.
void nd_emit_kernel(nd_compilation *c, const char *name, const nd_regions *regions, const nd_plan *plan);
