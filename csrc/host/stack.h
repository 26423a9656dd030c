// Runs deep recursion, such as Clang's, on a stack of our own: the caller's may be small, and we handle no signals.
#pragma once

#include <stdbool.h>

// Only the pages that get used take memory.
enum { ND_LARGE_STACK_BYTES = 256 << 20 };

// Calls `work` on this thread, in the default floating-point mode. Returns false if the stack cannot be had.
bool nd_call_on_large_stack(void (*work)(void *context), void *context);
