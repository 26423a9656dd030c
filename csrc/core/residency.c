#include "core/residency.h"

#include "base/numbers.h"
#include "core/lock.h"

#include <stdlib.h>
#include <string.h>

// This has a bit for each location, and the host's is the lowest.
typedef uint32_t holders;

#define HOST ((holders)1)
#define EVERYWHERE (~(holders)0)

// A stretch starts where the one before it ends.
typedef struct {
    size_t end;
    holders holders;
} stretch;

// A root has no residency until that is first needed. It changes under the lock.
struct nd_residency {
    stretch *stretches; // They cover the root, and neighbours have different holders.
    size_t count, capacity;
    struct {
        cl_device_id device;
        nd_replica *_Atomic replica;
    } copies[ND_MAX_LOCATIONS];
};

// Each is held while bytes move to or from its device, so that a second thread finds them moved and does not overwrite
// them.
static pthread_mutex_t moving[ND_MAX_LOCATIONS];

static void reset_mutexes(void) {
    for (size_t i = 0; i < ND_COUNT(moving); i++)
        pthread_mutex_init(&moving[i], NULL);
}

__attribute__((constructor)) static void prepare(void) {
    reset_mutexes();
    pthread_atfork(NULL, NULL, reset_mutexes);
}

static holders bit_of(cl_device_id device) {
    return device ? HOST << device->location : HOST;
}

nd_extent nd_extent_within(cl_mem memory, size_t offset, size_t size) {
    cl_mem root = memory->root;
    if (root->type != CL_MEM_OBJECT_BUFFER)
        return (nd_extent){root, 0, root->size};
    size_t start = (size_t)(memory->host - root->host) + offset;
    return (nd_extent){root, start, start + size};
}

bool nd_may_reside(cl_mem memory, cl_device_id device) {
    cl_mem root = memory->root;
    return !root->exposures && !root->is_svm && root->size <= device->limits->max_allocation;
}

static cl_int track(cl_mem root) {
    if (root->residency)
        return CL_SUCCESS;
    nd_residency *made = calloc(1, sizeof *made);
    stretch *whole = malloc(sizeof *whole);
    bool has_memory = made && whole;
    if (has_memory) {
        *whole = (stretch){root->size, root->starts_blank ? EVERYWHERE : HOST};
        made->stretches = whole;
        made->count = made->capacity = 1;
    }
    if (!has_memory || !atomic_compare_exchange_strong(&root->residency, &(nd_residency *){NULL}, made)) {
        free(whole);
        free(made);
    }
    ND_REQUIRE_MEMORY(has_memory);
    return CL_SUCCESS;
}

void nd_residency_destroy(cl_mem root) {
    nd_residency *residency = root->residency;
    for (size_t i = 0; i < ND_MAX_LOCATIONS; i++)
        if (residency->copies[i].replica)
            residency->copies[i].device->remote->release(residency->copies[i].device, residency->copies[i].replica);
    free(residency->stretches);
    free(residency);
}

static size_t start_of(const nd_residency *residency, size_t index) {
    return index ? residency->stretches[index - 1].end : 0;
}

