#include "core/context.h"

#include "base/numbers.h"
#include "core/lock.h"
#include "host/pages.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    nd_span span;
    void *block;
} allocation;

static void free_allocation(void *self) {
    if (self)
        free(((allocation *)self)->block);
    free(self);
}

static void destroy_context(void *self) {
    cl_context context = self;
    nd_run_destructors(context->destructors, context);
    tdestroy(context->svm, free_allocation);
    nd_device_list_clear(&context->devices);
}

cl_context nd_context_create(const nd_properties *properties, nd_notify notify, void *user_data) {
    cl_context context = malloc(sizeof *context);
    if (context)
        *context = (struct _cl_context){
            .object = ND_OBJECT(ND_CONTEXT, destroy_context),
            .properties = *properties,
            .notify = notify,
            .user_data = user_data,
        };
    return context;
}

cl_int nd_context_add_device(cl_context context, cl_device_id device) {
    ND_CHECK(device, ND_DEVICE);
    if (device->remote)
        context->is_mixed = true;
    return nd_device_list_add(&context->devices, device);
}

cl_ulong nd_context_max_allocation(cl_context context) {
    cl_ulong most = 0;
    ND_EACH_DEVICE (entry, &context->devices)
        most = ND_MAX(most, entry->device->limits->max_allocation);
    return most;
}

// Spans that touch are equal. Allocations never do, because each is given a spare byte.
static int compare_spans(const void *left, const void *right) {
    const nd_span *a = left, *b = right;
    return ((uintptr_t)a->start > (uintptr_t)b->start + b->size) -
           ((uintptr_t)b->start > (uintptr_t)a->start + a->size);
}

static allocation *find_allocation(cl_context context, const void *pointer) {
    allocation **found = (allocation **)tfind(&(nd_span){(char *)pointer, 0}, &context->svm, compare_spans);
    return found ? *found : NULL;
}

void *nd_svm_allocate(cl_context context, size_t size, size_t alignment) {
    allocation *added = malloc(sizeof *added);
    if (!added)
        return NULL;
    added->span = (nd_span){nd_allocate_data(size + 1, ND_MAX(alignment, ND_ALIGNMENT), &added->block), size};
    if (added->span.start)
        nd_clear_data(added->span.start, size);
    nd_lock();
    void *start = added->span.start && tsearch(added, &context->svm, compare_spans) ? added->span.start : NULL;
    nd_unlock();
    if (!start)
        free_allocation(added);
    return start;
}

void nd_svm_free(cl_context context, void *pointer) {
    nd_lock();
    allocation *found = find_allocation(context, pointer);
    if (found && found->span.start == pointer)
        tdelete(found, &context->svm, compare_spans);
    else
        found = NULL;
    nd_unlock();
    free_allocation(found);
}

nd_span nd_svm_find(cl_context context, const void *pointer) {
    nd_lock();
    const allocation *found = find_allocation(context, pointer);
    nd_span span = found ? found->span : (nd_span){0};
    nd_unlock();
    return span;
}
