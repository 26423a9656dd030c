// Buffers, views, images and shared virtual memory.
#include "harness.h"

#include <stdatomic.h>

static const size_t zeros[3];

static cl_mem view_of(cl_mem buffer, size_t offset, size_t size) {
    return MAKE(ndrange_create_view, buffer, 0, offset, size);
}

static void CL_CALLBACK append_one(cl_mem memory, void *history) {
    (void)memory;
    *(atomic_int *)history = *(atomic_int *)history * 10 + 1;
}

static void CL_CALLBACK append_two(cl_context gone, void *history) {
    (void)gone;
    *(atomic_int *)history = *(atomic_int *)history * 10 + 2;
}

TEST(views_nest_at_any_byte_and_keep_their_buffer) {
    char text[] = "abcdefgh", read[3] = "";
    atomic_int history = 0;
    cl_mem buffer = buffer_on(text, 8), outer = view_of(buffer, 1, 6), inner = view_of(outer, 2, 2);
    OK(clSetMemObjectDestructorCallback(buffer, append_one, &history));
    REFUSED(STATUS_OF(ndrange_create_view, outer, 0, 5, 2), CL_INVALID_VALUE, "do not fit");
    EQUAL(STATUS_OF(ndrange_create_view, outer, 0, 1, SIZE_MAX), CL_INVALID_VALUE);
    EQUAL(clEnqueueCopyBuffer(queue, outer, inner, 1, 0, 2, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    OK(clReleaseMemObject(view_of(outer, 6, 0)) | clReleaseMemObject(buffer) | clReleaseMemObject(outer));
    OK(clEnqueueReadBuffer(queue, inner, CL_TRUE, 0, 2, read, 0, NULL, NULL));
    CHECK(!strcmp(read, "de") && history == 0);
    OK(clReleaseMemObject(inner));
    EQUAL(history, 1);
}

TEST(sub_buffers_keep_the_rules_of_the_specification) {
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, 512, NULL);
    const cl_buffer_create_type type = CL_BUFFER_CREATE_TYPE_REGION;
    cl_buffer_region aligned = {128, 256}, misaligned = {4, 256};
    REFUSED(STATUS_OF(clCreateSubBuffer, buffer, 0, type, &misaligned), CL_MISALIGNED_SUB_BUFFER_OFFSET, "128 bytes");
    EQUAL(STATUS_OF(clCreateSubBuffer, buffer, CL_MEM_READ_WRITE, type, &aligned), CL_INVALID_VALUE);
    cl_mem part = MAKE(clCreateSubBuffer, buffer, 0, type, &aligned);
    EQUAL(STATUS_OF(clCreateSubBuffer, part, 0, type, &aligned), CL_INVALID_MEM_OBJECT);
    REFUSED(clEnqueueReadBuffer(queue, part, CL_TRUE, 0, 1, &(char){0}, 0, NULL, NULL), CL_INVALID_OPERATION, "forbid");
}

TEST(objects_outlive_their_handles_while_commands_need_them) {
    atomic_int history = 0;
    int value = 0;
    cl_mem buffer = buffer_on(&value, sizeof value);
    cl_kernel kernel = kernel_of("kernel void set(global int *x, int n) { *x = n; }");
    cl_event gate = MAKE(clCreateUserEvent, context);
    SET(kernel, 0, buffer);
    SET(kernel, 1, (int){5});
    cl_event event = launch(queue, kernel, 1, gate);
    SET(kernel, 1, (int){6});
    OK(clSetMemObjectDestructorCallback(buffer, append_one, &history));
    OK(clSetContextDestructorCallback(context, append_two, &history));
    OK(clReleaseMemObject(buffer) | clReleaseKernel(kernel) | clReleaseCommandQueue(queue) | clReleaseContext(context));
    EQUAL(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
    OK(clSetUserEventStatus(gate, CL_COMPLETE) | clWaitForEvents(1, &event));
    CHECK(value == 5 && history % 100 == 1);
    OK(clReleaseEvent(gate) | clReleaseEvent(event));
    AWAIT(history == 12);
}

TEST(large_copies_and_fills_touch_exactly_their_bytes) {
    enum { SIZE = (5 << 20) + 48, EDGE = 16 };
    static unsigned char host[SIZE];
    const unsigned char pattern[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    cl_mem buffer = MAKE(clCreateBuffer, context, 0, SIZE, NULL);
    OK(clEnqueueFillBuffer(queue, buffer, "xx", 2, 0, SIZE, 0, NULL, NULL));
    OK(clEnqueueFillBuffer(queue, buffer, pattern, sizeof pattern, EDGE, SIZE - 2 * EDGE, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, SIZE, host, 0, NULL, NULL));
    for (size_t i = 0; i < SIZE; i++)
        EQUAL(host[i], i < EDGE || i >= SIZE - EDGE ? 'x' : pattern[i % 16]);

    // The two sides overlap.
    OK(clEnqueueWriteBuffer(queue, buffer_on(host, SIZE), CL_TRUE, 3, SIZE - 3, host, 0, NULL, NULL));
    for (size_t i = EDGE + 3; i < SIZE - EDGE; i++)
        EQUAL(host[i], pattern[(i - 3) % 16]);
}

TEST(rectangles_that_interleave_do_not_overlap) {
    char text[] = "ab..cd..ef..";
    cl_mem buffer = buffer_on(text, 12);
    const size_t region[] = {2, 3, 1};
    EQUAL(clEnqueueCopyBufferRect(queue, buffer, buffer, zeros, (size_t[3]){1}, region, 4, 0, 4, 0, 0, NULL, NULL),
          CL_MEM_COPY_OVERLAP);
    EQUAL(clEnqueueCopyBufferRect(queue, buffer, buffer, zeros, (size_t[3]){3}, region, 4, 0, 4, 0, 0, NULL, NULL),
          CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, (size_t[3]){0, SIZE_MAX / 4 + 1}, zeros, region, 4, 0, 0, 0,
                                  text, 0, NULL, NULL),
          CL_INVALID_VALUE);
    OK(clEnqueueCopyBufferRect(queue, buffer, buffer, zeros, (size_t[3]){2}, region, 4, 0, 4, 0, 0, NULL, NULL));
    OK(clFinish(queue));
    CHECK(!strcmp(text, "ababcdcdefef"));
}

TEST(a_mapping_is_the_memory_itself_and_is_unmapped_once) {
    int values[4] = {0};
    cl_mem buffer = buffer_on(values, sizeof values);
    int *mapped =
        MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, sizeof(int), sizeof(int), 0, NULL, NULL);
    CHECK(mapped == &values[1]);
    EQUAL(clEnqueueUnmapMemObject(queue, buffer, mapped, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
    REFUSED(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL), CL_INVALID_VALUE, "mapping");
}

static cl_mem image_on(void *host, cl_image_format format, cl_image_desc description) {
    return MAKE(clCreateImage, context, host ? CL_MEM_USE_HOST_PTR : 0, &format, &description, host);
}

static const cl_image_format bytes_format = {CL_R, CL_UNSIGNED_INT8};

#define MAP(how, buffer, flags, offset, size)                                                                          \
    how(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, offset, size, 0, NULL, NULL)

TEST(mappings_for_writing_may_not_overlap) {
    cl_mem buffer = MAKE(clCreateBuffer, context, 0, 64, NULL), part = view_of(buffer, 16, 32);
    void *first = MAP(MAKE, buffer, CL_MAP_WRITE, 0, 20);
    REFUSED(MAP(STATUS_OF, buffer, CL_MAP_READ | CL_MAP_WRITE, 19, 1), CL_INVALID_OPERATION, "mapped for writing");
    EQUAL(MAP(STATUS_OF, part, CL_MAP_WRITE_INVALIDATE_REGION, 3, 8), CL_INVALID_OPERATION);
    EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    OK(MAP(STATUS_OF, part, CL_MAP_WRITE, 4, 8));
    OK(MAP(STATUS_OF, buffer, CL_MAP_READ, 0, 64));
    OK(MAP(STATUS_OF, buffer, CL_MAP_WRITE | ND_MAP_SHARED, 8, 32));
    OK(clEnqueueUnmapMemObject(queue, buffer, first, 0, NULL, NULL) | clReleaseMemObject(part));
    OK(MAP(STATUS_OF, buffer, CL_MAP_WRITE, 0, 64));
}

TEST(columns_of_an_image_are_mapped_side_by_side) {
    cl_mem image = image_on(NULL, bytes_format, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 4, .image_height = 4});
    const size_t origins[][3] = {{0, 0}, {2, 0}, {1, 2}}, regions[][3] = {{2, 3, 1}, {2, 2, 1}, {3, 1, 1}};
    for (int i = 0; i < 3; i++)
        EQUAL(STATUS_OF(clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_WRITE, origins[i], regions[i], &(size_t){0},
                        NULL, 0, NULL, NULL),
              i < 2 ? CL_SUCCESS : CL_INVALID_OPERATION);
}

TEST(a_fill_stores_a_colour_as_the_format_says) {
    static const struct {
        cl_image_format format;
        cl_uint pixel;
    } cases[] = {
        {{CL_RGBA, CL_UNORM_INT8}, 0x400080FF},      {{CL_BGRA, CL_UNORM_INT8}, 0x40FF8000},
        {{CL_ARGB, CL_SNORM_INT8}, 0xC0407F20},      {{CL_sRGBA, CL_UNORM_INT8}, 0x4000BCFF},
        {{CL_RA, CL_HALF_FLOAT}, 0x34004000},        {{CL_RGB, CL_UNORM_SHORT_565}, 0xFC00},
        {{CL_RGB, CL_UNORM_INT_101010}, 0x3FF80000}, {{CL_DEPTH, CL_FLOAT}, 0x40000000},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cl_uint pixel = 0;
        cl_mem image = image_on(&pixel, cases[i].format, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 1, .image_height = 1});
        OK(clEnqueueFillImage(queue, image, (float[]){2, 0.5F, -0.5F, 0.25F}, zeros, (size_t[]){1, 1, 1}, 0, NULL,
                              NULL));
        OK(clFinish(queue));
        EQUAL(pixel, cases[i].pixel);
    }
}

