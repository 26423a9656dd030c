// Handing results back to the application.
#pragma once

#include "core/device.h"
#include "core/properties.h"

// These are the last three parameters of every clGet*Info.
typedef struct {
    size_t capacity;
    void *value;
    size_t *size;
} nd_info;

// Reports the size, and checks that it fits. The caller then writes to `info.value`, unless that is NULL.
cl_int nd_answer_size(nd_info info, size_t size);

cl_int nd_answer_bytes(nd_info info, const void *value, size_t size);
cl_int nd_answer_text(nd_info info, const char *text); // NULL stands for an empty text.
cl_int nd_answer_devices(nd_info info, const nd_device_list *devices);
cl_int nd_answer_properties(nd_info info, const nd_properties *properties);
cl_int nd_refuse_query(cl_uint name);

#define ND_ANSWER(info, type, value) nd_answer_bytes(info, (const void *)&(type){value}, sizeof(type))

static inline void nd_set_error(cl_int *error, cl_int status) {
    if (error)
        *error = status;
}

// This is the body of an entry point that returns a new object. `create` takes the other arguments, and then the
// address for the object.
#define ND_RETURN_CREATED(type, error, create, ...)                                                                    \
    type created = NULL;                                                                                               \
    nd_set_error(error, create(__VA_ARGS__, &created));                                                                \
    return created

// Checks the arguments of a call that fills a list, or says how long it is, or both.
cl_int nd_check_list_query(cl_uint capacity, const void *items, const cl_uint *count);
