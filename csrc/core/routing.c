// Decides where each command of a mixed context runs. Launches go to the queue's device, and so do plain copies and
// fills of buffers that may live there. All else is done on the host.
#include "core/mapping.h"
#include "core/outcome.h"
#include "core/program.h"
#include "core/residency.h"

#include <stdio.h>

// Returns whether the box is one run of a buffer's bytes.
static bool is_plain(const nd_place *place, const size_t region[3]) {
    return place->memory && place->memory->root->type == CL_MEM_OBJECT_BUFFER && region[1] == 1 && region[2] == 1;
}

// The extent reaches from the box's first byte to its last.
static nd_extent extent_of_box(const nd_place *place, const size_t region[3]) {
    size_t reach = (region[2] - 1) * place->slice_pitch + (region[1] - 1) * place->row_pitch;
    return nd_extent_within(place->memory, place->offset, reach + region[0]);
}

static cl_int read_on_host(const nd_place *place, const size_t region[3]) {
    return place->memory ? nd_bring(extent_of_box(place, region), NULL) : CL_SUCCESS;
}

// The extent of a box that is not plain has bytes that must survive the write.
static cl_int overwrite_on_host(const nd_place *place, const size_t region[3]) {
    return place->memory ? nd_use_on_host(extent_of_box(place, region), !is_plain(place, region), true) : CL_SUCCESS;
}

static bool runs_remotely(const nd_place *place, const size_t region[3], cl_device_id device) {
    return device->remote && region[0] && is_plain(place, region) && nd_may_reside(place->memory, device);
}

static cl_int write_replica(const nd_command *command, cl_device_id device, nd_extent target, nd_replica *replica) {
    const nd_place *source = &command->transfer.source;
    const size_t *region = command->transfer.region;
    if (command->kind == ND_COMMAND_FILL)
        return device->remote->fill(device, replica, target.start, region[0], command->arguments);
    if (runs_remotely(source, region, device)) {
        nd_extent from = extent_of_box(source, region);
        nd_replica *original;
        ND_TRY(nd_replica_of(from.root, device, &original));
        ND_TRY(nd_bring(from, device));
        return device->remote->copy(device, original, from.start, replica, target.start, region[0]);
    }
    ND_TRY(read_on_host(source, region));
    return device->remote->upload(device, target.root, replica, target.start,
                                  (nd_span){nd_place_address(source), region[0]});
}

static cl_int transfer_remotely(const nd_command *command, cl_device_id device) {
    nd_extent target = extent_of_box(&command->transfer.target, command->transfer.region);
    nd_replica *replica;
    ND_TRY(nd_replica_of(target.root, device, &replica));
    cl_int status = write_replica(command, device, target, replica);
    if (status == CL_SUCCESS)
        return nd_claim(target, device);
    nd_distrust(target, device);
    return status;
}

static cl_int transfer(const nd_command *command, cl_device_id device, const nd_poll *poll, nd_outcome *outcome) {
    const nd_place *source = &command->transfer.source, *target = &command->transfer.target;
    const size_t *region = command->transfer.region;
    // A view can start where the device refuses a pattern.
    bool is_aligned = command->kind != ND_COMMAND_FILL || !target->memory ||
                      extent_of_box(target, region).start % command->arguments->size == 0;
    if (is_aligned && runs_remotely(target, region, device))
        return transfer_remotely(command, device);
    if (!target->memory && is_plain(source, region)) {
        nd_extent from = extent_of_box(source, region);
        cl_device_id holder = nd_sole_holder(from);
        nd_replica *replica = holder ? nd_valid_replica(from, holder) : NULL;
        if (replica)
            return holder->remote->download(holder, from.root, replica, from.start,
                                            (nd_span){nd_place_address(target), region[0]});
    }
    ND_TRY(read_on_host(source, region));
    ND_TRY(overwrite_on_host(target, region));
    cl_device_id cpu = device->remote ? nd_cpu_device() : device;
    return cpu->backend->submit(cpu, command, poll, outcome);
}

static cl_int map(const nd_transfer *transfer) {
    nd_mapping_open(transfer);
    if (transfer->map_flags == CL_MAP_WRITE_INVALIDATE_REGION)
        return overwrite_on_host(&transfer->target, transfer->region);
    return nd_use_on_host(extent_of_box(&transfer->target, transfer->region), true, transfer->map_flags != CL_MAP_READ);
}

static cl_int migrate(const nd_command *command, cl_device_id device) {
    if (command->migration & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)
        return CL_SUCCESS;
    bool leaves_host = device->remote && !(command->migration & CL_MIGRATE_MEM_OBJECT_HOST);
    for (size_t i = 0; i < command->argument_count; i++) {
        cl_mem memory = command->arguments[i].memory;
        ND_TRY(nd_bring(nd_extent_of(memory), leaves_host && nd_may_reside(memory, device) ? device : NULL));
    }
    return CL_SUCCESS;
}

static cl_int use_arguments_on_host(const nd_command *command) {
    for (size_t i = 0; i < command->argument_count; i++) {
        const nd_argument *argument = &command->arguments[i];
        if (argument->kind == ND_ARGUMENT_MEMORY && argument->memory)
            ND_TRY(nd_use_on_host(nd_extent_of(argument->memory), true,
                                  command->kind == ND_COMMAND_NATIVE ||
                                      command->range.kernel->signature->parameters[i].is_written));
    }
    return CL_SUCCESS;
}

// The thread that explained the failure may not be the one that hears of it.
static cl_int note_failure(cl_int status, nd_outcome *outcome) {
    if (status != CL_SUCCESS && !outcome->fault.kind) {
        outcome->failed = true;
        outcome->fault = (nd_fault){.kind = ND_FAULT_RESOURCES};
        (void)snprintf(outcome->fault.message, sizeof outcome->fault.message, "%s", ndrange_last_error());
    }
    return status;
}

cl_int nd_remote_launch(const nd_command *command, cl_command_queue queue, nd_launch_in_flight *in_flight,
                        uint64_t *times, nd_outcome *outcome) {
    const nd_remote *remote = queue->device->remote;
    nd_outcome_clear(outcome);
    cl_int status = in_flight ? CL_SUCCESS : remote->start(queue, command, ND_START_WHEN_READY, &in_flight);
    return note_failure(status == CL_SUCCESS ? remote->finish(in_flight, times) : status, outcome);
}

static cl_int route(const nd_command *command, cl_command_queue queue, const nd_poll *poll, nd_outcome *outcome) {
    switch (command->kind) {
    case ND_COMMAND_MARKER:
    case ND_COMMAND_UNMAP:
        return CL_SUCCESS;
    case ND_COMMAND_COPY:
    case ND_COMMAND_FILL:
        return transfer(command, queue->device, poll, outcome);
    case ND_COMMAND_MAP:
        return map(&command->transfer);
    case ND_COMMAND_MIGRATE:
        return migrate(command, queue->device);
    default:
        if (command->kind == ND_COMMAND_KERNEL && queue->device->remote)
            return nd_remote_launch(command, queue, NULL, NULL, outcome);
        ND_TRY(use_arguments_on_host(command));
        return nd_command_run_on_host(command, queue, poll, outcome);
    }
}

cl_int nd_route(const nd_command *command, cl_command_queue queue, const nd_poll *poll, nd_outcome *outcome) {
    return note_failure(route(command, queue, poll, outcome), outcome);
}
