// The driver's buffers and images, and moving bytes to and from them. A replica is the driver's cl_mem.
#pragma once

#include "devices/passthrough/vendor.h"

cl_int nd_vendor_allocate(cl_device_id device, cl_mem root, nd_replica **replica);
void nd_vendor_release(cl_device_id device, nd_replica *replica);
cl_int nd_vendor_upload(cl_device_id device, cl_mem root, nd_replica *replica, size_t offset, nd_span host);
cl_int nd_vendor_download(cl_device_id device, cl_mem root, nd_replica *replica, size_t offset, nd_span host);
cl_int nd_vendor_copy(cl_device_id device, nd_replica *source, size_t source_offset, nd_replica *target,
                      size_t target_offset, size_t size);
cl_int nd_vendor_fill(cl_device_id device, nd_replica *replica, size_t offset, size_t size, const nd_argument *pattern);

typedef enum { ND_UPLOAD, ND_DOWNLOAD } nd_direction;

cl_int nd_vendor_move_bytes(nd_vendor *vendor, nd_direction direction, cl_mem theirs, size_t offset, nd_span host);
cl_int nd_vendor_move_image(nd_vendor *vendor, nd_direction direction, cl_mem theirs, cl_mem ours);
cl_int nd_vendor_move_svm(nd_vendor *vendor, void *target, const void *source, size_t size);

// Creates an image like ours. `buffer` is the driver's, and only a 1D buffer image has one.
cl_int nd_vendor_create_image(nd_vendor *vendor, cl_mem ours, cl_mem buffer, cl_mem *theirs);

// Takes a buffer of at least this size for one launch. Some are kept for the next, since allocating is slow.
cl_int nd_scratch_take(nd_vendor *vendor, size_t size, nd_scratch *scratch);
void nd_scratch_give_back(nd_vendor *vendor, nd_scratch scratch);
void nd_scratch_purge(nd_vendor *vendor);
