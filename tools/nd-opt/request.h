// Makes up the launch that nd-opt's command line describes.
#pragma once

#include "options.h"

// The result points into `arena`.
nd_request make_request(nd_arena *arena, const nd_kernel_ir *kernel, const options *o);
