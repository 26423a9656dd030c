#include "devices/passthrough/memory.h"

#include <string.h>

enum { SHARE_FOR_SPARES = 16, SMALLEST_SCRATCH = 4096 };

// Spare buffers are kept only while nothing else needs the device's memory.
static cl_int create_buffer(nd_vendor *vendor, size_t size, cl_mem *buffer) {
    cl_int status;
    *buffer = vendor->cl->clCreateBuffer(vendor->context, CL_MEM_READ_WRITE, size, NULL, &status);
    if (status != CL_SUCCESS) {
        nd_scratch_purge(vendor);
        *buffer = vendor->cl->clCreateBuffer(vendor->context, CL_MEM_READ_WRITE, size, NULL, &status);
    }
    ND_DRIVER_TRY(vendor, "allocate a buffer", status);
    return CL_SUCCESS;
}

cl_int nd_vendor_create_image(nd_vendor *vendor, cl_mem ours, cl_mem buffer, cl_mem *theirs) {
    const nd_image *image = &ours->image;
    cl_image_desc description = {
        .image_type = ours->type,
        .image_width = image->width,
        .image_height = nd_image_has_rows(ours->type) ? image->height : 0,
        .image_depth = ours->type == CL_MEM_OBJECT_IMAGE3D ? image->depth : 0,
        .image_array_size = nd_image_has_layers(ours->type) ? image->layers : 0,
        .buffer = buffer,
    };
    bool is_writable = nd_vendor_supports_format(vendor, CL_MEM_READ_WRITE, ours->type, image->format);
    cl_int status;
    *theirs = vendor->cl->clCreateImage(vendor->context, is_writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY,
                                        &image->format, &description, NULL, &status);
    ND_DRIVER_TRY(vendor, "make an image", status);
    return CL_SUCCESS;
}

cl_int nd_vendor_allocate(cl_device_id device, cl_mem root, nd_replica **replica) {
    nd_vendor *vendor = nd_vendor_of(device);
    ND_TRY(nd_vendor_open(vendor));
    cl_mem made;
    ND_TRY(root->type == CL_MEM_OBJECT_BUFFER ? create_buffer(vendor, root->size, &made)
                                              : nd_vendor_create_image(vendor, root, NULL, &made));
    *replica = (nd_replica *)made;
    return CL_SUCCESS;
}

void nd_vendor_release(cl_device_id device, nd_replica *replica) {
    if (!nd_drivers_are_orphaned())
        nd_vendor_of(device)->cl->clReleaseMemObject((cl_mem)replica);
}

// Needs the vendor's mutex.
static nd_scratch remove_spare(nd_vendor *vendor, size_t index) {
    nd_scratch *at = &vendor->spares[index], removed = *at;
    memmove(at, at + 1, (--vendor->spare_count - index) * sizeof *at);
    return removed;
}

cl_int nd_scratch_take(nd_vendor *vendor, size_t size, nd_scratch *scratch) {
    size = size < SMALLEST_SCRATCH ? SMALLEST_SCRATCH : size;
    *scratch = (nd_scratch){NULL, size};
    pthread_mutex_lock(&vendor->mutex);
    for (size_t i = vendor->spare_count; !scratch->buffer && i-- > 0;)
        if (vendor->spares[i].size >= size && vendor->spares[i].size / 2 < size)
            *scratch = remove_spare(vendor, i);
    pthread_mutex_unlock(&vendor->mutex);
    return scratch->buffer ? CL_SUCCESS : create_buffer(vendor, size, &scratch->buffer);
}

// Needs the vendor's mutex.
static void trim_spares(nd_vendor *vendor, size_t most_count, cl_ulong most_bytes) {
    cl_ulong bytes = 0;
    for (size_t i = vendor->spare_count; i-- > 0;)
        if ((bytes += vendor->spares[i].size) > most_bytes || vendor->spare_count - i > most_count)
            vendor->cl->clReleaseMemObject(remove_spare(vendor, i).buffer);
}

void nd_scratch_give_back(nd_vendor *vendor, nd_scratch scratch) {
    pthread_mutex_lock(&vendor->mutex);
    vendor->spares[vendor->spare_count++] = scratch;
    trim_spares(vendor, ND_SPARE_BUFFERS - 1, vendor->memory_bytes / SHARE_FOR_SPARES);
    pthread_mutex_unlock(&vendor->mutex);
}

void nd_scratch_purge(nd_vendor *vendor) {
    pthread_mutex_lock(&vendor->mutex);
    trim_spares(vendor, 0, 0);
    pthread_mutex_unlock(&vendor->mutex);
}
