#include "api/info.h"
#include "api/transfer.h"

static cl_int create_buffer(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags, size_t size,
                            void *host, cl_mem *result) {
    ND_CHECK(context, ND_CONTEXT);
    ND_TRY(nd_memory_check_properties(properties));
    cl_ulong most = nd_context_max_allocation(context);
    ND_REQUIRE(size && size <= most, CL_INVALID_BUFFER_SIZE, "a buffer has 1 to %lu bytes, not %zu", most, size);
    nd_span svm = host ? nd_svm_find(context, host) : (nd_span){0};
    ND_REQUIRE(!svm.start || size <= (size_t)(svm.start + svm.size - (char *)host), CL_INVALID_BUFFER_SIZE,
               "the buffer is larger than the SVM allocation that it is made from");
    ND_TRY(nd_memory_create(context, CL_MEM_OBJECT_BUFFER, flags, size, host, result));
    (*result)->has_properties = properties;
    (*result)->is_svm = svm.start && flags & CL_MEM_USE_HOST_PTR;
    if (flags & CL_MEM_COPY_HOST_PTR)
        nd_copy_on_host(
            &(nd_transfer){.source = {.host = host}, .target = {.memory = *result}, .region = {size, 1, 1}});
    return CL_SUCCESS;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                    size_t size, void *host_ptr, cl_int *error) {
    ND_RETURN_CREATED(cl_mem, error, create_buffer, context, properties, flags, size, host_ptr);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr, cl_int *error) {
    return clCreateBufferWithProperties(context, NULL, flags, size, host_ptr, error);
}

static cl_int share(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_mem *result) {
    ND_CHECK(context, ND_CONTEXT);
    ND_REQUIRE(size, CL_INVALID_BUFFER_SIZE, "a buffer cannot be empty");
    ND_TRY(nd_memory_create(context, CL_MEM_OBJECT_BUFFER, flags | CL_MEM_USE_HOST_PTR, size, host, result));
    (*result)->exposures = 1;
    return CL_SUCCESS;
}

cl_mem ndrange_share(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error) {
    ND_RETURN_CREATED(cl_mem, error, share, context, flags, size, host);
}

static cl_int create_view(cl_mem buffer, cl_mem_flags flags, size_t offset, size_t size, cl_mem *result) {
    ND_CHECK(buffer, ND_MEMORY);
    ND_REQUIRE(buffer->type == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "only a buffer can have views");
    return nd_memory_derive(buffer, CL_MEM_OBJECT_BUFFER, flags, offset, size, result);
}

cl_mem ndrange_create_view(cl_mem buffer, cl_mem_flags flags, size_t offset, size_t size, cl_int *error) {
    ND_RETURN_CREATED(cl_mem, error, create_view, buffer, flags, offset, size);
}

static cl_int create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                const cl_buffer_region *region, cl_mem *result) {
    ND_CHECK(buffer, ND_MEMORY);
    ND_REQUIRE(!buffer->parent, CL_INVALID_MEM_OBJECT, "a sub-buffer cannot have sub-buffers");
    ND_REQUIRE(type == CL_BUFFER_CREATE_TYPE_REGION && region, CL_INVALID_VALUE, "a sub-buffer needs a region");
    ND_REQUIRE(region->size, CL_INVALID_BUFFER_SIZE, "a sub-buffer cannot be empty");
    cl_mem view;
    ND_TRY(create_view(buffer, flags, region->origin, region->size, &view));
    if (region->origin % ND_ALIGNMENT) {
        clReleaseMemObject(view);
        return ND_REFUSE(CL_MISALIGNED_SUB_BUFFER_OFFSET, "a sub-buffer starts at a multiple of %d bytes, not at %zu",
                         ND_ALIGNMENT, region->origin);
    }
    *result = view;
    return CL_SUCCESS;
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void *region,
                         cl_int *error) {
    ND_RETURN_CREATED(cl_mem, error, create_sub_buffer, buffer, flags, type, region);
}

static cl_int read_or_write(nd_order order, cl_mem buffer, size_t offset, size_t size, const void *host) {
    nd_place place;
    ND_TRY(nd_buffer_place(order.queue, buffer, offset, size, &place));
    return nd_enqueue_host_copy(&order, &place, &(nd_place){.host = (char *)host}, (size_t[]){size, 1, 1},
                                order.type == CL_COMMAND_READ_BUFFER);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void *ptr, cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    return read_or_write((nd_order){queue, CL_COMMAND_READ_BUFFER, blocking, wait_count, wait_list, event}, buffer,
                         offset, size, ptr);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void *ptr, cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    return read_or_write((nd_order){queue, CL_COMMAND_WRITE_BUFFER, blocking, wait_count, wait_list, event}, buffer,
                         offset, size, ptr);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem src_buffer, cl_mem dst_buffer, size_t src_offset,
                           size_t dst_offset, size_t size, cl_uint wait_count, const cl_event *wait_list,
                           cl_event *event) {
    nd_transfer transfer = {.region = {size, 1, 1}};
    ND_TRY(nd_buffer_place(queue, src_buffer, src_offset, size, &transfer.source));
    ND_TRY(nd_buffer_place(queue, dst_buffer, dst_offset, size, &transfer.target));
    return nd_enqueue_copy(&(nd_order){queue, CL_COMMAND_COPY_BUFFER, CL_FALSE, wait_count, wait_list, event},
                           &transfer);
}

