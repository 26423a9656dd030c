// The platform, its devices, and lists of them.
#pragma once

#include "core/backend.h"
#include "core/object.h"

#define ND_NAME "ndrange"
#define ND_OPENCL_VERSION "OpenCL 3.0 " ND_NAME " " ND_VERSION

// Of every allocation, in bytes: the size of a long16.
enum { ND_ALIGNMENT = 128 };

struct _cl_platform_id {
    nd_object object;
};

// An answer of clGetDeviceInfo.
typedef struct {
    cl_device_info name;
    size_t size; // ND_TEXT_SIZE for a terminated string
    const void *value;
} nd_device_property;

#define ND_TEXT_SIZE SIZE_MAX

// The properties that the core itself acts on.
typedef struct {
    cl_device_type type;
    cl_ulong max_allocation, local_bytes;
    size_t max_group_size, sub_group_size;
    size_t max_image_2d, max_image_3d, max_image_layers, max_image_buffer;
} nd_device_limits;

struct _cl_device_id {
    nd_object object;
    const nd_backend *backend;
    const nd_device_limits *limits;
    const nd_device_property *properties;
    size_t property_count;
    cl_uint compute_units;
    cl_device_id root;   // itself, unless it is a sub-device
    cl_device_id parent; // NULL for a root
    size_t partition_count;
    cl_device_partition_property partition[]; // what a sub-device was created with
};

cl_platform_id nd_platform(void);

// Writes up to `capacity` root devices of this type to `devices`, and their whole number to `count`.
cl_int nd_find_devices(cl_device_type type, cl_uint capacity, cl_device_id *devices, cl_uint *count);

// NULL for want of memory.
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
