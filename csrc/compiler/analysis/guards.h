// Finds regions in which only the first work-items of a group have anything to do, such as a reduction's steps.
#pragma once

#include "compiler/analysis/flow.h"

// Along a dimension, only the local ids below `value + slack` have work. The value is made of uniform queries.
typedef struct {
    LLVMValueRef value; // This is NULL if any work-item may have work.
    int64_t slack;
    bool is_signed;
} nd_id_limit;

// The work-items past a guard may still set the group's state, but only to what every other work-item sets.
void nd_find_id_limits(nd_compilation *c, LLVMValueRef region, nd_id_limit guards[3]);
