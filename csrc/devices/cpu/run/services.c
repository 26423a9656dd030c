// What generated code calls: the slow ways of accessing memory, and all that needs the runtime.
#include "devices/cpu/run/run.h"

#include "base/numbers.h"
#include "host/clock.h"
#include "host/thread.h"

#include <stdlib.h>
#include <string.h>

enum { ASKING_INTERVAL_NS = 20000000, MOST_PRINTED_WORDS = ND_CPU_PRINTF_BYTES };
enum { LONGEST_RUNAWAY = 1 << 26, LONGEST_RUNAWAY_PAUSE = 1 << 16 }; // These count bad accesses.

uint64_t nd_linear_id(const nd_run *run, const uint64_t *global_id) {
    if (run->code->row_length)
        return global_id[1] * run->code->row_length + global_id[0];
    uint64_t linear = 0;
    for (int d = 2; d >= 0; d--)
        linear = linear * run->launch->global_size[d] + global_id[d] - run->launch->offset[d];
    return linear;
}

static uint64_t item_in_lane(const nd_member *member, nd_call call, uint64_t lane) {
    uint64_t id[3];
    memcpy(id, member->shared.first_item, sizeof id);
    id[call.dimensions % 4] += lane % call.columns;
    id[call.dimensions / 4] += lane / call.columns;
    return nd_linear_id(member->run, id);
}

static bool precedes(uint64_t item, const nd_fault_record *kept) {
    return !kept->kind || item < kept->item;
}

static void give_up_after(nd_member *member, uint64_t item) {
    unsigned long long lowest = member->run->failed_item;
    member->gives_up = true;
    while (item < lowest && !atomic_compare_exchange_weak(&member->run->failed_item, &lowest, item))
        ;
}

static void fail(nd_member *member, uint64_t item, bool is_fatal) {
    if (!member->run->has_failed)
        member->run->has_failed = true;
    if (is_fatal)
        give_up_after(member, item);
}

void nd_note_failure(nd_member *member, nd_fault_record fault) {
    fail(member, fault.item, true);
    if (precedes(fault.item, &member->fault))
        member->fault = fault;
}

// A loop such as `for (uint i = n; i >= 0; i--) x[i] = 0` would keep a launch that has failed from ever ending.
static void look_for_runaway(nd_member *member, uint64_t item) {
    nd_runaway *suspect = &member->runaway;
    if (++suspect->now - suspect->last_seen > LONGEST_RUNAWAY_PAUSE)
        *suspect = (nd_runaway){item, suspect->now, suspect->now, suspect->now};
    if (item != suspect->item)
        return;
    suspect->last_seen = suspect->now;
    if (suspect->now - suspect->first_seen > LONGEST_RUNAWAY)
        give_up_after(member, item);
}

void nd_hand_in_faults(nd_member *member) {
    nd_run *run = member->run;
    if (!member->fault.kind && !member->warning.kind)
        return;
    pthread_mutex_lock(&run->lock);
    if (member->fault.kind && precedes(member->fault.item, &run->fault))
        run->fault = member->fault;
    if (member->warning.kind && precedes(member->warning.item, &run->warning))
        run->warning = member->warning;
    pthread_mutex_unlock(&run->lock);
}

static uint64_t bytes_left_within(uint64_t address, uint64_t start, uint64_t size) {
    return address - start < size ? size - (address - start) : 0;
}

// Returns the object's address and sets its size. A private array includes the copies of all work-items.
static uint64_t locate(const nd_member *member, const nd_memory_object *object, uint64_t *size) {
    const nd_run *run = member->run;
    uint64_t local = (uintptr_t)member->shared.local_memory;
    *size = object->size;
    if (object->kind == ND_OBJECT_PRIVATE) {
        *size = ND_ROUND_UP(object->size, 8) * member->private_items;
        return (uintptr_t)member->shared.private_memory + object->offset * member->private_items;
    }
    if (object->kind != ND_OBJECT_PARAMETER)
        return object->offset + (object->kind == ND_OBJECT_LOCAL ? local : run->slots[ND_SLOT_DATA]);
    const nd_parameter *parameter = &run->kernel->signature->parameters[object->parameter];
    const uint64_t *slots = &run->slots[run->kernel->first_slot[object->parameter]];
    if (parameter->kind == ND_PARAMETER_VALUE) {
        *size = parameter->type->size;
        return (uintptr_t)slots;
    }
    *size = slots[ND_POINTER_SIZE];
    bool is_local = parameter->kind == ND_PARAMETER_POINTER && parameter->space == ND_SPACE_LOCAL;
    return slots[ND_POINTER_BASE] + (is_local ? local + run->code->local_bytes : 0);
}

