#include "core/device.h"

#include "core/lock.h"

#include <stdlib.h>
#include <string.h>

cl_platform_id nd_platform(void) {
    static struct _cl_platform_id platform = {.object = ND_OBJECT(ND_PLATFORM, NULL)};
    return &platform;
}

static cl_uint list_devices(cl_device_type type, nd_vendors vendors, cl_uint capacity, cl_device_id *devices) {
    cl_uint count = 0;
    for (cl_uint i = 0; i <= vendors.count; i++) {
        cl_device_id device = i ? vendors.devices[i - 1] : nd_cpu_device();
        if (type & (device->limits->type | device->limits->other_types) && count++ < capacity)
            devices[count - 1] = device;
    }
    return count;
}

cl_int nd_find_devices(cl_device_type type, cl_uint capacity, cl_device_id *devices, cl_uint *count) {
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    *count = 0;
    ND_REQUIRE(type == CL_DEVICE_TYPE_ALL || (type && !(type & ~known)), CL_INVALID_DEVICE_TYPE,
               "%#lx is not a device type", type);
    // A loader lists the other drivers itself.
    const char *wish = getenv("NDRANGE_VENDORS");
    nd_vendors vendors = {0};
    if (!nd_platform()->is_behind_loader || (wish && !strcmp(wish, "1")))
        vendors = nd_vendor_devices(type & ~(cl_device_type)(CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU));
    *count = list_devices(type, vendors, capacity, devices);
    ND_REQUIRE(*count, CL_DEVICE_NOT_FOUND, "there is no device of this type");
    return CL_SUCCESS;
}

cl_uint nd_all_devices(cl_uint capacity, cl_device_id *devices) {
    return list_devices(CL_DEVICE_TYPE_ALL, nd_vendor_devices(true), capacity, devices);
}

static void destroy_sub_device(void *self) {
    nd_release(((cl_device_id)self)->parent);
}

cl_device_id nd_sub_device_create(cl_device_id parent, cl_uint compute_units,
                                  const cl_device_partition_property *partition, size_t partition_count) {
    cl_device_id device = malloc(sizeof *device + partition_count * sizeof *partition);
    if (!device)
        return NULL;
    *device = (struct _cl_device_id){
        .object = ND_OBJECT(ND_DEVICE, destroy_sub_device),
        .backend = parent->backend,
        .limits = parent->limits,
        .properties = parent->properties,
        .property_count = parent->property_count,
        .compute_units = compute_units,
        .root = parent->root,
        .parent = nd_retain(parent),
        .partition_count = partition_count,
    };
    // Programs often end a list of counts with only one of its two zeros.
    memcpy(device->partition, partition, (partition_count - 1) * sizeof *partition);
    device->partition[partition_count - 1] = 0;
    return device;
}

cl_int nd_device_list_add(nd_device_list *list, cl_device_id device) {
    ND_CHECK(device, ND_DEVICE);
    nd_device_entry *added = malloc(sizeof *added);
    ND_REQUIRE_MEMORY(added);
    nd_lock();
    nd_device_entry *_Atomic *link = &list->first;
    while (*link && (*link)->device != device)
        link = &(*link)->next;
    if (*link) {
        free(added);
    } else {
        *added = (nd_device_entry){.device = nd_retain(device)};
        *link = added;
    }
    nd_unlock();
    return CL_SUCCESS;
}

void nd_device_list_clear(nd_device_list *list) {
    for (nd_device_entry *entry = list->first, *next; entry; entry = next) {
        next = entry->next;
        nd_release(entry->device);
        free(entry);
    }
    list->first = NULL;
}

cl_uint nd_device_list_count(const nd_device_list *list) {
    cl_uint count = 0;
    ND_EACH_DEVICE (entry, list)
        count++;
    return count;
}

cl_int nd_device_list_check(const nd_device_list *list, cl_device_id device, const char *owner) {
    ND_CHECK(device, ND_DEVICE);
    for (; device; device = device->parent)
        ND_EACH_DEVICE (entry, list)
            if (entry->device == device)
                return CL_SUCCESS;
    return ND_REFUSE(CL_INVALID_DEVICE, "the device is not one of the %s's", owner);
}
