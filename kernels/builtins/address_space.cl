// Where a generic pointer points.
#include "generic.h"

// Clang calls these for to_global, to_local and to_private.
#define DEFINE_CAST(space, number)                                                                                     \
    space void *__to_##space(generic void *pointer) {                                                                  \
        return __nd_address_space((ulong)pointer) == (number) ? (space void *)pointer : (space void *)0UL;             \
    }

DEFINE_CAST(private, ND_IN_PRIVATE)
DEFINE_CAST(global, ND_IN_GLOBAL)
DEFINE_CAST(local, ND_IN_LOCAL)

ND_BUILTIN cl_mem_fence_flags get_fence(const generic void *pointer) {
    return __nd_address_space((ulong)pointer) == ND_IN_LOCAL ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

ND_BUILTIN cl_mem_fence_flags get_fence(generic void *pointer) {
    return get_fence((const generic void *)pointer);
}
