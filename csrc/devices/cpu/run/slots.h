// Writes a launch as the slots that generated code reads.
#pragma once

#include "compiler/kernel.h"
#include "devices/cpu/run/launch.h"

// Returns the bytes that the `local` parameters take.
size_t nd_fill_slots(const nd_kernel_ir *kernel, const nd_cpu_launch *launch, uint64_t *slots);

bool nd_is_in_global_memory(const nd_parameter *parameter);

// Returns how many bytes an argument's address leads to if they are copied into the slots, and else 0.
size_t nd_value_bytes(const nd_parameter *parameter);

static inline double nd_work_items(const nd_cpu_launch *launch) {
    return (double)launch->global_size[0] * (double)launch->global_size[1] * (double)launch->global_size[2];
}
