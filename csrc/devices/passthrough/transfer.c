// Transfers run on a queue of their own, and return when they are done.
#include "base/numbers.h"
#include "devices/passthrough/memory.h"

// A driver copies ordinary memory to pinned memory on one thread. Our team does that several times as fast, chunk by
// chunk, while the device moves the chunks before.
enum { LARGEST_CHUNK = 8 << 20, SMALLEST_CHUNK = 1 << 20, CHUNKS_WANTED = 8, WORTH_STAGING = 4 * SMALLEST_CHUNK };

static const char *const actions[] = {[ND_UPLOAD] = "take data from the host", [ND_DOWNLOAD] = "give data back"};

// Ends the event, which exists only if its command was accepted.
static cl_int await(const nd_vendor *vendor, cl_int accepted, cl_event *event) {
    if (accepted != CL_SUCCESS || !*event)
        return accepted;
    cl_int status = nd_vendor_wait(vendor, *event);
    vendor->cl->clReleaseEvent(*event);
    *event = NULL;
    return status;
}

static cl_int conclude(nd_vendor *vendor, cl_int accepted, cl_event *event, const char *action) {
    cl_int status = await(vendor, accepted, event);
    if (status == CL_SUCCESS)
        return CL_SUCCESS;
    nd_scratch_purge(vendor); // Some drivers allocate a buffer only when it is first used.
    return nd_vendor_refuse(vendor, status, action);
}

static cl_int enqueue_bytes(const nd_vendor *vendor, nd_direction direction, cl_mem buffer, size_t offset, nd_span host,
                            cl_event *event) {
    cl_command_queue queue = vendor->transfers;
    return direction == ND_UPLOAD ? vendor->cl->clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, host.size,
                                                                     host.start, 0, NULL, event)
                                  : vendor->cl->clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, host.size,
                                                                    host.start, 0, NULL, event);
}

// Needs the staging mutex. The memory stays mapped for good.
static bool pin(nd_vendor *vendor) {
    const size_t size = (size_t)ND_PINNED_CHUNKS * LARGEST_CHUNK;
    if (vendor->pinned)
        return true;
    cl_int status;
    cl_mem buffer = vendor->cl->clCreateBuffer(vendor->context, CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
    if (status != CL_SUCCESS)
        return false;
    vendor->pinned = vendor->cl->clEnqueueMapBuffer(vendor->transfers, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                    size, 0, NULL, NULL, &status);
    if (!vendor->pinned)
        vendor->cl->clReleaseMemObject(buffer);
    return vendor->pinned;
}

static void copy_on_host(char *target, char *source, size_t size) {
    nd_copy_on_host(&(nd_transfer){.source = {.host = source}, .target = {.host = target}, .region = {size, 1, 1}});
}

// Step i first ends the chunk that had its slot before, and then begins chunk i.
static cl_int stage(const nd_vendor *vendor, nd_direction direction, cl_mem buffer, size_t offset, nd_span host) {
    size_t chunk = ND_MIN(ND_ROUND_UP(host.size / CHUNKS_WANTED, SMALLEST_CHUNK), LARGEST_CHUNK);
    size_t count = ND_DIVIDE_UP(host.size, chunk);
    cl_event events[ND_PINNED_CHUNKS] = {0};
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < count + ND_PINNED_CHUNKS; i++) {
        cl_event *event = &events[i % ND_PINNED_CHUNKS];
        char *slot = vendor->pinned + i % ND_PINNED_CHUNKS * chunk;
        cl_int ended = await(vendor, CL_SUCCESS, event);
        status = status == CL_SUCCESS ? ended : status;
        if (status != CL_SUCCESS)
            continue;
        if (direction == ND_DOWNLOAD && i >= ND_PINNED_CHUNKS) {
            size_t start = (i - ND_PINNED_CHUNKS) * chunk;
            copy_on_host(host.start + start, slot, ND_MIN(chunk, host.size - start));
        }
        if (i >= count)
            continue;
        nd_span piece = {slot, ND_MIN(chunk, host.size - i * chunk)};
        if (direction == ND_UPLOAD)
            copy_on_host(slot, host.start + i * chunk, piece.size);
        status = enqueue_bytes(vendor, direction, buffer, offset + i * chunk, piece, event);
        vendor->cl->clFlush(vendor->transfers);
    }
    return status;
}

