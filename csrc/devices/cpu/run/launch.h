// Describes a launch on the CPU, in terms that need no OpenCL object.
#pragma once

#include "compiler/module.h"

#include "builtins/abi.h"

#include <stdint.h>

enum { ND_CPU_MAX_LOCAL_BYTES = 256 << 10, ND_CPU_MAX_PRIVATE_BYTES = 1 << 20, ND_CPU_PRINTF_BYTES = 1 << 20 };

typedef struct {
    // This points to a buffer or an image's first pixel (and may be NULL), or to a value's or sampler's bytes.
    void *address;
    size_t size;       // So many bytes may be accessed from `address`, or are given to a `local` pointer.
    size_t before;     // A pointer into an SVM allocation may also access so many bytes below `address`.
    bool is_read_only; // The flags of its memory object say so.
    bool is_svm;
    uint64_t image[ND_IMAGE_FIELD_COUNT];
} nd_cpu_argument;

typedef struct {
    void *address;
    size_t size;
} nd_cpu_memory;

typedef struct {
    unsigned dimensions;
    size_t offset[3], global_size[3]; // Unused dimensions hold 0 and 1.
    size_t local_size[3];             // Zeros let the device choose.
    const nd_cpu_argument *arguments; // A sampler is a uint32_t of OpenCL C's CLK_ flags.
    const nd_cpu_memory *indirect;    // Pointers that are found in memory may also reach these.
    size_t indirect_count;
    unsigned thread_limit; // Zero allows all threads.
    bool stops_at_a_fault; // Otherwise all work-items finish, in spite of writes that are dropped.
    // Unless it is NULL, this is called about every 20 ms, on the thread that called nd_cpu_run. True stops the launch.
    bool (*interrupted)(void *context);
    void *context;
    nd_inspection inspection;
    bool logs_findings; // What `inspection.debug` finds goes to stderr, and neither stops nor fails the launch.
} nd_cpu_launch;
