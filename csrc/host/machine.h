// What the operating system tells about the machine.
#pragma once

#include <stdint.h>

typedef struct {
    char name[128], vendor[64]; // These are the first processor's, and are empty if unknown.
    uint32_t megahertz, cache_line_bytes;
    uint64_t last_cache_bytes, memory_bytes;
} nd_machine;

nd_machine nd_describe_machine(void);

// Counts the cores that the process can keep busy, within its affinity mask and the quotas of its cgroups.
long nd_usable_cores(void);
