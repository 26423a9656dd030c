#include "api/info.h"

#include <string.h>

cl_int nd_answer_size(nd_info info, size_t size) {
    ND_REQUIRE(!info.value || info.capacity >= size, CL_INVALID_VALUE,
               "the answer takes %zu bytes, but there is room for %zu", size, info.capacity);
    if (info.size)
        *info.size = size;
    return CL_SUCCESS;
}

cl_int nd_answer_bytes(nd_info info, const void *value, size_t size) {
    ND_TRY(nd_answer_size(info, size));
    if (info.value && size)
        memcpy(info.value, value, size);
    return CL_SUCCESS;
}

cl_int nd_answer_text(nd_info info, const char *text) {
    return text ? nd_answer_bytes(info, text, strlen(text) + 1) : nd_answer_bytes(info, "", 1);
}

cl_int nd_answer_devices(nd_info info, const nd_device_list *devices) {
    cl_uint count = nd_device_list_count(devices), written = 0;
    ND_TRY(nd_answer_size(info, count * sizeof(cl_device_id)));
    ND_EACH_DEVICE (entry, devices)
        if (info.value && written < count)
            ((cl_device_id *)info.value)[written++] = entry->device;
    return CL_SUCCESS;
}

cl_int nd_answer_properties(nd_info info, const nd_properties *properties) {
    return nd_answer_bytes(info, properties->items, properties->count * sizeof *properties->items);
}

cl_int nd_refuse_query(cl_uint name) {
    return ND_REFUSE(CL_INVALID_VALUE, "%#x is not a query that this object answers", name);
}

cl_int nd_check_list_query(cl_uint capacity, const void *items, const cl_uint *count) {
    ND_REQUIRE(items ? capacity > 0 : count != NULL, CL_INVALID_VALUE,
               "there is no room for the list, and nowhere to put its length");
    return CL_SUCCESS;
}
