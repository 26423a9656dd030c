// The CPU device: its properties, and its table of hooks.
#include "base/numbers.h"
#include "compiler/targets/target.h"
#include "devices/cpu/hooks.h"
#include "devices/cpu/run/team.h"
#include "host/machine.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// These belong to cl_ext_float_atomics, which older headers lack.
enum { SINGLE_ATOMICS = 0x4231, DOUBLE_ATOMICS, HALF_ATOMICS };
enum { GLOBAL_ADD = 1 << 1, GLOBAL_MIN_MAX = 1 << 2, LOCAL_ADD = 1 << 17, LOCAL_MIN_MAX = 1 << 18 };

enum { SIZE_CHAR, SIZE_SHORT, SIZE_INT, SIZE_LONG, SIZE_COUNT };

// These are filled in when the device is first asked for.
static nd_machine host;
static cl_uint vector_widths[SIZE_COUNT];

static nd_device_limits limits = {
    .type = CL_DEVICE_TYPE_CPU,
    .other_types = CL_DEVICE_TYPE_DEFAULT,
    .local_bytes = ND_CPU_MAX_LOCAL_BYTES,
    .max_group_size = ND_MAX_GROUP_SIZE,
    .sub_group_size = ND_SUB_GROUP_SIZE,
    .max_image_2d = 16384,
    .max_image_3d = 2048,
    .max_image_layers = 2048,
    .max_image_buffer = 1 << 27,
};

#define EXTENSIONS(X) X(cl_khr_icd) X(cl_khr_image2d_from_buffer) ND_LANGUAGE_EXTENSIONS(X)
#define SPACED(name) " " #name
#define EXTENSION(name) {CL_MAKE_VERSION(1, 0, 0), #name},
#define FEATURE(name) {CL_MAKE_VERSION(3, 0, 0), #name},
#define LANGUAGE(major, minor) {CL_MAKE_VERSION(major, minor, 0), "OpenCL C"},

static const char spaced_extensions[] = EXTENSIONS(SPACED);

#define VALUES ND_PROPERTY_VALUES
#define FIELD(name, field) {name, sizeof(field), &(field)}
#define TEXT ND_PROPERTY_TEXT

#define IEEE_754                                                                                                       \
    (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA)
