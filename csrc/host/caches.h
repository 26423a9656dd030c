// The sizes of the processor's data caches.
#pragma once

#include <stddef.h>

// Gives the bytes of the cache of level 1, 2 or 3 that one core can use, or `otherwise` if the system does not tell.
size_t nd_cache_bytes(unsigned level, size_t otherwise);
// Addresses that lie this many bytes apart fall in one set of the first cache.
size_t nd_cache_way_bytes(size_t otherwise);
