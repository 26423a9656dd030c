// A device of an installed driver, as a device of our platform. The handles in here are the driver's own.
#pragma once

#include "core/pixel.h"
#include "core/remote.h"

// clang-format off
#define ND_DRIVER_CALLS(X) \
    X(clBuildProgram) X(clCompileProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext) \
    X(clCreateImage) X(clCreateKernel) X(clCreateProgramWithBinary) X(clCreateProgramWithSource) X(clCreateSampler) \
    X(clCreateSubBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) X(clEnqueueMapBuffer) \
    X(clEnqueueMarkerWithWaitList) X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) X(clEnqueueReadImage) \
    X(clEnqueueWriteBuffer) X(clEnqueueWriteImage) X(clFlush) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetEventInfo) \
    X(clGetEventProfilingInfo) X(clGetKernelArgInfo) X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) \
    X(clGetProgramBuildInfo) X(clGetProgramInfo) X(clGetSupportedImageFormats) X(clLinkProgram) \
    X(clReleaseCommandQueue) X(clReleaseContext) X(clReleaseEvent) X(clReleaseKernel) X(clReleaseMemObject) \
    X(clReleaseProgram) X(clSetKernelArg) X(clWaitForEvents)
// These may be null. An older driver's table ends before them.
#define ND_DRIVER_CALLS_OF_2_0(X) \
    X(clEnqueueSVMMemcpy) X(clSetKernelArgSVMPointer) X(clSVMAlloc) X(clSVMFree)
#define ND_DRIVER_CALLS_OF_2_1(X) X(clGetKernelSubGroupInfo)
// clang-format on

enum { ND_IMAGE_USES = 4, ND_IMAGE_TYPES = 6, ND_SAMPLER_KINDS = 20, ND_SPARE_BUFFERS = 16, ND_PINNED_CHUNKS = 4 };

typedef struct {
    cl_mem buffer;
    size_t size;
} nd_scratch;

// A vendor lives as long as the process, and serves all our contexts with one context of the driver.
typedef struct {
    const cl_icd_dispatch *cl;
    cl_platform_id platform;
    cl_device_id id;
    const char *name;
    unsigned version; // OpenCL 1.2 is 120.
    size_t alignment; // A sub-buffer must start at a multiple of so many bytes.
    size_t max_local_size[3];
    cl_ulong memory_bytes;
    bool has_uneven_groups, has_svm, shares_host_memory;

    pthread_mutex_t mutex;
    atomic_bool is_open;
    cl_context context;
    cl_command_queue transfers;
    // Each entry has a bit for each channel type.
    uint32_t formats[ND_IMAGE_USES][ND_IMAGE_TYPES][ND_LAST_CHANNEL_ORDER - ND_FIRST_CHANNEL_ORDER + 1];
    cl_sampler samplers[ND_SAMPLER_KINDS];
    nd_scratch spares[ND_SPARE_BUFFERS]; // The oldest comes first.
    size_t spare_count;

    pthread_mutex_t staging_mutex;
    char *pinned; // This is NULL until a large transfer needs it.
} nd_vendor;

static inline nd_vendor *nd_vendor_of(cl_device_id device) {
    return device->state;
}

// Returns NULL, with an explanation, if the device cannot be used.
cl_device_id nd_vendor_device_create(const cl_icd_dispatch *cl, cl_platform_id platform, cl_device_id id,
                                     unsigned location);

// Reads "OpenCL 1.2 ..." as 120, and any other kind of text as 0.
unsigned nd_parse_version(const char *text);

// This is true in a child of the process that loaded the drivers. No driver may be called there, not even to release.
bool nd_drivers_are_orphaned(void);

// Makes the driver's context if there is none, or refuses. This comes before any other use of the driver.
cl_int nd_vendor_open(nd_vendor *vendor);

// Turns the driver's failure into ours. `action` follows "could not".
cl_int nd_vendor_refuse(const nd_vendor *vendor, cl_int status, const char *action) __attribute__((cold));

#define ND_DRIVER_TRY(vendor, action, call)                                                                            \
    do {                                                                                                               \
        cl_int answer = (call);                                                                                        \
        if (answer != CL_SUCCESS)                                                                                      \
            return nd_vendor_refuse(vendor, answer, action);                                                           \
    } while (0)

// Returns the driver's status for the event, without releasing it.
cl_int nd_vendor_wait(const nd_vendor *vendor, cl_event event);

bool nd_vendor_supports_format(const nd_vendor *vendor, cl_mem_flags flags, cl_mem_object_type type,
                               cl_image_format format);
cl_int nd_vendor_sampler(nd_vendor *vendor, cl_sampler ours, cl_sampler *theirs);
