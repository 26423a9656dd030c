// What happens to the library when the process exits.
//
// A thread of ours may still be inside LLVM then, and nobody should wait for it. So LLVM's static objects are never
// destroyed: the linker's --wrap drops every exit handler that does not come through here.
#pragma once

#include <stdbool.h>

// Use this in place of atexit. Returns false for want of memory.
bool nd_at_exit(void (*handler)(void *unused));
