// Clang calls these for to_global, to_local and to_private.
#include "primitives.h"

#define DEFINE_CAST(space, number)                                                                                     \
    space void *__to_##space(generic void *pointer) {                                                                  \
        return __nd_address_space((ulong)pointer) == (number) ? (space void *)pointer : (space void *)0UL;             \
    }

DEFINE_CAST(private, 0)
DEFINE_CAST(global, 1)
DEFINE_CAST(local, 3)
