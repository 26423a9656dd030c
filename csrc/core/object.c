#include "core/object.h"

#include "core/lock.h"

#include <stdlib.h>

cl_int nd_refuse_handle(nd_tag tag) {
    static const struct {
        cl_int code;
        const char *name;
    } kinds[] = {
        {CL_INVALID_PLATFORM, "platform"},
        {CL_INVALID_DEVICE, "device"},
        {CL_INVALID_CONTEXT, "context"},
        {CL_INVALID_COMMAND_QUEUE, "queue"},
        {CL_INVALID_MEM_OBJECT, "buffer or image"},
        {CL_INVALID_SAMPLER, "sampler"},
        {CL_INVALID_PROGRAM, "program"},
        {CL_INVALID_KERNEL, "kernel"},
        {CL_INVALID_EVENT, "event"},
    };
    return ND_REFUSE(kinds[tag - ND_PLATFORM].code, "the %s is null, released or another kind of object",
                     kinds[tag - ND_PLATFORM].name);
}

static void destroy(nd_object *object) {
    object->destroy(object);
    *(volatile nd_tag *)&object->tag = (nd_tag)0; // A stale handle is then refused, until its memory is reused.
    if (!object->leaves_header)
        free(object);
}

void *nd_retain(void *object) {
    if (object)
        atomic_fetch_add_explicit(&((nd_object *)object)->references, 1, memory_order_relaxed);
    return object;
}

void nd_release(void *object) {
    if (object && atomic_fetch_sub(&((nd_object *)object)->references, 1) == 1)
        destroy(object);
}

cl_int nd_retain_handle(void *handle, nd_tag tag) {
    ND_CHECK(handle, tag);
    atomic_fetch_add(&((nd_object *)handle)->references, ND_APPLICATION_REFERENCE);
    return CL_SUCCESS;
}

cl_int nd_release_handle(void *handle, nd_tag tag) {
    ND_CHECK(handle, tag);
    nd_object *object = handle;
    uint64_t references = atomic_load(&object->references);
    do {
        if (references < ND_APPLICATION_REFERENCE)
            return nd_refuse_handle(tag);
    } while (!atomic_compare_exchange_weak(&object->references, &references, references - ND_APPLICATION_REFERENCE));
    if (references == ND_APPLICATION_REFERENCE)
        destroy(object);
    return CL_SUCCESS;
}

cl_uint nd_handle_count(const void *handle) {
    return (cl_uint)(atomic_load(&((const nd_object *)handle)->references) / ND_APPLICATION_REFERENCE);
}

cl_int nd_add_destructor(nd_destructor **list, nd_destructor destructor) {
    ND_REQUIRE(destructor.of_context, CL_INVALID_VALUE, "the callback is null");
    nd_destructor *added = malloc(sizeof *added);
    ND_REQUIRE_MEMORY(added);
    nd_lock();
    destructor.older = *list;
    *added = destructor;
    *list = added;
    nd_unlock();
    return CL_SUCCESS;
}

void nd_run_destructors(nd_destructor *list, void *object) {
    while (list) {
        nd_destructor destructor = *list;
        free(list);
        if (nd_is_handle(object, ND_CONTEXT))
            destructor.of_context(object, destructor.user_data);
        else
            destructor.of_memory(object, destructor.user_data);
        list = destructor.older;
    }
}
