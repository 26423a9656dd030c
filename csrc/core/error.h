// Refusals: an error code for the caller, and a sentence for ndrange_last_error.
#pragma once

#include "core/opencl.h"

void nd_explain(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

#define ND_REFUSE(code, ...) (nd_explain(__VA_ARGS__), (code))

#define ND_REQUIRE(condition, code, ...)                                                                               \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return ND_REFUSE(code, __VA_ARGS__);                                                                       \
    } while (0)

#define ND_OUT_OF_MEMORY() ND_REFUSE(CL_OUT_OF_HOST_MEMORY, "the host is out of memory")

#define ND_REQUIRE_MEMORY(pointer)                                                                                     \
    do {                                                                                                               \
        if (!(pointer))                                                                                                \
            return ND_OUT_OF_MEMORY();                                                                                 \
    } while (0)

#define ND_TRY(call)                                                                                                   \
    do {                                                                                                               \
        cl_int tried = (call);                                                                                         \
        if (tried != CL_SUCCESS)                                                                                       \
            return tried;                                                                                              \
    } while (0)
