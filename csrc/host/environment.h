// Reads the variables that steer the compiler. The application may change its environment at any time, and getenv
// could then read freed memory, so a background thread reads a copy that was made when its work was asked for.
#pragma once

typedef struct nd_environment nd_environment;

// Returns NULL if the variable is not set, or the process has raised privileges.
const char *nd_getenv(const char *name);

// Returns a copy for the caller to free, or NULL for want of memory.
nd_environment *nd_copy_environment(void);

// Has nd_getenv answer from the copy on this thread. NULL ends that.
void nd_use_environment(const nd_environment *copy);
