// Only OpenCL C needs these steps of the front end.
#pragma once

#include "compiler/frontend/frontend.h"

void nd_add_opencl_arguments(nd_arena *arena, const nd_options *options, nd_strings *arguments);
void nd_add_opencl_prelude(nd_arena *arena, const nd_options *options, nd_strings *prelude);

// Completes `may_be_written_by_vendor` in the signatures, once they say what our own code writes.
void nd_find_vendor_writes(nd_frontend *f);
