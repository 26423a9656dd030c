#include "core/context.h"

#include "api/info.h"

static cl_int read_properties(nd_properties *properties, const cl_context_properties *list) {
    static const cl_properties known[] = {CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC, 0};
    ND_TRY(nd_properties_read(properties, (const cl_properties *)list, known, CL_INVALID_PROPERTY));
    cl_properties ours = (uintptr_t)nd_platform();
    ND_REQUIRE(nd_properties_get(properties, CL_CONTEXT_PLATFORM, ours) == ours, CL_INVALID_PLATFORM,
               "CL_CONTEXT_PLATFORM is not this platform");
    ND_REQUIRE(nd_properties_get(properties, CL_CONTEXT_INTEROP_USER_SYNC, CL_FALSE) <= CL_TRUE, CL_INVALID_PROPERTY,
               "CL_CONTEXT_INTEROP_USER_SYNC must be CL_TRUE or CL_FALSE");
    return CL_SUCCESS;
}

static cl_int create_context(const cl_context_properties *list, cl_uint count, const cl_device_id *devices,
                             nd_notify notify, void *user_data, cl_context *result) {
    nd_properties properties;
    ND_TRY(read_properties(&properties, list));
    ND_REQUIRE(count && devices, CL_INVALID_VALUE, "a context needs at least one device");
    ND_REQUIRE(notify || !user_data, CL_INVALID_VALUE, "there is user data but no callback");
    cl_context context = nd_context_create(&properties, notify, user_data);
    ND_REQUIRE_MEMORY(context);
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++)
        status = nd_context_add_device(context, devices[i]);
    if (status == CL_SUCCESS)
        *result = context;
    else
        clReleaseContext(context);
    return status;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices, const cl_device_id *devices,
                           nd_notify notify, void *user_data, cl_int *error) {
    ND_RETURN_CREATED(cl_context, error, create_context, properties, num_devices, devices, notify, user_data);
}

static cl_int create_from_type(const cl_context_properties *properties, cl_device_type type, nd_notify notify,
                               void *user_data, cl_context *result) {
    cl_uint count;
    cl_device_id devices[ND_MAX_LOCATIONS];
    ND_TRY(nd_find_devices(type, ND_MAX_LOCATIONS, devices, &count));
    return create_context(properties, count, devices, notify, user_data, result);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type device_type,
                                   nd_notify notify, void *user_data, cl_int *error) {
    ND_RETURN_CREATED(cl_context, error, create_from_type, properties, device_type, notify, user_data);
}

cl_int ndrange_add_device(cl_context context, cl_device_id device) {
    ND_CHECK(context, ND_CONTEXT);
    ND_CHECK(device, ND_DEVICE);
    context->is_growing = true;
    return nd_context_add_device(context, device);
}

cl_int clRetainContext(cl_context context) {
    return nd_retain_handle(context, ND_CONTEXT);
}

cl_int clReleaseContext(cl_context context) {
    return nd_release_handle(context, ND_CONTEXT);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t capacity, void *value, size_t *size) {
    ND_CHECK(context, ND_CONTEXT);
    nd_info info = {capacity, value, size};
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return ND_ANSWER(info, cl_uint, nd_handle_count(context));
    case CL_CONTEXT_NUM_DEVICES:
        return ND_ANSWER(info, cl_uint, nd_device_list_count(&context->devices));
    case CL_CONTEXT_DEVICES:
        return nd_answer_devices(info, &context->devices);
    case CL_CONTEXT_PROPERTIES:
        return nd_answer_properties(info, &context->properties);
    default:
        return nd_refuse_query(name);
    }
}

cl_int clSetContextDestructorCallback(cl_context context, void(CL_CALLBACK *notify)(cl_context, void *),
                                      void *user_data) {
    ND_CHECK(context, ND_CONTEXT);
    return nd_add_destructor(&context->destructors, (nd_destructor){.of_context = notify, .user_data = user_data});
}
