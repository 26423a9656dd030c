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

// Whom a work-item waits for at a barrier. Those that have finished are never waited for.
enum nd_barrier_kind {
    ND_BARRIER_GROUP,
    ND_BARRIER_YIELD,     // nobody, but all others that can run go first
    ND_BARRIER_CONVERGED, // those of its sub-group that are on their way to the same barrier
    ND_BARRIER_ACTIVE,    // the same, but for those that have yielded
    // Those that its mask names, until each is at a barrier of this kind with this mask, though in another place.
    // CUDA's warp functions have a kind each, from this one on.
    ND_BARRIER_MASKED,
};

enum nd_trap_reason { ND_TRAP_CALLED, ND_TRAP_ASSERTION };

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
