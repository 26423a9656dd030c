// The header that every OpenCL object starts with.
#pragma once

#include "core/error.h"

#include <stdatomic.h>

// The tags are unlikely numbers, so that a stray pointer seldom passes for an object.
typedef enum {
    ND_PLATFORM = 0x6E645F00,
    ND_DEVICE,
    ND_CONTEXT,
    ND_QUEUE,
    ND_MEMORY,
    ND_SAMPLER,
    ND_PROGRAM,
    ND_KERNEL,
    ND_EVENT,
} nd_tag;

typedef struct {
    const cl_icd_dispatch *dispatch; // This comes first, where the ICD loader looks.
    nd_tag tag;
    bool leaves_header;          // The header is never freed, so that the loader can still pass on a stale handle.
    _Atomic uint64_t references; // The upper half counts the application's, and the lower half ours.
    void (*destroy)(void *self); // This releases what the object holds, but not the object itself.
} nd_object;

extern const cl_icd_dispatch nd_dispatch;

#define ND_APPLICATION_REFERENCE (UINT64_C(1) << 32)

// Initialises the header of an object from malloc, of which the application holds the only reference.
#define ND_OBJECT(tag, destroy) {&nd_dispatch, tag, false, ND_APPLICATION_REFERENCE, destroy}

cl_int nd_refuse_handle(nd_tag tag) __attribute__((cold));

static inline bool nd_is_handle(const void *handle, nd_tag tag) {
    return handle && ((const nd_object *)handle)->tag == tag;
}

#define ND_CHECK(handle, tag)                                                                                          \
    do {                                                                                                               \
        if (!nd_is_handle(handle, tag))                                                                                \
            return nd_refuse_handle(tag);                                                                              \
    } while (0)

// These count our own references, and accept NULL. Releasing may run the application's callbacks, so never do it under
// the lock.
void *nd_retain(void *object);
void nd_release(void *object);

// These count the application's references, which is all that clRetain* and clRelease* do.
cl_int nd_retain_handle(void *handle, nd_tag tag);
cl_int nd_release_handle(void *handle, nd_tag tag);
cl_uint nd_handle_count(const void *handle);

// These are the application's functions to call when an object is destroyed, newest first.
typedef struct nd_destructor {
    struct nd_destructor *older;
    union {
        void(CL_CALLBACK *of_context)(cl_context, void *);
        void(CL_CALLBACK *of_memory)(cl_mem, void *);
    };
    void *user_data;
} nd_destructor;

cl_int nd_add_destructor(nd_destructor **list, nd_destructor destructor);
void nd_run_destructors(nd_destructor *list, void *object);
