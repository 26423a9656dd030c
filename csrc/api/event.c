#include "api/info.h"
#include "core/outcome.h"
#include "core/queue.h"

static cl_int create_user_event(cl_context context, cl_event *result) {
    ND_CHECK(context, ND_CONTEXT);
    *result = nd_user_event_create(context);
    ND_REQUIRE_MEMORY(*result);
    return CL_SUCCESS;
}

cl_event clCreateUserEvent(cl_context context, cl_int *error) {
    ND_RETURN_CREATED(cl_event, error, create_user_event, context);
}

cl_int clSetUserEventStatus(cl_event event, cl_int execution_status) {
    ND_CHECK(event, ND_EVENT);
    ND_REQUIRE(!event->queue, CL_INVALID_EVENT, "the event is a command's, not a user event");
    ND_REQUIRE(execution_status <= CL_COMPLETE, CL_INVALID_VALUE, "the status must be CL_COMPLETE or negative");
    return nd_user_event_finish(event, execution_status);
}

cl_int clRetainEvent(cl_event event) {
    return nd_retain_handle(event, ND_EVENT);
}

cl_int clReleaseEvent(cl_event event) {
    return nd_release_handle(event, ND_EVENT);
}

cl_int ndrange_wait(cl_uint count, const cl_event *events, const nd_poll *poll) {
    ND_REQUIRE(count && events, CL_INVALID_VALUE, "there are no events to wait for");
    for (cl_uint i = 0; i < count; i++) {
        ND_CHECK(events[i], ND_EVENT);
        ND_REQUIRE(events[i]->context == events[0]->context, CL_INVALID_CONTEXT,
                   "the events belong to different contexts");
    }
    return nd_wait_for_events(count, events, poll);
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list) {
    return ndrange_wait(num_events, event_list, NULL);
}

cl_int ndrange_take_outcome(cl_event event, nd_outcome *outcome) {
    ND_REQUIRE(outcome, CL_INVALID_VALUE, "there is nowhere to put the outcome");
    nd_outcome_clear(outcome);
    ND_CHECK(event, ND_EVENT);
    ND_REQUIRE(event->status <= CL_COMPLETE, CL_INVALID_OPERATION, "the command is not over yet");
    nd_outcome_take(outcome, event);
    return CL_SUCCESS;
}

cl_int clSetEventCallback(cl_event event, cl_int trigger, nd_event_function notify, void *user_data) {
    ND_CHECK(event, ND_EVENT);
    ND_REQUIRE(notify, CL_INVALID_VALUE, "the callback is null");
    ND_REQUIRE(trigger >= CL_COMPLETE && trigger <= CL_SUBMITTED, CL_INVALID_VALUE,
               "a callback is for CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
    return nd_event_add_callback(event, trigger, notify, user_data);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void *value, size_t *size) {
    ND_CHECK(event, ND_EVENT);
    nd_info info = {capacity, value, size};
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return ND_ANSWER(info, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT:
        return ND_ANSWER(info, cl_context, event->context);
    case CL_EVENT_COMMAND_TYPE:
        return ND_ANSWER(info, cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        if (event->queue && event->status == CL_SUBMITTED) // Whoever polls is not going to wait.
            nd_flush(event->queue);
        return ND_ANSWER(info, cl_int, event->status);
    case CL_EVENT_REFERENCE_COUNT:
        return ND_ANSWER(info, cl_uint, nd_handle_count(event));
    default:
        return nd_refuse_query(name);
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void *value, size_t *size) {
    ND_CHECK(event, ND_EVENT);
    ND_REQUIRE(event->times[ND_TIME_QUEUED], CL_PROFILING_INFO_NOT_AVAILABLE,
               "only the commands of a queue with CL_QUEUE_PROFILING_ENABLE are timed");
    ND_REQUIRE(event->status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "the command has not completed");
    nd_info info = {capacity, value, size};
    switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
    case CL_PROFILING_COMMAND_SUBMIT:
        return ND_ANSWER(info, cl_ulong, event->times[ND_TIME_QUEUED]);
    case CL_PROFILING_COMMAND_START:
        return ND_ANSWER(info, cl_ulong, event->times[ND_TIME_STARTED]);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
        return ND_ANSWER(info, cl_ulong, event->times[ND_TIME_ENDED]);
    default:
        return nd_refuse_query(name);
    }
}
