// Records the accesses of the chosen groups.
#include "devices/cpu/watch/state.h"

#include "base/numbers.h"

#include <stdio.h>
#include <stdlib.h>

static nd_traced_array describe(const nd_run *run, const nd_memory_object *object) {
    static const nd_space spaces[] = {
        [ND_OBJECT_DATA] = ND_SPACE_GLOBAL, [ND_OBJECT_LOCAL] = ND_SPACE_LOCAL, [ND_OBJECT_PRIVATE] = ND_SPACE_PRIVATE};
    nd_traced_array array = {.count = object->size, .space = spaces[object->kind]};
    if (object->kind == ND_OBJECT_PARAMETER) {
        const nd_parameter *parameter = &run->kernel->signature->parameters[object->parameter];
        array.count = run->launch->arguments[object->parameter].size;
        array.space = parameter->kind == ND_PARAMETER_IMAGE ? ND_SPACE_GLOBAL : parameter->space;
    }
    array.count /= ND_MAX(object->element_size, 1);
    (void)snprintf(array.name, sizeof array.name, "%s", object->name);
    return array;
}

bool nd_begin_trace(nd_watch *watch) {
    const nd_run *run = watch->run;
    nd_trace *trace = run->launch->inspection.trace;
    for (size_t d = 0; d < 3; d++)
        trace->local_size[d] = run->slots[ND_QUERY_ENQUEUED_LOCAL_SIZE + d];
    trace->arrays = calloc(run->code->objects.count + 1, sizeof *trace->arrays);
    if (!trace->arrays)
        return false;
    ND_EACH (object, run->code->objects)
        trace->arrays[trace->array_count++] = describe(run, object);
    return true;
}

static int by_id(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

void nd_trace_group(nd_watch *watch) {
    const nd_trace *trace = watch->run->launch->inspection.trace;
    watch->group_records = trace->access_count;
    watch->is_tracing = !trace->is_cut && (!trace->groups || bsearch(&watch->group, trace->groups, trace->group_count,
                                                                     sizeof *trace->groups, by_id));
}

static bool reserve_access(nd_watch *watch, nd_trace *trace) {
    if (trace->access_count >= trace->limit) {
        trace->access_count = watch->group_records ? watch->group_records : trace->access_count;
        trace->is_cut = true;
        watch->is_tracing = false;
        return false;
    }
    if (trace->access_count < watch->trace_capacity)
        return true;
    size_t capacity = ND_MIN(2 * watch->trace_capacity + 1024, trace->limit);
    nd_traced_access *larger = realloc(trace->accesses, capacity * sizeof *larger);
    if (!larger) {
        nd_run_out_of_memory(watch);
        return false;
    }
    trace->accesses = larger;
    watch->trace_capacity = capacity;
    return true;
}

// The components of a vector or struct come one by one, and count as one access.
static bool continues(const nd_traced_access *last, const nd_traced_access *next) {
    return last->work_item == next->work_item && last->index == next->index && last->array == next->array &&
           last->line == next->line && last->use == next->use && last->phase == next->phase;
}

void nd_trace_access(nd_watch *watch, const nd_location *location, uint64_t address, nd_use use) {
    const nd_run *run = watch->run;
    nd_trace *trace = run->launch->inspection.trace;
    const nd_memory_object *object = nd_object_of(watch, location, address);
    if (!object || trace->arrays[object - run->code->objects.items].space == ND_SPACE_PRIVATE)
        return;
    nd_traced_access access = {nd_global_id_of(watch, watch->group, watch->item),
                               watch->group,
                               watch->item,
                               nd_element_at(run, object, nd_offset_in(watch->member, object, address)),
                               watch->phase,
                               location->line,
                               (uint32_t)(object - run->code->objects.items),
                               use};
    bool is_part = trace->access_count && address >= watch->traced_end &&
                   continues(&trace->accesses[trace->access_count - 1], &access);
    watch->traced_end = address + location->size;
    if (!is_part && reserve_access(watch, trace))
        trace->accesses[trace->access_count++] = access;
}
