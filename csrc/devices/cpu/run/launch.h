// Describes a launch on the CPU, in terms that need no OpenCL object.
#pragma once

#include "compiler/module.h"

#include "builtins/abi.h"

#include <stdint.h>

enum { ND_CPU_MAX_LOCAL_BYTES = 256 << 10, ND_CPU_MAX_PRIVATE_BYTES = 1 << 20, ND_CPU_PRINTF_BYTES = 1 << 20 };

typedef struct {
    void *address;     // of a buffer or an image's first pixel (may be NULL), or of a value's or sampler's bytes
    size_t size;       // in bytes: what may be accessed from `address`, or what a `local` pointer is given
    size_t before;     // bytes below `address` that may also be accessed, for a pointer into an SVM allocation
    bool is_read_only; // by the flags of its memory object
    bool is_svm;
    uint64_t image[ND_IMAGE_FIELD_COUNT];
} nd_cpu_argument;

typedef struct {
    void *address;
    size_t size;
} nd_cpu_memory;

typedef struct {
    unsigned dimensions;
    size_t offset[3], global_size[3]; // unused dimensions hold 0 and 1
    size_t local_size[3];             // zeros to let the device choose
    const nd_cpu_argument *arguments; // a sampler is a uint32_t of OpenCL C's CLK_ flags
    const nd_cpu_memory *indirect;    // other memory that pointers found in memory may reach
    size_t indirect_count;
    unsigned thread_limit; // 0 for all
    bool stops_at_a_fault; // and else all work-items finish, in spite of writes that are dropped
    // Called about every 20 ms, only on the thread that called nd_cpu_run. True stops the launch. May be NULL.
    bool (*interrupted)(void *context);
    void *context;
    nd_inspection inspection;
} nd_cpu_launch;
