// Finds regions that only the first work-items of a group have anything to do in, such as a reduction's steps.
#pragma once

#include "compiler/analysis/flow.h"

// Along a dimension, only the local ids below `value + slack` have work. The value is made of uniform queries.
typedef struct {
    LLVMValueRef value; // NULL if all may have
    int64_t slack;
    bool is_signed;
} nd_guard;

// The others may still set the group's state, but they set what any work-item does.
void nd_find_guards(nd_compilation *c, LLVMValueRef region, nd_guard guards[3]);
