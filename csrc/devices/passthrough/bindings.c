#include "devices/passthrough/bindings.h"

#include "base/numbers.h"
#include "core/program.h"
#include "devices/passthrough/memory.h"

#define EACH(binding, bindings)                                                                                        \
    for (nd_binding *binding = (bindings)->items; binding < (bindings)->items + (bindings)->count; binding++)

static bool is_image(const nd_binding *binding) {
    return binding->parameter->kind == ND_PARAMETER_IMAGE;
}

static nd_passing choose_passing(const nd_binding *binding, cl_device_id device) {
    cl_mem memory = binding->memory;
    if (!binding->host.size)
        return ND_PASS_NONE;
    if (!memory || !nd_may_reside(memory, device) || (is_image(binding) && memory != memory->root))
        return ND_PASS_HOST;
    return nd_extent_of(memory).start % nd_vendor_of(device)->alignment ? ND_PASS_SHIFTED : ND_PASS_RESIDENT;
}

static char *end_of(nd_span span) {
    return span.start + span.size;
}

static bool is_written(const nd_binding *binding) {
    bool is_read_only = binding->memory && binding->memory->flags & CL_MEM_READ_ONLY;
    return is_read_only ? binding->parameter->is_written : binding->parameter->may_be_written_by_vendor;
}

static bool must_share(const nd_binding *a, const nd_binding *b) {
    return a->passing && b->passing && !is_image(a) && !is_image(b) && a->leader != b->leader &&
           (a->passing != ND_PASS_RESIDENT || b->passing != ND_PASS_RESIDENT) && (is_written(a) || is_written(b)) &&
           (uintptr_t)a->host.start < (uintptr_t)end_of(b->host) &&
           (uintptr_t)b->host.start < (uintptr_t)end_of(a->host);
}

static void join(const nd_bindings *bindings, nd_binding *kept, nd_binding *ended) {
    char *start = ND_MIN(kept->whole.start, ended->whole.start);
    kept->whole = (nd_span){start, (size_t)(ND_MAX(end_of(kept->whole), end_of(ended->whole)) - start)};
    EACH(binding, bindings) {
        if (binding->leader == ended)
            binding->leader = kept;
        if (binding->leader == kept)
            binding->passing = ND_PASS_HOST;
    }
}

// A join can take an argument out of its replica, and so part it from another that is still there.
static void join_overlapping(const nd_bindings *bindings) {
    for (bool has_joined = true; has_joined;) {
        has_joined = false;
        EACH(a, bindings) {
            EACH(b, bindings) {
                if (a < b && must_share(a, b)) {
                    join(bindings, a->leader, b->leader);
                    has_joined = true;
                }
            }
        }
    }
}

bool nd_bindings_plan(const nd_bindings *bindings, const nd_command *command) {
    bool is_resident = true, is_ready = true;
    for (size_t i = 0; i < bindings->count; i++) {
        const nd_argument *argument = &command->arguments[i];
        nd_binding *binding = &bindings->items[i];
        *binding = (nd_binding){.parameter = &command->range.kernel->signature->parameters[i], .leader = binding};
        if (argument->kind == ND_ARGUMENT_HOST) {
            binding->host = (nd_span){argument->pointer, argument->size};
        } else if (argument->kind == ND_ARGUMENT_MEMORY && argument->memory) {
            binding->memory = argument->memory;
            binding->host = (nd_span){argument->memory->host, argument->memory->size};
        }
        binding->whole = binding->host;
        binding->passing = choose_passing(binding, bindings->device);
        if (binding->passing == ND_PASS_RESIDENT)
            is_ready &= (binding->replica = nd_valid_replica(nd_extent_of(binding->memory), bindings->device)) != NULL;
        else if (binding->passing)
            is_resident = false;
    }
    if (!is_resident)
        join_overlapping(bindings);
    return is_resident && is_ready;
}

// Gives the kernel the binding's bytes of a buffer. Constant memory has a limit, so it must not be given more.
static cl_int show(const nd_vendor *vendor, nd_binding *binding, cl_mem buffer, size_t buffer_size, size_t offset) {
    binding->handle = buffer;
    if (!offset && (binding->parameter->space != ND_SPACE_CONSTANT || binding->host.size == buffer_size))
        return CL_SUCCESS;
    cl_int status;
    binding->handle = vendor->cl->clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                    &(cl_buffer_region){offset, binding->host.size}, &status);
    ND_DRIVER_TRY(vendor, "make a sub-buffer", status);
    binding->owns_handle = true;
    return CL_SUCCESS;
}

static cl_int prepare_from_replica(cl_device_id device, nd_binding *binding) {
    nd_vendor *vendor = nd_vendor_of(device);
    nd_extent extent = nd_extent_of(binding->memory);
    if (!binding->replica) {
        ND_TRY(nd_replica_of(extent.root, device, &binding->replica));
        ND_TRY(nd_bring(extent, device));
    }
    if (binding->passing == ND_PASS_RESIDENT)
        return show(vendor, binding, (cl_mem)binding->replica, extent.root->size, extent.start);
    nd_scratch *scratch = &binding->scratch;
    ND_TRY(nd_scratch_take(vendor, binding->host.size, scratch));
    ND_TRY(
        nd_vendor_copy(device, binding->replica, extent.start, (nd_replica *)scratch->buffer, 0, binding->host.size));
    return show(vendor, binding, scratch->buffer, scratch->size, 0);
}

static size_t offset_in_whole(const nd_binding *binding) {
    return (size_t)(binding->host.start - binding->leader->whole.start);
}

