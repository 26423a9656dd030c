// Follows a launch of watched code, to find its mistakes or to trace it.
#pragma once

#include "devices/cpu/run/run.h"

// Gives the run its `watch`, which then serves the code's calls. Returns false for want of memory.
bool nd_begin_watch(nd_run *run);
// Makes what was found the run's fault, unless that has one.
void nd_end_watch(nd_run *run);
