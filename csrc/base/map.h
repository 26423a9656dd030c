// A hash map from pointers to pointers, inside an arena that has `on_failure` set.
#pragma once

#include "base/arena.h"

// Start from `(nd_map){.arena = arena}`.
typedef struct {
    nd_arena *arena;
    struct nd_map_entry *entries;
    size_t count, capacity;
} nd_map;

// Returns NULL for a key that was never put.
void *nd_map_get(const nd_map *map, const void *key);
void nd_map_put(nd_map *map, const void *key, void *value);
