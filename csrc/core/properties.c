#include "core/properties.h"

static const cl_properties *find(const cl_properties *list, cl_properties name, size_t step) {
    while (*list && *list != name)
        list += step;
    return *list ? list : NULL;
}

cl_int nd_properties_read(nd_properties *properties, const cl_properties *list, const cl_properties *known,
                          cl_int code) {
    *properties = (nd_properties){0};
    if (!list)
        return CL_SUCCESS;
    for (; *list; list += 2) {
        ND_REQUIRE(find(known, *list, 1), code, "the property %#lx is not supported here", *list);
        ND_REQUIRE(!find(properties->items, *list, 2), code, "the property %#lx is given twice", *list);
        properties->items[properties->count++] = list[0];
        properties->items[properties->count++] = list[1];
    }
    properties->count++;
    return CL_SUCCESS;
}

cl_properties nd_properties_get(const nd_properties *properties, cl_properties name, cl_properties otherwise) {
    const cl_properties *found = find(properties->items, name, 2);
    return found ? found[1] : otherwise;
}
