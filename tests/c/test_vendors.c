// The parts of the API that Python does not reach, with the CPU and another driver's device in one context.
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIDE = 8, COUNT = SIDE * SIDE };

static const char add_source[] = "kernel void add(global int *x) { x[get_global_id(0)] += 1; }";

static cl_device_id other;
static cl_command_queue remote;

static void mix(void) {
    cl_device_id both[2];
    cl_uint count;
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 2, both, &count));
    CHECK(count >= 2 && both[0] == device);
    other = both[1];
    context = MAKE(clCreateContext, NULL, 2, both, NULL, NULL);
    queue = queue_with(0, 0);
    remote = MAKE(clCreateCommandQueue, context, other, 0);
}

static void run(cl_command_queue on, cl_kernel kernel, cl_mem memory, size_t size) {
    SET(kernel, 0, memory);
    cl_event event = launch(on, kernel, size, NULL);
    OK(clWaitForEvents(1, &event));
    OK(clReleaseEvent(event));
}

static int element(cl_mem buffer, size_t index) {
    int value;
    OK(clEnqueueReadBuffer(remote, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL));
    return value;
}

TEST(mappings_and_rectangles_see_what_a_driver_wrote) {
    mix();
    int host[COUNT] = {0}, column[SIDE] = {10, 20};
    cl_mem buffer = buffer_on(host, sizeof host);
    cl_kernel add = kernel_of(add_source);
    run(remote, add, buffer, COUNT);
    EQUAL(host[0], 0);
    OK(clEnqueueWriteBufferRect(remote, buffer, CL_FALSE, (size_t[]){4, 0, 0}, (size_t[3]){0}, (size_t[]){4, 2, 1},
                                SIDE * sizeof(int), 0, 0, 0, column, 0, NULL, NULL));
    run(remote, add, buffer, COUNT);
    int *mapped = MAKE(clEnqueueMapBuffer, remote, buffer, CL_TRUE, CL_MAP_WRITE, 0, sizeof host, 0, NULL, NULL);
    CHECK(mapped == host && host[0] == 2 && host[1] == 11 && host[2] == 2 && host[SIDE + 1] == 21);
    host[3] = 100;
    OK(clEnqueueUnmapMemObject(remote, buffer, mapped, 0, NULL, NULL));
    run(remote, add, buffer, COUNT);
    EQUAL(element(buffer, 3), 101);
    EQUAL(host[3], 100);
    OK(clEnqueueMigrateMemObjects(remote, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL, NULL));
    OK(clFinish(remote));
    EQUAL(host[3], 101);
}

TEST(images_of_every_kind_move_between_devices) {
    static const struct {
        cl_image_desc description;
        size_t last[3];
        const char *source;
    } kinds[] = {
#define FILLER(type, place)                                                                                            \
    "kernel void k(write_only " type " image) { int i = get_global_id(0); write_imagei(image, " place ", i); }"
        {{.image_type = CL_MEM_OBJECT_IMAGE1D, COUNT}, {COUNT - 1}, FILLER("image1d_t", "i")},
        {{.image_type = CL_MEM_OBJECT_IMAGE2D, 8, 8}, {7, 7}, FILLER("image2d_t", "(int2)(i % 8, i / 8)")},
        {{.image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, 8, .image_array_size = 8},
         {7, 7},
         FILLER("image1d_array_t", "(int2)(i % 8, i / 8)")},
        {{.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY, 4, 4, .image_array_size = 4},
         {3, 3, 3},
         FILLER("image2d_array_t", "(int4)(i % 4, i / 4 % 4, i / 16, 0)")},
        {{.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, COUNT}, {COUNT - 1}, FILLER("image1d_buffer_t", "i")},
    };
    mix();
    const size_t origin[3] = {0}, one[3] = {1, 1, 1};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        cl_image_desc description = kinds[i].description;
        if (description.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
            if (INFO(cl_device_type, clGetDeviceInfo, other, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU)
                continue; // PoCL crashes on these, even when it is used directly.
            description.buffer = MAKE(clCreateBuffer, context, 0, COUNT * sizeof(cl_int4), NULL);
        }
        cl_mem image =
            MAKE(clCreateImage, context, 0, &(cl_image_format){CL_RGBA, CL_SIGNED_INT32}, &description, NULL);
        cl_kernel fill = kernel_of(kinds[i].source);
        int pixel[4] = {-1, -1, -1, -1};
        run(remote, fill, image, COUNT);
        OK(clEnqueueFillImage(remote, image, pixel, origin, one, 0, NULL, NULL));
        OK(clEnqueueReadImage(remote, image, CL_TRUE, origin, one, 0, 0, pixel, 0, NULL, NULL));
        EQUAL(pixel[3], -1);
        run(remote, fill, image, 1);
        OK(clEnqueueReadImage(queue, image, CL_TRUE, origin, one, 0, 0, pixel, 0, NULL, NULL));
        EQUAL(pixel[3], 0);
        OK(clEnqueueReadImage(queue, image, CL_TRUE, kinds[i].last, one, 0, 0, pixel, 0, NULL, NULL));
        EQUAL(pixel[3], COUNT - 1);
    }
}

