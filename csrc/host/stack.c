#include "host/stack.h"

#include <fenv.h>
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { GUARD_BYTES = 1 << 20 };

bool nd_call_on_large_stack(void (*work)(void *context), void *context) {
    char *memory = mmap(NULL, GUARD_BYTES + ND_LARGE_STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    // Clearing one huge page would take longer than the few small ones that most work touches.
    madvise(memory, GUARD_BYTES + ND_LARGE_STACK_BYTES, MADV_NOHUGEPAGE);

    fenv_t mode;
    fegetenv(&mode);
    fesetenv(FE_DFL_ENV);
    ucontext_t caller, callee;
    volatile bool called = mprotect(memory, GUARD_BYTES, PROT_NONE) == 0 && getcontext(&callee) == 0;
    if (called) {
        callee.uc_stack = (stack_t){.ss_sp = memory + GUARD_BYTES, .ss_size = ND_LARGE_STACK_BYTES};
        callee.uc_link = &caller;
        // glibc passes whole pointers on 64-bit machines.
        makecontext(&callee, (void (*)(void))work, 1, context);
        called = swapcontext(&caller, &callee) == 0;
    }
    fesetenv(&mode);
    munmap(memory, GUARD_BYTES + ND_LARGE_STACK_BYTES);
    return called;
}
