// Buffers, images and samplers.
#pragma once

#include "core/context.h"

#include <sys/queue.h>

#define ND_KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define ND_HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define ND_HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

typedef struct {
    cl_image_format format;
    size_t pixel_size;
    size_t width, height, depth, layers; // A dimension that the image lacks is 1.
    size_t row_pitch, slice_pitch;       // The slice pitch also separates the layers of an array.
} nd_image;

static inline bool nd_image_has_rows(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
}

static inline bool nd_image_has_layers(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static inline bool nd_image_has_slices(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE3D || nd_image_has_layers(type);
}

typedef LIST_HEAD(nd_mapping_list, nd_mapping) nd_mapping_list;
typedef struct nd_residency nd_residency;

struct _cl_mem {
    nd_object object;
    cl_context context;
    cl_mem_object_type type;
    cl_mem_flags flags;
    bool has_properties; // It was given an empty list, which a query tells apart from none.
    bool is_svm;         // Its bytes lie in an SVM allocation.
    size_t size;
    char *host;               // Its bytes lie here in the host's memory.
    cl_mem parent;            // A sub-buffer, a view, or an image made from another object has one.
    size_t offset;            // Its bytes start here in the parent.
    cl_mem root;              // The root owns the bytes, and may be the object itself.
    void *block;              // This is a root's allocation, if that is ours.
    nd_image image;           // A buffer does not use this.
    nd_mapping_list mappings; // The newest comes first. The list needs the lock.
    nd_destructor *destructors;

    // Only a root uses these; see mapping.h and residency.h.
    nd_mapping_list writers;
    nd_residency *_Atomic residency;
    atomic_uint exposures; // This counts the reasons why the application may touch the host's bytes between commands.
    bool starts_blank;     // It starts as zeros, which a device can make for itself.
};

struct _cl_sampler {
    nd_object object;
    cl_context context;
    nd_properties properties;
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
};

cl_int nd_memory_check_flags(cl_mem_flags flags);
cl_int nd_memory_check_properties(const cl_mem_properties *properties);

// Creates a root, which uses `host` under CL_MEM_USE_HOST_PTR. The caller copies from it under CL_MEM_COPY_HOST_PTR.
// With neither, nor ND_MEM_UNCLEARED, it reads as zero.
cl_int nd_memory_create(cl_context context, cl_mem_object_type type, cl_mem_flags flags, size_t size, void *host,
                        cl_mem *result);

// Creates an object on `size` of the parent's bytes. It inherits the kinds of flags that `flags` leaves out.
cl_int nd_memory_derive(cl_mem parent, cl_mem_object_type type, cl_mem_flags flags, size_t offset, size_t size,
                        cl_mem *result);

static inline char *nd_place_address(const nd_place *place) {
    return (place->memory ? place->memory->host : place->host) + place->offset;
}

// Returns where a row of the box starts, counting through all its slices.
static inline char *nd_place_row(const nd_place *place, const size_t region[3], size_t row) {
    return nd_place_address(place) + row / region[1] * place->slice_pitch + row % region[1] * place->row_pitch;
}

// Copies now, between the bytes on the host.
void nd_copy_on_host(const nd_transfer *transfer);

// Returns whether the boxes have a byte in common.
bool nd_boxes_overlap(const nd_place *a, const size_t a_region[3], const nd_place *b, const size_t b_region[3]);

static inline bool nd_transfer_overlaps(const nd_transfer *transfer) {
    return nd_boxes_overlap(&transfer->source, transfer->region, &transfer->target, transfer->region);
}
