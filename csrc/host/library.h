// What the dynamic loader knows about this library.
#pragma once

#include <stddef.h>

// Returns the path from which the library was loaded, or NULL if the loader does not tell.
const char *nd_own_path(void);

// Looks only in this library and those that it needs (SLEEF, libm, libc), whatever else the process has loaded.
void *nd_own_symbol(const char *name);

// Returns the shared library in which `code` lies if that itself defines `name`, and keeps it loaded. Otherwise NULL.
const void *nd_keep_library_defining(const void *code, const char *name);

// Calls `visit` on bytes that differ between any two builds of the library, since they hold the linker's build id.
void nd_visit_build_id(void (*visit)(void *context, const void *bytes, size_t size), void *context);
