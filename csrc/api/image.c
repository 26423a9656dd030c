// Creating and describing images.
#include "api/info.h"
#include "core/memory.h"
#include "core/pixel.h"

static bool is_image_type(cl_mem_object_type type) {
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

static bool is_supported(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_image_format format) {
    ND_EACH_DEVICE (entry, &context->devices)
        if (entry->device->backend->supports_format(entry->device, flags, type, format))
            return true;
    return false;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint num_entries,
                                  cl_image_format *formats, cl_uint *num_formats) {
    ND_CHECK(context, ND_CONTEXT);
    ND_TRY(nd_memory_check_flags(flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE));
    ND_REQUIRE(is_image_type(type), CL_INVALID_VALUE, "%#x is not a type of image", type);
    ND_REQUIRE(!formats || num_entries, CL_INVALID_VALUE, "there is no room for the formats");
    cl_uint count = 0;
    for (cl_channel_order order = ND_FIRST_CHANNEL_ORDER; order <= ND_LAST_CHANNEL_ORDER; order++) {
        for (cl_channel_type channel = ND_FIRST_CHANNEL_TYPE; channel <= ND_LAST_CHANNEL_TYPE; channel++) {
            cl_image_format format = {order, channel};
            if (!nd_pixel_size(format) || !is_supported(context, flags, type, format))
                continue;
            if (formats && count < num_entries)
                formats[count] = format;
            count++;
        }
    }
    if (num_formats)
        *num_formats = count;
    return CL_SUCCESS;
}

static cl_int measure(cl_context context, const cl_image_desc *description, nd_image *image) {
    cl_mem_object_type type = description->image_type;
    image->width = description->image_width;
    image->height = nd_image_has_rows(type) ? description->image_height : 1;
    image->depth = type == CL_MEM_OBJECT_IMAGE3D ? description->image_depth : 1;
    image->layers = nd_image_has_layers(type) ? description->image_array_size : 1;
    ND_REQUIRE(image->width && image->height && image->depth && image->layers, CL_INVALID_IMAGE_SIZE,
               "the image is empty in some dimension");
    ND_EACH_DEVICE (entry, &context->devices) {
        const nd_device_limits *limits = entry->device->limits;
        size_t most = type == CL_MEM_OBJECT_IMAGE3D ? limits->max_image_3d : limits->max_image_2d;
        most = type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? limits->max_image_buffer : most;
        if (image->width <= most && image->height <= most && image->depth <= most &&
            image->layers <= limits->max_image_layers)
            return CL_SUCCESS;
    }
    return ND_REFUSE(CL_INVALID_IMAGE_SIZE,
                     "an image of %zu x %zu x %zu with %zu layers is larger than a device allows", image->width,
                     image->height, image->depth, image->layers);
}

static cl_int pitch(cl_mem_object_type type, size_t row_pitch, size_t slice_pitch, nd_image *image, size_t *size) {
    size_t row = image->width * image->pixel_size, slice;
    image->row_pitch = row_pitch ? row_pitch : row;
    ND_REQUIRE(image->row_pitch >= row && image->row_pitch % image->pixel_size == 0 &&
                   !__builtin_mul_overflow(image->row_pitch, image->height, &slice),
               CL_INVALID_IMAGE_DESCRIPTOR, "the row pitch must be a whole number of pixels, and at least %zu bytes",
               row);
    image->slice_pitch = slice_pitch && nd_image_has_slices(type) ? slice_pitch : slice;
    ND_REQUIRE(image->slice_pitch >= slice && image->slice_pitch % image->row_pitch == 0 &&
                   !__builtin_mul_overflow(image->slice_pitch, image->depth * image->layers, size),
               CL_INVALID_IMAGE_DESCRIPTOR, "the slice pitch must be a whole number of rows, and at least %zu bytes",
               slice);
    return CL_SUCCESS;
}

static cl_int create_root(cl_context context, cl_mem_flags flags, const cl_image_desc *description, void *host,
                          nd_image *image, cl_mem *result) {
    cl_mem_object_type type = description->image_type;
    ND_REQUIRE(type != CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_IMAGE_DESCRIPTOR, "the image needs a buffer");
    ND_REQUIRE(host ||
                   (!description->image_row_pitch && !(description->image_slice_pitch && nd_image_has_slices(type))),
               CL_INVALID_IMAGE_DESCRIPTOR, "pitches describe a host pointer, and there is none");
    size_t size;
    ND_TRY(pitch(type, description->image_row_pitch, description->image_slice_pitch, image, &size));
    nd_place source = {NULL, host, 0, image->row_pitch, image->slice_pitch};
    if (!(flags & CL_MEM_USE_HOST_PTR))
        ND_TRY(pitch(type, 0, 0, image, &size));
    ND_REQUIRE(size <= nd_context_max_allocation(context), CL_MEM_OBJECT_ALLOCATION_FAILURE,
               "the image's %zu bytes are more than a device can allocate", size);
    ND_TRY(nd_memory_create(context, type, flags, size, host, result));
    if (flags & CL_MEM_COPY_HOST_PTR)
        nd_copy_on_host(&(nd_transfer){
            .source = source,
            .target = {*result, NULL, 0, image->row_pitch, image->slice_pitch},
            .region = {image->width * image->pixel_size, image->height, image->depth * image->layers},
        });
    return CL_SUCCESS;
}

// Returns the order that stores the same bytes without their interpretation as sRGB or depth.
static cl_channel_order plain_order(cl_channel_order order) {
    switch (order) {
    case CL_sRGBA:
        return CL_RGBA;
    case CL_sBGRA:
        return CL_BGRA;
    case CL_DEPTH:
        return CL_R;
    default:
        return order;
    }
}

static cl_int create_derived(cl_context context, cl_mem_flags flags, const cl_image_desc *description, void *host,
                             nd_image *image, cl_mem *result) {
    cl_mem parent = description->buffer;
    cl_mem_object_type type = description->image_type;
    ND_REQUIRE(nd_is_handle(parent, ND_MEMORY) && parent->context == context, CL_INVALID_IMAGE_DESCRIPTOR,
               "the object to make the image from is not a buffer or image of this context");
    bool is_buffer = parent->type == CL_MEM_OBJECT_BUFFER;
    ND_REQUIRE(type == CL_MEM_OBJECT_IMAGE2D ? is_buffer || parent->type == type
                                             : is_buffer && type == CL_MEM_OBJECT_IMAGE1D_BUFFER,
               CL_INVALID_IMAGE_DESCRIPTOR, "this type of image cannot be made from that object");
    ND_REQUIRE(!host || flags & ND_HOST_POINTER, CL_INVALID_HOST_PTR, "an image of another object has no host pointer");
    const nd_image *original = &parent->image;
    if (!is_buffer) {
        ND_REQUIRE(image->width == original->width && image->height == original->height, CL_INVALID_IMAGE_DESCRIPTOR,
                   "an image of another image must have the same size");
        ND_REQUIRE(image->format.image_channel_data_type == original->format.image_channel_data_type &&
                       plain_order(image->format.image_channel_order) ==
                           plain_order(original->format.image_channel_order),
                   CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "an image of another image must store its pixels the same way");
    }
    size_t size;
    ND_TRY(pitch(type, is_buffer ? description->image_row_pitch : original->row_pitch, 0, image, &size));
    ND_REQUIRE(size <= parent->size, CL_INVALID_IMAGE_SIZE, "the image needs %zu bytes, but the buffer has %zu", size,
               parent->size);
    return nd_memory_derive(parent, type, flags, 0, size, result);
}

static cl_int create_image(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                           const cl_image_format *format, const cl_image_desc *description, void *host,
                           cl_mem *result) {
    ND_CHECK(context, ND_CONTEXT);
    ND_TRY(nd_memory_check_properties(properties));
    ND_TRY(nd_memory_check_flags(flags));
    ND_REQUIRE(format && nd_pixel_size(*format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
               "the format is null, or its channel order and type do not go together");
    ND_REQUIRE(description && is_image_type(description->image_type), CL_INVALID_IMAGE_DESCRIPTOR,
               "the description is null, or its type is not that of an image");
    ND_REQUIRE(!description->num_mip_levels && !description->num_samples, CL_INVALID_IMAGE_DESCRIPTOR,
               "mipmaps and multi-sampling are not supported");
    nd_image image = {.format = *format, .pixel_size = nd_pixel_size(*format)};
    ND_TRY(measure(context, description, &image));
    // A format that kernels can only read is refused when it is given to one that writes.
    ND_REQUIRE(is_supported(context, CL_MEM_READ_ONLY, description->image_type, *format), CL_IMAGE_FORMAT_NOT_SUPPORTED,
               "no device supports the channel order %#x with the type %#x in this type of image",
               format->image_channel_order, format->image_channel_data_type);
    ND_TRY((description->buffer ? create_derived : create_root)(context, flags, description, host, &image, result));
    (*result)->image = image;
    (*result)->has_properties = properties;
    return CL_SUCCESS;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                   const cl_image_format *format, const cl_image_desc *description, void *host_ptr,
                                   cl_int *error) {
    ND_RETURN_CREATED(cl_mem, error, create_image, context, properties, flags, format, description, host_ptr);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *description, void *host_ptr, cl_int *error) {
    return clCreateImageWithProperties(context, NULL, flags, format, description, host_ptr, error);
}

// The calls of OpenCL 1.1 take no image description, so their errors cannot blame one.
static cl_int create_old_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                               const cl_image_desc *description, void *host, cl_mem *result) {
    ND_CHECK(context, ND_CONTEXT);
    ND_REQUIRE(description->image_type != CL_MEM_OBJECT_IMAGE3D || description->image_depth > 1, CL_INVALID_IMAGE_SIZE,
               "clCreateImage3D needs a depth of at least 2");
    cl_int status = create_image(context, NULL, flags, format, description, host, result);
    return status == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : status;
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t row_pitch, void *host_ptr, cl_int *error) {
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch};
    ND_RETURN_CREATED(cl_mem, error, create_old_image, context, flags, format, &description, host_ptr);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void *host_ptr,
                       cl_int *error) {
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE3D,           width, height, depth, .image_row_pitch = row_pitch,
                                 .image_slice_pitch = slice_pitch};
    ND_RETURN_CREATED(cl_mem, error, create_old_image, context, flags, format, &description, host_ptr);
}

