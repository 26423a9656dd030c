#include "devices/passthrough/offers.h"

#include "base/numbers.h"

#include <fnmatch.h>
#include <string.h>

// These add only to the language, the build options or the device's properties.
static const char *const plain_extensions[] = {
    "cl_khr_3d_image_writes",
    "cl_khr_async_work_group_copy_fence",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_async_copies",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_icd",
    "cl_khr_*int??_*_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_pci_bus_info",
    "cl_khr_subgroup_*",
    "cl_*_float_atomics",
    "cl_*_device_attribute_query",
    "cl_amd_fp64",
    "cl_arm_integer_dot_product_*",
    "cl_nv_compiler_options",
    "cl_nv_pragma_unroll",
};

// These also add clGetKernelSubGroupInfoKHR.
static const char *const sub_group_extensions[] = {"cl_khr_subgroups", "cl_intel_subgroups", "cl_intel_subgroups_*"};

static bool is_among(const char *name, const char *const *patterns, size_t count) {
    while (count--)
        if (!fnmatch(patterns[count], name, 0))
            return true;
    return false;
}

bool nd_forwards_extension(const nd_vendor *vendor, const cl_name_version *extension) {
    return is_among(extension->name, plain_extensions, ND_COUNT(plain_extensions)) ||
           (vendor->cl->clGetKernelSubGroupInfo &&
            is_among(extension->name, sub_group_extensions, ND_COUNT(sub_group_extensions)));
}

bool nd_forwards_feature(const nd_vendor *vendor, const cl_name_version *feature) {
    if (!strcmp(feature->name, "__opencl_c_subgroups"))
        return vendor->cl->clGetKernelSubGroupInfo;
    return strcmp(feature->name, "__opencl_c_pipes") && strcmp(feature->name, "__opencl_c_device_enqueue");
}

// In OpenCL C 2.0, pipes and enqueueing from the device are not optional.
bool nd_forwards_language(const nd_vendor *vendor, const cl_name_version *language) {
    (void)vendor;
    return CL_VERSION_MAJOR(language->version) != 2;
}
