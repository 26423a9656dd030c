// Finds whether the work-items of a group reach their barriers together.
#pragma once

#include "compiler/analysis/flow.h"

// This is true of every barrier but a yield.
bool nd_waits_for_others(LLVMValueRef instruction);
bool nd_is_sub_group_barrier(LLVMValueRef instruction);

// The flow must come from nd_find_shapes with no tile, which finds where a group's work-items may diverge.
nd_sync nd_find_sync(nd_compilation *c, const nd_flow *flow);
