#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

cl_device_id device;
cl_context context;
cl_command_queue queue;

static test *tests;

void add_test(test *added) {
    added->next = tests;
    tests = added;
}

void fail(const char *file, int line, const char *what, long long found, long long expected) {
    (void)fprintf(stderr, "%s:%d: %s is %lld, not %lld\nlast refusal: %s\n", file, line, what, found, expected,
                  ndrange_last_error());
    _Exit(1);
}

void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

cl_program program_of(const char *source) {
    return MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
}

cl_kernel first_kernel(cl_program program) {
    cl_kernel kernel;
    OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    return kernel;
}

cl_kernel kernel_of(const char *source) {
    cl_program program = program_of(source);
    OK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    cl_kernel kernel = first_kernel(program);
    OK(clReleaseProgram(program));
    return kernel;
}

cl_command_queue queue_with(cl_queue_properties name, cl_queue_properties value) {
    return MAKE(clCreateCommandQueueWithProperties, context, device, (cl_queue_properties[]){name, value, 0});
}

cl_mem buffer_on(void *host, size_t size) {
    return MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, size, host);
}

cl_event launch(cl_command_queue on, cl_kernel kernel, size_t size, cl_event after) {
    cl_event event;
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &size, NULL, after != NULL, after ? &after : NULL, &event));
    return event;
}

typedef struct {
    void (*function)(void *);
    void *argument;
} closure;

static void CL_CALLBACK call_closure(void *block) {
    const closure *called = block;
    called->function(called->argument);
}

cl_event call(cl_command_queue on, void (*function)(void *), void *argument, cl_event after) {
    cl_event event;
    OK(clEnqueueNativeKernel(on, call_closure, &(closure){function, argument}, sizeof(closure), 0, NULL, NULL,
                             after != NULL, after ? &after : NULL, &event));
    return event;
}

int main(int argc, char **argv) {
    if (argc == 1) {
        for (const test *each = tests; each; each = each->next)
            puts(each->name);
        return 0;
    }
    const test *chosen = tests;
    while (chosen && strcmp(chosen->name, argv[1]))
        chosen = chosen->next;
    CHECK(chosen);
    device = ndrange_cpu_device();
    context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = queue_with(0, 0);
    chosen->run();
    return 0;
}
