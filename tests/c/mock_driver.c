// A driver for the tests: PoCL, dressed up as a GPU of OpenCL 1.2 with memory of its own, which counts and can fail.
// MOCK_ICD=2 makes it a driver of cl_khr_icd 2.0, and MOCK_ICD=broken one with only half of that.
// MOCK_BOASTS makes its device one of OpenCL 2.0, with features that cannot be forwarded and without 64-bit floats.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define TAG ((intptr_t)0x4F50454E434C3331)
#define VERSION "OpenCL 1.2 mock"

// The tests read and set these.
atomic_long uploaded, downloaded, pinned_bytes, launches, waits_on_events, launch_events, live_buffers;
atomic_long is_full, crashes_next_launch, is_lost, is_held;

static const cl_icd_dispatch *pocl;
static cl_platform_id pocl_platform;
static cl_icd_dispatch table, tagged;
static struct {
    const cl_icd_dispatch *dispatch;
    void *dispatch_data;
} platform;
static const char *pinned_start, *pinned_end;

static cl_int answer(const void *bytes, size_t count, size_t capacity, void *value, size_t *size) {
    if (value && capacity < count)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, count);
    if (size)
        *size = count;
    return CL_SUCCESS;
}

#define ANSWER(type, ...) answer(&(type){__VA_ARGS__}, sizeof(type), capacity, value, size)
#define ANSWER_TEXT(text) answer(text, sizeof(text), capacity, value, size)

static cl_int platform_info(cl_platform_id self, cl_platform_info name, size_t capacity, void *value, size_t *size) {
    (void)self;
    return name == CL_PLATFORM_VERSION ? ANSWER_TEXT(VERSION)
                                       : pocl->clGetPlatformInfo(pocl_platform, name, capacity, value, size);
}

static cl_int device_ids(cl_platform_id self, cl_device_type type, cl_uint capacity, cl_device_id *ids,
                         cl_uint *count) {
    (void)self;
    if (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT))
        return pocl->clGetDeviceIDs(pocl_platform, CL_DEVICE_TYPE_ALL, capacity, ids, count);
    return CL_DEVICE_NOT_FOUND;
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t capacity, void *value, size_t *size) {
    switch (getenv("MOCK_BOASTS") ? name : 0) {
    case CL_DEVICE_VERSION:
        return ANSWER_TEXT("OpenCL 2.0 mock");
    case CL_DEVICE_OPENCL_C_VERSION:
        return ANSWER_TEXT("OpenCL C 2.0");
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT(
            "cl_khr_subgroups cl_ext_atomic_counters_32 cl_khr_icd_unloadable cl_khr_int64_base_atomics");
    case CL_DEVICE_OPENCL_C_FEATURES:
        return ANSWER(cl_name_version[3], {0, "__opencl_c_pipes"}, {0, "__opencl_c_images"},
                      {0, "__opencl_c_device_enqueue"});
    }
    switch (name) {
    case CL_DEVICE_NAME:
        return ANSWER_TEXT("Mock GPU");
    case CL_DEVICE_VERSION:
        return ANSWER_TEXT(VERSION);
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return ANSWER(size_t[3], 1024, 1024, 64);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, CL_FALSE);
    default:
        return name > CL_DEVICE_PRINTF_BUFFER_SIZE ? CL_INVALID_VALUE
                                                   : pocl->clGetDeviceInfo(device, name, capacity, value, size);
    }
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data,
                                 cl_int *error) {
    (void)properties;
    return pocl->clCreateContext(NULL, count, devices, notify, data, error);
}

static cl_program take_source(cl_context context, cl_uint count, const char **parts, const size_t *sizes,
                              cl_int *error) {
    *error = CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count && getenv("MOCK_BOASTS"); i++)
        if (strstr(parts[i], "double"))
            return NULL;
    return pocl->clCreateProgramWithSource(context, count, parts, sizes, error);
}

static cl_int sub_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                             const void *input, size_t capacity, void *value, size_t *size) {
    (void)kernel, (void)device, (void)name, (void)input_size;
    return ANSWER(size_t, *(const size_t *)input / 4);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data) {
    return strstr(options, "CL3.0") ? CL_INVALID_BUILD_OPTIONS
                                    : pocl->clBuildProgram(program, count, devices, options, notify, data);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error) {
    *error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    void *litter = host ? NULL : memset(malloc(size), 0x5A, size); // A GPU's new memory may hold anything.
    cl_mem made = is_full  ? NULL
                  : litter ? pocl->clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size, litter, error)
                           : pocl->clCreateBuffer(context, flags, size, host, error);
    free(litter);
    live_buffers += made != NULL;
    return made;
}

static cl_mem create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type, const void *region,
                                cl_int *error) {
    cl_mem made = pocl->clCreateSubBuffer(buffer, flags, type, region, error);
    live_buffers += made != NULL;
    return made;
}

static cl_int release_memory(cl_mem memory) {
    live_buffers--;
    return pocl->clReleaseMemObject(memory);
}

