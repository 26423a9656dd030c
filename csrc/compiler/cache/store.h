// Bytes kept on disk under a hash. Whatever goes wrong is only a miss.
#pragma once

#include "compiler/kernel.h"

#include <stdbool.h>
#include <stdint.h>

bool nd_cache_is_on(void);

// Returns NULL on a miss.
const char *nd_cache_get(const nd_cache_key *key, nd_arena *arena, size_t *size);
void nd_cache_put(const nd_cache_key *key, const char *bytes, size_t size);
