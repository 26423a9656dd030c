// Memory that is released all at once, and arrays that grow inside it.
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

// Zero-initialise to start. A failed allocation jumps to `on_failure` if that is set, and else returns NULL.
typedef struct {
    struct nd_arena_chunk *newest;
    jmp_buf *on_failure;
} nd_arena;

// The memory is zeroed, and aligned for any type.
void *nd_arena_allocate(nd_arena *arena, size_t count, size_t size);
char *nd_arena_format(nd_arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *nd_arena_join(nd_arena *arena, const char *const *texts, size_t count);
void nd_arena_release(nd_arena *arena);

// Calls `work`, and returns false if an allocation failed. The jump stops here, so it skips none of the caller's
// frames.
bool nd_arena_try(nd_arena *arena, void (*work)(void *context), void *context);

#define ND_NEW(arena, type, count) ((type *)nd_arena_allocate(arena, count, sizeof(type)))

#define ND_LIST(type)                                                                                                  \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

void *nd_arena_grow(nd_arena *arena, void *items, size_t count, size_t *capacity, size_t size);

// Needs an arena with `on_failure` set.
#define ND_PUSH(arena, list, ...)                                                                                      \
    ((list).items = nd_arena_grow(arena, (list).items, (list).count, &(list).capacity, sizeof *(list).items),          \
     (list).items[(list).count] = (__VA_ARGS__), (list).count++)

#define ND_EACH(item, list)                                                                                            \
    for (__typeof__(&*(list).items) item = (list).items; item && item < (list).items + (list).count; item++)