static void *map(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, cl_uint count, const cl_event *waits, cl_event *event, cl_int *error) {
    char *address = pocl->clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count, waits, event, error);
    pinned_start = address;
    pinned_end = address + size;
    return address;
}

static void count_bytes(atomic_long *total, const char *host, size_t size) {
    *total += (long)size;
    pinned_bytes += host >= pinned_start && host < pinned_end ? (long)size : 0;
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           const void *host, cl_uint count, const cl_event *waits, cl_event *event) {
    count_bytes(&uploaded, host, size);
    return is_lost ? CL_OUT_OF_RESOURCES
                   : pocl->clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, count, waits, event);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                          void *host, cl_uint count, const cl_event *waits, cl_event *event) {
    count_bytes(&downloaded, host, size);
    return is_lost ? CL_OUT_OF_RESOURCES
                   : pocl->clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, count, waits, event);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint count, const cl_event *waits, cl_event *event) {
    if (is_lost)
        return CL_INVALID_COMMAND_QUEUE;
    launches++;
    launch_events += event != NULL;
    is_lost = crashes_next_launch;
    return pocl->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits, event);
}

static cl_int wait_for(cl_uint count, const cl_event *events) {
    waits_on_events++;
    while (is_held) {
    }
    cl_int status = pocl->clWaitForEvents(count, events);
    return is_lost ? -9999 : status;
}

// clang-format off
#define FORWARDED(X) \
    X(clBuildProgram) X(clCompileProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext) X(clCreateImage) \
    X(clCreateKernel) X(clCreateProgramWithBinary) X(clCreateProgramWithSource) X(clCreateSampler) X(clLinkProgram) \
    X(clCreateSubBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) X(clEnqueueMapBuffer) X(clEnqueueReadImage) \
    X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueWriteImage) X(clFlush) \
    X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetEventInfo) X(clGetEventProfilingInfo) X(clGetKernelArgInfo) \
    X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) X(clGetPlatformInfo) X(clGetProgramBuildInfo) X(clGetProgramInfo) \
    X(clGetSupportedImageFormats) X(clReleaseCommandQueue) X(clReleaseContext) X(clReleaseEvent) X(clReleaseKernel) \
    X(clReleaseMemObject) X(clReleaseProgram) X(clSetKernelArg) X(clWaitForEvents) X(clEnqueueMarkerWithWaitList)
// clang-format on

static void *address_for_platform(cl_platform_id self, const char *wanted) {
    (void)self;
#define OFFER(name)                                                                                                    \
    if (!strcmp(wanted, #name))                                                                                        \
        return (void *)table.name;
    FORWARDED(OFFER)
    return !strcmp(wanted, "clGetKernelSubGroupInfoKHR") ? (void *)sub_group_info : NULL;
}

static cl_int set_dispatch_data(cl_platform_id self, void *data) {
    (void)self;
    platform.dispatch_data = data;
    return CL_SUCCESS;
}

static void fill_table(void) {
#define COPY(name) table.name = pocl->name;
    FORWARDED(COPY)
    table.clGetPlatformInfo = platform_info;
    table.clGetDeviceIDs = device_ids;
    table.clGetDeviceInfo = device_info;
    table.clCreateContext = create_context;
    table.clGetExtensionFunctionAddressForPlatform = address_for_platform;
    table.clCreateProgramWithSource = take_source;
    table.clBuildProgram = build;
    table.clCreateBuffer = create_buffer;
    table.clCreateSubBuffer = create_sub_buffer;
    table.clReleaseMemObject = release_memory;
    table.clEnqueueMapBuffer = map;
    table.clEnqueueWriteBuffer = write_buffer;
    table.clEnqueueReadBuffer = read_buffer;
    table.clEnqueueNDRangeKernel = launch;
    table.clWaitForEvents = wait_for;
}

static cl_int list_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    void *library = dlopen("libpocl.so.2", RTLD_LAZY);
    void *(*ask)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    if (!ask || ((__typeof__(&list_platforms))ask("clIcdGetPlatformIDsKHR"))(1, &pocl_platform, NULL))
        return CL_PLATFORM_NOT_FOUND_KHR;
    pocl = *(const cl_icd_dispatch **)pocl_platform;
    fill_table();
    const char *kind = getenv("MOCK_ICD");
    tagged.clGetPlatformIDs = (void *)TAG;
    tagged.clUnloadCompiler = kind && !strcmp(kind, "2") ? (void *)TAG : NULL;
    platform.dispatch = kind ? &tagged : &table;
    if (capacity)
        *platforms = (cl_platform_id)&platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name) {
    return !strcmp(name, "clIcdGetPlatformIDsKHR")                  ? (void *)list_platforms
           : !strcmp(name, "clGetPlatformInfo")                     ? (void *)platform_info
           : !strcmp(name, "clIcdGetFunctionAddressForPlatformKHR") ? (void *)address_for_platform
           : !strcmp(name, "clIcdSetPlatformDispatchDataKHR")       ? (void *)set_dispatch_data
                                                                    : NULL;
}
