// Each TEST runs in a process of its own, with a context and a queue: `tests NAME`. `tests` lists the names.
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <ndrange.h>

#include <string.h>

extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;

typedef struct test {
    const char *name;
    void (*run)(void);
    struct test *next;
} test;

void add_test(test *added);

#define TEST(name)                                                                                                     \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void add_##name(void) {                                                        \
        static test added = {#name, name, NULL};                                                                       \
        add_test(&added);                                                                                              \
    }                                                                                                                  \
    static void name(void)

_Noreturn void fail(const char *file, int line, const char *what, long long found, long long expected);

static inline void expect(const char *file, int line, const char *what, long long found, long long expected) {
    if (found != expected)
        fail(file, line, what, found, expected);
}

#define EQUAL(found, expected) expect(__FILE__, __LINE__, #found, (long long)(found), (long long)(expected))
#define CHECK(condition) expect(__FILE__, __LINE__, #condition, !!(condition), 1)
#define OK(call) expect(__FILE__, __LINE__, #call, call, CL_SUCCESS)

// The refusal's sentence must hold `words`.
#define REFUSED(call, code, words) (EQUAL(call, code), CHECK(strstr(ndrange_last_error(), words)))

// These wrap the calls that return an object. The status is passed as their last argument.
#define MAKE(create, ...)                                                                                              \
    ({                                                                                                                 \
        cl_int made_status;                                                                                            \
        void *made = create(__VA_ARGS__, &made_status);                                                                \
        OK(made_status);                                                                                               \
        made;                                                                                                          \
    })
#define STATUS_OF(create, ...)                                                                                         \
    ({                                                                                                                 \
        cl_int made_status;                                                                                            \
        create(__VA_ARGS__, &made_status);                                                                             \
        made_status;                                                                                                   \
    })
#define INFO(type, get, ...)                                                                                           \
    ({                                                                                                                 \
        type answer;                                                                                                   \
        OK(get(__VA_ARGS__, sizeof(type), &answer, NULL));                                                             \
        answer;                                                                                                        \
    })

#define STATUS(event) INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS)
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(__typeof__(value)), &(value)))

// Waits without calling the library. The test's time limit ends a wait that is in vain.
#define AWAIT(condition)                                                                                               \
    while (!(condition))                                                                                               \
    nap()
void nap(void);

cl_program program_of(const char *source);
cl_kernel first_kernel(cl_program program);
cl_kernel kernel_of(const char *source); // The source is built as OpenCL C 3.0.
cl_command_queue queue_with(cl_queue_properties name, cl_queue_properties value);
cl_mem buffer_on(void *host, size_t size);
cl_event launch(cl_command_queue on, cl_kernel kernel, size_t size, cl_event after);

// Enqueues function(argument) as a native kernel.
cl_event call(cl_command_queue on, void (*function)(void *), void *argument, cl_event after);
