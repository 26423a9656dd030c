// Finds loops that wait for another work-item: for a lock, a flag or a turn. That one must not share their vector,
// since it would in turn wait for the other lanes to leave the loop.
#pragma once

#include "compiler/passes/barriers.h"

bool nd_may_wait_for_others(nd_compilation *c, const nd_regions *regions);
