// For gpu.py: the same OpenCL calls on any driver's library, timed without Python in between.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    const cl_icd_dispatch *cl;
    cl_command_queue queue, timed_queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffer;
    size_t size;
} driver;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// On the library's first GPU, with one buffer of zeros. NULL on failure.
driver *open_driver(const char *path, const char *source, size_t size) {
    void *library = dlopen(path, RTLD_LAZY);
    void *(*ask)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    __typeof__(&clGetPlatformIDs) list = ask ? ask("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform;
    if (!list || list(1, &platform, NULL))
        return NULL;
    const cl_icd_dispatch *cl = *(const cl_icd_dispatch **)platform;
    cl_device_id device;
    cl_int status = cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    cl_context context = status ? NULL : cl->clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    driver *d = context ? malloc(sizeof *d) : NULL;
    if (!d)
        return NULL;
    *d = (driver){cl,
                  cl->clCreateCommandQueue(context, device, 0, &status),
                  cl->clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status),
                  cl->clCreateProgramWithSource(context, 1, &source, NULL, &status),
                  .buffer = cl->clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status),
                  size};
    if (!cl->clBuildProgram(d->program, 0, NULL, "", NULL, NULL) &&
        !cl->clEnqueueFillBuffer(d->queue, d->buffer, "", 1, 0, size, 0, NULL, NULL) && !cl->clFinish(d->queue))
        return d;
    free(d);
    return NULL;
}

// Its only parameter is the buffer.
cl_int choose_kernel(driver *d, const char *name) {
    cl_int status;
    if (d->kernel)
        d->cl->clReleaseKernel(d->kernel);
    d->kernel = d->cl->clCreateKernel(d->program, name, &status);
    return status ? status : d->cl->clSetKernelArg(d->kernel, 0, sizeof(cl_mem), (const void *)&d->buffer);
}

// The rest give seconds, or NaN on failure.

// For each launch of one work-item, when a finish follows every `batch` of them.
double launch_time(driver *d, size_t batch, size_t batches) {
    const size_t one = 1;
    cl_int failures = 0;
    double start = now();
    for (size_t i = 1; i <= batch * batches; i++) {
        failures |= d->cl->clEnqueueNDRangeKernel(d->queue, d->kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
        failures |= i % batch ? 0 : d->cl->clFinish(d->queue);
    }
    return failures ? NAN : (now() - start) / (double)(batch * batches);
}

// By the event's profile.
double kernel_time(driver *d, size_t items) {
    cl_event event;
    cl_ulong start, end;
    if (d->cl->clEnqueueNDRangeKernel(d->timed_queue, d->kernel, 1, NULL, &items, NULL, 0, NULL, &event) ||
        d->cl->clWaitForEvents(1, &event) ||
        d->cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) ||
        d->cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
        return NAN;
    d->cl->clReleaseEvent(event);
    return (double)(end - start) * 1e-9;
}

double transfer_time(driver *d, void *host, size_t uploads) {
    double start = now();
    cl_int status = uploads ? d->cl->clEnqueueWriteBuffer(d->queue, d->buffer, CL_TRUE, 0, d->size, host, 0, NULL, NULL)
                            : d->cl->clEnqueueReadBuffer(d->queue, d->buffer, CL_TRUE, 0, d->size, host, 0, NULL, NULL);
    return status || d->cl->clFinish(d->queue) ? NAN : now() - start;
}
