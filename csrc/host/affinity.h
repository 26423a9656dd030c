// The cores on which our threads may run.
#pragma once

#include <sched.h>
#include <stdbool.h>

// Gets the calling thread's mask. If an OpenMP runtime has bound the thread to a place, it is the mask from before
// that, as far as the runtime tells. Returns false if the machine has more cores than a mask holds.
bool nd_unbound_affinity(cpu_set_t *cores);
