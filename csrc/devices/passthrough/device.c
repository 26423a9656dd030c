// What a driver's device says about itself, less what we do not forward, and its tables of hooks.
#include "base/numbers.h"
#include "devices/passthrough/launch.h"
#include "devices/passthrough/memory.h"
#include "devices/passthrough/offers.h"
#include "devices/passthrough/program.h"
#include "devices/passthrough/queue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const nd_device_property fixed_properties[] = {
    ND_PROPERTY_VALUES(CL_DEVICE_EXECUTION_CAPABILITIES, cl_bitfield, CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
    ND_PROPERTY_VALUES(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, cl_bitfield,
                       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE),
    ND_PROPERTY_VALUES(CL_DEVICE_SVM_CAPABILITIES, cl_bitfield, 0),
    ND_ABSENT_PROPERTIES,
};

// Returns a terminated answer for the caller to free, or NULL if there is none.
static char *ask_at_length(const nd_vendor *vendor, cl_device_info name, size_t *size) {
    if (vendor->cl->clGetDeviceInfo(vendor->id, name, 0, NULL, size) != CL_SUCCESS)
        return NULL;
    char *answer = calloc(*size + 1, 1);
    if (answer && vendor->cl->clGetDeviceInfo(vendor->id, name, *size, answer, NULL) == CL_SUCCESS)
        return answer;
    free(answer);
    return NULL;
}

// Leaves `field` zero if there is no answer.
#define ASK(vendor, name, field) (vendor)->cl->clGetDeviceInfo((vendor)->id, name, sizeof(field), &(field), NULL)

static char *list_extensions(const nd_vendor *vendor) {
    char *names = ask_at_length(vendor, CL_DEVICE_EXTENSIONS, &(size_t){0}), *end = names, *rest = names;
    for (const char *name; (name = strsep(&rest, " "));) {
        cl_name_version extension = {0};
        (void)snprintf(extension.name, sizeof extension.name, "%s", name);
        if (!nd_forwards_extension(vendor, &extension))
            continue;
        size_t length = strlen(name);
        if (end != names)
            *end++ = ' ';
        end = (char *)memmove(end, name, length) + length;
    }
    if (names)
        *end = '\0';
    return names;
}

static nd_device_property filter(const nd_vendor *vendor, cl_device_info name,
                                 bool (*is_forwarded)(const nd_vendor *, const cl_name_version *)) {
    size_t size = 0, count = 0;
    cl_name_version *all = (cl_name_version *)ask_at_length(vendor, name, &size);
    for (size_t i = 0; all && i < size / sizeof *all; i++)
        if (is_forwarded(vendor, &all[i]))
            all[count++] = all[i];
    return (nd_device_property){name, count * sizeof *all, all};
}

// Version 2 promises shared virtual memory, pipes and queues on the device, so the most that holds is 1.2.
static nd_device_property state_version(const nd_vendor *vendor, cl_device_info name, const char *prefix) {
    char *theirs = ask_at_length(vendor, name, &(size_t){0}), *ours;
    if (theirs && !strncmp(theirs, prefix, strlen(prefix)) && theirs[strlen(prefix)] == '2' &&
        asprintf(&ours, "%s1.2 (%s)", prefix, theirs) >= 0) {
        free(theirs);
        theirs = ours;
    }
    return (nd_device_property)ND_PROPERTY_TEXT(name, theirs);
}

static void read_limits(const nd_vendor *vendor, nd_device_limits *limits) {
    ASK(vendor, CL_DEVICE_TYPE, limits->type);
    limits->type &= ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
    ASK(vendor, CL_DEVICE_MAX_MEM_ALLOC_SIZE, limits->max_allocation);
    ASK(vendor, CL_DEVICE_LOCAL_MEM_SIZE, limits->local_bytes);
    ASK(vendor, CL_DEVICE_MAX_WORK_GROUP_SIZE, limits->max_group_size);
    ASK(vendor, CL_DEVICE_IMAGE2D_MAX_WIDTH, limits->max_image_2d);
    ASK(vendor, CL_DEVICE_IMAGE3D_MAX_WIDTH, limits->max_image_3d);
    ASK(vendor, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, limits->max_image_layers);
    ASK(vendor, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, limits->max_image_buffer);
}

static void read_abilities(nd_vendor *vendor) {
    cl_uint alignment_bits = 0;
    cl_bool is_unified = CL_FALSE, is_uneven = vendor->version >= 200;
    cl_bitfield svm = 0;
    ASK(vendor, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits);
    ASK(vendor, CL_DEVICE_MAX_WORK_ITEM_SIZES, vendor->max_local_size);
    ASK(vendor, CL_DEVICE_GLOBAL_MEM_SIZE, vendor->memory_bytes);
    ASK(vendor, CL_DEVICE_HOST_UNIFIED_MEMORY, is_unified);
    if (vendor->version >= 300)
        ASK(vendor, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, is_uneven);
    if (vendor->cl->clSVMAlloc)
        ASK(vendor, CL_DEVICE_SVM_CAPABILITIES, svm);
    vendor->alignment = ND_MAX(alignment_bits / 8, ND_ALIGNMENT);
    vendor->shares_host_memory = is_unified;
    vendor->has_uneven_groups = is_uneven;
    vendor->has_svm = svm;
}

