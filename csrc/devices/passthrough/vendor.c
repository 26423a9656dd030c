// The driver's context for a device, and how the driver's failures are told.
#include "devices/passthrough/vendor.h"

#include <stdlib.h>
#include <string.h>

static const cl_mem_flags image_uses[ND_IMAGE_USES] = {CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_READ_ONLY,
                                                       CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE};

unsigned nd_parse_version(const char *text) {
    if (strncmp(text, "OpenCL ", strlen("OpenCL ")))
        return 0;
    char *rest;
    unsigned long major = strtoul(text + strlen("OpenCL "), &rest, 10);
    return *rest == '.' ? (unsigned)(100 * major + 10 * strtoul(rest + 1, NULL, 10)) : 0;
}

cl_int nd_vendor_refuse(const nd_vendor *vendor, cl_int status, const char *action) {
    bool lacks_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
                        status == CL_INVALID_BUFFER_SIZE;
    // Drivers tell of a bad access with one of these, or with a number of their own.
    bool may_be_lost = status == CL_OUT_OF_RESOURCES || status == CL_INVALID_COMMAND_QUEUE ||
                       status == CL_INVALID_CONTEXT || status == CL_DEVICE_NOT_AVAILABLE || status <= -1000;
    return ND_REFUSE(lacks_memory ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES,
                     "%s could not %s: %s (%d).%s", vendor->name, action, ndrange_error_name(status), status,
                     lacks_memory  ? " It is out of memory."
                     : may_be_lost ? " If a kernel went outside its arrays, the device may be lost until the process "
                                     "restarts; the CPU device would show where."
                                   : "");
}

cl_int nd_vendor_wait(const nd_vendor *vendor, cl_event event) {
    cl_int status = vendor->cl->clWaitForEvents(1, &event), own = CL_COMPLETE;
    if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        vendor->cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof own, &own, NULL);
    return own < 0 ? own : status;
}

static bool is_known(cl_image_format format) {
    return format.image_channel_order >= ND_FIRST_CHANNEL_ORDER &&
           format.image_channel_order <= ND_LAST_CHANNEL_ORDER &&
           format.image_channel_data_type >= ND_FIRST_CHANNEL_TYPE &&
           format.image_channel_data_type <= ND_LAST_CHANNEL_TYPE;
}

static void list_formats(nd_vendor *vendor) {
    enum { MOST = 512 };
    cl_image_format formats[MOST];
    for (unsigned use = vendor->version < 200; use < ND_IMAGE_USES; use++) {
        for (unsigned type = 0; type < ND_IMAGE_TYPES; type++) {
            cl_uint count = 0;
            if (vendor->cl->clGetSupportedImageFormats(vendor->context, image_uses[use], CL_MEM_OBJECT_IMAGE2D + type,
                                                       MOST, formats, &count) != CL_SUCCESS)
                continue;
            for (cl_uint i = 0; i < count && i < MOST; i++)
                if (is_known(formats[i]))
                    vendor->formats[use][type][formats[i].image_channel_order - ND_FIRST_CHANNEL_ORDER] |=
                        1U << (formats[i].image_channel_data_type - ND_FIRST_CHANNEL_TYPE);
        }
    }
}

bool nd_vendor_supports_format(const nd_vendor *vendor, cl_mem_flags flags, cl_mem_object_type type,
                               cl_image_format format) {
    unsigned use = 0;
    while (use < ND_IMAGE_USES - 1 && !(flags & image_uses[use]))
        use++;
    return is_known(format) &&
           vendor->formats[use][type - CL_MEM_OBJECT_IMAGE2D][format.image_channel_order - ND_FIRST_CHANNEL_ORDER] &
               1U << (format.image_channel_data_type - ND_FIRST_CHANNEL_TYPE);
}

static cl_int create_context(nd_vendor *vendor) {
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)vendor->platform, 0};
    cl_int status;
    vendor->context = vendor->cl->clCreateContext(properties, 1, &vendor->id, NULL, NULL, &status);
    ND_DRIVER_TRY(vendor, "make a context", status);
    vendor->transfers = vendor->cl->clCreateCommandQueue(vendor->context, vendor->id, 0, &status);
    if (status != CL_SUCCESS)
        vendor->cl->clReleaseContext(vendor->context);
    ND_DRIVER_TRY(vendor, "make a queue", status);
    list_formats(vendor);
    vendor->is_open = true;
    return CL_SUCCESS;
}

cl_int nd_vendor_open(nd_vendor *vendor) {
    ND_REQUIRE(!nd_drivers_are_orphaned(), CL_DEVICE_NOT_AVAILABLE,
               "%s cannot be used after fork, because the parent process had loaded its driver. Start processes with "
               "spawn instead, as multiprocessing.get_context(\"spawn\") does",
               vendor->name);
    if (vendor->is_open)
        return CL_SUCCESS;
    pthread_mutex_lock(&vendor->mutex);
    cl_int status = vendor->is_open ? CL_SUCCESS : create_context(vendor);
    pthread_mutex_unlock(&vendor->mutex);
    return status;
}

cl_int nd_vendor_sampler(nd_vendor *vendor, cl_sampler ours, cl_sampler *theirs) {
    cl_sampler *kept = &vendor->samplers[(ours->addressing - CL_ADDRESS_NONE) * 4 +
                                         (ours->filter == CL_FILTER_LINEAR) * 2 + !!ours->normalized];
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&vendor->mutex);
    if (!*kept)
        *kept = vendor->cl->clCreateSampler(vendor->context, ours->normalized, ours->addressing, ours->filter, &status);
    *theirs = *kept;
    pthread_mutex_unlock(&vendor->mutex);
    ND_DRIVER_TRY(vendor, "make a sampler", status);
    return CL_SUCCESS;
}