#define ATOMICS                                                                                                        \
    (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST |                \
     CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
#define FLOAT_ATOMICS (GLOBAL_ADD | GLOBAL_MIN_MAX | LOCAL_ADD | LOCAL_MIN_MAX)

// Scalars are preferred, because it is work-items that fill the vectors.
#define WIDTHS(TYPE, size)                                                                                             \
    VALUES(CL_DEVICE_PREFERRED_VECTOR_WIDTH_##TYPE, cl_uint, 1),                                                       \
        FIELD(CL_DEVICE_NATIVE_VECTOR_WIDTH_##TYPE, vector_widths[size])

static const nd_device_property properties[] = {
    FIELD(CL_DEVICE_TYPE, limits.type),
    TEXT(CL_DEVICE_NAME, host.name),
    TEXT(CL_DEVICE_VENDOR, host.vendor),
    VALUES(CL_DEVICE_VENDOR_ID, cl_uint, 0),
    FIELD(CL_DEVICE_MAX_CLOCK_FREQUENCY, host.megahertz),
    TEXT(CL_DEVICE_PROFILE, "FULL_PROFILE"),
    TEXT(CL_DEVICE_VERSION, ND_OPENCL_VERSION),
    VALUES(CL_DEVICE_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
    TEXT(CL_DRIVER_VERSION, ND_VERSION),
    TEXT(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00"), // This value means never.
    VALUES(CL_DEVICE_AVAILABLE, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_ENDIAN_LITTLE, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_ADDRESS_BITS, cl_uint, 64),

    VALUES(CL_DEVICE_COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_LINKER_AVAILABLE, cl_bool, CL_TRUE),
    TEXT(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 " ND_NAME),
    VALUES(CL_DEVICE_OPENCL_C_ALL_VERSIONS, cl_name_version, ND_LANGUAGE_VERSIONS(LANGUAGE)),
    VALUES(CL_DEVICE_OPENCL_C_FEATURES, cl_name_version, ND_LANGUAGE_FEATURES(FEATURE)),
    TEXT(CL_DEVICE_EXTENSIONS, spaced_extensions + 1),
    VALUES(CL_DEVICE_EXTENSIONS_WITH_VERSION, cl_name_version, EXTENSIONS(EXTENSION)),
    VALUES(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_bitfield, ATOMICS),
    VALUES(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_bitfield, ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
    VALUES(SINGLE_ATOMICS, cl_bitfield, FLOAT_ATOMICS),
    VALUES(DOUBLE_ATOMICS, cl_bitfield, FLOAT_ATOMICS),
    VALUES(HALF_ATOMICS, cl_bitfield, 0),
    VALUES(CL_DEVICE_HALF_FP_CONFIG, cl_device_fp_config, CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST),
    VALUES(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config, IEEE_754 | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
    VALUES(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config, IEEE_754),
    WIDTHS(CHAR, SIZE_CHAR),
    WIDTHS(SHORT, SIZE_SHORT),
    WIDTHS(INT, SIZE_INT),
    WIDTHS(LONG, SIZE_LONG),
    WIDTHS(HALF, SIZE_SHORT),
    WIDTHS(FLOAT, SIZE_INT),
    WIDTHS(DOUBLE, SIZE_LONG),

    VALUES(CL_DEVICE_EXECUTION_CAPABILITIES, cl_bitfield, CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
    VALUES(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, cl_bitfield,
           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE),
    VALUES(CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t, 1),
    VALUES(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3),
    VALUES(CL_DEVICE_MAX_WORK_ITEM_SIZES, size_t, ND_MAX_GROUP_SIZE, ND_MAX_GROUP_SIZE, ND_MAX_GROUP_SIZE),
    FIELD(CL_DEVICE_MAX_WORK_GROUP_SIZE, limits.max_group_size),
    FIELD(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, limits.sub_group_size),
    VALUES(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint, ND_MAX_GROUP_SIZE / ND_SUB_GROUP_SIZE),
    VALUES(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, cl_bool, CL_FALSE),
    VALUES(CL_DEVICE_MAX_PARAMETER_SIZE, size_t, 1024),
    VALUES(CL_DEVICE_PRINTF_BUFFER_SIZE, size_t, ND_CPU_PRINTF_BYTES),
    VALUES(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),

    FIELD(CL_DEVICE_GLOBAL_MEM_SIZE, host.memory_bytes),
    FIELD(CL_DEVICE_MAX_MEM_ALLOC_SIZE, limits.max_allocation),
    VALUES(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type, CL_READ_WRITE_CACHE),
    FIELD(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, host.cache_line_bytes),
    FIELD(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, host.last_cache_bytes),
    VALUES(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_ERROR_CORRECTION_SUPPORT, cl_bool, CL_FALSE),
    VALUES(CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint, 8 * ND_ALIGNMENT),
    VALUES(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, ND_ALIGNMENT),
    VALUES(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong, 16 << 20),
    VALUES(CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint, 64),
    VALUES(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, size_t, 16 << 20),
    VALUES(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t, ND_MAX_PROGRAM_DATA_BYTES),
    VALUES(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type, CL_GLOBAL),
    FIELD(CL_DEVICE_LOCAL_MEM_SIZE, limits.local_bytes),
    VALUES(CL_DEVICE_SVM_CAPABILITIES, cl_bitfield,
           CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS),
    VALUES(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint, 0),
    VALUES(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint, 0),
    VALUES(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint, 0),

    VALUES(CL_DEVICE_IMAGE_SUPPORT, cl_bool, CL_TRUE),
    VALUES(CL_DEVICE_MAX_READ_IMAGE_ARGS, cl_uint, 128),
    VALUES(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, cl_uint, 64),
    VALUES(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, cl_uint, 64),
    VALUES(CL_DEVICE_MAX_SAMPLERS, cl_uint, 16),
    FIELD(CL_DEVICE_IMAGE2D_MAX_WIDTH, limits.max_image_2d),
    FIELD(CL_DEVICE_IMAGE2D_MAX_HEIGHT, limits.max_image_2d),
    FIELD(CL_DEVICE_IMAGE3D_MAX_WIDTH, limits.max_image_3d),
    FIELD(CL_DEVICE_IMAGE3D_MAX_HEIGHT, limits.max_image_3d),
    FIELD(CL_DEVICE_IMAGE3D_MAX_DEPTH, limits.max_image_3d),
    FIELD(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, limits.max_image_buffer),
    FIELD(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, limits.max_image_layers),
    VALUES(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, cl_uint, 1),
    VALUES(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint, 1),

    ND_ABSENT_PROPERTIES,
};

static bool supports_format(cl_device_id device, cl_mem_flags flags, cl_mem_object_type type, cl_image_format format) {
    (void)device;
    switch (format.image_channel_order) {
    case CL_R:
    case CL_A:
    case CL_RG:
    case CL_RA:
    case CL_RGB:
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_INTENSITY:
    case CL_LUMINANCE:
        return format.image_channel_data_type != CL_UNORM_INT_101010_2;
    case CL_DEPTH:
        return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    case CL_sRGBA:
    case CL_sBGRA:
        return flags & CL_MEM_READ_ONLY && !(flags & CL_MEM_KERNEL_READ_AND_WRITE);
    default:
        return false;
    }
}

static const nd_backend backend = {
    .make_binary = nd_cpu_make_binary,
    .save_binary = nd_cpu_save_binary,
    .destroy_binary = nd_cpu_destroy_binary,
    .supports_format = supports_format,
    .anticipate = nd_cpu_anticipate,
    .submit = nd_cpu_submit,
};

static struct _cl_device_id device = {
    .object = ND_OBJECT(ND_DEVICE, NULL),
    .backend = &backend,
    .limits = &limits,
    .properties = properties,
    .property_count = ND_COUNT(properties),
    .root = &device,
};

// Many programs ask only for a GPU. Those that are told that they have one may count on its warps, so that is apart.
static void choose_types(void) {
    const char *wish = getenv("NDRANGE_DEVICE_TYPE");
    bool is_gpu = wish && !strcmp(wish, "gpu");
    if (is_gpu)
        limits.type = CL_DEVICE_TYPE_GPU;
    if (is_gpu || (wish && !strcmp(wish, "any")))
        limits.other_types |= CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
}

static void examine_host(void) {
    choose_types();
    host = nd_describe_machine();
    if (!*host.name)
        strcpy(host.name, "CPU");
    if (!*host.vendor)
        strcpy(host.vendor, ND_NAME);
    device.compute_units = nd_team_size();
    for (unsigned size = 0; size < SIZE_COUNT; size++)
        vector_widths[size] = ND_MIN(nd_host_target()->vector_bits / (8U << size), 16);
    // NumPy's arrays are used where they lie, so any array that fits in memory must be allowed.
    limits.max_allocation = host.memory_bytes;
}

cl_device_id nd_cpu_device(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, examine_host);
    return &device;
}
