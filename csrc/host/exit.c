#include "host/exit.h"

#include <stddef.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names.
int __real___cxa_atexit(void (*handler)(void *), void *argument, void *library);
int __wrap___cxa_atexit(void (*handler)(void *), void *argument, void *library);

int __wrap___cxa_atexit(void (*handler)(void *), void *argument, void *library) {
    (void)handler, (void)argument, (void)library;
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

bool nd_at_exit(void (*handler)(void *unused)) {
    return !__real___cxa_atexit(handler, NULL, NULL);
}
