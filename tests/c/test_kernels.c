// Programs, launches, and how their faults and output are reported.
#include "harness.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ADD "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }"
#define COPY                                                                                                           \
    "kernel void copy(global const int *from, global int *to) {\n to[get_global_id(0)] = from[get_global_id(0)];\n}"

static int run_on_zero(cl_program program) {
    int value = 0;
    cl_kernel kernel = first_kernel(program);
    nd_argument argument = {ND_ARGUMENT_HOST, .pointer = &value, .size = sizeof value};
    OK(ndrange_run(queue, &(nd_launch){kernel, &argument, 1, 1, .global_size = {1}}, NULL, NULL));
    OK(clReleaseKernel(kernel));
    return value;
}

TEST(a_failed_build_has_a_log_and_can_be_repeated) {
    cl_program program = program_of("kernel void set(global int *x) {\n *x = VALUE; }");
    REFUSED(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE, "VALUE");
    char log[1024];
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    CHECK(strstr(log, ":2:"));
    EQUAL(STATUS_OF(clCreateKernel, program, "set"), CL_INVALID_PROGRAM_EXECUTABLE);
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=1", NULL, NULL));
    EQUAL(run_on_zero(program), 1);
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=2", NULL, NULL));
    EQUAL(run_on_zero(program), 2);
    REFUSED(STATUS_OF(clCreateKernel, program, "get"), CL_INVALID_KERNEL_NAME, "'get'");
    first_kernel(program);
    REFUSED(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION, "has kernels");
}