TEST(the_layers_of_a_1d_array_copy_to_rows) {
    char layers[] = "ab....cd....", rows[] = "------";
    cl_mem array =
        image_on(layers, bytes_format,
                 (cl_image_desc){CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, .image_array_size = 2, .image_slice_pitch = 6});
    cl_mem plane = image_on(rows, bytes_format, (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 3, .image_height = 2});
    const size_t region[] = {2, 2, 1};
    REFUSED(clEnqueueCopyImage(queue, array, plane, zeros, (size_t[3]){2}, region, 0, NULL, NULL), CL_INVALID_VALUE,
            "dimension 0");
    OK(clEnqueueCopyImage(queue, array, plane, zeros, (size_t[3]){1}, region, 0, NULL, NULL) | clFinish(queue));
    CHECK(!strcmp(rows, "-ab-cd"));
}

TEST(a_kernel_samples_an_image_made_from_a_buffer) {
    char text[] = "ab..cd..";
    cl_uint result = 0;
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 2, 3, .image_row_pitch = 4, .buffer = buffer_on(text, 8)};
    EQUAL(STATUS_OF(clCreateImage, context, 0, &bytes_format, &description, NULL), CL_INVALID_IMAGE_SIZE);
    description.image_height = 2;
    cl_mem image = image_on(NULL, bytes_format, description), out = buffer_on(&result, sizeof result);
    cl_sampler sampler = MAKE(clCreateSampler, context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST);
    cl_kernel kernel = kernel_of("kernel void look(image2d_t image, sampler_t sampler, global uint *out) {"
                                 "    *out = read_imageui(image, sampler, (float2)(1.25f, -0.25f)).x; }");
    REFUSED(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out), CL_INVALID_MEM_OBJECT, "needs an image2d_t");
    SET(kernel, 0, image);
    SET(kernel, 1, sampler);
    SET(kernel, 2, out);
    launch(queue, kernel, 1, NULL);
    OK(clFinish(queue));
    EQUAL(result, 'c');
}

