// The entry points of optional features that we lack: pipes, queues on the device, intermediate languages and OpenGL.
#include "api/info.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)

static cl_int refuse(const void *handle, nd_tag tag, const char *feature) {
    ND_CHECK(handle, tag);
    return ND_REFUSE(CL_INVALID_OPERATION, "no device supports %s", feature);
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint max_packets,
                    const cl_pipe_properties *properties, cl_int *error) {
    nd_set_error(error, refuse(context, ND_CONTEXT, "pipes"));
    return NULL;
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info name, size_t capacity, void *value, size_t *size) {
    return ND_REFUSE(CL_INVALID_MEM_OBJECT, "the object is not a pipe");
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device, cl_command_queue queue) {
    return refuse(context, ND_CONTEXT, "queues on the device");
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length, cl_int *error) {
    nd_set_error(error, refuse(context, ND_CONTEXT, "an intermediate language"));
    return NULL;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size, const void *value) {
    return refuse(program, ND_PROGRAM, "an intermediate language");
}

cl_int clSetProgramReleaseCallback(cl_program program, void(CL_CALLBACK *notify)(cl_program, void *), void *user_data) {
    return refuse(program, ND_PROGRAM, "destructors of program-scope variables");
}

static cl_int refuse_gl(cl_int code) {
    return ND_REFUSE(code, "sharing with OpenGL is not supported");
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer, cl_int *error) {
    nd_set_error(error, refuse_gl(CL_INVALID_CONTEXT));
    return NULL;
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer, cl_int *error) {
    return clCreateFromGLBuffer(context, flags, buffer, error);
}

#define CREATE_FROM_TEXTURE(name)                                                                                      \
    cl_mem name(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint level, cl_GLuint texture,           \
                cl_int *error) {                                                                                       \
        return clCreateFromGLBuffer(context, flags, texture, error);                                                   \
    }

CREATE_FROM_TEXTURE(clCreateFromGLTexture)
CREATE_FROM_TEXTURE(clCreateFromGLTexture2D)
CREATE_FROM_TEXTURE(clCreateFromGLTexture3D)

cl_int clGetGLObjectInfo(cl_mem memobj, cl_gl_object_type *type, cl_GLuint *name) {
    return refuse_gl(CL_INVALID_GL_OBJECT);
}

cl_int clGetGLTextureInfo(cl_mem memobj, cl_gl_texture_info name, size_t capacity, void *value, size_t *size) {
    return refuse_gl(CL_INVALID_GL_OBJECT);
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint count, const cl_mem *objects, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
    return refuse_gl(CL_INVALID_CONTEXT);
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint count, const cl_mem *objects, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
    return refuse_gl(CL_INVALID_CONTEXT);
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
