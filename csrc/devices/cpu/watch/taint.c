// Tracks which bytes of local and private memory are initialised. Reading one that is not is no mistake until the value
// is used, because correct kernels copy padding, and read ahead and discard.
#include "devices/cpu/watch/state.h"

#include <stdlib.h>
#include <string.h>

enum { SET, UNSET, TAINTED };

// A taint packs the clean bytes, then the read's source location, local id and offset in its object, and a top bit.
enum {
    LOCATION_SHIFT = 8,
    ITEM_SHIFT = LOCATION_SHIFT + ND_WATCH_LOCATION_BITS,
    OFFSET_SHIFT = ITEM_SHIFT + ND_ITEM_BITS
};

static uint64_t field(uint64_t taint, unsigned shift, unsigned next_shift) {
    return (taint & ((UINT64_C(1) << next_shift) - 1)) >> shift;
}

bool nd_begin_taints(nd_watch *watch) {
    const nd_member *member = watch->member;
    watch->scratch = (uintptr_t)member->shared.local_memory;
    watch->scratch_bytes = (uintptr_t)member->shared.private_memory + member->private_bytes - watch->scratch;
    watch->states = calloc(watch->scratch_bytes + sizeof(uint64_t), 1);
    return watch->states;
}

void nd_end_taints(nd_watch *watch) {
    free(watch->states);
    free(watch->taints);
}

// Without barriers, work-items use one share of private memory, one after another.
void nd_reset_taints(nd_watch *watch) {
    size_t private_bytes = watch->member->private_bytes;
    if (!watch->item)
        memset(watch->states, UNSET, watch->scratch_bytes);
    else if (private_bytes && watch->run->code->private_items)
        memset(watch->states + watch->scratch_bytes - private_bytes, UNSET, private_bytes);
}

static uint64_t new_taint(const nd_watch *watch, uint32_t index, uint64_t address) {
    const nd_location *location = &watch->locations[index];
    uint64_t offset =
        location->object < 0 ? 0 : nd_offset_in(watch->member, nd_object_of(watch, location, address), address);
    return UINT64_C(1) << 63 | offset << OFFSET_SHIFT | watch->item << ITEM_SHIFT | (uint64_t)index << LOCATION_SHIFT;
}

uint64_t nd_load_taint(nd_watch *watch, uint32_t location, uint64_t address) {
    uint64_t at = address - watch->scratch, taint = 0, clean = 0;
    unsigned size = watch->locations[location].size;
    if (at >= watch->scratch_bytes || size > watch->scratch_bytes - at)
        return 0;
    for (unsigned byte = 0; byte < size; byte++) {
        if (watch->states[at + byte] == SET)
            clean |= 1U << byte;
        else if (!taint)
            taint = watch->states[at + byte] == UNSET ? new_taint(watch, location, address) : watch->taints[at + byte];
    }
    return taint ? taint | clean : 0;
}

void nd_store_taint(nd_watch *watch, uint32_t location, uint64_t address, uint64_t taint) {
    uint64_t at = address - watch->scratch;
    unsigned size = watch->locations[location].size;
    if (at >= watch->scratch_bytes || size > watch->scratch_bytes - at) {
        if (taint && !watch->is_copying)
            nd_use_taint(watch, location, taint);
        return;
    }
    if (taint && !watch->taints && !(watch->taints = calloc(watch->scratch_bytes, sizeof *watch->taints))) {
        nd_run_out_of_memory(watch);
        return;
    }
    for (unsigned byte = 0; byte < size; byte++) {
        bool is_clean = !taint || taint >> byte & 1;
        watch->states[at + byte] = is_clean ? SET : TAINTED;
        if (!is_clean)
            watch->taints[at + byte] = taint & ~(uint64_t)ND_TAINT_CLEAN_BYTES;
    }
}

void nd_use_taint(nd_watch *watch, uint32_t location, uint64_t taint) {
    if (watch->finding.kind)
        return;
    const nd_location *read = &watch->locations[field(taint, LOCATION_SHIFT, ITEM_SHIFT)];
    nd_report(watch, (nd_fault_record){ND_FAULT_UNINITIALISED,
                                       nd_global_id_of(watch, watch->group, field(taint, ITEM_SHIFT, OFFSET_SHIFT)),
                                       read, read->object < 0 ? NULL : nd_object_of(watch, read, 0),
                                       field(taint, OFFSET_SHIFT, 63), .other_location = &watch->locations[location]});
}
