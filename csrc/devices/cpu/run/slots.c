#include "devices/cpu/run/slots.h"

#include "base/numbers.h"

#include <string.h>

enum { USUAL_GROUP_SIZE = 256, USUAL_ROW = 16, LOCAL_ALIGNMENT = 128 };

// Returns the largest divisor within a limit, or a somewhat smaller one that fills whole vectors.
static uint64_t largest_divisor(uint64_t size, uint64_t limit) {
    uint64_t largest = 0;
    for (uint64_t divisor = ND_MIN(size, limit); divisor > largest / 4; divisor--) {
        if (size % divisor)
            continue;
        if (divisor % USUAL_ROW == 0)
            return divisor;
        largest = ND_MAX(largest, divisor);
    }
    return largest;
}

// Results may depend on the local size, so it must not depend on the thread count.
static void choose_local_size(const nd_kernel_ir *kernel, const nd_cpu_launch *launch, uint64_t *local_size) {
    const size_t *required = kernel->signature->required_local_size;
    uint64_t limit = USUAL_GROUP_SIZE;
    for (int d = 0; d < 3; d++) {
        local_size[d] = launch->local_size[0] ? ND_MAX(launch->local_size[d], 1) : required[d];
        if (!local_size[d]) {
            local_size[d] = largest_divisor(launch->global_size[d], limit);
            limit /= local_size[d];
        }
    }
}

static void fill_geometry(const nd_kernel_ir *kernel, const nd_cpu_launch *launch, uint64_t *slots) {
    for (int d = 0; d < 3; d++) {
        slots[ND_QUERY_GLOBAL_SIZE + d] = launch->global_size[d];
        slots[ND_QUERY_GLOBAL_OFFSET + d] = launch->offset[d];
    }
    slots[ND_QUERY_DIMENSIONS] = launch->dimensions;
    slots[ND_SLOT_DATA] = (uintptr_t)kernel->module->data;
    if (!kernel->needs_local_size)
        return;
    uint64_t *local_size = &slots[ND_QUERY_ENQUEUED_LOCAL_SIZE];
    choose_local_size(kernel, launch, local_size);
    for (int d = 0; d < 3; d++) {
        bool is_uneven = launch->global_size[d] % local_size[d];
        slots[ND_QUERY_GROUP_COUNT + d] = launch->global_size[d] / local_size[d] + is_uneven;
        slots[ND_SLOT_UNEVEN] |= is_uneven;
    }
}

bool nd_is_in_global_memory(const nd_parameter *parameter) {
    return parameter->kind == ND_PARAMETER_IMAGE ||
           (parameter->kind == ND_PARAMETER_POINTER && parameter->space != ND_SPACE_LOCAL);
}

static uint64_t find_overlaps(const nd_kernel_ir *kernel, const uint64_t *slots) {
    const nd_parameter *parameters = kernel->signature->parameters;
    size_t count = kernel->signature->parameter_count;
    uint64_t overlaps = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *a = &slots[kernel->first_slot[i]];
        for (size_t j = 0; j < count && parameters[i].is_written && nd_is_in_global_memory(&parameters[i]); j++) {
            const uint64_t *b = &slots[kernel->first_slot[j]];
            if (i != j && nd_is_in_global_memory(&parameters[j]) &&
                a[ND_POINTER_BASE] < b[ND_POINTER_BASE] + b[ND_POINTER_SIZE] &&
                b[ND_POINTER_BASE] < a[ND_POINTER_BASE] + a[ND_POINTER_SIZE])
                overlaps |= nd_overlap_bit(i) | nd_overlap_bit(j);
        }
    }
    return overlaps;
}

size_t nd_value_bytes(const nd_parameter *parameter) {
    return parameter->kind == ND_PARAMETER_VALUE     ? parameter->type->size
           : parameter->kind == ND_PARAMETER_SAMPLER ? sizeof(uint32_t)
                                                     : 0;
}

size_t nd_fill_slots(const nd_kernel_ir *kernel, const nd_cpu_launch *launch, uint64_t *slots) {
    size_t local_bytes = 0;
    memset(slots, 0, kernel->slot_count * sizeof *slots);
    fill_geometry(kernel, launch, slots);
    for (size_t i = 0; i < kernel->signature->parameter_count; i++) {
        const nd_parameter *parameter = &kernel->signature->parameters[i];
        const nd_cpu_argument *argument = &launch->arguments[i];
        uint64_t *own = &slots[kernel->first_slot[i]];
        if (parameter->kind == ND_PARAMETER_VALUE || parameter->kind == ND_PARAMETER_SAMPLER) {
            memcpy(own, argument->address, nd_value_bytes(parameter));
        } else if (!nd_is_in_global_memory(parameter)) {
            own[ND_POINTER_BASE] = local_bytes;
            own[ND_POINTER_SIZE] = argument->size;
            local_bytes += ND_ROUND_UP(argument->size, LOCAL_ALIGNMENT);
        } else if (argument->address) {
            own[ND_POINTER_BASE] = (uintptr_t)argument->address - argument->before;
            own[ND_POINTER_SIZE] = argument->size + argument->before;
            own[ND_POINTER_START] = argument->before;
            slots[ND_SLOT_SHARED_WITH_HOST] |= argument->is_svm ? nd_overlap_bit(i) : 0;
        }
        if (parameter->kind == ND_PARAMETER_IMAGE)
            memcpy(own + ND_POINTER_SLOTS, argument->image, sizeof argument->image);
    }
    slots[ND_SLOT_OVERLAPS] = find_overlaps(kernel, slots);
    return local_bytes;
}
