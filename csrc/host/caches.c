// sysconf adds up the last caches of a whole socket on some processors, so this asks the kernel.
#include "host/caches.h"

#include <stdio.h>
#include <stdlib.h>

// The caches are numbered like their levels, except that the first data cache is number 0.
static size_t read_cache(unsigned level, const char *property) {
    char path[96], text[32] = "";
    (void)snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%u/%s", level == 1 ? 0 : level,
                   property);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    size_t number = fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) : 0;
    (void)fclose(file);
    return number;
}

size_t nd_cache_bytes(unsigned level, size_t otherwise) {
    size_t kibibytes = read_cache(level, "size");
    return kibibytes ? kibibytes << 10 : otherwise;
}

size_t nd_cache_way_bytes(size_t otherwise) {
    size_t ways = read_cache(1, "ways_of_associativity"), bytes = nd_cache_bytes(1, 0);
    return ways && bytes >= 64 * ways ? bytes / ways : otherwise;
}
