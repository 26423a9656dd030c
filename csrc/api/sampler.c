#include "api/info.h"
#include "core/memory.h"

#include <stdlib.h>

static void destroy_sampler(void *self) {
    nd_release(((cl_sampler)self)->context);
}

// The list overrides the three settings that follow it.
static cl_int create_sampler(cl_context context, const cl_sampler_properties *list, cl_properties normalized,
                             cl_properties addressing, cl_properties filter, cl_sampler *result) {
    static const cl_properties known[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE,
                                          CL_SAMPLER_FILTER_MODE, 0};
    ND_CHECK(context, ND_CONTEXT);
    nd_properties properties;
    ND_TRY(nd_properties_read(&properties, list, known, CL_INVALID_VALUE));
    normalized = nd_properties_get(&properties, CL_SAMPLER_NORMALIZED_COORDS, normalized);
    addressing = nd_properties_get(&properties, CL_SAMPLER_ADDRESSING_MODE, addressing);
    filter = nd_properties_get(&properties, CL_SAMPLER_FILTER_MODE, filter);
    ND_REQUIRE(normalized <= CL_TRUE, CL_INVALID_VALUE, "normalized coordinates are CL_TRUE or CL_FALSE");
    ND_REQUIRE(addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT, CL_INVALID_VALUE,
               "%#lx is not an addressing mode", addressing);
    ND_REQUIRE(filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR, CL_INVALID_VALUE, "%#lx is not a filter mode",
               filter);

    *result = malloc(sizeof **result);
    ND_REQUIRE_MEMORY(*result);
    **result = (struct _cl_sampler){
        .object = ND_OBJECT(ND_SAMPLER, destroy_sampler),
        .context = nd_retain(context),
        .properties = properties,
        .normalized = (cl_bool)normalized,
        .addressing = (cl_addressing_mode)addressing,
        .filter = (cl_filter_mode)filter,
    };
    return CL_SUCCESS;
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *properties, cl_int *error) {
    ND_RETURN_CREATED(cl_sampler, error, create_sampler, context, properties, CL_TRUE, CL_ADDRESS_CLAMP,
                      CL_FILTER_NEAREST);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords, cl_addressing_mode addressing_mode,
                           cl_filter_mode filter_mode, cl_int *error) {
    ND_RETURN_CREATED(cl_sampler, error, create_sampler, context, NULL, normalized_coords, addressing_mode,
                      filter_mode);
}

cl_int clRetainSampler(cl_sampler sampler) {
    return nd_retain_handle(sampler, ND_SAMPLER);
}

cl_int clReleaseSampler(cl_sampler sampler) {
    return nd_release_handle(sampler, ND_SAMPLER);
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t capacity, void *value, size_t *size) {
    ND_CHECK(sampler, ND_SAMPLER);
    nd_info info = {capacity, value, size};
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return ND_ANSWER(info, cl_uint, nd_handle_count(sampler));
    case CL_SAMPLER_CONTEXT:
        return ND_ANSWER(info, cl_context, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS:
        return ND_ANSWER(info, cl_bool, sampler->normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
        return ND_ANSWER(info, cl_addressing_mode, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE:
        return ND_ANSWER(info, cl_filter_mode, sampler->filter);
    case CL_SAMPLER_PROPERTIES:
        return nd_answer_properties(info, &sampler->properties);
    default:
        return nd_refuse_query(name);
    }
}
