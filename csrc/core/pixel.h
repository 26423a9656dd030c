// Image formats: which exist, and how a colour is stored in each.
#pragma once

#include "core/opencl.h"

enum { ND_MAX_PIXEL_SIZE = 16 };

// Every format is a pair from these two ranges of the API's numbers.
enum {
    ND_FIRST_CHANNEL_ORDER = CL_R,
    ND_LAST_CHANNEL_ORDER = CL_ABGR,
    ND_FIRST_CHANNEL_TYPE = CL_SNORM_INT8,
    ND_LAST_CHANNEL_TYPE = CL_UNORM_INT_101010_2,
};

// Returns 0 if the specification does not allow this pair.
size_t nd_pixel_size(cl_image_format format);

// `colour` is four floats, ints or unsigned ints, as the channel type requires; for a depth image, one float.
void nd_pixel_pack(cl_image_format format, const void *colour, void *pixel);
