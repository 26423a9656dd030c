// Numbers that the builtins and the C core agree on. Valid as C and as OpenCL C.
#pragma once

enum { ND_MAX_GROUP_SIZE = 1024, ND_SUB_GROUP_SIZE = 32 };

// Each is followed by the same question for dimensions 1 and 2.
enum nd_query {
    ND_QUERY_GLOBAL_SIZE = 0,
    ND_QUERY_GLOBAL_OFFSET = 3,
    ND_QUERY_ENQUEUED_LOCAL_SIZE = 6,
    ND_QUERY_GROUP_COUNT = 9,
    ND_QUERY_DIMENSIONS = 12, // stands alone
    ND_QUERY_GLOBAL_ID = 13,
    ND_QUERY_LOCAL_ID = 16,
    ND_QUERY_GROUP_ID = 19,
    ND_QUERY_LOCAL_SIZE = 22,
};

// An address that lies nowhere counts as global.
enum nd_address_space { ND_IN_PRIVATE = 0, ND_IN_GLOBAL = 1, ND_IN_LOCAL = 3 };

enum nd_image_field {
    ND_IMAGE_CHANNEL_ORDER, // the API's CL_ values, which equal OpenCL C's CLK_ ones
    ND_IMAGE_CHANNEL_TYPE,
    ND_IMAGE_WIDTH,
    ND_IMAGE_HEIGHT, // 1 where the image has none, like the depth and the array size
    ND_IMAGE_DEPTH,
    ND_IMAGE_ARRAY_SIZE,
    ND_IMAGE_ROW_PITCH,   // bytes
    ND_IMAGE_SLICE_PITCH, // bytes between the slices of a 3D image or the layers of an array
    ND_IMAGE_FIELD_COUNT,
};
