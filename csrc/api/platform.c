#include "api/info.h"
#include "host/library.h"

enum { MOST_LOADERS = 16 };

// The specification leaves a null platform to us, and programs expect it to mean the only one.
static cl_int check_platform(cl_platform_id platform) {
    return !platform || nd_is_handle(platform, ND_PLATFORM) ? CL_SUCCESS : nd_refuse_handle(ND_PLATFORM);
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
    ND_TRY(nd_check_list_query(num_entries, (const void *)platforms, num_platforms));
    if (platforms)
        platforms[0] = nd_platform();
    if (num_platforms)
        *num_platforms = 1;
    return CL_SUCCESS;
}

// ocl-icd asks once for each file or variable that names this library, and would list the platform as often.
// A loader is kept in memory, since one that was loaded anew at the same address would be turned away.
static bool has_platform_already(const void *caller, bool takes_it) {
    static const void *_Atomic served[MOST_LOADERS];
    const void *loader = nd_keep_library_defining(caller, "clGetPlatformIDs");
    for (int i = 0; loader && i < MOST_LOADERS; i++) {
        const void *other = NULL;
        if (atomic_compare_exchange_strong(&served[i], &other, takes_it ? loader : NULL))
            return false;
        if (other == loader)
            return true;
    }
    return false;
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
    nd_platform()->is_behind_loader = true;
    if (num_platforms)
        *num_platforms = 0;
    ND_REQUIRE(!has_platform_already(__builtin_return_address(0), platforms && num_entries), CL_PLATFORM_NOT_FOUND_KHR,
               "this loader has the platform already");
    return clGetPlatformIDs(num_entries, platforms, num_platforms);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity, void *value, size_t *size) {
    static const cl_name_version extension = {CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"};
    ND_TRY(check_platform(platform));
    nd_info info = {capacity, value, size};
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return nd_answer_text(info, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return nd_answer_text(info, ND_OPENCL_VERSION);
    case CL_PLATFORM_NUMERIC_VERSION:
        return ND_ANSWER(info, cl_version, CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
        return nd_answer_text(info, ND_NAME);
    case CL_PLATFORM_EXTENSIONS:
        return nd_answer_text(info, extension.name);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return nd_answer_bytes(info, &extension, sizeof extension);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return ND_ANSWER(info, cl_ulong, 1);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return nd_answer_text(info, "ND");
    default:
        return nd_refuse_query(name);
    }
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries, cl_device_id *devices,
                      cl_uint *num_devices) {
    ND_TRY(check_platform(platform));
    ND_TRY(nd_check_list_query(num_entries, (const void *)devices, num_devices));
    return nd_find_devices(device_type, devices ? num_entries : 0, devices, num_devices ? num_devices : &(cl_uint){0});
}

// These two are hints, and the compiler is part of the library.
cl_int clUnloadPlatformCompiler(cl_platform_id platform) {
    ND_CHECK(platform, ND_PLATFORM);
    return CL_SUCCESS;
}

cl_int clUnloadCompiler(void) {
    return CL_SUCCESS;
}
