// Who runs commands, and in which order.
#include "harness.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define INCREMENT "kernel void increment(global int *x) { x[get_global_id(0)]++; }"
#define SPIN "kernel void spin(volatile global int *flags) { flags[1] = 1; while (!flags[0]) {} }"

static void count(void *counter) {
    ++*(atomic_int *)counter;
}

static cl_kernel kernel_on(const char *source, volatile int *values, size_t count) {
    cl_kernel kernel = kernel_of(source);
    cl_mem buffer = buffer_on((void *)values, count * sizeof *values);
    SET(kernel, 0, buffer);
    return kernel;
}

static void note_thread(void *thread) {
    *(pthread_t *)thread = pthread_self();
}

// A worker takes what has been left for a millisecond, as when this process loses its core. So some rounds may miss.
TEST(a_waiting_thread_runs_a_burst_itself) {
    int rounds_on_caller = 0;
    for (int round = 0; round < 100; round++) {
        pthread_t runners[100];
        for (int i = 0; i < 100; i++)
            OK(clReleaseEvent(call(queue, note_thread, &runners[i], NULL)));
        OK(clFinish(queue));
        int own = 0;
        for (int i = 0; i < 100; i++)
            own += pthread_equal(runners[i], pthread_self()) != 0;
        rounds_on_caller += own == 100;
    }
    CHECK(rounds_on_caller > 50);
}

TEST(work_advances_when_nobody_waits) {
    atomic_int done = 0;
    call(queue, count, &done, NULL);
    OK(clFlush(queue));
    AWAIT(done == 1);
    for (int i = 0; i < 50; i++) // This lasts until the worker has stopped watching.
        nap();
    call(queue, count, &done, NULL);
    AWAIT(done == 2);
    cl_event polled = call(queue, count, &done, NULL);
    while (STATUS(polled) != CL_COMPLETE) {
    }
    EQUAL(done, 3);
}

