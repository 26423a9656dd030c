#include "host/machine.h"

#include "base/numbers.h"
#include "host/affinity.h"
#include "host/cgroups.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// An empty line ends the first processor's entry.
static void read_cpuinfo(nd_machine *machine) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256], megahertz[16] = "";
    while (fgets(line, sizeof line, file) && strcmp(line, "\n") != 0) {
        (void)sscanf(line, "model name : %127[^\n]", machine->name);
        (void)sscanf(line, "vendor_id : %63[^\n]", machine->vendor);
        (void)sscanf(line, "cpu MHz : %15[0-9]", megahertz);
    }
    machine->megahertz = (uint32_t)strtoul(megahertz, NULL, 10);
    (void)fclose(file);
}

static uint64_t ask(int name, uint64_t otherwise) {
    long answer = sysconf(name);
    return answer > 0 ? (uint64_t)answer : otherwise;
}

nd_machine nd_describe_machine(void) {
    nd_machine machine = {
        .cache_line_bytes = (uint32_t)ask(_SC_LEVEL1_DCACHE_LINESIZE, 64),
        .last_cache_bytes = ask(_SC_LEVEL3_CACHE_SIZE, ask(_SC_LEVEL2_CACHE_SIZE, 1 << 20)),
        .memory_bytes = ask(_SC_PHYS_PAGES, 1 << 20) * ask(_SC_PAGESIZE, 4096),
    };
    read_cpuinfo(&machine);
    return machine;
}

long nd_usable_cores(void) {
    cpu_set_t allowed;
    long cores = nd_unbound_affinity(&allowed) ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    long quota = nd_cgroup_cores("");
    return ND_MIN(cores, quota);
}
