// A set of devices, which may grow, and the shared virtual memory allocated for them.
#pragma once

#include "core/device.h"
#include "core/properties.h"

typedef void(CL_CALLBACK *nd_notify)(const char *message, const void *details, size_t size, void *user_data);

struct _cl_context {
    nd_object object;
    nd_device_list devices;
    atomic_bool is_mixed; // One of the devices is remote.
    // ndrange_add_device sets this. Programs are then built for a device when it first needs them.
    atomic_bool is_growing;
    nd_properties properties;
    nd_notify notify;
    void *user_data;
    nd_destructor *destructors;
    void *svm; // This is a tsearch tree of nd_span, which needs the lock.
};

// The context has no devices yet. Returns NULL for want of memory.
cl_context nd_context_create(const nd_properties *properties, nd_notify notify, void *user_data);

cl_int nd_context_add_device(cl_context context, cl_device_id device);

// Returns the most that any of its devices can allocate.
cl_ulong nd_context_max_allocation(cl_context context);

typedef struct {
    char *start;
    size_t size;
} nd_span;

// Returns NULL for want of memory.
void *nd_svm_allocate(cl_context context, size_t size, size_t alignment);

// Ignores what is not the start of an allocation.
void nd_svm_free(cl_context context, void *pointer);

// Returns the allocation that `pointer` lies in or just past, or zeros if there is none.
nd_span nd_svm_find(cl_context context, const void *pointer);