TEST(a_user_event_holds_back_a_queue_and_what_waits_on_it) {
    atomic_int done = 0;
    cl_command_queue other = queue_with(0, 0);
    cl_event gate = MAKE(clCreateUserEvent, context);
    call(queue, count, &done, gate);
    cl_event last = call(other, count, &done, call(queue, count, &done, NULL));
    OK(clFlush(queue) | clFlush(other));
    for (int i = 0; i < 10; i++)
        nap();
    EQUAL(done, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    REFUSED(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION, "set before");
    OK(clWaitForEvents(1, &last));
    EQUAL(done, 3);
}

TEST(failure_spreads_through_wait_lists_but_not_through_a_queue) {
    atomic_int skipped = 0, done = 0;
    cl_event gate = MAKE(clCreateUserEvent, context);
    cl_event second = call(queue, count, &skipped, call(queue, count, &skipped, gate));
    cl_event unrelated = call(queue, count, &done, NULL);
    OK(clSetUserEventStatus(gate, -7));
    REFUSED(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "wait list failed");
    OK(clWaitForEvents(1, &unrelated));
    int value = 1;
    EQUAL(clEnqueueReadBuffer(queue, buffer_on(&(int){2}, sizeof value), CL_TRUE, 0, sizeof value, &value, 1, &gate,
                              NULL),
          CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK(skipped == 0 && done == 1 && value == 1 && STATUS(gate) == -7);
}

TEST(an_out_of_order_queue_passes_a_blocked_command_but_not_a_barrier) {
    atomic_int blocked = 0, passing = 0, behind = 0;
    cl_command_queue loose = queue_with(CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = MAKE(clCreateUserEvent, context), marker;
    call(loose, count, &blocked, gate);
    OK(clEnqueueMarkerWithWaitList(loose, 0, NULL, &marker));
    cl_event passer = call(loose, count, &passing, NULL);
    OK(clEnqueueBarrierWithWaitList(loose, 0, NULL, NULL));
    cl_event last = call(loose, count, &behind, NULL);
    OK(clWaitForEvents(1, &passer));
    CHECK(passing == 1 && STATUS(marker) > CL_RUNNING && STATUS(last) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &last));
    CHECK(blocked == 1 && behind == 1 && STATUS(marker) == CL_COMPLETE);
}

TEST(an_endless_kernel_does_not_hold_up_another_queue) {
    volatile int flags[2] = {0};
    atomic_int done = 0;
    launch(queue, kernel_on(SPIN, flags, 2), 1, NULL);
    AWAIT(flags[1]);
    call(queue_with(0, 0), count, &done, NULL);
    AWAIT(done);
    flags[0] = 1;
    OK(clFinish(queue));
}

static void CL_CALLBACK append_status(cl_event event, cl_int status, void *history) {
    CHECK(STATUS(event) <= status);
    *(atomic_int *)history = *(atomic_int *)history * 10 + 1 + status;
}

static void CL_CALLBACK finish_queue(cl_event event, cl_int status, void *finished) {
    OK(status | clFinish(INFO(cl_command_queue, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE)));
    count(finished);
}

TEST(callbacks_come_in_order_and_may_wait) {
    atomic_int history = 0, done = 0;
    cl_event gate = MAKE(clCreateUserEvent, context), event = call(queue, count, &done, gate);
    call(queue, count, &done, NULL);
    for (cl_int trigger = CL_COMPLETE; trigger <= CL_SUBMITTED; trigger++)
        OK(clSetEventCallback(event, trigger, append_status, &history));
    OK(clSetEventCallback(event, CL_COMPLETE, finish_queue, &done));
    OK(clReleaseEvent(event) | clSetUserEventStatus(gate, CL_COMPLETE));
    AWAIT(done == 3);
    EQUAL(history, 321);
}

TEST(profiling_times_follow_the_order_of_commands) {
    atomic_int done = 0;
    cl_command_queue timed = queue_with(CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE);
    cl_ulong last, now;
    OK(clGetHostTimer(device, &last));
    cl_event events[] = {call(timed, count, &done, NULL), call(timed, count, &done, NULL)};
    OK(clFinish(timed) | clGetHostTimer(device, &now));
    for (int i = 0; i < 2; i++) {
        for (cl_uint name = i ? CL_PROFILING_COMMAND_START : CL_PROFILING_COMMAND_QUEUED;
             name <= CL_PROFILING_COMMAND_COMPLETE; name++) {
            cl_ulong time = INFO(cl_ulong, clGetEventProfilingInfo, events[i], name);
            CHECK(last <= time && time <= now);
            last = time;
        }
    }
    EQUAL(clGetEventProfilingInfo(call(queue, count, &done, NULL), CL_PROFILING_COMMAND_END, 0, NULL, NULL),
          CL_PROFILING_INFO_NOT_AVAILABLE);
    OK(clFinish(queue));
}

enum { THREADS = 4, STEPS = 3000 };

typedef struct {
    cl_command_queue queues[3];
    unsigned seed;
    int reached;
} chain;

static void step(void *reached) {
    ++*(int *)reached;
}

// Each thread's steps hop among shared queues, and only their wait lists keep them from racing.
static void *run_chain(void *argument) {
    chain *chain = argument;
    cl_event previous = NULL;
    for (int i = 1; i <= STEPS; i++) {
        cl_command_queue on = chain->queues[rand_r(&chain->seed) % 3];
        cl_event event = call(on, step, &chain->reached, previous);
        if (previous)
            OK(clReleaseEvent(previous));
        previous = event;
        int choice = i == STEPS ? 0 : rand_r(&chain->seed) % 16;
        if (choice < 2) {
            OK(choice ? clFinish(on) : clWaitForEvents(1, &event));
            EQUAL(chain->reached, i);
        } else if (choice == 2) {
            OK(clFlush(on));
        }
    }
    OK(clReleaseEvent(previous));
    return NULL;
}

TEST(threads_share_queues) {
    chain first = {
        .queues = {queue, queue_with(0, 0), queue_with(CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)}};
    chain chains[THREADS];
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        chains[i] = first;
        chains[i].seed = i;
        OK(pthread_create(&threads[i], NULL, run_chain, &chains[i]));
    }
    for (int i = 0; i < THREADS; i++) {
        OK(pthread_join(threads[i], NULL));
        EQUAL(chains[i].reached, STEPS);
    }
}

TEST(a_long_chain_between_two_queues_needs_no_deep_stack) {
    int reached = 0;
    cl_command_queue queues[] = {queue, queue_with(CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    cl_event gate = MAKE(clCreateUserEvent, context), last = gate;
    for (int i = 0; i < 200000; i++)
        last = call(queues[i % 2], step, &reached, last);
    OK(clSetUserEventStatus(gate, CL_COMPLETE) | clWaitForEvents(1, &last));
    EQUAL(reached, 200000);
}

static bool is_set(void *flag) {
    return *(volatile int *)flag;
}

TEST(a_poll_stops_a_kernel_wherever_it_runs) {
    volatile int flags[2] = {0}, value = 0;
    cl_kernel spin = kernel_on(SPIN, flags, 2), increment = kernel_on(INCREMENT, &value, 1);
    nd_poll once_started = {is_set, (void *)&flags[1]};
    for (int on_worker = 0; on_worker < 2; on_worker++) {
        flags[1] = 0;
        cl_event spinning = launch(queue, spin, 1, NULL), behind = launch(queue, increment, 1, NULL);
        AWAIT(!on_worker || flags[1]);
        EQUAL(ndrange_wait(1, &behind, &once_started), ND_INTERRUPTED);
        EQUAL(STATUS(spinning), ND_INTERRUPTED);
        EQUAL(STATUS(behind), ND_INTERRUPTED);
        EQUAL(value, 0);
    }
    flags[1] = 0;
    nd_argument host = {ND_ARGUMENT_HOST, .pointer = (void *)flags, .size = sizeof flags};
    EQUAL(ndrange_run(queue, &(nd_launch){spin, &host, 1, 1, .global_size = {1}}, &once_started, NULL), ND_INTERRUPTED);

    cl_event gate = MAKE(clCreateUserEvent, context);
    EQUAL(ndrange_wait(1, &gate, &once_started), ND_INTERRUPTED);
    launch(queue, increment, 1, NULL);
    OK(ndrange_finish(queue, NULL));
    EQUAL(value, 1);
}

TEST(a_child_works_although_a_kernel_was_running_at_the_fork) {
    volatile int flags[2] = {0};
    enum { COUNT = 1 << 20 };
    static int values[COUNT];
    cl_kernel increment = kernel_on(INCREMENT, values, COUNT);
    launch(queue, increment, COUNT, NULL);
    cl_event spinning = launch(queue, kernel_on(SPIN, flags, 2), 1, NULL);
    AWAIT(flags[1]);
    pid_t child = fork();
    if (!child) {
        atomic_int done = 0;
        launch(queue, increment, COUNT, NULL);
        call(queue, count, &done, NULL);
        AWAIT(done);
        CHECK(STATUS(spinning) < 0 && values[0] == 2 && values[COUNT - 1] == 2);
        exit(0);
    }
    flags[0] = 1;
    int status;
    EQUAL(waitpid(child, &status, 0), child);
    EQUAL(status, 0);
    OK(clWaitForEvents(1, &spinning));
}

static void use_a_queue(void) {
    atomic_int done = 0;
    cl_command_queue late = queue_with(0, 0);
    call(late, count, &done, NULL);
    OK(clFinish(late));
    EQUAL(done, 1);
}

TEST(the_process_exits_with_work_pending) {
    static volatile int flags[2], value;
    OK(atexit(use_a_queue)); // This runs after the library's own handler.
    launch(queue, kernel_on(SPIN, flags, 2), 1, NULL);
    launch(queue, kernel_on(INCREMENT, &value, 1), 1, MAKE(clCreateUserEvent, context));
    AWAIT(flags[1]);
}

static void count_call(void *calls) {
    ++*(atomic_int *)calls;
}

TEST(draining_runs_all_that_no_user_event_holds_back) {
    atomic_int free_calls = 0, held_calls = 0;
    cl_command_queue unordered = queue_with(CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = MAKE(clCreateUserEvent, context), last = NULL;
    call(unordered, count_call, &held_calls, gate);
    for (int i = 0; i < 50; i++)
        last = call(i % 2 ? queue : unordered, count_call, &free_calls, last);
    call(queue, count_call, &held_calls, gate);
    call(queue, count_call, &held_calls, NULL);
    OK(ndrange_drain(context, NULL));
    EQUAL(free_calls, 50);
    EQUAL(held_calls, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE) | ndrange_drain(context, NULL));
    EQUAL(held_calls, 3);
}
