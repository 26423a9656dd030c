#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t nd_read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// Returns nanoseconds, from a clock that never goes back.
static inline uint64_t nd_now(void) {
    return nd_read_clock(CLOCK_MONOTONIC);
}

// Returns the nanoseconds for which this thread has had a processor.
static inline uint64_t nd_thread_time(void) {
    return nd_read_clock(CLOCK_THREAD_CPUTIME_ID);
}
