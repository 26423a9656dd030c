// Follows a launch of watched code, to find its mistakes or to trace it.
#pragma once

#include "devices/cpu/run/run.h"

// Gives the run its `watch`; false for want of memory.
bool nd_begin_watch(nd_run *run);
// Takes the place of nd_serve_kernel.
uint64_t nd_serve_watched(nd_worker *worker, nd_call call, uint64_t first, uint64_t second, uint64_t third);
// Makes what was found the run's fault, unless that has one.
void nd_end_watch(nd_run *run);
