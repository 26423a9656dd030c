// Writes a launch as the slots that generated code reads.
#pragma once

#include "compiler/kernel.h"
#include "devices/cpu/run/launch.h"

// Returns the bytes that the `local` parameters take.
size_t nd_fill_slots(const nd_kernel_ir *kernel, const nd_cpu_launch *launch, uint64_t *slots);

bool nd_is_in_global_memory(const nd_parameter *parameter);
