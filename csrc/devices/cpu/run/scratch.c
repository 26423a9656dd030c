// Each thread keeps its local and private memory between launches.
#include "devices/cpu/run/run.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 4096, MOST_KEPT_BYTES = 4 << 20 };

typedef struct nd_scratch {
    size_t capacity;
} scratch;

static pthread_key_t kept;
static bool can_keep;

static void create_key(void) {
    can_keep = !pthread_key_create(&kept, free);
}

// The thread forgets its scratch while that is in use, since a signal handler that the launch lets run may launch
// another kernel.
scratch *nd_take_scratch(nd_member *member) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    size_t local_bytes = ND_ROUND_UP(member->local_bytes, 128);
    size_t needed = sizeof(scratch) + ALIGNMENT + local_bytes + member->private_bytes + 2 * (size_t)ND_SCRATCH_MARGIN;
    scratch *memory = can_keep ? pthread_getspecific(kept) : NULL;
    if (memory)
        pthread_setspecific(kept, NULL);
    bool is_fresh = !memory || memory->capacity < needed;
    if (is_fresh) {
        free(memory);
        memory = calloc(1, needed);
        if (!memory)
            return NULL;
        memory->capacity = needed;
    }
    char *start = (char *)(memory + 1) + ND_SCRATCH_MARGIN;
    start += -(uintptr_t)start % ALIGNMENT;
    if (!is_fresh)
        memset(start, 0, local_bytes + member->private_bytes);
    member->shared.local_memory = start;
    member->shared.private_memory = start + local_bytes;
    return memory;
}

void nd_return_scratch(scratch *memory) {
    if (!can_keep || memory->capacity > MOST_KEPT_BYTES || pthread_getspecific(kept) ||
        pthread_setspecific(kept, memory))
        free(memory);
}
