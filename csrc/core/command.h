// A piece of work for a device, already validated.
#pragma once

#include "core/opencl.h"

// Where a box of bytes starts: `offset` into a buffer or image, or if there is none, past `host`.
typedef struct {
    cl_mem memory;
    char *host;
    size_t offset, row_pitch, slice_pitch;
} nd_place;

typedef struct {
    nd_place source, target;
    size_t region[3]; // bytes, rows, slices
    cl_map_flags map_flags;
} nd_transfer;

typedef struct {
    cl_kernel kernel;
    const struct nd_binary *binary; // of the kernel's program, for the queue's device
    cl_uint dimensions;
    size_t offset[3], global_size[3]; // unused dimensions hold 0 and 1
    size_t local_size[3];             // zeros to let the device choose
    bool stops_at_a_fault;            // because the caller is sure to hear of it, unlike through OpenCL's own API
    nd_inspection inspection;
} nd_kernel_range;

typedef enum {
    ND_COMMAND_MARKER,  // only waits
    ND_COMMAND_COPY,    // `transfer`, for every read, write and copy
    ND_COMMAND_FILL,    // the target of `transfer`; the only argument is the pattern
    ND_COMMAND_MAP,     // the target of `transfer`
    ND_COMMAND_UNMAP,   // the same as was mapped
    ND_COMMAND_MIGRATE, // the arguments, as `migration` says
    ND_COMMAND_KERNEL,  // `range`; arguments past the kernel's own are SVM that it reaches indirectly
    // Calls `function` on the host with the first argument. Each further one is a buffer whose address is first written
    // into that, at the offset that its `size` holds.
    ND_COMMAND_NATIVE,
} nd_command_kind;

typedef struct {
    nd_command_kind kind;
    const nd_argument *arguments;
    size_t argument_count;
    union {
        nd_transfer transfer;
        nd_kernel_range range;
        cl_mem_migration_flags migration;
        void(CL_CALLBACK *function)(void *);
    };
} nd_command;

// Bytes that a copy of the arguments takes, values included.
size_t nd_command_storage(const nd_command *command);

// Moves the arguments to `storage`, and retains every object that the command names.
void nd_command_keep(nd_command *command, void *storage);
void nd_command_drop(const nd_command *command);

// Runs the command to its end, and returns the status for its event. It fills `outcome` in any case.
cl_int nd_command_run(const nd_command *command, cl_command_queue queue, const nd_poll *poll, nd_outcome *outcome);

// The part of that for a command whose data is on the host. `outcome` arrives cleared.
cl_int nd_command_run_on_host(const nd_command *command, cl_command_queue queue, const nd_poll *poll,
                              nd_outcome *outcome);