static cl_int place_rect(nd_place *place, const size_t *origin, const size_t *region) {
    ND_TRY(nd_place_box(place, origin, region));
    ND_REQUIRE(place->slice_pitch % place->row_pitch == 0, CL_INVALID_VALUE,
               "the slice pitch %zu is not a multiple of the row pitch %zu", place->slice_pitch, place->row_pitch);
    return CL_SUCCESS;
}

static cl_int read_or_write_rect(nd_order order, nd_place buffer, const size_t *buffer_origin, nd_place host,
                                 const size_t *host_origin, const size_t *region) {
    ND_TRY(nd_check_buffer(order.queue, buffer.memory));
    ND_TRY(place_rect(&buffer, buffer_origin, region));
    ND_TRY(place_rect(&host, host_origin, region));
    return nd_enqueue_host_copy(&order, &buffer, &host, region, order.type == CL_COMMAND_READ_BUFFER_RECT);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *buffer_origin,
                               const size_t *host_origin, const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch, void *ptr,
                               cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    return read_or_write_rect((nd_order){queue, CL_COMMAND_READ_BUFFER_RECT, blocking, wait_count, wait_list, event},
                              (nd_place){buffer, NULL, 0, buffer_row_pitch, buffer_slice_pitch}, buffer_origin,
                              (nd_place){NULL, ptr, 0, host_row_pitch, host_slice_pitch}, host_origin, region);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region, size_t buffer_row_pitch,
                                size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                                const void *ptr, cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    return read_or_write_rect((nd_order){queue, CL_COMMAND_WRITE_BUFFER_RECT, blocking, wait_count, wait_list, event},
                              (nd_place){buffer, NULL, 0, buffer_row_pitch, buffer_slice_pitch}, buffer_origin,
                              (nd_place){NULL, (char *)ptr, 0, host_row_pitch, host_slice_pitch}, host_origin, region);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem src_buffer, cl_mem dst_buffer, const size_t *src_origin,
                               const size_t *dst_origin, const size_t *region, size_t src_row_pitch,
                               size_t src_slice_pitch, size_t dst_row_pitch, size_t dst_slice_pitch, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event) {
    ND_TRY(nd_check_buffer(queue, src_buffer));
    ND_TRY(nd_check_buffer(queue, dst_buffer));
    nd_place source = {src_buffer, NULL, 0, src_row_pitch, src_slice_pitch};
    nd_place target = {dst_buffer, NULL, 0, dst_row_pitch, dst_slice_pitch};
    ND_TRY(place_rect(&source, src_origin, region));
    ND_TRY(place_rect(&target, dst_origin, region));
    ND_REQUIRE(src_buffer != dst_buffer ||
                   (source.row_pitch == target.row_pitch && source.slice_pitch == target.slice_pitch),
               CL_INVALID_VALUE, "a copy within one buffer needs the same pitches on both sides");
    return nd_enqueue_copy(&(nd_order){queue, CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE, wait_count, wait_list, event},
                           &(nd_transfer){source, target, .region = {region[0], region[1], region[2]}});
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    nd_transfer transfer = {.region = {size, 1, 1}};
    ND_TRY(nd_buffer_place(queue, buffer, offset, size, &transfer.target));
    ND_TRY(nd_check_pattern(pattern, pattern_size, offset, size));
    return nd_enqueue_fill(&(nd_order){queue, CL_COMMAND_FILL_BUFFER, CL_FALSE, wait_count, wait_list, event},
                           &transfer, pattern, pattern_size);
}

static cl_int map_buffer(nd_order order, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size,
                         void **address) {
    nd_transfer transfer = {.region = {size, 1, 1}, .map_flags = flags};
    ND_TRY(nd_buffer_place(order.queue, buffer, offset, size, &transfer.target));
    ND_REQUIRE(size || !buffer->size, CL_INVALID_VALUE, "the region to map is empty");
    return nd_enqueue_map(&order, &transfer, address);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags map_flags, size_t offset,
                         size_t size, cl_uint wait_count, const cl_event *wait_list, cl_event *event, cl_int *error) {
    nd_order order = {queue, CL_COMMAND_MAP_BUFFER, blocking, wait_count, wait_list, event};
    ND_RETURN_CREATED(void *, error, map_buffer, order, buffer, map_flags, offset, size);
}