static cl_int describe(cl_device_id device, cl_device_info name, size_t capacity, void *value, size_t *size) {
    nd_vendor *vendor = nd_vendor_of(device);
    if (nd_drivers_are_orphaned())
        return nd_vendor_open(vendor);
    cl_int status = vendor->cl->clGetDeviceInfo(vendor->id, name, capacity, value, size);
    ND_REQUIRE(status == CL_SUCCESS, status, "%s has no answer to the query %#x, or it does not fit", vendor->name,
               name);
    return CL_SUCCESS;
}

static bool supports_format(cl_device_id device, cl_mem_flags flags, cl_mem_object_type type, cl_image_format format) {
    nd_vendor *vendor = nd_vendor_of(device);
    return (vendor->is_open || nd_vendor_open(vendor) == CL_SUCCESS) &&
           nd_vendor_supports_format(vendor, flags, type, format);
}

static const nd_backend backend = {
    .make_binary = nd_vendor_make_binary,
    .save_binary = nd_vendor_save_binary,
    .destroy_binary = nd_vendor_destroy_binary,
    .supports_format = supports_format,
};

static const nd_remote remote = {
    .describe = describe,
    .describe_kernel = nd_vendor_describe_kernel,
    .open_queue = nd_vendor_queue_open,
    .close_queue = nd_vendor_queue_close,
    .check_launch = nd_vendor_check_launch,
    .start = nd_vendor_start,
    .finish = nd_vendor_finish,
    .allocate = nd_vendor_allocate,
    .release = nd_vendor_release,
    .upload = nd_vendor_upload,
    .download = nd_vendor_download,
    .copy = nd_vendor_copy,
    .fill = nd_vendor_fill,
};

enum { OWN_PROPERTIES = 8 };

typedef struct {
    nd_vendor vendor;
    nd_device_limits limits;
    char name[256];
    nd_device_property properties[OWN_PROPERTIES + ND_COUNT(fixed_properties)];
} state;

static cl_int examine(state *state) {
    nd_vendor *vendor = &state->vendor;
    char version[1024] = "";
    cl_bool is_available = CL_FALSE;
    ASK(vendor, CL_DEVICE_NAME, state->name);
    ASK(vendor, CL_DEVICE_VERSION, version);
    ASK(vendor, CL_DEVICE_AVAILABLE, is_available);
    vendor->version = nd_parse_version(version);
    ND_REQUIRE(vendor->version >= 120, CL_INVALID_DEVICE, "%s has the version '%.100s', but OpenCL 1.2 is needed",
               vendor->name, version);
    ND_REQUIRE(is_available, CL_DEVICE_NOT_AVAILABLE, "%s is not available", vendor->name);
    read_limits(vendor, &state->limits);
    read_abilities(vendor);

    const char *extensions = list_extensions(vendor);
    const nd_device_property own[OWN_PROPERTIES] = {
        {CL_DEVICE_TYPE, sizeof state->limits.type, &state->limits.type},
        ND_PROPERTY_TEXT(CL_DEVICE_NAME, state->name),
        ND_PROPERTY_TEXT(CL_DEVICE_EXTENSIONS, extensions),
        filter(vendor, CL_DEVICE_EXTENSIONS_WITH_VERSION, nd_forwards_extension),
        filter(vendor, CL_DEVICE_OPENCL_C_FEATURES, nd_forwards_feature),
        filter(vendor, CL_DEVICE_OPENCL_C_ALL_VERSIONS, nd_forwards_language),
        state_version(vendor, CL_DEVICE_VERSION, "OpenCL "),
        state_version(vendor, CL_DEVICE_OPENCL_C_VERSION, "OpenCL C "),
    };
    memcpy(mempcpy(state->properties, own, sizeof own), fixed_properties, sizeof fixed_properties);
    return CL_SUCCESS;
}

cl_device_id nd_vendor_device_create(const cl_icd_dispatch *cl, cl_platform_id platform, cl_device_id id,
                                     unsigned location) {
    state *made = calloc(1, sizeof *made);
    cl_device_id device = malloc(sizeof *device);
    if (made)
        made->vendor = (nd_vendor){cl,
                                   platform,
                                   id,
                                   made->name,
                                   .mutex = PTHREAD_MUTEX_INITIALIZER,
                                   .staging_mutex = PTHREAD_MUTEX_INITIALIZER};
    if ((made && device ? examine(made) : ND_OUT_OF_MEMORY()) != CL_SUCCESS) {
        free(made);
        free(device);
        return NULL;
    }
    *device = (struct _cl_device_id){
        .object = ND_OBJECT(ND_DEVICE, NULL),
        .backend = &backend,
        .remote = &remote,
        .location = location,
        .state = &made->vendor,
        .limits = &made->limits,
        .properties = made->properties,
        .property_count = ND_COUNT(made->properties),
        .root = device,
    };
    ASK(&made->vendor, CL_DEVICE_MAX_COMPUTE_UNITS, device->compute_units);
    return device;
}