TEST(a_drivers_programs_link_and_are_saved) {
    mix();
    cl_program header = program_of("int my_step(void);"),
               parts[] = {
                   program_of(
                       "#include \"step.h\"\nkernel void add(global int *x) { x[get_global_id(0)] += my_step(); }"),
                   program_of("int my_step(void) { return STEP; }")};
    OK(clCompileProgram(parts[0], 0, NULL, NULL, 1, &header, (const char *[]){"step.h"}, NULL, NULL));
    OK(clCompileProgram(parts[1], 0, NULL, "-DSTEP=5", 0, NULL, NULL, NULL, NULL));
    cl_program linked = MAKE(clLinkProgram, context, 0, NULL, NULL, 2, parts, NULL, NULL);
    int host[COUNT] = {0};
    cl_mem buffer = buffer_on(host, sizeof host);
    run(remote, first_kernel(linked), buffer, COUNT);
    run(queue, first_kernel(linked), buffer, COUNT);

    size_t sizes[2];
    OK(clGetProgramInfo(linked, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    unsigned char *binaries[] = {NULL, malloc(sizes[1])};
    const unsigned char **saved = (const unsigned char **)&binaries[1];
    OK(clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof binaries, (void *)binaries, NULL));
    size_t at = 0;
    while (at + sizeof "return STEP" < sizes[1] && memcmp(*saved + at, "return STEP", strlen("return STEP")))
        at++;
    CHECK(at + sizeof "return STEP" < sizes[1]); // The source is inside the binary.
    cl_program loaded = MAKE(clCreateProgramWithBinary, context, 1, &other, &sizes[1], saved, NULL);
    OK(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    run(remote, first_kernel(loaded), buffer, COUNT);
    EQUAL(element(buffer, COUNT - 1), 15);

    binaries[1][sizes[1] / 2] ^= 1;
    REFUSED(STATUS_OF(clCreateProgramWithBinary, context, 1, &other, &sizes[1], saved, NULL), CL_INVALID_BINARY,
            "damaged");
    free(binaries[1]);
}

TEST(a_drivers_device_refuses_what_is_not_forwarded) {
    mix();
    cl_kernel add = kernel_of(add_source);
    size_t size = 1, most;
    OK(clGetKernelWorkGroupInfo(add, other, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL));
    CHECK(most >= 64);
    OK(clSetKernelArgSVMPointer(add, 0, clSVMAlloc(context, CL_MEM_READ_WRITE, 4, 0)));
    REFUSED(clEnqueueNDRangeKernel(remote, add, 1, NULL, &size, NULL, 0, NULL, NULL), CL_INVALID_OPERATION,
            "only on the CPU device");
    REFUSED(clCreateSubDevices(other, (cl_device_partition_property[]){CL_DEVICE_PARTITION_EQUALLY, 1, 0}, 0, NULL,
                               &(cl_uint){0}),
            CL_INVALID_VALUE, "cannot be partitioned");

    cl_program program = program_of(add_source);
    OK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    add = first_kernel(program);
    OK(clSetKernelArg(add, 0, sizeof(cl_mem), NULL));
    REFUSED(clEnqueueNDRangeKernel(remote, add, 1, NULL, &size, NULL, 0, NULL, NULL), CL_INVALID_PROGRAM_EXECUTABLE,
            "not been built");
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && !fclose(file));
}

TEST(a_kernel_is_refused_if_a_later_build_gives_other_kernels) {
    mix();
    char path[] = "/tmp/ndrange-XXXXXX", source[64];
    CHECK(!close(mkstemp(path)));
    (void)snprintf(source, sizeof source, "#include \"%s\"", path);
    write_file(path, "kernel void k(global int *x) { *x = 1; }");
    cl_program program = program_of(source);
    OK(clBuildProgram(program, 1, &other, NULL, NULL, NULL));
    cl_kernel kernel = first_kernel(program);
    SET(kernel, 0, (cl_mem){buffer_on(&(int){0}, sizeof(int))});
    write_file(path, "kernel void k(long n, global int *x) { *x = n; }");
    OK(ndrange_add_device(context, device));
    cl_int status = clEnqueueTask(queue, kernel, 0, NULL, NULL);
    CHECK(!unlink(path));
    REFUSED(status, CL_INVALID_PROGRAM_EXECUTABLE, "has changed");
}
