// What a kind of device implements.
#pragma once

#include "core/command.h"

// A program compiled for one device. A back end keeps its own fields after these.
typedef struct nd_binary {
    cl_program_binary_type type;
    bool is_built; // This is false for an executable that was only loaded.
    size_t kernel_count;
    const nd_signature *kernels;
    const nd_description *description; // never NULL, but empty unless the binary is built
} nd_binary;

typedef enum {
    ND_STEP_BUILD,   // The source in `text` gives an executable.
    ND_STEP_COMPILE, // The source in `text` gives an object.
    ND_STEP_LINK,    // The `inputs` give an executable or a library.
    ND_STEP_LOAD,    // `text` holds what `save_binary` wrote.
    ND_STEP_REBUILD, // The only input gives an executable.
} nd_build_step;

typedef struct {
    nd_build_step step;
    const char *text;
    size_t text_size;
    const char *options;
    cl_uint header_count, input_count;
    const char *const *header_names;
    const cl_program *headers;
    const nd_binary *const *inputs;
} nd_recipe;

typedef struct {
    // Fails with CL_INVALID_BUILD_OPTIONS, CL_INVALID_BINARY or CL_BUILD_PROGRAM_FAILURE whatever the step, or for want
    // of memory. The caller frees `*log`, which may be NULL.
    cl_int (*make_binary)(cl_device_id device, const nd_recipe *recipe, nd_binary **binary, char **log);
    // Returns the size, and writes the bytes unless `bytes` is NULL.
    size_t (*save_binary)(const nd_binary *binary, void *bytes);
    void (*destroy_binary)(nd_binary *binary);

    bool (*supports_format)(cl_device_id device, cl_mem_flags flags, cl_mem_object_type type, cl_image_format format);

    // Is told of a launch that is joining a queue behind other commands. This may be NULL.
    void (*anticipate)(cl_device_id device, const nd_command *command);
    // Runs a command other than a marker or a native one, on any thread, and returns the status for its event.
    // `outcome` arrives cleared. `poll` may be NULL.
    cl_int (*submit)(cl_device_id device, const nd_command *command, const nd_poll *poll, nd_outcome *outcome);
} nd_backend;

// Each back end provides its root devices through one of the functions below.
cl_device_id nd_cpu_device(void);

typedef struct {
    cl_uint count;
    const cl_device_id *devices;
    const char *problems; // This has a line for each driver that gave no device.
} nd_vendors;

// The first call that `may_load` loads the installed drivers. Until then there are none.
nd_vendors nd_vendor_devices(bool may_load);
