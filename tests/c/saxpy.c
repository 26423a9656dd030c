// A plain OpenCL program, which knows nothing of ndrange: saxpy FILE.cl
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000 };

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        (void)fprintf(stderr, "%s failed with %d\n", what, status);
        exit(1);
    }
}

static cl_kernel build(cl_context context, const char *path) {
    char source[4096];
    FILE *file = fopen(path, "r");
    check(!file, "opening the kernel's file");
    size_t length = fread(source, 1, sizeof source, file);
    (void)fclose(file);

    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){source}, &length, &status);
    check(status, "clCreateProgramWithSource");
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, "saxpy", &status);
    check(status, "clCreateKernel");
    clReleaseProgram(program);
    return kernel;
}

int main(int argc, char **argv) {
    check(argc != 2, "reading the arguments");
    cl_platform_id platform;
    cl_device_id device;
    char name[64];
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL), "clGetPlatformInfo");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL), "clGetDeviceIDs");
    size_t group_size;
    check(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof group_size, &group_size, NULL),
          "clGetDeviceInfo");

    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "clCreateCommandQueueWithProperties");
    cl_kernel kernel = build(context, argv[1]);

    float a = 2, values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    cl_mem x = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
    check(status, "clCreateBuffer");
    cl_mem y = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
    check(status, "clCreateBuffer");
    check(clSetKernelArg(kernel, 0, sizeof a, &a) | clSetKernelArg(kernel, 1, sizeof(cl_mem), &x) |
              clSetKernelArg(kernel, 2, sizeof(cl_mem), &y),
          "clSetKernelArg");

    cl_event done;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, &done),
          "clEnqueueNDRangeKernel");
    check(clWaitForEvents(1, &done), "clWaitForEvents");
    check(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL), "clEnqueueReadBuffer");
    double sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += values[i];
    printf("%s, groups of up to %zu: the sum is %.0f\n", name, group_size, sum);

    clReleaseEvent(done);
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