static uint64_t bytes_left_in_object(const nd_member *member, const nd_memory_object *object, uint64_t address) {
    uint64_t size, start = locate(member, object, &size), bound = bytes_left_within(address, start, size);
    if (object->kind != ND_OBJECT_PRIVATE || !bound)
        return bound;
    return bytes_left_within((address - start) % ND_ROUND_UP(object->size, 8), 0, object->size);
}

static bool is_writable(const nd_run *run, size_t index) {
    const nd_parameter *parameter = &run->kernel->signature->parameters[index];
    return parameter->is_written || (parameter->kind == ND_PARAMETER_POINTER && !parameter->is_const &&
                                     !run->launch->arguments[index].is_read_only);
}

// A pointer whose origin is lost may point into any memory that the launch was given, and write what is not read-only.
static uint64_t bytes_left_at(const nd_member *member, uint64_t address, bool writes) {
    const nd_run *run = member->run;
    const nd_signature *signature = run->kernel->signature;
    const nd_module *module = run->kernel->module;
    uint64_t data = run->slots[ND_SLOT_DATA], bound = bytes_left_within(address, data, module->data_size);
    if (bound && writes)
        bound = bytes_left_within(address, data, nd_module_writable_end(module, address - data));
    ND_EACH (object, run->code->objects)
        if (object->kind > ND_OBJECT_DATA && !bound)
            bound = bytes_left_in_object(member, object, address);
    for (size_t i = 0; i < signature->parameter_count; i++)
        if (signature->parameters[i].kind != ND_PARAMETER_SAMPLER && (!writes || is_writable(run, i))) {
            uint64_t found =
                bytes_left_in_object(member, &(nd_memory_object){ND_OBJECT_PARAMETER, .parameter = i}, address);
            bound = ND_MAX(bound, found);
        }
    for (size_t i = 0; i < run->launch->indirect_count; i++)
        bound = ND_MAX(bound, bytes_left_within(address, (uintptr_t)run->launch->indirect[i].address,
                                                run->launch->indirect[i].size));
    return bound;
}

static uint64_t space_of(const nd_member *member, uint64_t address) {
    return bytes_left_within(address, (uintptr_t)member->shared.local_memory, member->local_bytes)       ? ND_IN_LOCAL
           : bytes_left_within(address, (uintptr_t)member->shared.private_memory, member->private_bytes) ? ND_IN_PRIVATE
                                                                                                         : ND_IN_GLOBAL;
}

uint64_t nd_offset_in(const nd_member *member, const nd_memory_object *object, uint64_t address) {
    uint64_t size, offset = address - locate(member, object, &size);
    return object->kind == ND_OBJECT_PRIVATE ? offset % ND_ROUND_UP(object->size, 8) : offset;
}

const nd_memory_object *nd_object_at(const nd_member *member, uint64_t address) {
    ND_EACH (object, member->run->code->objects)
        if (bytes_left_in_object(member, object, address))
            return object;
    return NULL;
}

static void note_bad_access(nd_member *member, const nd_location *location, uint64_t item, uint64_t base,
                            uint64_t offset) {
    const nd_code *code = member->run->code;
    if (location->writes)
        fail(member, item, member->run->launch->stops_at_a_fault);
    if (member->run->has_failed)
        look_for_runaway(member, item);
    if (!precedes(item, &member->fault))
        return;
    nd_fault_record *fault = &member->fault;
    *fault = (nd_fault_record){location->writes ? ND_FAULT_WRITE : ND_FAULT_READ, item, location, .offset = offset,
                               .address = base + offset};
    fault->object = location->object >= 0 ? &code->objects.items[location->object] : nd_object_at(member, base);
    if (location->object < 0 && fault->object)
        fault->offset += nd_offset_in(member, fault->object, base);
}

// memcpy may move a small value twice, and a second store could release a lock that another thread has just taken.
static void move_once(void *to, const void *from, unsigned size) {
#define MOVE_IF_SIZED(type)                                                                                            \
    if (size == sizeof(type)) {                                                                                        \
        typedef volatile type __attribute__((aligned(1), may_alias)) word;                                             \
        *(word *)to = *(const word *)from;                                                                             \
        return;                                                                                                        \
    }
    MOVE_IF_SIZED(uint32_t)
    MOVE_IF_SIZED(uint64_t)
    MOVE_IF_SIZED(uint16_t)
    memcpy(to, from, size);
}

