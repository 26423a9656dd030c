// The table through which the ICD loader calls us, and the functions that it looks up by name.
#include "base/numbers.h"
#include "core/device.h"

#include <string.h>

#define ENTRY(name) .name = name,

// clang-format off
#define ENTRY_POINTS(X) \
    X(clBuildProgram) X(clCloneKernel) X(clCompileProgram) X(clCreateBuffer) X(clCreateBufferWithProperties) \
    X(clCreateCommandQueue) X(clCreateCommandQueueWithProperties) X(clCreateContext) X(clCreateContextFromType) \
    X(clCreateFromGLBuffer) X(clCreateFromGLRenderbuffer) X(clCreateFromGLTexture) X(clCreateFromGLTexture2D) \
    X(clCreateFromGLTexture3D) X(clCreateImage) X(clCreateImage2D) X(clCreateImage3D) X(clCreateImageWithProperties) \
    X(clCreateKernel) X(clCreateKernelsInProgram) X(clCreatePipe) X(clCreateProgramWithBinary) \
    X(clCreateProgramWithBuiltInKernels) X(clCreateProgramWithIL) X(clCreateProgramWithSource) X(clCreateSampler) \
    X(clCreateSamplerWithProperties) X(clCreateSubBuffer) X(clCreateSubDevices) X(clCreateUserEvent) \
    X(clEnqueueAcquireGLObjects) X(clEnqueueBarrier) X(clEnqueueBarrierWithWaitList) X(clEnqueueCopyBuffer) \
    X(clEnqueueCopyBufferRect) X(clEnqueueCopyBufferToImage) X(clEnqueueCopyImage) X(clEnqueueCopyImageToBuffer) \
    X(clEnqueueFillBuffer) X(clEnqueueFillImage) X(clEnqueueMapBuffer) X(clEnqueueMapImage) X(clEnqueueMarker) \
    X(clEnqueueMarkerWithWaitList) X(clEnqueueMigrateMemObjects) X(clEnqueueNDRangeKernel) X(clEnqueueNativeKernel) \
    X(clEnqueueReadBuffer) X(clEnqueueReadBufferRect) X(clEnqueueReadImage) X(clEnqueueReleaseGLObjects) \
    X(clEnqueueSVMFree) X(clEnqueueSVMMap) X(clEnqueueSVMMemFill) X(clEnqueueSVMMemcpy) X(clEnqueueSVMMigrateMem) \
    X(clEnqueueSVMUnmap) X(clEnqueueTask) X(clEnqueueUnmapMemObject) X(clEnqueueWaitForEvents) \
    X(clEnqueueWriteBuffer) X(clEnqueueWriteBufferRect) X(clEnqueueWriteImage) X(clFinish) X(clFlush) \
    X(clGetCommandQueueInfo) X(clGetContextInfo) X(clGetDeviceAndHostTimer) X(clGetDeviceIDs) X(clGetDeviceInfo) \
    X(clGetEventInfo) X(clGetEventProfilingInfo) X(clGetExtensionFunctionAddress) \
    X(clGetExtensionFunctionAddressForPlatform) X(clGetGLObjectInfo) X(clGetGLTextureInfo) X(clGetHostTimer) \
    X(clGetImageInfo) X(clGetKernelArgInfo) X(clGetKernelInfo) X(clGetKernelSubGroupInfo) \
    X(clGetKernelWorkGroupInfo) X(clGetMemObjectInfo) X(clGetPipeInfo) X(clGetPlatformIDs) X(clGetPlatformInfo) \
    X(clGetProgramBuildInfo) X(clGetProgramInfo) X(clGetSamplerInfo) X(clGetSupportedImageFormats) X(clLinkProgram) \
    X(clReleaseCommandQueue) X(clReleaseContext) X(clReleaseDevice) X(clReleaseEvent) X(clReleaseKernel) \
    X(clReleaseMemObject) X(clReleaseProgram) X(clReleaseSampler) X(clRetainCommandQueue) X(clRetainContext) \
    X(clRetainDevice) X(clRetainEvent) X(clRetainKernel) X(clRetainMemObject) X(clRetainProgram) X(clRetainSampler) \
    X(clSVMAlloc) X(clSVMFree) X(clSetCommandQueueProperty) X(clSetContextDestructorCallback) \
    X(clSetDefaultDeviceCommandQueue) X(clSetEventCallback) X(clSetKernelArg) X(clSetKernelArgSVMPointer) \
    X(clSetKernelExecInfo) X(clSetMemObjectDestructorCallback) X(clSetProgramReleaseCallback) \
    X(clSetProgramSpecializationConstant) X(clSetUserEventStatus) X(clUnloadCompiler) X(clUnloadPlatformCompiler) \
    X(clWaitForEvents)
// clang-format on

const cl_icd_dispatch nd_dispatch = {.clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo, ENTRY_POINTS(ENTRY)};

void *clGetExtensionFunctionAddress(const char *name) {
#define NAMED(function)                                                                                                \
    {                                                                                                                  \
        #function, (void *)(function)                                                                                  \
    }
    static const struct {
        const char *name;
        void *address;
    } functions[] = {
        {"clGetKernelSubGroupInfoKHR", (void *)clGetKernelSubGroupInfo},
        NAMED(clIcdGetPlatformIDsKHR),
        NAMED(clGetPlatformInfo), // ocl-icd asks for this before it has a platform.
        NAMED(ndrange_last_error),
        NAMED(ndrange_error_name),
        NAMED(ndrange_cpu_device),
        NAMED(ndrange_add_device),
        NAMED(ndrange_create_view),
        NAMED(ndrange_kernel_signature),
        NAMED(ndrange_program_description),
        NAMED(ndrange_program_type),
        NAMED(ndrange_build_sharing),
        NAMED(ndrange_take_outcome),
        NAMED(ndrange_wait),
        NAMED(ndrange_finish),
        NAMED(ndrange_enqueue),
        NAMED(ndrange_run),
        NAMED(ndrange_all_devices),
        NAMED(ndrange_driver_problems),
        NAMED(ndrange_expose),
        NAMED(ndrange_drain),
        NAMED(ndrange_share),
    };
    for (size_t i = 0; name && i < ND_COUNT(functions); i++)
        if (!strcmp(functions[i].name, name))
            return functions[i].address;
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    return nd_is_handle(platform, ND_PLATFORM) ? clGetExtensionFunctionAddress(name) : NULL;
}
