// A piece of work for a device, already validated.
#pragma once

#include "core/opencl.h"

// A box of bytes starts `offset` bytes into a buffer or image, or if there is none, that far past `host`.
typedef struct {
    cl_mem memory;
    char *host;
    size_t offset, row_pitch, slice_pitch;
} nd_place;

typedef struct {
    nd_place source, target;
    size_t region[3]; // These count bytes, rows and slices.
    cl_map_flags map_flags;
} nd_transfer;

typedef struct {
    cl_kernel kernel;
    const struct nd_binary *binary; // This is the kernel's program, as built for the queue's device.
    cl_uint dimensions;
    size_t offset[3], global_size[3]; // Unused dimensions hold 0 and 1.
    size_t local_size[3];             // Zeros let the device choose.
    // This is set if the caller is sure to hear of a fault, as it is not through OpenCL's own API.
    bool stops_at_a_fault;
    nd_inspection inspection;
} nd_kernel_range;

typedef enum {
    ND_COMMAND_MARKER,  // It only waits.
    ND_COMMAND_COPY,    // It does `transfer`. Every read, write and copy is one.
    ND_COMMAND_FILL,    // It fills the target of `transfer` with its only argument.
    ND_COMMAND_MAP,     // It maps the target of `transfer`.
    ND_COMMAND_UNMAP,   // It has the same `transfer` as the mapping had.
    ND_COMMAND_MIGRATE, // It moves the arguments, as `migration` says.
    ND_COMMAND_KERNEL,  // It runs `range`. Arguments past the kernel's own are SVM that it reaches indirectly.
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

// Returns the bytes that a copy of the arguments takes, values included.
size_t nd_command_storage(const nd_command *command);

// Moves the arguments to `storage`, and retains every object that the command names.
void nd_command_keep(nd_command *command, void *storage);
void nd_command_drop(const nd_command *command);

// Runs the command to its end, and returns the status for its event. It fills `outcome` in any case.
cl_int nd_command_run(const nd_command *command, cl_command_queue queue, const nd_poll *poll, nd_outcome *outcome);

// Runs a command whose data is on the host already. `outcome` arrives cleared.
cl_int nd_command_run_on_host(const nd_command *command, cl_command_queue queue, const nd_poll *poll,
                              nd_outcome *outcome);