TEST(objects_link_and_the_result_survives_as_a_binary) {
    cl_program header = program_of("int seven(void);");
    cl_program parts[] = {program_of("#include \"seven.h\"\nkernel void set(global int *x) { *x = seven(); }"),
                          program_of("int seven(void) { return 7; }")};
    EQUAL(STATUS_OF(clLinkProgram, context, 0, NULL, NULL, 2, parts, NULL, NULL), CL_INVALID_OPERATION);
    for (int i = 0; i < 2; i++)
        OK(clCompileProgram(parts[i], 0, NULL, NULL, 1, &header, &(const char *){"seven.h"}, NULL, NULL));
    REFUSED(STATUS_OF(clLinkProgram, context, 0, NULL, NULL, 1, parts, NULL, NULL), CL_LINK_PROGRAM_FAILURE, "seven");
    cl_program linked = MAKE(clLinkProgram, context, 0, NULL, NULL, 2, parts, NULL, NULL);

    size_t size = INFO(size_t, clGetProgramInfo, linked, CL_PROGRAM_BINARY_SIZES);
    unsigned char *bytes = malloc(size);
    OK(clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    const unsigned char *binary = bytes;
    EQUAL(STATUS_OF(clCreateProgramWithBinary, context, 1, &device, &(size_t){size - 1}, &binary, NULL),
          CL_INVALID_BINARY);
    cl_program loaded = MAKE(clCreateProgramWithBinary, context, 1, &device, &size, &binary, NULL);
    free(bytes);
    EQUAL(clBuildProgram(loaded, 0, NULL, "-no-such-option", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    OK(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    EQUAL(run_on_zero(loaded), 7);
}

TEST(a_signature_has_the_layout_and_the_use_of_each_parameter) {
    cl_kernel kernel = kernel_of("typedef struct { char tag; float4 v; } Item;"
                                 "kernel void pick(global Item *items, global float *out) { *out = items->v.y; }");
    const nd_parameter *parameters = ndrange_kernel_signature(kernel)->parameters;
    CHECK(parameters[0].is_read && !parameters[0].is_written && parameters[1].is_written);
    const nd_type *item = ndrange_program_type(INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM), "Item");
    CHECK(item->size == 32 && item->fields[1].offset == 16 && parameters[0].type->size == 32);
}

TEST(a_description_lists_what_the_source_defines) {
    cl_program program = program_of("typedef struct { int a; } Box; int declared(void);"
                                    "float half_of(Box box, private int *rest) { return box.a / 2; }"
                                    "kernel void k() {}");
    CHECK(!ndrange_program_description(program));
    OK(clBuildProgram(program, 0, NULL, "-I first", NULL, NULL));
    const nd_description *description = ndrange_program_description(program);
    CHECK(description->kernel_count == 1 && description->type_count == 1 && description->file_count == 0);
    CHECK(description->folder_count == 2 && !strcmp(description->folders[0], "first"));
    EQUAL(description->function_count, 2);
    const nd_function *function = description->functions;
    CHECK(!strcmp(function->name, "half_of") && !function->is_kernel && function[1].is_kernel);
    CHECK(function->result.type->kind == ND_TYPE_FLOAT && function->parameters[0].type == description->types->type);
    CHECK(function->parameters[1].kind == ND_PARAMETER_POINTER && function->parameters[1].space == ND_SPACE_PRIVATE);
}

TEST(argument_info_is_withheld_by_options_that_do_not_ask_for_it) {
    const char *options[] = {NULL, "-w -cl-kernel-arg-info", "-w"};
    for (int i = 0; i < 3; i++) {
        cl_program program = program_of(ADD);
        OK(clBuildProgram(program, 0, NULL, options[i], NULL, NULL));
        char name[8] = "";
        EQUAL(clGetKernelArgInfo(first_kernel(program), 1, CL_KERNEL_ARG_NAME, sizeof name, name, NULL),
              i < 2 ? CL_SUCCESS : CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
        CHECK(!strcmp(name, i < 2 ? "n" : ""));
    }
}

static cl_int enqueue(cl_kernel kernel, size_t offset, size_t global_size, size_t local_size) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global_size, &local_size, 0, NULL, NULL);
}

TEST(a_refused_launch_names_its_cause) {
    cl_program program = program_of("kernel void sum(local int *scratch, int n) { *scratch = n; }");
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = first_kernel(program);
    REFUSED(clSetKernelArg(kernel, 1, sizeof(double), &(double){0}), CL_INVALID_ARG_SIZE, "n: int has 4 bytes, not 8");
    SET(kernel, 1, (int){0});
    REFUSED(enqueue(kernel, 0, 8, 8), CL_INVALID_KERNEL_ARGS, "scratch has not been set");
    OK(clSetKernelArg(kernel, 0, SIZE_MAX, NULL));
    REFUSED(enqueue(kernel, 0, 8, 8), CL_OUT_OF_RESOURCES, "local memory");
    OK(clSetKernelArg(kernel, 0, sizeof(int), NULL));
    REFUSED(enqueue(kernel, 0, 10, 4), CL_INVALID_WORK_GROUP_SIZE, "4 must divide the global size 10");
    REFUSED(enqueue(kernel, 0, 4096, 4096), CL_INVALID_WORK_GROUP_SIZE, "1 to 1024");
    EQUAL(enqueue(kernel, SIZE_MAX, 8, 8), CL_INVALID_GLOBAL_OFFSET);
    REFUSED(enqueue((cl_kernel)program, 0, 8, 8), CL_INVALID_KERNEL, "kernel");
    OK(enqueue(kernel, 0, 0, 8) | enqueue(kernel, 0, 8, 8) | clFinish(queue));
    CHECK(!strcmp(ndrange_error_name(CL_INVALID_KERNEL), "CL_INVALID_KERNEL"));
}

TEST(a_kernel_takes_hundreds_of_arguments) {
    enum { COUNT = 200 };
    char source[8192], *end = stpcpy(source, "kernel void ends(global int *x");
    for (int i = 1; i < COUNT; i++)
        end += sprintf(end, ", char c%d", i);
    (void)sprintf(end, ") { *x = c1 * 1000 + c%d; }", COUNT - 1);
    cl_kernel kernel = kernel_of(source);
    int value = 0;
    cl_mem buffer = buffer_on(&value, sizeof value);
    SET(kernel, 0, buffer);
    for (int i = 1; i < COUNT; i++)
        SET(kernel, i, (char){(char)(i % 100)});
    OK(enqueue(kernel, 0, 1, 1) | clFinish(queue));
    EQUAL(value, 1099);
}

// Copies `count` of the 4 + 2 elements: past 4 it reads too far, and past 6 it also writes too far.
static cl_int run_copy(cl_command_queue on, cl_kernel copy, size_t count, nd_outcome *outcome) {
    int from[4] = {1, 2, 3, 4}, to[7] = {9, 9, 9, 9, 9, 9, 9};
    nd_argument arguments[] = {{ND_ARGUMENT_HOST, .pointer = from, .size = sizeof from},
                               {ND_ARGUMENT_HOST, .pointer = to, .size = 6 * sizeof *to}};
    cl_event event;
    OK(ndrange_enqueue(on, &(nd_launch){copy, arguments, 2, 1, .global_size = {count}}, 0, NULL, &event));
    clWaitForEvents(1, &event);
    OK(ndrange_take_outcome(event, outcome));
    CHECK(to[6] == 9 && (count > 6 || (to[3] == 4 && to[4] == (count > 4 ? 0 : 9))));
    return STATUS(event);
}

// Redirects the descriptor to a file, in which a test can read what is written from now on.
static FILE *capture(int descriptor) {
    FILE *file = tmpfile();
    CHECK(file && dup2(fileno(file), descriptor) == descriptor);
    return file;
}

static const char *captured(FILE *file) {
    static char text[4096];
    ssize_t length = pread(fileno(file), text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

TEST(a_bad_read_is_told_once_and_only_a_bad_write_fails) {
    cl_kernel copy = kernel_of(COPY);
    nd_outcome outcome;
    int real_errors = dup(STDERR_FILENO);
    FILE *errors = capture(STDERR_FILENO);
    cl_int statuses = run_copy(queue, copy, 5, &outcome);
    statuses |= run_copy(queue, copy, 5, &outcome);
    CHECK(real_errors >= 0 && dup2(real_errors, STDERR_FILENO) >= 0);
    const char *first = strstr(captured(errors), "reads from[4]");
    CHECK(statuses == CL_COMPLETE && first && !strstr(first + 1, "reads from[4]"));
    CHECK(outcome.fault.kind == ND_FAULT_READ && !outcome.failed && !strcmp(outcome.fault.argument, "from"));
    CHECK(outcome.fault.line == 2 && outcome.fault.index == 4 && outcome.fault.work_item[0] == 4);
    EQUAL(run_copy(queue, copy, 7, &outcome), CL_OUT_OF_RESOURCES);
    CHECK(outcome.failed);
    EQUAL(run_copy(queue, copy, 4, &outcome), CL_COMPLETE);
    EQUAL(outcome.fault.kind, ND_FAULT_NONE);
}

static void CL_CALLBACK count_faults(const char *message, const void *details, size_t size, void *count) {
    CHECK(strstr(message, "copy, line 2") && size == sizeof(nd_fault) && ((const nd_fault *)details)->index == 4);
    ++*(int *)count;
}

TEST(faults_go_to_the_callback_unless_the_queue_keeps_them) {
    int count = 0;
    context = MAKE(clCreateContext, NULL, 1, &device, count_faults, &count);
    cl_kernel copy = kernel_of(COPY);
    nd_outcome outcome;
    OK(run_copy(queue_with(0, 0), copy, 5, &outcome) | run_copy(queue_with(0, 0), copy, 5, &outcome));
    OK(run_copy(queue_with(ND_QUEUE_KEEP_OUTCOMES, CL_TRUE), copy, 5, &outcome));
    CHECK(count == 2 && outcome.fault.kind == ND_FAULT_READ);
}

TEST(output_goes_to_stdout_unless_the_queue_keeps_it) {
    cl_kernel kernel = kernel_of("kernel void say(void) { printf(\"%d,\", (int)get_global_id(0)); }");
    FILE *output = capture(STDOUT_FILENO);
    cl_event events[] = {launch(queue, kernel, 2, NULL),
                         launch(queue_with(ND_QUEUE_KEEP_OUTCOMES, CL_TRUE), kernel, 3, NULL)};
    OK(clWaitForEvents(2, events));
    CHECK(!strcmp(captured(output), "0,1,"));
    nd_outcome outcome;
    OK(ndrange_take_outcome(events[1], &outcome));
    CHECK(outcome.output_size == 6 && !memcmp(outcome.output, "0,1,2,", 6));
    free(outcome.output);
    OK(ndrange_take_outcome(events[1], &outcome));
    CHECK(!outcome.output);
}

static void *add_repeatedly(void *kernel) {
    int values[64] = {0}, sum = 0;
    for (int n = 0; n < 500; sum += n++) {
        nd_argument arguments[] = {{ND_ARGUMENT_HOST, .pointer = values, .size = sizeof values},
                                   {ND_ARGUMENT_VALUE, .pointer = &n, .size = sizeof n}};
        nd_launch launch = {kernel, arguments, 2, 1, .global_size = {64}};
        OK(n % 2 ? ndrange_run(queue, &launch, NULL, NULL) : ndrange_enqueue(queue, &launch, 0, NULL, NULL));
    }
    CHECK(values[0] == sum && values[63] == sum);
    return NULL;
}

TEST(threads_share_a_kernel_through_whole_launches) {
    cl_kernel kernel = kernel_of(ADD);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        OK(pthread_create(&threads[i], NULL, add_repeatedly, kernel));
    for (int i = 0; i < 4; i++)
        OK(pthread_join(threads[i], NULL));
}

TEST(a_context_gains_a_device_on_which_earlier_objects_work) {
    const cl_device_partition_property singly[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id part;
    if (INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS) == 1) {
        EQUAL(clCreateSubDevices(device, singly, 1, &part, NULL), CL_DEVICE_PARTITION_FAILED);
        return;
    }
    OK(clCreateSubDevices(device, singly, 1, &part, NULL));
    context = MAKE(clCreateContext, NULL, 1, &part, NULL, NULL);
    OK(clReleaseDevice(part));
    int value = 1;
    cl_kernel kernel = kernel_of(ADD);
    cl_mem buffer = buffer_on(&value, sizeof value);
    SET(kernel, 0, buffer);
    SET(kernel, 1, (int){2});
    REFUSED(enqueue(kernel, 0, 1, 1), CL_INVALID_CONTEXT, "another context");
    EQUAL(STATUS_OF(clCreateCommandQueue, context, device, 0), CL_INVALID_DEVICE);
    OK(ndrange_add_device(context, device) | ndrange_add_device(context, device));
    EQUAL(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES), 2);
    queue = queue_with(0, 0);
    OK(enqueue(kernel, 0, 1, 1) | clFinish(queue));
    EQUAL(value, 3);
}
