// The functions of extensions that ocl-icd exports besides the API. A program that names one would not start without.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

cl_int clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                                  size_t input_size, const void *input, size_t capacity, void *value, size_t *size) {
    return clGetKernelSubGroupInfo(kernel, device, name, input_size, input, capacity, value, size);
}

// The device offers none of the other extensions, so these have no need of their arguments.
#define REFUSED(name)                                                                                                  \
    cl_int name(void) {                                                                                                \
        return CL_INVALID_OPERATION;                                                                                   \
    }
#define NEVER_MADE(name)                                                                                               \
    void *name(void) {                                                                                                 \
        return NULL;                                                                                                   \
    }

REFUSED(clCreateSubDevicesEXT)
REFUSED(clRetainDeviceEXT)
REFUSED(clReleaseDeviceEXT)
REFUSED(clGetGLContextInfoKHR)
REFUSED(clEnqueueAcquireEGLObjectsKHR)
REFUSED(clEnqueueReleaseEGLObjectsKHR)
NEVER_MADE(clCreateEventFromGLsyncKHR)
NEVER_MADE(clCreateEventFromEGLSyncKHR)
NEVER_MADE(clCreateFromEGLImageKHR)
