// The commands that move an image's pixels.
#include "api/info.h"
#include "api/transfer.h"
#include "core/pixel.h"

// Checks a box of pixels, and gives it as a box of bytes, in which a 1D array's layers are slices and not rows.
static cl_int place_pixels(cl_command_queue queue, cl_mem memory, const size_t *origin, const size_t *region,
                           nd_place *place, size_t bytes[3]) {
    ND_TRY(nd_check_memory(queue, memory));
    ND_REQUIRE(memory->type != CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "a buffer was given for an image");
    ND_REQUIRE(origin && region, CL_INVALID_VALUE, "an origin or the region is null");
    const nd_image *image = &memory->image;
    int row = memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 2 : 1, slice = 3 - row;
    size_t extent[3] = {image->width};
    extent[row] = image->height;
    extent[slice] = image->depth * image->layers;
    for (int i = 0; i < 3; i++)
        ND_REQUIRE(region[i] && origin[i] < extent[i] && region[i] <= extent[i] - origin[i], CL_INVALID_VALUE,
                   "in dimension %d, the region of %zu at %zu is empty or does not fit in the image's %zu", i,
                   region[i], origin[i], extent[i]);
    size_t offset = origin[0] * image->pixel_size + origin[row] * image->row_pitch + origin[slice] * image->slice_pitch;
    *place = (nd_place){memory, NULL, offset, image->row_pitch, image->slice_pitch};
    bytes[0] = region[0] * image->pixel_size;
    bytes[1] = region[row];
    bytes[2] = region[slice];
    return CL_SUCCESS;
}

static cl_int read_or_write(nd_order order, cl_mem image, const size_t *origin, const size_t *region, nd_place host) {
    nd_place place;
    size_t bytes[3];
    ND_TRY(place_pixels(order.queue, image, origin, region, &place, bytes));
    ND_REQUIRE(!host.slice_pitch || nd_image_has_slices(image->type), CL_INVALID_VALUE,
               "the slice pitch must be 0 for a 1D or 2D image");
    ND_TRY(nd_place_box(&host, (size_t[3]){0}, bytes));
    return nd_enqueue_host_copy(&order, &place, &host, bytes, order.type == CL_COMMAND_READ_IMAGE);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                          const size_t *region, size_t row_pitch, size_t slice_pitch, void *ptr, cl_uint wait_count,
                          const cl_event *wait_list, cl_event *event) {
    return read_or_write((nd_order){queue, CL_COMMAND_READ_IMAGE, blocking, wait_count, wait_list, event}, image,
                         origin, region, (nd_place){NULL, ptr, 0, row_pitch, slice_pitch});
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                           const size_t *region, size_t row_pitch, size_t slice_pitch, const void *ptr,
                           cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    return read_or_write((nd_order){queue, CL_COMMAND_WRITE_IMAGE, blocking, wait_count, wait_list, event}, image,
                         origin, region, (nd_place){NULL, (char *)ptr, 0, row_pitch, slice_pitch});
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem src_image, cl_mem dst_image, const size_t *src_origin,
                          const size_t *dst_origin, const size_t *region, cl_uint wait_count, const cl_event *wait_list,
                          cl_event *event) {
    nd_transfer transfer = {0};
    size_t target_bytes[3];
    ND_TRY(place_pixels(queue, src_image, src_origin, region, &transfer.source, transfer.region));
    ND_TRY(place_pixels(queue, dst_image, dst_origin, region, &transfer.target, target_bytes));
    cl_image_format from = src_image->image.format, to = dst_image->image.format;
    ND_REQUIRE(from.image_channel_order == to.image_channel_order &&
                   from.image_channel_data_type == to.image_channel_data_type,
               CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats");
    if (target_bytes[1] != transfer.region[1]) // The rows on one side are a 1D array's layers on the other.
        transfer.target =
            (nd_place){dst_image, NULL, transfer.target.offset, transfer.target.slice_pitch, transfer.target.row_pitch};
    return nd_enqueue_copy(&(nd_order){queue, CL_COMMAND_COPY_IMAGE, CL_FALSE, wait_count, wait_list, event},
                           &transfer);
}

static cl_int copy_with_buffer(nd_order order, cl_mem image, const size_t *origin, const size_t *region, cl_mem buffer,
                               size_t offset) {
    nd_transfer transfer = {0};
    bool to_buffer = order.type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
    ND_TRY(place_pixels(order.queue, image, origin, region, to_buffer ? &transfer.source : &transfer.target,
                        transfer.region));
    ND_TRY(nd_check_buffer(order.queue, buffer));
    ND_REQUIRE(image->type != CL_MEM_OBJECT_IMAGE1D_BUFFER || image->parent != buffer, CL_INVALID_MEM_OBJECT,
               "the image is made from this very buffer");
    nd_place *packed = to_buffer ? &transfer.target : &transfer.source;
    packed->memory = buffer;
    ND_TRY(nd_place_box(packed, (size_t[3]){offset}, transfer.region));
    return nd_enqueue_copy(&order, &transfer);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem src_image, cl_mem dst_buffer, const size_t *src_origin,
                                  const size_t *region, size_t dst_offset, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *event) {
    return copy_with_buffer((nd_order){queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_FALSE, wait_count, wait_list, event},
                            src_image, src_origin, region, dst_buffer, dst_offset);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem src_buffer, cl_mem dst_image, size_t src_offset,
                                  const size_t *dst_origin, const size_t *region, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *event) {
    return copy_with_buffer((nd_order){queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, CL_FALSE, wait_count, wait_list, event},
                            dst_image, dst_origin, region, src_buffer, src_offset);
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *fill_color, const size_t *origin,
                          const size_t *region, cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    nd_transfer transfer = {0};
    ND_TRY(place_pixels(queue, image, origin, region, &transfer.target, transfer.region));
    ND_REQUIRE(fill_color, CL_INVALID_VALUE, "the colour is null");
    char pixel[ND_MAX_PIXEL_SIZE];
    nd_pixel_pack(image->image.format, fill_color, pixel);
    return nd_enqueue_fill(&(nd_order){queue, CL_COMMAND_FILL_IMAGE, CL_FALSE, wait_count, wait_list, event}, &transfer,
                           pixel, image->image.pixel_size);
}

static cl_int map_image(nd_order order, cl_mem image, cl_map_flags flags, const size_t *origin, const size_t *region,
                        size_t *row_pitch, size_t *slice_pitch, void **address) {
    nd_transfer transfer = {.map_flags = flags};
    ND_TRY(place_pixels(order.queue, image, origin, region, &transfer.target, transfer.region));
    bool has_slices = nd_image_has_slices(image->type);
    ND_REQUIRE(row_pitch && (slice_pitch || !has_slices), CL_INVALID_VALUE, "there is nowhere to put a pitch");
    *row_pitch = image->image.row_pitch;
    if (slice_pitch)
        *slice_pitch = has_slices ? image->image.slice_pitch : 0;
    return nd_enqueue_map(&order, &transfer, address);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags map_flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch, size_t *slice_pitch,
                        cl_uint wait_count, const cl_event *wait_list, cl_event *event, cl_int *error) {
    nd_order order = {queue, CL_COMMAND_MAP_IMAGE, blocking, wait_count, wait_list, event};
    ND_RETURN_CREATED(void *, error, map_image, order, image, map_flags, origin, region, row_pitch, slice_pitch);
}
