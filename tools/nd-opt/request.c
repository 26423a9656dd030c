#include "request.h"

#include "devices/cpu/run/slots.h"

#include <stdlib.h>
#include <string.h>

// Buffers lie this far apart, so that none overlap. They are never touched.
static const uint64_t buffer_spacing = UINT64_C(1) << 40;

static size_t find_parameter(const nd_signature *signature, const char *setting) {
    size_t length = strcspn(setting, "=");
    for (size_t i = 0; i < signature->parameter_count && setting[length]; i++)
        if (!strncmp(signature->parameters[i].name, setting, length) && !signature->parameters[i].name[length])
            return i;
    fail("'%s' sets no parameter of %s", setting, signature->name);
}

static nd_cpu_argument *make_arguments(nd_arena *arena, const nd_signature *signature, const options *o) {
    nd_cpu_argument *arguments = ND_NEW(arena, nd_cpu_argument, signature->parameter_count);
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const nd_parameter *parameter = &signature->parameters[i];
        if (parameter->kind == ND_PARAMETER_IMAGE || parameter->kind == ND_PARAMETER_SAMPLER)
            fail("images and samplers cannot be made up; NDRANGE_DUMP prints the stages of a real launch");
        arguments[i].address = parameter->kind == ND_PARAMETER_POINTER
                                   ? (void *)((i + 1) * buffer_spacing)
                                   : nd_arena_allocate(arena, 1, parameter->type->size + sizeof(int64_t));
    }
    for (size_t n = 0; n < o->arguments.count; n++) {
        size_t i = find_parameter(signature, o->arguments.items[n]);
        int64_t value = strtoll(strchr(o->arguments.items[n], '=') + 1, NULL, 0);
        arguments[i].size = (size_t)value * signature->parameters[i].type->size;
        if (signature->parameters[i].kind == ND_PARAMETER_VALUE)
            memcpy(arguments[i].address, &value, sizeof value);
    }
    return arguments;
}

nd_request make_request(nd_arena *arena, const nd_kernel_ir *kernel, const options *o) {
    nd_cpu_launch launch = {.dimensions = o->dimensions, .arguments = make_arguments(arena, kernel->signature, o)};
    memcpy(launch.global_size, o->global_size, sizeof launch.global_size);
    memcpy(launch.local_size, o->local_size, sizeof launch.local_size);
    uint64_t *slots = ND_NEW(arena, uint64_t, kernel->slot_count);
    nd_fill_slots(kernel, &launch, slots);

    // Tuned code takes the geometry to be stable, and of the arguments those that were set.
    bool *fixed = ND_NEW(arena, bool, kernel->slot_count), is_tuned = o->tier == ND_TIER_TUNED;
    for (size_t slot = 0; slot < kernel->slot_count; slot++)
        fixed[slot] = kernel->policy[slot] >= ND_FIX_IF_ZERO ||
                      (is_tuned && slot < ND_SLOT_PARAMETERS && kernel->policy[slot] != ND_FIX_NEVER);
    for (size_t n = 0; n < o->arguments.count && is_tuned; n++) {
        size_t i = find_parameter(kernel->signature, o->arguments.items[n]);
        size_t end = i + 1 < kernel->signature->parameter_count ? kernel->first_slot[i + 1] : kernel->slot_count;
        for (size_t slot = kernel->first_slot[i]; slot < end; slot++)
            fixed[slot] = kernel->policy[slot] != ND_FIX_NEVER;
    }
    return (nd_request){.tier = o->tier, .slots = slots, .fixed = fixed, .choice = o->plan};
}
