// Programs, with a build for each root device that has needed one, and their kernels.
#pragma once

#include "core/context.h"

// Sub-devices share their root's build.
typedef struct nd_build {
    struct nd_build *next;
    cl_device_id root;
    cl_build_status status;
    char *options, *log; // Either may be NULL.
    nd_binary *binary;
} nd_build;

typedef enum { ND_ORIGIN_SOURCE, ND_ORIGIN_BINARY, ND_ORIGIN_LINK } nd_program_origin;

struct _cl_program {
    nd_object object;
    cl_context context;
    nd_program_origin origin;
    char *source; // This is terminated, or NULL if the program has another origin.
    size_t source_size;
    // These are the context's, with any it gains, unless the program was made for certain ones.
    nd_device_list *devices;
    nd_device_list own_devices;

    // These change under the lock. The builds stay as they are while the program has users.
    nd_build *_Atomic builds; // nd_program_executable_for may still add some.
    bool is_building;
    size_t users;          // This counts its kernels, and the links that are reading it.
    atomic_uint *reported; // Each kernel has a bit for each kind of fault that went to stderr.
};

struct _cl_kernel {
    nd_object object;
    cl_program program;
    const nd_signature *signature;
    size_t index; // This is its place among the program's kernels.
    // There is one for each parameter, and then the SVM that it reaches indirectly. A value points into `values`.
    nd_argument *arguments;
    size_t argument_count;
    size_t unset_count;
    bool *is_set;
    char *values;
};

// Creates a program for these devices, or if none is given, for the context's.
cl_int nd_program_create(cl_context context, nd_program_origin origin, cl_uint device_count,
                         const cl_device_id *devices, cl_program *result);

// Returns NULL if there has been none. The caller holds the lock, or has the program in use.
nd_build *nd_program_find_build(cl_program program, cl_device_id device);

// Returns a build that has kernels, preferably the CPU's, or NULL. The caller holds the lock, or has the program in
// use.
const nd_build *nd_program_executable(cl_program program);

// Finds the binary whose kernels run on this device. In a growing context, that is built if it has not been. The caller
// has the program in use.
cl_int nd_program_executable_for(cl_program program, cl_device_id device, const nd_binary **binary);

// Keeps the program from being built again. This is refused while it is being built.
cl_int nd_program_use(cl_program program);
void nd_program_end_use(cl_program program);

// Carries out the recipe for each of these devices, or with none, for all the program's. A link takes its inputs from
// `inputs`, as does a build that shares another's variables, and a rebuild from the program itself.
cl_int nd_program_make(cl_program program, nd_recipe recipe, const cl_program *inputs, cl_uint device_count,
                       const cl_device_id *devices);

// The caller has the program in use, and it has an executable.
cl_int nd_kernel_create(cl_program program, size_t index, cl_kernel *result);
cl_int nd_kernel_clone(cl_kernel kernel, cl_kernel *result);

// The argument has been checked.
void nd_kernel_set(cl_kernel kernel, size_t index, nd_argument argument);
cl_int nd_kernel_set_indirect(cl_kernel kernel, void *const *pointers, size_t count);

// Returns the bytes of local memory that the kernel needs with these arguments, or SIZE_MAX on overflow.
size_t nd_kernel_local_bytes(cl_kernel kernel, const nd_argument *arguments);
