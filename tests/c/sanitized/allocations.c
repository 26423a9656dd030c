// The instrumented library allocates through these functions, which can fail once at each place that calls them.
#include "../harness.h"

#include <errno.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

int __lsan_do_recoverable_leak_check(void);

enum { MOST_PLACES = 8191, CALLS_IN_A_PLACE = 6 };

static atomic_bool is_scarce;
static atomic_uint failures;

// A place is the last few calls, which tell the users of an arena or a list apart.
static bool is_first_visit(void) {
    static _Atomic uintptr_t visited[MOST_PLACES];
    void *calls[CALLS_IN_A_PLACE];
    uintptr_t place = 0;
    for (int i = backtrace(calls, CALLS_IN_A_PLACE); i-- > 0;)
        place = place * 1000003 + (uintptr_t)calls[i];
    for (size_t i = place % MOST_PLACES;; i = (i + 1) % MOST_PLACES) {
        uintptr_t found = 0;
        if (atomic_compare_exchange_strong(&visited[i], &found, place) || found == place)
            return !found;
    }
}

#define SCARCE(type, name, parameters, arguments, failure)                                                             \
    type scarce_##name parameters {                                                                                    \
        if (!is_scarce || !is_first_visit())                                                                           \
            return name arguments;                                                                                     \
        failures++;                                                                                                    \
        return failure;                                                                                                \
    }
SCARCE(void *, malloc, (size_t size), (size), NULL)
SCARCE(void *, calloc, (size_t count, size_t size), (count, size), NULL)
SCARCE(void *, realloc, (void *old, size_t size), (old, size), NULL)
SCARCE(char *, strdup, (const char *text), (text), NULL)
SCARCE(char *, strndup, (const char *text, size_t size), (text, size), NULL)
SCARCE(int, posix_memalign, (void **block, size_t alignment, size_t size), (block, alignment, size), ENOMEM)
SCARCE(FILE *, open_memstream, (char **text, size_t *size), (text, size), NULL)

static bool should_retry(cl_int status, unsigned failures_before) {
    return failures != failures_before && (status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES ||
                                           status == CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

// A call that met a failure must say so, and work when it is repeated.
#define INSIST(call)                                                                                                   \
    do {                                                                                                               \
        cl_int outcome;                                                                                                \
        for (unsigned before = failures; should_retry(outcome = (call), before);)                                      \
            before = failures;                                                                                         \
        expect(__FILE__, __LINE__, #call, outcome, CL_SUCCESS);                                                        \
    } while (0)
#define OBTAIN(create, ...)                                                                                            \
    ({                                                                                                                 \
        cl_int status;                                                                                                 \
        void *made;                                                                                                    \
        INSIST((made = create(__VA_ARGS__, &status), status));                                                         \
        made;                                                                                                          \
    })

enum { COUNT = 256, GROUP = 64 };

static const char *source = "constant int steps[] = {1, 2, 3, 4};\n"
                            "kernel void reverse(global int *x) {\n"
                            "    local int tile[64];\n"
                            "    int id = get_local_id(0), own[4];\n"
                            "    for (int i = 0; i < 4; i++) own[i] = steps[i] * id;\n"
                            "    tile[id] = own[id % 4] + (int)sqrt((float)(BASE * BASE));\n"
                            "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                            "    x[get_global_id(0)] = tile[63 - id];\n"
                            "    if (!get_global_id(0)) printf(\"%d\\n\", tile[0]);\n"
                            "}";

static cl_program build_through_a_binary(cl_context own) {
    cl_program object = OBTAIN(clCreateProgramWithSource, own, 1, &source, NULL);
    INSIST(clCompileProgram(object, 0, NULL, "-D BASE=7", 0, NULL, NULL, NULL, NULL));
    cl_program linked = OBTAIN(clLinkProgram, own, 0, NULL, NULL, 1, &object, NULL, NULL);
    size_t size = INFO(size_t, clGetProgramInfo, linked, CL_PROGRAM_BINARY_SIZES);
    unsigned char *binary = malloc(size);
    INSIST(clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    cl_program loaded =
        OBTAIN(clCreateProgramWithBinary, own, 1, &device, &size, (const unsigned char **)&binary, NULL);
    free(binary);
    OK(clReleaseProgram(object) | clReleaseProgram(linked));
    INSIST(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    return loaded;
}

static cl_int run_to_the_end(cl_command_queue on, const nd_launch *whole) {
    cl_event event;
    cl_int status = ndrange_enqueue(on, whole, 0, NULL, &event);
    if (status != CL_SUCCESS)
        return status;
    clWaitForEvents(1, &event);
    status = STATUS(event);
    OK(clReleaseEvent(event));
    return status;
}

static void use_everything(const char *tier, bool debug) {
    OK(setenv("NDRANGE_TIER", tier, true));
    cl_context own = OBTAIN(clCreateContext, NULL, 1, &device, NULL, NULL);
    cl_command_queue on = OBTAIN(clCreateCommandQueueWithProperties, own, device,
                                 ((cl_queue_properties[]){ND_QUEUE_KEEP_OUTCOMES, CL_TRUE, 0}));
    cl_program program = build_through_a_binary(own);
    cl_kernel kernel = OBTAIN(clCreateKernel, program, "reverse");
    cl_mem buffer = OBTAIN(clCreateBuffer, own, 0, COUNT * sizeof(int), NULL);
    INSIST(clEnqueueFillBuffer(on, buffer, &(int){0}, sizeof(int), 0, COUNT * sizeof(int), 0, NULL, NULL));
    nd_argument argument = {ND_ARGUMENT_MEMORY, .memory = buffer};
    nd_launch whole = {kernel, &argument, 1, 1, .global_size = {COUNT}, .local_size = {GROUP}};
    whole.inspection.debug = debug;
    INSIST(run_to_the_end(on, &whole));

    int *x = OBTAIN(clEnqueueMapBuffer, on, buffer, CL_TRUE, CL_MAP_READ, 0, COUNT * sizeof(int), 0, NULL, NULL);
    for (int i = 0; i < COUNT; i++)
        EQUAL(x[i], (GROUP - 1 - i % GROUP) * (4 - i % 4) + 7);
    INSIST(clEnqueueUnmapMemObject(on, buffer, x, 0, NULL, NULL));
    void *shared = clSVMAlloc(own, 0, COUNT, 0);
    clSVMFree(own, shared);
    OK(clFinish(on) | clReleaseMemObject(buffer) | clReleaseKernel(kernel) | clReleaseProgram(program));
    OK(clReleaseCommandQueue(on) | clReleaseContext(own));
}

TEST(a_failed_allocation_is_an_error_that_loses_nothing) {
    is_scarce = true;
    use_everything("quick", false);
    use_everything("tuned", false);
    use_everything("quick", true);
    (void)fprintf(stderr, "%u allocations failed\n", failures);
    CHECK(failures > 100);
    CHECK(!__lsan_do_recoverable_leak_check());
}
