// Keeps `fork` from cutting work such as LLVM's in two, whose locks and half-made globals would stay so in the child.
#pragma once

#include <stdbool.h>

// Any number of threads may hold forks off at once. The calls do not nest, and come before any other lock is taken.
void nd_hold_off_forks(void);
void nd_allow_forks(void);

// The handlers given to pthread_atfork call these.
void nd_begin_fork(void);
void nd_end_fork(bool is_child);
