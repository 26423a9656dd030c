// Runs a linked program's kernels on the CPU.
#pragma once

#include "devices/cpu/run/launch.h"
#include "devices/cpu/tuning/variants.h"

// Works on the calling thread, which the team joins if the launch is large. Any number of threads may call it at once.
void nd_cpu_run(nd_cpu_program *program, size_t kernel, const nd_cpu_launch *launch, nd_outcome *outcome);
