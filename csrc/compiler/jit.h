// Loads object code into this process.
#pragma once

#include "compiler/kernel.h"

typedef struct nd_jit_unit nd_jit_unit;

// Takes the object over, and finds the function `name` in it. NULL on failure.
nd_jit_unit *nd_jit_load(LLVMMemoryBufferRef object, const char *name, void **function, nd_failure *failure);
void nd_jit_unload(nd_jit_unit *unit);
