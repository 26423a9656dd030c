// Stands in for host/stack.c, since sanitizers lose track of a thread that changes stacks.
#include "host/stack.h"

#include <fenv.h>

bool nd_call_on_large_stack(void (*work)(void *context), void *context) {
    fenv_t mode;
    fegetenv(&mode);
    fesetenv(FE_DFL_ENV);
    work(context);
    fesetenv(&mode);
    return true;
}