cl_int clGetImageInfo(cl_mem memory, cl_image_info name, size_t capacity, void *value, size_t *size) {
    ND_CHECK(memory, ND_MEMORY);
    ND_REQUIRE(memory->type != CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "a buffer was given for an image");
    const nd_image *image = &memory->image;
    nd_info info = {capacity, value, size};
    switch (name) {
    case CL_IMAGE_FORMAT:
        return nd_answer_bytes(info, &image->format, sizeof image->format);
    case CL_IMAGE_ELEMENT_SIZE:
        return ND_ANSWER(info, size_t, image->pixel_size);
    case CL_IMAGE_ROW_PITCH:
        return ND_ANSWER(info, size_t, image->row_pitch);
    case CL_IMAGE_SLICE_PITCH:
        return ND_ANSWER(info, size_t, nd_image_has_slices(memory->type) ? image->slice_pitch : 0);
    case CL_IMAGE_WIDTH:
        return ND_ANSWER(info, size_t, image->width);
    case CL_IMAGE_HEIGHT:
        return ND_ANSWER(info, size_t, nd_image_has_rows(memory->type) ? image->height : 0);
    case CL_IMAGE_DEPTH:
        return ND_ANSWER(info, size_t, memory->type == CL_MEM_OBJECT_IMAGE3D ? image->depth : 0);
    case CL_IMAGE_ARRAY_SIZE:
        return ND_ANSWER(info, size_t, nd_image_has_layers(memory->type) ? image->layers : 0);
    case CL_IMAGE_BUFFER:
        return ND_ANSWER(info, cl_mem, memory->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return ND_ANSWER(info, cl_uint, 0);
    default:
        return nd_refuse_query(name);
    }
}
