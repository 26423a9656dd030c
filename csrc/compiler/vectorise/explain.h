// Tells the user what a plan does with each access.
#pragma once

#include "compiler/vectorise/plan.h"

// Fills the request's explanation, but for its texts.
void nd_explain_plan(nd_compilation *c, const nd_regions *regions, const nd_plan *plan);