static cl_int upload_as_svm(const nd_bindings *bindings, nd_binding *leader, const nd_binding *misfit) {
    nd_vendor *vendor = nd_vendor_of(bindings->device);
    EACH(binding, bindings) {
        size_t alignment = binding->leader == leader ? binding->parameter->type->alignment : 0;
        ND_REQUIRE(!alignment || offset_in_whole(binding) % alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
                   "%s overlaps another argument at a distance that is not a multiple of its alignment, %zu bytes, "
                   "which %s needs. Pass a copy of one of them",
                   binding->parameter->name, alignment, vendor->name);
    }
    ND_REQUIRE(vendor->has_svm, CL_MISALIGNED_SUB_BUFFER_OFFSET,
               "%s overlaps another argument, which %s allows only at a multiple of %zu bytes. Pass a copy of one of "
               "them",
               misfit->parameter->name, vendor->name, vendor->alignment);
    leader->svm = vendor->cl->clSVMAlloc(vendor->context, CL_MEM_READ_WRITE, leader->whole.size, 0);
    if (!leader->svm)
        return nd_vendor_refuse(vendor, CL_MEM_OBJECT_ALLOCATION_FAILURE, "allocate shared virtual memory");
    return nd_vendor_move_svm(vendor, leader->svm, leader->whole.start, leader->whole.size);
}

static cl_int upload_whole(const nd_bindings *bindings, nd_binding *leader) {
    nd_vendor *vendor = nd_vendor_of(bindings->device);
    EACH(binding, bindings) {
        if (binding->leader == leader && offset_in_whole(binding) % vendor->alignment)
            return upload_as_svm(bindings, leader, binding);
    }
    ND_TRY(nd_scratch_take(vendor, leader->whole.size, &leader->scratch));
    return nd_vendor_move_bytes(vendor, ND_UPLOAD, leader->scratch.buffer, 0, leader->whole);
}

// Only a 1D buffer image lies in a buffer on the device too.
static bool lies_in_buffer(const nd_binding *binding) {
    return !is_image(binding) || binding->memory->type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

static cl_int prepare_from_host(const nd_bindings *bindings, nd_binding *binding) {
    nd_vendor *vendor = nd_vendor_of(bindings->device);
    nd_binding *leader = binding->leader;
    if (lies_in_buffer(binding) && !leader->scratch.buffer && !leader->svm)
        ND_TRY(upload_whole(bindings, leader));
    if (is_image(binding)) {
        ND_TRY(nd_vendor_create_image(vendor, binding->memory, binding->scratch.buffer, &binding->handle));
        binding->owns_handle = true;
        return lies_in_buffer(binding) ? CL_SUCCESS
                                       : nd_vendor_move_image(vendor, ND_UPLOAD, binding->handle, binding->memory);
    }
    if (!leader->svm)
        return show(vendor, binding, leader->scratch.buffer, leader->scratch.size, offset_in_whole(binding));
    binding->pointer = leader->svm + offset_in_whole(binding);
    return CL_SUCCESS;
}

cl_int nd_bindings_prepare(const nd_bindings *bindings) {
    EACH(binding, bindings) {
        if (binding->passing == ND_PASS_HOST && binding->memory)
            ND_TRY(nd_bring(nd_extent_of(binding->memory), NULL));
    }
    EACH(binding, bindings) {
        if (binding->passing)
            ND_TRY(binding->passing == ND_PASS_HOST ? prepare_from_host(bindings, binding)
                                                    : prepare_from_replica(bindings->device, binding));
    }
    return CL_SUCCESS;
}

static cl_int collect_to_host(nd_vendor *vendor, const nd_binding *binding) {
    if (binding->memory)
        ND_TRY(nd_claim(nd_extent_of(binding->memory), NULL));
    if (binding->pointer)
        return nd_vendor_move_svm(vendor, binding->host.start, binding->pointer, binding->host.size);
    if (!lies_in_buffer(binding))
        return nd_vendor_move_image(vendor, ND_DOWNLOAD, binding->handle, binding->memory);
    return nd_vendor_move_bytes(vendor, ND_DOWNLOAD, binding->leader->scratch.buffer, offset_in_whole(binding),
                                binding->host);
}

cl_int nd_bindings_collect(const nd_bindings *bindings) {
    cl_device_id device = bindings->device;
    EACH(binding, bindings) {
        if (!binding->passing || !is_written(binding))
            continue;
        if (binding->passing == ND_PASS_HOST) {
            ND_TRY(collect_to_host(nd_vendor_of(device), binding));
            continue;
        }
        nd_extent extent = nd_extent_of(binding->memory);
        if (binding->passing == ND_PASS_SHIFTED)
            ND_TRY(nd_vendor_copy(device, (nd_replica *)binding->scratch.buffer, 0, binding->replica, extent.start,
                                  binding->host.size));
        ND_TRY(nd_claim(extent, device));
    }
    return CL_SUCCESS;
}

void nd_bindings_distrust(const nd_bindings *bindings) {
    EACH(binding, bindings) {
        if (binding->passing && binding->memory && is_written(binding))
            nd_distrust(nd_extent_of(binding->memory), bindings->device);
    }
}

void nd_bindings_release(const nd_bindings *bindings) {
    nd_vendor *vendor = nd_vendor_of(bindings->device);
    EACH(binding, bindings) {
        if (binding->owns_handle)
            vendor->cl->clReleaseMemObject(binding->handle);
    }
    EACH(binding, bindings) {
        if (binding->scratch.buffer)
            nd_scratch_give_back(vendor, binding->scratch);
        if (binding->svm)
            vendor->cl->clSVMFree(vendor->context, binding->svm);
    }
}
