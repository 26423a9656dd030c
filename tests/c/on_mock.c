// Tests that are linked against mock_driver.c, to see which calls reach a driver.
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include "harness.h"

#include <CL/cl_icd.h>
#include <stdatomic.h>

extern atomic_long launch_events, waits_on_events, is_held, crashes_next_launch;

static int total;
static cl_mem buffer;
static cl_kernel count;
static atomic_int complaints;

static void CL_CALLBACK complain(const char *message, const void *details, size_t size, void *user_data) {
    (void)details, (void)size, (void)user_data;
    complaints += strstr(message, "Mock GPU could not run count") != NULL;
}

// Leaves the buffer on the device, and holds the driver's waits back.
static void start_counting(void) {
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    context = MAKE(clCreateContext, NULL, 1, &device, complain, NULL);
    queue = queue_with(0, 0);
    buffer = buffer_on(&total, sizeof total);
    count = kernel_of("kernel void count(global int *x) { *x += 1; }");
    SET(count, 0, buffer);
    launch(queue, count, 1, NULL);
    OK(clFinish(queue));
    launch_events = waits_on_events = 0;
    is_held = 1;
}

static void launch_unseen(int times) {
    while (times--)
        OK(clEnqueueTask(queue, count, 0, NULL, NULL));
}

TEST(unseen_launches_cost_no_events) {
    start_counting();
    launch_unseen(100);
    cl_event middle = launch(queue, count, 1, NULL);
    launch_unseen(100);
    is_held = 0;
    OK(clWaitForEvents(1, &middle) | clFinish(queue));
    EQUAL(launch_events, 2);
    EQUAL(waits_on_events, 3); // It waits for the first launch, the middle one and a marker.
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL));
    EQUAL(total, 202);
}

TEST(the_failure_of_an_unseen_launch_is_told) {
    start_counting();
    launch_unseen(2);
    crashes_next_launch = 1;
    launch_unseen(1);
    is_held = 0;
    OK(clFinish(queue));
    EQUAL(complaints, 3);
}

TEST(the_function_of_the_sub_group_extension_is_forwarded) {
    start_counting();
    is_held = 0;
    const cl_icd_dispatch *table = *(const cl_icd_dispatch **)count;
    __typeof__(&clGetKernelSubGroupInfo) ways[] = {
        table->clGetKernelSubGroupInfoKHR,
        clGetExtensionFunctionAddressForPlatform(INFO(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM),
                                                 "clGetKernelSubGroupInfoKHR")};
    for (size_t i = 0, local = 20; i < 2; i++)
        EQUAL(INFO(size_t, ways[i], count, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, sizeof local, &local), 5);
}
