#include "base/map.h"

#include <stdint.h>

typedef struct nd_map_entry {
    const void *key;
    void *value;
} entry;

static entry *find(const nd_map *map, const void *key) {
    size_t at = (size_t)(((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
    for (;; at++) {
        entry *candidate = &map->entries[at & (map->capacity - 1)];
        if (!candidate->key || candidate->key == key)
            return candidate;
    }
}

static void grow(nd_map *map) {
    nd_map old = *map;
    map->capacity = old.capacity ? 4 * old.capacity : 16;
    map->entries = ND_NEW(map->arena, entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *find(map, old.entries[i].key) = old.entries[i];
}

void *nd_map_get(const nd_map *map, const void *key) {
    return map->count ? find(map, key)->value : NULL;
}

void nd_map_put(nd_map *map, const void *key, void *value) {
    if (2 * map->count >= map->capacity)
        grow(map);
    entry *slot = find(map, key);
    map->count += !slot->key;
    *slot = (entry){key, value};
}
