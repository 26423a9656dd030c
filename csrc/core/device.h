// The platform, its devices, and lists of them.
#pragma once

#include "core/backend.h"
#include "core/object.h"

#define ND_NAME "ndrange"
#define ND_OPENCL_VERSION "OpenCL 3.0 " ND_NAME " " ND_VERSION

// Every allocation is aligned to this many bytes, which is the size of a long16.
enum { ND_ALIGNMENT = 128 };

// A location is a place where data can be: the host's memory, or a remote device's.
enum { ND_MAX_LOCATIONS = 32 };

typedef struct nd_remote nd_remote;

struct _cl_platform_id {
    nd_object object;
    atomic_bool is_behind_loader;
};

// An answer of clGetDeviceInfo.
typedef struct {
    cl_device_info name;
    size_t size; // This is ND_TEXT_SIZE for a terminated string.
    const void *value;
} nd_device_property;

#define ND_TEXT_SIZE SIZE_MAX

// clang-format off
#define ND_PROPERTY_VALUES(name, type, ...) {name, sizeof((type[]){__VA_ARGS__}), (const type[]){__VA_ARGS__}}
#define ND_PROPERTY_TEXT(name, text) {name, ND_TEXT_SIZE, text}

// These properties say what the platform lacks on every device.
#define ND_ABSENT_PROPERTIES \
    ND_PROPERTY_TEXT(CL_DEVICE_BUILT_IN_KERNELS, ""), \
    {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0, NULL}, \
    ND_PROPERTY_TEXT(CL_DEVICE_IL_VERSION, ""), \
    {CL_DEVICE_ILS_WITH_VERSION, 0, NULL}, \
    ND_PROPERTY_VALUES(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, cl_bitfield, 0), \
    ND_PROPERTY_VALUES(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, cl_bitfield, 0), \
    ND_PROPERTY_VALUES(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint, 0), \
    ND_PROPERTY_VALUES(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, cl_uint, 0), \
    ND_PROPERTY_VALUES(CL_DEVICE_MAX_ON_DEVICE_QUEUES, cl_uint, 0), \
    ND_PROPERTY_VALUES(CL_DEVICE_MAX_ON_DEVICE_EVENTS, cl_uint, 0), \
    ND_PROPERTY_VALUES(CL_DEVICE_PIPE_SUPPORT, cl_bool, CL_FALSE), \
    ND_PROPERTY_VALUES(CL_DEVICE_MAX_PIPE_ARGS, cl_uint, 0), \
    ND_PROPERTY_VALUES(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint, 0), \
    ND_PROPERTY_VALUES(CL_DEVICE_PIPE_MAX_PACKET_SIZE, cl_uint, 0)
// clang-format on

// The properties that the core itself acts on.
typedef struct {
    cl_device_type type;
    cl_device_type other_types; // The device is also given to those who ask for one of these.
    cl_ulong max_allocation, local_bytes;
    size_t max_group_size, sub_group_size;
    size_t max_image_2d, max_image_3d, max_image_layers, max_image_buffer;
} nd_device_limits;

struct _cl_device_id {
    nd_object object;
    const nd_backend *backend;
    const nd_remote *remote; // This is NULL for a device that works in the host's memory.
    unsigned location;       // The host's is 0.
    void *state;             // This belongs to the back end.
    const nd_device_limits *limits;
    const nd_device_property *properties;
    size_t property_count;
    cl_uint compute_units;
    cl_device_id root;   // A device that is no sub-device is its own root.
    cl_device_id parent; // A root has none.
    size_t partition_count;
    cl_device_partition_property partition[]; // A sub-device was created with this list.
};

cl_platform_id nd_platform(void);

// Writes up to `capacity` root devices of this type to `devices`, and their whole number to `count`.
cl_int nd_find_devices(cl_device_type type, cl_uint capacity, cl_device_id *devices, cl_uint *count);

// Does the same after loading every driver, even behind a loader, and returns the number.
cl_uint nd_all_devices(cl_uint capacity, cl_device_id *devices);

// Returns NULL for want of memory.
cl_device_id nd_sub_device_create(cl_device_id parent, cl_uint compute_units,
                                  const cl_device_partition_property *partition, size_t partition_count);

// A list that only grows, so that it can be read without the lock. It retains its devices.
typedef struct nd_device_entry {
    cl_device_id device;
    struct nd_device_entry *_Atomic next;
} nd_device_entry;

typedef struct {
    nd_device_entry *_Atomic first;
} nd_device_list;

#define ND_EACH_DEVICE(entry, list) for (nd_device_entry *entry = (list)->first; entry; entry = entry->next)

// Skips a device that is there already.
cl_int nd_device_list_add(nd_device_list *list, cl_device_id device);
void nd_device_list_clear(nd_device_list *list);
cl_uint nd_device_list_count(const nd_device_list *list);

// Refuses what is neither in the list nor a sub-device of something in it. `owner` names the list in the message.
cl_int nd_device_list_check(const nd_device_list *list, cl_device_id device, const char *owner);
