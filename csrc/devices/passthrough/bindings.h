// How the arrays, buffers and images of a launch reach a driver's device, and how what it writes gets back.
#pragma once

#include "core/residency.h"
#include "devices/passthrough/vendor.h"

typedef enum {
    ND_PASS_NONE,     // The argument is not memory, or is empty.
    ND_PASS_RESIDENT, // It lies in its root's replica.
    ND_PASS_SHIFTED,  // It is copied from the replica, since it starts where no sub-buffer can.
    ND_PASS_HOST,     // It is uploaded for this launch, and downloaded if it is written.
} nd_passing;

// Each parameter has one binding.
typedef struct nd_binding {
    nd_passing passing;
    const nd_parameter *parameter;
    cl_mem memory; // This is our object, or NULL for a host pointer.
    nd_span host;
    nd_replica *replica;

    // Arguments that overlap go up together, as `whole`, so that they alias. The leader holds what they share.
    struct nd_binding *leader;
    nd_span whole;
    nd_scratch scratch;
    char *svm; // This replaces the scratch if one of them starts where no sub-buffer can.

    // The kernel is given one of these two.
    cl_mem handle;
    void *pointer;
    bool owns_handle;
} nd_binding;

typedef struct {
    cl_device_id device;
    size_t count;
    nd_binding *items;
} nd_bindings;

// Fills the items, and returns whether all the memory is on the device already.
bool nd_bindings_plan(const nd_bindings *bindings, const nd_command *command);

// nd_bindings_release must follow, whether or not this succeeds.
cl_int nd_bindings_prepare(const nd_bindings *bindings);

// The first follows a kernel that succeeded, and the second one that failed.
cl_int nd_bindings_collect(const nd_bindings *bindings);
void nd_bindings_distrust(const nd_bindings *bindings);

void nd_bindings_release(const nd_bindings *bindings);
