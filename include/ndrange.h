// What ndrange adds to the Khronos API. Every function may be called from any thread.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>

#include "ndrange_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ND_API __attribute__((visibility("default")))

// The result of a wait, and the status of an event, that an `nd_poll` stopped.
#define ND_INTERRUPTED (-9000)

// A sentence that says why this thread's most recent failed call failed. Valid until its next call fails.
ND_API const char *ndrange_last_error(void);

// The name of an error code, such as "CL_INVALID_VALUE".
ND_API const char *ndrange_error_name(cl_int code);

// Our own CPU device. Asking for it never loads another driver.
ND_API cl_device_id ndrange_cpu_device(void);

// Loads the installed drivers, also behind an ICD loader. Writes up to `capacity` devices, ours first, and returns how
// many there are.
ND_API cl_uint ndrange_all_devices(cl_uint capacity, cl_device_id *devices);

// Loads them likewise. A line for each driver that gave no device, saying why; empty if there is none.
ND_API const char *ndrange_driver_problems(void);

// Adds a device to a context, unless it is there already. The context's buffers then work on it too. From then on, a
// program with source is built for a device when one of its kernels is first launched there, with the same options.
ND_API cl_int ndrange_add_device(cl_context context, cl_device_id device);

// A buffer on `size` bytes of another, which may itself be a view. Unlike sub-buffers, views may start at any byte,
// overlap and be empty. `flags` are those of clCreateSubBuffer.
ND_API cl_mem ndrange_create_view(cl_mem buffer, cl_mem_flags flags, size_t offset, size_t size, cl_int *error);

// A flag of clCreateBuffer, for a buffer that is written before it is read. It need not begin as zeros.
#define ND_MEM_UNCLEARED ((cl_mem_flags)1 << 44)

// A flag of clEnqueueMapBuffer and clEnqueueMapImage. The mapping may overlap others, even if both are for writing.
#define ND_MAP_SHARED ((cl_map_flags)1 << 30)

// Lets the application use the host pointer of a CL_MEM_USE_HOST_PTR object between commands, without mapping it. A
// command on another driver's device then uploads the object each time, and downloads what it may have written.
ND_API cl_int ndrange_expose(cl_mem memory);

// An exposed CL_MEM_USE_HOST_PTR buffer. It allocates nothing, so it may be larger than the device's memory, as a
// mapped file can be.
ND_API cl_mem ndrange_share(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error);

// Lives as long as the kernel. NULL for an invalid one.
ND_API const nd_signature *ndrange_kernel_signature(cl_kernel kernel);

// What the source of a built program holds; NULL if it is not built. Lives until the program is rebuilt or released.
// If only another driver could compile the source, the description has just the files and folders.
ND_API const nd_description *ndrange_program_description(cl_program program);

// A struct or union of a built program, by its tag or typedef name; NULL if there is none. Lives until the program is
// rebuilt or released.
ND_API const nd_type *ndrange_program_type(cl_program program, const char *name);

// clBuildProgram for the CPU device. If `other` is a CUDA program that is built for it, the two share each `__device__`
// variable that agrees in name and size, as do all that share with either. So a source can be built again with more
// instances of its templates. The programs may be released in any order.
ND_API cl_int ndrange_build_sharing(cl_program program, const char *options, cl_program other);

// A queue property, followed by CL_TRUE. The faults, warnings and printf output of the queue's kernels then go only to
// ndrange_take_outcome, and not to the context's callback, stderr or stdout.
#define ND_QUEUE_KEEP_OUTCOMES 0x4E44

// Moves out what a finished kernel has to report; a second call finds nothing. The caller frees `outcome->output`.
// An event whose outcome `failed` has the status CL_OUT_OF_RESOURCES, or ND_INTERRUPTED.
ND_API cl_int ndrange_take_outcome(cl_event event, nd_outcome *outcome);

// Asked about every 20 ms during a wait, on the waiting thread, also while that thread is running the kernel itself.
// On true, the kernels that the wait still needs are cancelled, with those before them in their queues. The wait
// returns ND_INTERRUPTED once they have stopped.
typedef struct {
    bool (*interrupted)(void *context);
    void *context;
} nd_poll;

// clWaitForEvents and clFinish. `poll` may be NULL.
ND_API cl_int ndrange_wait(cl_uint count, const cl_event *events, const nd_poll *poll);
ND_API cl_int ndrange_finish(cl_command_queue queue, const nd_poll *poll);

// Waits for every command that the context's queues hold now, except those that a user event holds back.
ND_API cl_int ndrange_drain(cl_context context, const nd_poll *poll);

typedef enum {
    ND_ARGUMENT_VALUE,   // `size` bytes at `pointer`, read during the call
    ND_ARGUMENT_HOST,    // `size` bytes at `pointer`, used in place; they must live until the launch is over
    ND_ARGUMENT_MEMORY,  // the buffer or image `memory`; NULL gives a null pointer
    ND_ARGUMENT_LOCAL,   // `size` bytes of local memory
    ND_ARGUMENT_SAMPLER, // `sampler`
    ND_ARGUMENT_SVM,     // `pointer`, anywhere inside an allocation of clSVMAlloc
} nd_argument_kind;

typedef struct {
    nd_argument_kind kind;
    union {
        void *pointer;
        cl_mem memory;
        cl_sampler sampler;
    };
    size_t size;
} nd_argument;

// A whole launch. It neither reads nor changes what clSetKernelArg has set, so threads can share the kernel.
typedef struct {
    cl_kernel kernel;
    const nd_argument *arguments;
    cl_uint argument_count;
    cl_uint dimensions; // entries of the next three past this many are ignored
    size_t offset[3], global_size[3];
    size_t local_size[3];     // zeros to let the device choose
    nd_inspection inspection; // zeros for an ordinary launch
} nd_launch;

// clSetKernelArg for every argument and clEnqueueNDRangeKernel in one call.
ND_API cl_int ndrange_enqueue(cl_command_queue queue, const nd_launch *launch, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event);

// Waits for what `queue` holds now, then runs the launch on the queue's device and returns when it is over. The launch
// does not occupy the queue, so calls from several threads run at once. On the CPU device it allocates nothing.
//
// `outcome` need not be initialised, and is filled as by ndrange_take_outcome even if the launch is refused; with NULL,
// reports go where those of clEnqueueNDRangeKernel do. If it `failed`, the result is the status an event would have.
ND_API cl_int ndrange_run(cl_command_queue queue, const nd_launch *launch, const nd_poll *poll, nd_outcome *outcome);

#ifdef __cplusplus
}
#endif