static uint64_t access_lanes(nd_member *member, nd_call call, uint64_t lanes, uint64_t base, uint64_t bound) {
    nd_worker *worker = &member->shared;
    const nd_location *location = &member->run->code->locations.items[call.location];
    nd_bounds bounds = member->run->kernel->module->bounds;
    uint64_t good = lanes;
    bool is_scattered = call.layout == ND_LAYOUT_SCATTERED;
    ND_EACH_LANE (lane, lanes) {
        uint64_t offset = call.layout == ND_LAYOUT_PATTERN ? worker->offset[0] + (uint64_t)worker->pattern[lane]
                                                           : worker->offset[lane];
        char *data = (char *)worker->data + lane * location->size;
        void *address = (void *)(is_scattered ? worker->address[lane] : base + offset);
        if (bounds == ND_BOUNDS_OFF || offset < (is_scattered ? worker->bound[lane] : bound)) {
            if (call.service == ND_SERVICE_LOAD)
                move_once(data, address, location->size);
            else if (call.service == ND_SERVICE_STORE)
                move_once(address, data, location->size);
            continue;
        }
        good &= ~(UINT64_C(1) << lane);
        memset(data, 0, location->size);
        if (location->writes || bounds == ND_BOUNDS_RAISE)
            note_bad_access(member, location, item_in_lane(member, call, lane),
                            is_scattered ? worker->base[lane] : base, offset);
    }
    return good;
}

static bool reserve_printed_word(nd_run *run) {
    if (run->printed_count < run->printed_capacity)
        return true;
    size_t capacity = run->printed_capacity ? 4 * run->printed_capacity : 256;
    nd_printed_word *larger = capacity <= MOST_PRINTED_WORDS ? realloc(run->printed, capacity * sizeof *larger) : NULL;
    if (larger) {
        run->printed = larger;
        run->printed_capacity = capacity;
    }
    return larger;
}

static void print(nd_member *member, nd_call call, uint64_t lanes) {
    nd_run *run = member->run;
    pthread_mutex_lock(&run->lock);
    ND_EACH_LANE (lane, lanes) {
        run->is_output_cut = run->is_output_cut || !reserve_printed_word(run);
        if (run->is_output_cut)
            break;
        run->printed[run->printed_count] =
            (nd_printed_word){item_in_lane(member, call, lane), run->printed_count, member->shared.data[lane]};
        run->printed_count++;
    }
    pthread_mutex_unlock(&run->lock);
}

void nd_stop_run(nd_run *run, nd_fault_kind reason) {
    if (!atomic_exchange(&run->is_stopping, true))
        run->stopped_by = reason;
}

void nd_ask_if_interrupted(nd_run *run, uint64_t now) {
    if (!run->launch->interrupted || now - run->asked_at < ASKING_INTERVAL_NS || run->is_stopping)
        return;
    run->asked_at = now;
    if (run->launch->interrupted(run->launch->context))
        nd_stop_run(run, ND_FAULT_INTERRUPTED);
}

// A kernel that has gone wrong may never end: it may be waiting for a value that it will not find.
static bool poll(nd_member *member) {
    nd_run *run = member->run;
    if (member->is_caller)
        nd_ask_if_interrupted(run, nd_now());
    if (run->kernel->may_wait) // The awaited group's thread may need this core.
        nd_yield_core();
    return run->is_stopping || member->gives_up || (run->kernel->may_wait && run->failed_item != UINT64_MAX);
}

uint64_t nd_serve_kernel(nd_worker *worker, nd_call call, uint64_t lanes, uint64_t base, uint64_t bound) {
    nd_member *member = (nd_member *)worker;
    const nd_location *locations = member->run->code->locations.items;
    switch (call.service) {
    case ND_SERVICE_BYTES_LEFT:
    case ND_SERVICE_WRITABLE_BYTES_LEFT:
        ND_EACH_LANE (lane, lanes)
            worker->data[lane] =
                bytes_left_at(member, worker->data[lane], call.service == ND_SERVICE_WRITABLE_BYTES_LEFT);
        return 0;
    case ND_SERVICE_SPACE:
        ND_EACH_LANE (lane, lanes)
            worker->data[lane] = space_of(member, worker->data[lane]);
        return 0;
    case ND_SERVICE_TRAP:
        ND_EACH_LANE (lane, lanes)
            nd_note_failure(member,
                            (nd_fault_record){ND_FAULT_TRAP, item_in_lane(member, call, lane),
                                              &locations[call.location], .is_assertion = base == ND_TRAP_ASSERTION});
        return 0;
    case ND_SERVICE_PRINT:
        print(member, call, lanes);
        return 0;
    case ND_SERVICE_DIVIDED_BY_ZERO:
        ND_EACH_LANE (lane, lanes)
            if (precedes(item_in_lane(member, call, lane), &member->warning))
                member->warning = (nd_fault_record){ND_FAULT_DIVISION, item_in_lane(member, call, lane),
                                                    .location = &locations[call.location]};
        return 0;
    case ND_SERVICE_POLL:
        return poll(member);
    case ND_SERVICE_RESUME:
        return nd_pick_barrier(member, &locations[call.location], (const uint32_t *)base, (const uint32_t *)bound);
    default:
        return access_lanes(member, call, lanes, base, bound);
    }
}