cl_int nd_vendor_move_bytes(nd_vendor *vendor, nd_direction direction, cl_mem theirs, size_t offset, nd_span host) {
    cl_event event = NULL;
    cl_int status = CL_SUCCESS;
    bool is_staged = host.size >= WORTH_STAGING && !vendor->shares_host_memory;
    if (is_staged) {
        pthread_mutex_lock(&vendor->staging_mutex);
        is_staged = pin(vendor);
        if (is_staged)
            status = stage(vendor, direction, theirs, offset, host);
        pthread_mutex_unlock(&vendor->staging_mutex);
    }
    if (!is_staged && host.size)
        status = enqueue_bytes(vendor, direction, theirs, offset, host, &event);
    return conclude(vendor, status, &event, actions[direction]);
}

cl_int nd_vendor_move_image(nd_vendor *vendor, nd_direction direction, cl_mem theirs, cl_mem ours) {
    const nd_image *image = &ours->image;
    // Drivers differ in which pitch they take for the layers of a 1D array.
    bool has_layers_as_rows = ours->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    const size_t origin[3] = {0}, region[3] = {image->width, has_layers_as_rows ? image->layers : image->height,
                                               has_layers_as_rows ? 1 : image->depth * image->layers};
    size_t row_pitch = has_layers_as_rows ? image->slice_pitch : image->row_pitch;
    size_t slice_pitch = nd_image_has_slices(ours->type) ? image->slice_pitch : 0;
    cl_event event = NULL;
    cl_int status = direction == ND_UPLOAD
                        ? vendor->cl->clEnqueueWriteImage(vendor->transfers, theirs, CL_FALSE, origin, region,
                                                          row_pitch, slice_pitch, ours->host, 0, NULL, &event)
                        : vendor->cl->clEnqueueReadImage(vendor->transfers, theirs, CL_FALSE, origin, region, row_pitch,
                                                         slice_pitch, ours->host, 0, NULL, &event);
    return conclude(vendor, status, &event, actions[direction]);
}

cl_int nd_vendor_move_svm(nd_vendor *vendor, void *target, const void *source, size_t size) {
    cl_event event = NULL;
    cl_int status = vendor->cl->clEnqueueSVMMemcpy(vendor->transfers, CL_FALSE, target, source, size, 0, NULL, &event);
    return conclude(vendor, status, &event, "copy shared virtual memory");
}

static cl_int move_root(cl_device_id device, nd_direction direction, cl_mem root, nd_replica *replica, size_t offset,
                        nd_span host) {
    nd_vendor *vendor = nd_vendor_of(device);
    ND_TRY(nd_vendor_open(vendor));
    return root->type == CL_MEM_OBJECT_BUFFER ? nd_vendor_move_bytes(vendor, direction, (cl_mem)replica, offset, host)
                                              : nd_vendor_move_image(vendor, direction, (cl_mem)replica, root);
}

cl_int nd_vendor_upload(cl_device_id device, cl_mem root, nd_replica *replica, size_t offset, nd_span host) {
    return move_root(device, ND_UPLOAD, root, replica, offset, host);
}

cl_int nd_vendor_download(cl_device_id device, cl_mem root, nd_replica *replica, size_t offset, nd_span host) {
    return move_root(device, ND_DOWNLOAD, root, replica, offset, host);
}

cl_int nd_vendor_copy(cl_device_id device, nd_replica *source, size_t source_offset, nd_replica *target,
                      size_t target_offset, size_t size) {
    nd_vendor *vendor = nd_vendor_of(device);
    ND_TRY(nd_vendor_open(vendor));
    cl_event event = NULL;
    cl_int status = vendor->cl->clEnqueueCopyBuffer(vendor->transfers, (cl_mem)source, (cl_mem)target, source_offset,
                                                    target_offset, size, 0, NULL, &event);
    return conclude(vendor, status, &event, "copy a buffer");
}

cl_int nd_vendor_fill(cl_device_id device, nd_replica *replica, size_t offset, size_t size,
                      const nd_argument *pattern) {
    nd_vendor *vendor = nd_vendor_of(device);
    ND_TRY(nd_vendor_open(vendor));
    cl_event event = NULL;
    cl_int status = vendor->cl->clEnqueueFillBuffer(vendor->transfers, (cl_mem)replica, pattern->pointer, pattern->size,
                                                    offset, size, 0, NULL, &event);
    return conclude(vendor, status, &event, "fill a buffer");
}
