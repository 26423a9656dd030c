// These lists define the OpenCL C that we accept. Clang's options and the device's answers are both made from them.
#pragma once

// X(major, minor). OpenCL C 2.0 also compiles, but without pipes and device-side enqueue it cannot be advertised.
#define ND_LANGUAGE_VERSIONS(X) X(1, 0) X(1, 1) X(1, 2) X(3, 0)

// X(name), each at version 1.0.0. Use only `#name`: the Khronos headers define some of them as macros.
#define ND_LANGUAGE_EXTENSIONS(X)                                                                                      \
    X(cl_khr_3d_image_writes)                                                                                          \
    X(cl_khr_byte_addressable_store)                                                                                   \
    X(cl_khr_depth_images)                                                                                             \
    X(cl_khr_fp16)                                                                                                     \
    X(cl_khr_fp64)                                                                                                     \
    X(cl_khr_global_int32_base_atomics)                                                                                \
    X(cl_khr_global_int32_extended_atomics)                                                                            \
    X(cl_khr_int64_base_atomics)                                                                                       \
    X(cl_khr_int64_extended_atomics)                                                                                   \
    X(cl_khr_local_int32_base_atomics)                                                                                 \
    X(cl_khr_local_int32_extended_atomics)                                                                             \
    X(cl_khr_subgroup_ballot)                                                                                          \
    X(cl_khr_subgroup_clustered_reduce)                                                                                \
    X(cl_khr_subgroup_extended_types)                                                                                  \
    X(cl_khr_subgroup_non_uniform_arithmetic)                                                                          \
    X(cl_khr_subgroup_non_uniform_vote)                                                                                \
    X(cl_khr_subgroup_rotate)                                                                                          \
    X(cl_khr_subgroup_shuffle)                                                                                         \
    X(cl_khr_subgroup_shuffle_relative)                                                                                \
    X(cl_ext_float_atomics)

// X(name), each at version 3.0.0.
#define ND_LANGUAGE_FEATURES(X)                                                                                        \
    X(__opencl_c_3d_image_writes)                                                                                      \
    X(__opencl_c_atomic_order_acq_rel)                                                                                 \
    X(__opencl_c_atomic_order_seq_cst)                                                                                 \
    X(__opencl_c_atomic_scope_all_devices)                                                                             \
    X(__opencl_c_atomic_scope_device)                                                                                  \
    X(__opencl_c_fp64)                                                                                                 \
    X(__opencl_c_generic_address_space)                                                                                \
    X(__opencl_c_images)                                                                                               \
    X(__opencl_c_int64)                                                                                                \
    X(__opencl_c_program_scope_global_variables)                                                                       \
    X(__opencl_c_read_write_images)                                                                                    \
    X(__opencl_c_subgroups)                                                                                            \
    X(__opencl_c_work_group_collective_functions)                                                                      \
    X(__opencl_c_ext_fp32_global_atomic_add)                                                                           \
    X(__opencl_c_ext_fp32_global_atomic_min_max)                                                                       \
    X(__opencl_c_ext_fp32_local_atomic_add)                                                                            \
    X(__opencl_c_ext_fp32_local_atomic_min_max)                                                                        \
    X(__opencl_c_ext_fp64_global_atomic_add)                                                                           \
    X(__opencl_c_ext_fp64_global_atomic_min_max)                                                                       \
    X(__opencl_c_ext_fp64_local_atomic_add)                                                                            \
    X(__opencl_c_ext_fp64_local_atomic_min_max)

enum {
    ND_MAX_PROGRAM_DATA_BYTES = 256 << 20, // one program-scope variable, and all variables and constants together
    ND_MAX_PRIVATE_BYTES = 16 << 20,       // of one work-item
    ND_MAX_SOURCE_BYTES = 16 << 20,        // a source with the files that it includes
    ND_MAX_TOKENS = 10000000,              // over all steps of macro expansion; a long token counts as several
    ND_MAX_QUOTED_BYTES = 64 << 10,        // one token that # or ## works on
    ND_MAX_TYPE_KEYWORDS = 100000,
    ND_MAX_MEMBERS = 100000,           // of one struct or union, with those of the ones inside it
    ND_MAX_COMPONENTS = 64,            // of a vector type made with an attribute
    ND_MAX_IMPLIED_ELEMENTS = 2000000, // that the designators in a source skip, or repeat with a range
    ND_MAX_BRACKET_DEPTH = 256,
    ND_MAX_NESTING = 10000,                // operators and keywords that one expression or statement chains together
    ND_MAX_INSTRUCTIONS = 2000000,         // in one kernel, once the calls that can run are inlined
    ND_MAX_PROGRAM_INSTRUCTIONS = 20000000 // likewise in all kernels
};
