#include "host/environment.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

static const char *const names[] = {"HOME",         "XDG_CACHE_HOME", "NDRANGE_CACHE", "NDRANGE_CPU", "NDRANGE_DISABLE",
                                    "NDRANGE_DUMP", "NDRANGE_TIER",   "NDRANGE_VERIFY"};

struct nd_environment {
    const char *values[ND_COUNT(names)];
    char text[];
};

static _Thread_local const nd_environment *in_use;

const char *nd_getenv(const char *name) {
    for (size_t i = 0; in_use && i < ND_COUNT(names); i++)
        if (!strcmp(name, names[i]))
            return in_use->values[i];
    return secure_getenv(name);
}

nd_environment *nd_copy_environment(void) {
    const char *values[ND_COUNT(names)];
    size_t bytes = 0;
    for (size_t i = 0; i < ND_COUNT(names); i++)
        bytes += (values[i] = nd_getenv(names[i])) ? strlen(values[i]) + 1 : 0;
    nd_environment *copy = malloc(sizeof *copy + bytes);
    for (size_t i = 0, at = 0, size; copy && i < ND_COUNT(names); i++, at += size) {
        size = values[i] ? strlen(values[i]) + 1 : 0;
        copy->values[i] = size ? memcpy(copy->text + at, values[i], size) : NULL;
    }
    return copy;
}

void nd_use_environment(const nd_environment *copy) {
    in_use = copy;
}
