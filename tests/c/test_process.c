// What belongs to the application stays as it was.
#include "harness.h"

#include <signal.h>
#include <xmmintrin.h>

enum { COUNT = 1 << 18 };

static float values[COUNT];

// Divides on this thread, on the team and on a background thread.
static void divide_everywhere(void) {
    cl_kernel kernel = kernel_of("kernel void divide(global float *x) {\n"
                                 "    size_t i = get_global_id(0);\n"
                                 "    x[i] = (i % 4 == 1 ? FLT_MIN : 5) / (i % 4 == 2 ? x[i] * 0 : i % 4 ? 4 : 3);\n"
                                 "}");
    cl_mem buffer = buffer_on(values, sizeof values);
    SET(kernel, 0, buffer);
    cl_event unattended = launch(queue, kernel, 1, NULL);
    AWAIT(STATUS(unattended) == CL_COMPLETE);
    launch(queue, kernel, COUNT, NULL);
    OK(clFinish(queue));
}

TEST(signal_handlers_and_the_mask_stay_as_they_were) {
    static struct sigaction before[NSIG], after[NSIG];
    static sigset_t mask_before, mask_after;
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    OK(pthread_sigmask(SIG_BLOCK, NULL, &mask_before));
    divide_everywhere();
    OK(pthread_sigmask(SIG_BLOCK, NULL, &mask_after));
    for (int number = 1; number < NSIG; number++) {
        sigaction(number, NULL, &after[number]);
        CHECK(after[number].sa_handler == before[number].sa_handler);
        EQUAL(sigismember(&mask_after, number), sigismember(&mask_before, number));
    }
}

TEST(the_floating_point_mode_neither_changes_nor_reaches_a_kernel) {
    enum { DENORMALS_ARE_ZERO = 0x40, TRAPS = _MM_MASK_DIV_ZERO | _MM_MASK_INVALID | _MM_MASK_OVERFLOW };
    unsigned mode = (_MM_MASK_MASK & ~TRAPS) | _MM_ROUND_UP | _MM_FLUSH_ZERO_ON | DENORMALS_ARE_ZERO;
    _mm_setcsr(mode);
    divide_everywhere();
    EQUAL(_mm_getcsr() & ~_MM_EXCEPT_MASK, mode);
    const float expected[] = {5.0F / 3, 0x1p-128F, __builtin_inff(), 1.25F};
    for (int i = 0; i < COUNT; i += 4)
        CHECK(!memcmp((const char *)&values[i], (const char *)expected, sizeof expected));
}
