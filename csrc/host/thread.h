// Starts the library's own threads, and lets threads wait for each other.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

// A thread that finds this mutex taken spins for a while before it sleeps.
#define ND_SPINNING_MUTEX_INITIALIZER PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP

// The thread is detached, blocks the application's signals, and is not held to the place to which OpenMP has bound the
// caller. A stack of no bytes means the default. Returns false if there is no thread to be had.
bool nd_start_thread(void *(*run)(void *context), void *context, size_t stack_bytes);

// Gives this thread a name, of at most 15 characters, for debuggers and `top` to show.
void nd_name_thread(const char *name);

// Returns the bytes that are left on this thread's stack, or 0 if that cannot be told, as on a coroutine's.
size_t nd_stack_bytes_left(void);

// Offers this thread's core to any other thread that wants it.
void nd_yield_core(void);

// Sleeps for less than a second.
void nd_nap(long nanoseconds);

// Sleeps until the word differs from `value`. Whoever changes the word must then call nd_wake_sleepers.
void nd_sleep_while(atomic_uint *word, unsigned value);
void nd_wake_sleepers(atomic_uint *word);