TEST(any_part_of_an_svm_allocation_gives_a_kernel_the_whole) {
    int *values = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 64 * sizeof(int), 0);
    cl_kernel kernel = kernel_of("kernel void set(global int *x, int i) { x[i] = i; }");
    cl_mem half = view_of(buffer_on(values, 64 * sizeof(int)), 32 * sizeof(int), sizeof(int));
    for (int as_buffer = 0; as_buffer < 2; as_buffer++) {
        values[0] = values[63] = 0;
        OK(as_buffer ? clSetKernelArg(kernel, 0, sizeof(cl_mem), &half)
                     : clSetKernelArgSVMPointer(kernel, 0, values + 32));
        const int indices[] = {-32, 31, -33, 32};
        for (int i = 0; i < 4; i++) {
            SET(kernel, 1, indices[i]);
            cl_event event = launch(queue, kernel, 1, NULL);
            EQUAL(clWaitForEvents(1, &event), i < 2 ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
        CHECK(values[0] == -32 && values[63] == 31);
    }
    REFUSED(clEnqueueSVMMemFill(queue, values + 1, "", 1, 64 * sizeof(int), 0, NULL, NULL), CL_INVALID_VALUE, "past");
}

TEST(a_kernel_follows_pointers_into_declared_svm) {
    int *target = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(int), 0);
    int **holder = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(int *), 0);
    *holder = target;
    *target = 0;
    cl_kernel kernel = kernel_of("kernel void follow(global ulong *holder) { *(global int *)*holder += 1; }");
    OK(clSetKernelArgSVMPointer(kernel, 0, holder));
    cl_event undeclared = launch(queue, kernel, 1, NULL);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, &target));
    launch(queue, MAKE(clCloneKernel, kernel), 1, NULL);
    OK(clFinish(queue));
    CHECK(STATUS(undeclared) < 0 && *target == 1);

    OK(clEnqueueSVMFree(queue, 1, (void *[]){target}, NULL, NULL, 0, NULL, NULL));
    cl_event after_free = launch(queue, kernel, 1, NULL);
    CHECK(clWaitForEvents(1, &after_free) != CL_SUCCESS);
}

static bool is_zero(const char *bytes, size_t size) {
    return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

TEST(new_memory_reads_as_zero) {
    for (size_t iteration = 0; iteration < 24; iteration++) {
        size_t rows = (size_t)1 << iteration / 4 * 2, size = rows * 3001;
        cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = 3001, .image_height = rows};
        cl_mem buffer = MAKE(clCreateBuffer, context, iteration % 2 ? CL_MEM_ALLOC_HOST_PTR : 0, size, NULL);
        cl_mem image = MAKE(clCreateImage, context, 0, &(cl_image_format){CL_R, CL_UNORM_INT8}, &shape, NULL);
        char *bytes[] = {
            clSVMAlloc(context, 0, size, 0),
            MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL),
            MAKE(clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, zeros, (size_t[]){3001, rows, 1},
                 &(size_t){0}, NULL, 0, NULL, NULL)};
        for (size_t i = 0; i < 3; i++) {
            CHECK(is_zero(bytes[i], size));
            memset(bytes[i], 0x5A, size);
        }
        clSVMFree(context, bytes[0]);
        OK(clReleaseMemObject(buffer) | clReleaseMemObject(image));
    }
}
