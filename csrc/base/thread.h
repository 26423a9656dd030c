// Starts the library's own threads.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The thread is detached, blocks the application's signals, and is not held to the place to which OpenMP has bound the
// caller. A stack of no bytes means the default. False if there is no thread to be had.
bool nd_start_thread(void *(*run)(void *context), void *context, size_t stack_bytes);

// The bytes that are left on this thread's stack; 0 if that cannot be told, as on a coroutine's.
size_t nd_stack_room(void);
