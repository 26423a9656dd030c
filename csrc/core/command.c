#include "core/command.h"

#include "base/numbers.h"
#include "core/outcome.h"
#include "core/remote.h"

#include <stdalign.h>
#include <string.h>

static size_t aligned(size_t size) {
    return ND_ROUND_UP(size, alignof(max_align_t));
}

size_t nd_command_storage(const nd_command *command) {
    size_t bytes = aligned(command->argument_count * sizeof(nd_argument));
    for (size_t i = 0; i < command->argument_count; i++)
        if (command->arguments[i].kind == ND_ARGUMENT_VALUE)
            bytes += aligned(command->arguments[i].size);
    return bytes;
}

static inline void each_object(const nd_command *command, void (*visit)(void *object)) {
    for (size_t i = 0; i < command->argument_count; i++)
        if (command->arguments[i].kind == ND_ARGUMENT_MEMORY || command->arguments[i].kind == ND_ARGUMENT_SAMPLER)
            visit(command->arguments[i].pointer);
    switch (command->kind) {
    case ND_COMMAND_COPY:
    case ND_COMMAND_FILL:
    case ND_COMMAND_MAP:
    case ND_COMMAND_UNMAP:
        visit(command->transfer.source.memory);
        visit(command->transfer.target.memory);
        break;
    case ND_COMMAND_KERNEL:
        visit(command->range.kernel);
        break;
    default:
        break;
    }
}

static void retain(void *object) {
    nd_retain(object);
}

void nd_command_keep(nd_command *command, void *storage) {
    nd_argument *kept = storage;
    char *values = (char *)storage + aligned(command->argument_count * sizeof *kept);
    for (size_t i = 0; i < command->argument_count; i++) {
        kept[i] = command->arguments[i];
        if (kept[i].kind == ND_ARGUMENT_VALUE && kept[i].size) {
            kept[i].pointer = memcpy(values, kept[i].pointer, kept[i].size);
            values += aligned(kept[i].size);
        }
    }
    command->arguments = kept;
    each_object(command, retain);
}

void nd_command_drop(const nd_command *command) {
    each_object(command, nd_release);
}

static void call_function(const nd_command *command) {
    char *block = command->arguments[0].pointer;
    for (size_t i = 1; i < command->argument_count; i++) {
        const nd_argument *buffer = &command->arguments[i];
        char *address = buffer->memory ? buffer->memory->host : NULL;
        memcpy(block + buffer->size, (const void *)&address, sizeof address);
    }
    command->function(block);
}

cl_int nd_command_run(const nd_command *command, cl_command_queue queue, const nd_poll *poll, nd_outcome *outcome) {
    nd_outcome_clear(outcome);
    return queue->context->is_mixed ? nd_route(command, queue, poll, outcome)
                                    : nd_command_run_on_host(command, queue, poll, outcome);
}

cl_int nd_command_run_on_host(const nd_command *command, cl_command_queue queue, const nd_poll *poll,
                              nd_outcome *outcome) {
    if (command->kind == ND_COMMAND_NATIVE)
        call_function(command);
    else if (command->kind != ND_COMMAND_MARKER)
        return queue->device->backend->submit(queue->device, command, poll, outcome);
    return CL_SUCCESS;
}