// Returns the index of the stretch that holds this byte, or the count for the root's end.
static size_t find(const nd_residency *residency, size_t offset) {
    size_t low = 0, high = residency->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (residency->stretches[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

#define EACH_STRETCH(i, residency, extent)                                                                             \
    for (size_t i = find(residency, (extent).start); i < (residency)->count && start_of(residency, i) < (extent).end;  \
         i++)

// The caller has reserved space for one more stretch.
static void cut(nd_residency *residency, size_t offset) {
    size_t index = find(residency, offset);
    if (start_of(residency, index) == offset)
        return;
    stretch *at = &residency->stretches[index];
    memmove(at + 1, at, (residency->count++ - index) * sizeof *at);
    at->end = offset;
}

static void merge(nd_residency *residency) {
    size_t last = 0;
    for (size_t i = 1; i < residency->count; i++) {
        last += residency->stretches[i].holders != residency->stretches[last].holders;
        residency->stretches[last] = residency->stretches[i];
    }
    residency->count = last + 1;
}

static bool reserve(nd_residency *residency, size_t count) {
    if (count <= residency->capacity)
        return true;
    stretch *larger = reallocarray(residency->stretches, 2 * count, sizeof *larger);
    if (larger) {
        residency->stretches = larger;
        residency->capacity = 2 * count;
    }
    return larger;
}

static cl_int mark(nd_extent extent, holders kept, holders added) {
    nd_residency *residency = extent.root->residency;
    nd_lock();
    bool has_capacity = reserve(residency, residency->count + 2);
    if (has_capacity) {
        cut(residency, extent.start);
        cut(residency, extent.end);
        EACH_STRETCH(i, residency, extent) {
            residency->stretches[i].holders = (residency->stretches[i].holders & kept) | added;
        }
        merge(residency);
    }
    nd_unlock();
    ND_REQUIRE_MEMORY(has_capacity);
    return CL_SUCCESS;
}

cl_int nd_claim(nd_extent extent, cl_device_id device) {
    if (extent.start == extent.end || (!device && !extent.root->residency && !extent.root->starts_blank))
        return CL_SUCCESS;
    ND_TRY(track(extent.root));
    return mark(extent, 0, bit_of(device));
}

// This may forget more than the extent, which only costs an upload, and so it never needs memory.
void nd_distrust(nd_extent extent, cl_device_id device) {
    nd_residency *residency = extent.root->residency;
    if (!residency)
        return;
    nd_lock();
    EACH_STRETCH(i, residency, extent) {
        if (residency->stretches[i].holders & HOST)
            residency->stretches[i].holders &= device ? ~bit_of(device) : HOST;
    }
    merge(residency);
    nd_unlock();
}

// Narrows the extent to its first stretch that `wanted` lacks, and returns who holds that, or 0 if there is none.
static holders first_gap(nd_extent *extent, holders wanted) {
    const nd_residency *residency = extent->root->residency;
    holders found = 0;
    nd_lock();
    EACH_STRETCH(i, residency, *extent) {
        const stretch *each = &residency->stretches[i];
        if (extent->start < extent->end && !(each->holders & wanted)) {
            *extent = (nd_extent){extent->root, ND_MAX(extent->start, start_of(residency, i)),
                                  ND_MIN(extent->end, each->end)};
            found = each->holders;
            break;
        }
    }
    nd_unlock();
    return found;
}

// Bytes that nothing has written count as valid everywhere, so a device's new copy must read as zero too.
static cl_int make_replica(cl_mem root, cl_device_id device, nd_replica **made) {
    bool has_blanks = false;
    nd_lock();
    for (size_t i = 0; i < root->residency->count; i++)
        has_blanks |= root->residency->stretches[i].holders & bit_of(device);
    nd_unlock();
    ND_TRY(device->remote->allocate(device, root, made));
    if (!has_blanks || root->flags & ND_MEM_UNCLEARED)
        return CL_SUCCESS;
    cl_uint4 zeros = {0};
    nd_argument pattern = {ND_ARGUMENT_VALUE, .pointer = &zeros,
                           .size = ND_MIN(root->size & -root->size, sizeof zeros)};
    cl_int status = device->remote->fill(device, *made, 0, root->size, &pattern);
    if (status != CL_SUCCESS)
        device->remote->release(device, *made);
    return status;
}

cl_int nd_replica_of(cl_mem root, cl_device_id device, nd_replica **replica) {
    ND_TRY(track(root));
    nd_residency *residency = root->residency;
    if ((*replica = residency->copies[device->location].replica))
        return CL_SUCCESS;
    nd_replica *made;
    ND_TRY(make_replica(root, device, &made));
    nd_lock();
    if (!residency->copies[device->location].replica) {
        residency->copies[device->location].device = device;
        residency->copies[device->location].replica = made;
    }
    *replica = residency->copies[device->location].replica;
    nd_unlock();
    if (*replica != made)
        device->remote->release(device, made);
    return CL_SUCCESS;
}

nd_replica *nd_valid_replica(nd_extent extent, cl_device_id device) {
    const nd_residency *residency = extent.root->residency;
    return residency && !first_gap(&extent, bit_of(device)) ? residency->copies[device->location].replica : NULL;
}

static cl_device_id one_of(holders devices, cl_mem root) {
    return root->residency->copies[__builtin_ctz(devices)].device;
}

cl_device_id nd_sole_holder(nd_extent extent) {
    nd_extent gap = extent;
    holders found = extent.root->residency ? first_gap(&gap, HOST) : 0;
    return found && gap.start == extent.start && gap.end == extent.end ? one_of(found, extent.root) : NULL;
}

// Moves bytes between the host and a device, if that is still needed once no other thread is doing the same.
static cl_int move(nd_extent extent, cl_device_id device, bool uploads) {
    nd_replica *replica;
    ND_TRY(nd_replica_of(extent.root, device, &replica));
    holders source = uploads ? HOST : bit_of(device), target = uploads ? bit_of(device) : HOST;
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&moving[device->location]);
    if (first_gap(&extent, target) & source) {
        nd_span host = {extent.root->host + extent.start, extent.end - extent.start};
        status = (uploads ? device->remote->upload : device->remote->download)(device, extent.root, replica,
                                                                               extent.start, host);
        if (status == CL_SUCCESS)
            status = mark(extent, EVERYWHERE, target);
    }
    pthread_mutex_unlock(&moving[device->location]);
    return status;
}

cl_int nd_bring(nd_extent extent, cl_device_id device) {
    if (!device && !extent.root->residency)
        return CL_SUCCESS;
    ND_TRY(track(extent.root));
    for (;;) {
        nd_extent gap = extent;
        holders found = first_gap(&gap, bit_of(device));
        if (!found)
            return CL_SUCCESS;
        // From one device to another, bytes go through the host.
        ND_TRY(found & HOST ? move(gap, device, true) : move(gap, one_of(found, extent.root), false));
    }
}

cl_int nd_use_on_host(nd_extent extent, bool reads, bool writes) {
    if (reads)
        ND_TRY(nd_bring(extent, NULL));
    return writes ? nd_claim(extent, NULL) : CL_SUCCESS;
}
