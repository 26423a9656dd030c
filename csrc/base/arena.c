#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__ // Each allocation gets a block of its own, so that overruns show.
enum { FIRST_CHUNK_BYTES = 1, LARGEST_CHUNK_BYTES = 1 };
#else
enum { FIRST_CHUNK_BYTES = 4096, LARGEST_CHUNK_BYTES = 1 << 20 };
#endif

typedef struct nd_arena_chunk {
    struct nd_arena_chunk *older;
    size_t used, capacity;
    alignas(max_align_t) char bytes[];
} chunk;

static void *fail(nd_arena *arena) {
    if (arena->on_failure)
        longjmp(*arena->on_failure, 1);
    return NULL;
}

void *nd_arena_allocate(nd_arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return fail(arena);
    bytes = (bytes + alignof(max_align_t) - 1) & -alignof(max_align_t);

    chunk *current = arena->newest;
    if (!current || current->capacity - current->used < bytes) {
        size_t capacity = current ? 2 * current->capacity : FIRST_CHUNK_BYTES;
        capacity = capacity > LARGEST_CHUNK_BYTES ? LARGEST_CHUNK_BYTES : capacity;
        capacity = capacity < bytes ? bytes : capacity;
        current = malloc(sizeof(chunk) + capacity);
        if (!current)
            return fail(arena);
        *current = (chunk){.older = arena->newest, .capacity = capacity};
        arena->newest = current;
    }
    void *memory = current->bytes + current->used;
    current->used += bytes;
    return memset(memory, 0, bytes);
}

char *nd_arena_format(nd_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? fail(arena) : nd_arena_allocate(arena, (size_t)length + 1, 1);
    if (text) {
        va_start(arguments, format);
        (void)vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

char *nd_arena_join(nd_arena *arena, const char *const *texts, size_t count) {
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(texts[i]);
    char *joined = nd_arena_allocate(arena, size, 1), *end = joined;
    for (size_t i = 0; joined && i < count; i++)
        end = stpcpy(end, texts[i]);
    return joined;
}

void *nd_arena_grow(nd_arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *larger = nd_arena_allocate(arena, *capacity, size);
    return larger && count ? memcpy(larger, items, count * size) : larger;
}

void nd_arena_release(nd_arena *arena) {
    while (arena->newest) {
        chunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

bool nd_arena_try(nd_arena *arena, void (*work)(void *context), void *context) {
    jmp_buf here, *usual = arena->on_failure;
    arena->on_failure = &here;
    if (setjmp(here)) {
        arena->on_failure = usual;
        return false;
    }
    work(context);
    arena->on_failure = usual;
    return true;
}
