#include "api/info.h"
#include "core/remote.h"
#include "host/clock.h"

cl_device_id ndrange_cpu_device(void) {
    return nd_cpu_device();
}

cl_uint ndrange_all_devices(cl_uint capacity, cl_device_id *devices) {
    return nd_all_devices(devices ? capacity : 0, devices);
}

const char *ndrange_driver_problems(void) {
    return nd_vendor_devices(true).problems;
}

static cl_int answer_property(cl_device_id device, cl_device_info name, nd_info info) {
    for (size_t i = 0; i < device->property_count; i++) {
        const nd_device_property *property = &device->properties[i];
        if (property->name == name)
            return property->size == ND_TEXT_SIZE ? nd_answer_text(info, property->value)
                                                  : nd_answer_bytes(info, property->value, property->size);
    }
    return device->remote ? device->remote->describe(device, name, info.capacity, info.value, info.size)
                          : nd_refuse_query(name);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void *value, size_t *size) {
    static const cl_device_partition_property schemes[] = {CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS};
    ND_CHECK(device, ND_DEVICE);
    nd_info info = {capacity, value, size};
    bool can_split = device->compute_units > 1 && !device->remote;
    switch (name) {
    case CL_DEVICE_PLATFORM:
        return ND_ANSWER(info, cl_platform_id, nd_platform());
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ND_ANSWER(info, cl_uint, device->compute_units);
    case CL_DEVICE_PARENT_DEVICE:
        return ND_ANSWER(info, cl_device_id, device->parent);
    case CL_DEVICE_REFERENCE_COUNT:
        return ND_ANSWER(info, cl_uint, nd_handle_count(device));
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
        return ND_ANSWER(info, cl_uint, can_split ? device->compute_units : 0);
    case CL_DEVICE_PARTITION_PROPERTIES:
        return can_split ? nd_answer_bytes(info, schemes, sizeof schemes)
                         : ND_ANSWER(info, cl_device_partition_property, 0);
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
        return ND_ANSWER(info, cl_device_affinity_domain, 0);
    case CL_DEVICE_PARTITION_TYPE:
        return nd_answer_bytes(info, device->partition, device->partition_count * sizeof *device->partition);
    default:
        return answer_property(device, name, info);
    }
}

// Counts the sub-devices that the partition gives, and the entries that it has, including its terminator.
static cl_int measure_partition(cl_device_id device, const cl_device_partition_property *partition, cl_uint *count,
                                size_t *length) {
    ND_REQUIRE(!device->remote, CL_INVALID_VALUE, "another driver's device cannot be partitioned");
    ND_REQUIRE(partition && (*partition == CL_DEVICE_PARTITION_EQUALLY || *partition == CL_DEVICE_PARTITION_BY_COUNTS),
               CL_INVALID_VALUE, "a device can be partitioned only equally or by counts");
    ND_REQUIRE(device->compute_units > 1, CL_DEVICE_PARTITION_FAILED, "the device has only one compute unit");
    bool is_equal = *partition == CL_DEVICE_PARTITION_EQUALLY;
    ND_REQUIRE(!is_equal || (partition[1] && !partition[2]), CL_INVALID_VALUE,
               "CL_DEVICE_PARTITION_EQUALLY takes one positive count");
    cl_device_partition_property left = device->compute_units;
    for (*count = 0; partition[1 + *count]; ++*count) {
        cl_device_partition_property units = partition[1 + *count];
        ND_REQUIRE(units > 0 && units <= left, CL_INVALID_DEVICE_PARTITION_COUNT,
                   "the counts must be positive, and add up to at most the device's %u compute units",
                   device->compute_units);
        left -= units;
    }
    ND_REQUIRE(*count, CL_INVALID_DEVICE_PARTITION_COUNT, "the list of counts is empty");
    *length = *count + (is_equal ? 2 : 3);
    if (is_equal) {
        ND_REQUIRE(left, CL_DEVICE_PARTITION_FAILED, "a part with every compute unit is no partition");
        *count = device->compute_units / (cl_uint)partition[1];
    }
    return CL_SUCCESS;
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties, cl_uint capacity,
                          cl_device_id *devices, cl_uint *num_devices) {
    ND_CHECK(device, ND_DEVICE);
    cl_uint count;
    size_t length;
    ND_TRY(measure_partition(device, properties, &count, &length));
    ND_REQUIRE(!devices || capacity >= count, CL_INVALID_VALUE,
               "the partition gives %u devices, but there is room for %u", count, capacity);
    for (cl_uint i = 0; devices && i < count; i++) {
        cl_uint units = (cl_uint)properties[*properties == CL_DEVICE_PARTITION_EQUALLY ? 1 : 1 + i];
        devices[i] = nd_sub_device_create(device, units, properties, length);
        if (!devices[i]) {
            while (i)
                clReleaseDevice(devices[--i]);
            return ND_OUT_OF_MEMORY();
        }
    }
    if (num_devices)
        *num_devices = count;
    return CL_SUCCESS;
}

cl_int clRetainDevice(cl_device_id device) {
    ND_CHECK(device, ND_DEVICE);
    return device->parent ? nd_retain_handle(device, ND_DEVICE) : CL_SUCCESS;
}

cl_int clReleaseDevice(cl_device_id device) {
    ND_CHECK(device, ND_DEVICE);
    return device->parent ? nd_release_handle(device, ND_DEVICE) : CL_SUCCESS;
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_timestamp, cl_ulong *host_timestamp) {
    ND_CHECK(device, ND_DEVICE);
    ND_REQUIRE(device_timestamp && host_timestamp, CL_INVALID_VALUE, "there is nowhere to put a timestamp");
    *device_timestamp = *host_timestamp = nd_now();
    return CL_SUCCESS;
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_timestamp) {
    return clGetDeviceAndHostTimer(device, &(cl_ulong){0}, host_timestamp);
}
