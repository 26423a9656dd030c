// Finds two accesses to one place, at least one a write, that nothing puts in order.
//
// A clock ticks at whatever orders accesses: a group's start, a barrier, an atomic write. Each place remembers a stamp
// for a write, a read and an atomic access. Groups run one after another, as do a group's work-items between barriers,
// so of several reads that are in no order the earliest conflicts with whatever the others do.
#include "devices/cpu/watch/state.h"

#include "base/numbers.h"
#include "devices/cpu/run/slots.h"

#include <stdlib.h>
#include <string.h>

// A stamp packs the source location, the local id and the time of an access. Zero stands for no access.
enum { TIME_SHIFT = ND_WATCH_LOCATION_BITS + ND_ITEM_BITS, SUB_GROUPS = ND_MAX_GROUP_SIZE / ND_SUB_GROUP_SIZE };

typedef struct {
    uint64_t write, read, atomic;
} cell;

// A region is memory that may be written. Its cells are as large as the accesses so far allow.
typedef struct {
    uint64_t start, size;
    bool is_written, is_local;
    unsigned shift;
    cell *cells;
} region;

typedef struct {
    uint64_t id, started, released;
} group_times;

typedef struct nd_races {
    region *regions, **latest; // `latest` has the region that each source location last accessed.
    size_t region_count;
    group_times *groups; // They are listed in the order in which they ran.
    size_t group_count, group_capacity;

    uint64_t now, group_started, phase_started;
    // Some work-item of the group last acquired at these times: before the last barrier, and at all.
    uint64_t group_acquired, latest_acquired;
    uint64_t acquired[ND_MAX_GROUP_SIZE], released[ND_MAX_GROUP_SIZE];
    uint64_t sub_group_met[SUB_GROUPS]; // The whole sub-group last met at a barrier then.
    // After barriers of some lanes only, each work-item is ordered after each lane up to this time.
    uint64_t met[ND_MAX_GROUP_SIZE][ND_SUB_GROUP_SIZE];
} nd_races;

static int by_start(const void *first, const void *second) {
    const region *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static void add_region(nd_races *races, region added) {
    if (added.size)
        races->regions[races->region_count++] = added;
}

// Arguments that overlap share their cells.
static void merge_regions(nd_races *races) {
    qsort(races->regions, races->region_count, sizeof *races->regions, by_start);
    size_t count = 0;
    for (size_t i = 0; i < races->region_count; i++) {
        region *next = &races->regions[i], *last = count ? &races->regions[count - 1] : NULL;
        if (last && next->start - last->start < last->size) {
            last->size = ND_MAX(last->size, next->start + next->size - last->start);
            last->is_written |= next->is_written;
        } else {
            races->regions[count++] = *next;
        }
    }
    races->region_count = count;
}

bool nd_begin_races(nd_watch *watch) {
    const nd_run *run = watch->run;
    const nd_signature *signature = run->kernel->signature;
    nd_races *races = watch->races = calloc(1, sizeof *races);
    if (!races)
        return false;
    races->regions = calloc(signature->parameter_count + run->launch->indirect_count + 2, sizeof(region));
    races->latest = (region **)calloc(run->code->locations.count + 1, sizeof *races->latest);
    if (!races->regions || !races->latest)
        return false;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const nd_parameter *parameter = &signature->parameters[i];
        const uint64_t *slots = &run->slots[run->kernel->first_slot[i]];
        if (nd_is_in_global_memory(parameter))
            add_region(races,
                       (region){slots[ND_POINTER_BASE], slots[ND_POINTER_SIZE], .is_written = parameter->is_written});
    }
    for (size_t i = 0; i < run->launch->indirect_count; i++)
        add_region(races, (region){(uintptr_t)run->launch->indirect[i].address, run->launch->indirect[i].size,
                                   .is_written = true});
    add_region(races, (region){run->slots[ND_SLOT_DATA], run->kernel->module->data_size, .is_written = true});
    add_region(races, (region){(uintptr_t)watch->member->shared.local_memory, watch->member->local_bytes,
                               .is_written = true, .is_local = true});
    merge_regions(races);
    return true;
}

void nd_end_races(nd_watch *watch) {
    nd_races *races = watch->races;
    if (!races)
        return;
    for (size_t i = 0; i < races->region_count; i++)
        free(races->regions[i].cells);
    free(races->regions);
    free((void *)races->latest);
    free(races->groups);
    free(races);
}

static uint64_t tick(nd_watch *watch) {
    if (++watch->races->now >> (64 - TIME_SHIFT))
        nd_run_out_of_memory(watch);
    return watch->races->now;
}

bool nd_order_group(nd_watch *watch) {
    nd_races *races = watch->races;
    if (races->group_count == races->group_capacity) {
        size_t capacity = 2 * races->group_capacity + 64;
        group_times *larger = realloc(races->groups, capacity * sizeof *larger);
        if (!larger)
            return false;
        races->groups = larger;
        races->group_capacity = capacity;
    }
    races->group_started = races->phase_started = tick(watch);
    races->groups[races->group_count++] = (group_times){watch->group, races->now, 0};
    if (races->latest_acquired)
        memset(races->acquired, 0, sizeof races->acquired);
    races->group_acquired = races->latest_acquired = 0;
    return true;
}

void nd_order_phase(nd_watch *watch) {
    watch->races->phase_started = tick(watch);
    watch->races->group_acquired = watch->races->latest_acquired;
}

void nd_order_lanes(nd_watch *watch, uint32_t lanes) {
    nd_races *races = watch->races;
    uint64_t now = tick(watch), changed[ND_SUB_GROUP_SIZE] = {0}, acquired = 0;
    size_t first = watch->item - watch->item % ND_SUB_GROUP_SIZE;
    for (size_t lane = 0; races->latest_acquired && lane < ND_SUB_GROUP_SIZE; lane++)
        acquired = lanes >> lane & 1 ? ND_MAX(acquired, races->acquired[first + lane]) : acquired;
    for (size_t lane = 0; acquired && lane < ND_SUB_GROUP_SIZE; lane++)
        races->acquired[first + lane] = lanes >> lane & 1 ? acquired : races->acquired[first + lane];
    if (lanes == UINT32_MAX) {
        races->sub_group_met[first / ND_SUB_GROUP_SIZE] = now;
        return;
    }
    for (size_t lane = 0; lane < ND_SUB_GROUP_SIZE; lane++)
        for (size_t other = 0; lanes >> lane & 1 && other < ND_SUB_GROUP_SIZE; other++)
            changed[other] = lanes >> other & 1 ? now : ND_MAX(changed[other], races->met[first + lane][other]);
    for (size_t lane = 0; lane < ND_SUB_GROUP_SIZE; lane++)
        if (lanes >> lane & 1)
            memcpy(races->met[first + lane], changed, sizeof changed);
}

static uint64_t item_of(uint64_t stamp) {
    return stamp >> ND_WATCH_LOCATION_BITS & ((1 << ND_ITEM_BITS) - 1);
}

static const nd_location *location_of(const nd_watch *watch, uint64_t stamp) {
    return &watch->locations[stamp & ((1 << ND_WATCH_LOCATION_BITS) - 1)];
}

static const group_times *group_of(const nd_races *races, uint64_t stamp) {
    size_t low = 0, high = races->group_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(races->groups[middle].started <= stamp >> TIME_SHIFT ? &low : &high) = middle;
    }
    return &races->groups[low];
}

// Returns whether a lock or a flag orders the accesses: the other side made an atomic write after its access, and this
// side then looked at an atomic. Whether that was the same atomic is not tracked.
static bool was_handed_over(const nd_watch *watch, uint64_t stamp) {
    const nd_races *races = watch->races;
    uint64_t time = stamp >> TIME_SHIFT, acquired = ND_MAX(races->acquired[watch->item], races->group_acquired);
    return acquired > time &&
           (time >= races->group_started ? races->released[item_of(stamp)] : group_of(races, stamp)->released) > time;
}

// Returns whether the stamped access is sure to come before what the running work-item does now.
static inline bool is_past(const nd_watch *watch, const region *where, uint64_t stamp) {
    const nd_races *races = watch->races;
    uint64_t time = stamp >> TIME_SHIFT, item = item_of(stamp), sub_group = item / ND_SUB_GROUP_SIZE;
    if (time < races->group_started) {
        if (!stamp || where->is_local)
            return true;
    } else if (time < races->phase_started || item == watch->item ||
               (sub_group == watch->item / ND_SUB_GROUP_SIZE &&
                (time < races->sub_group_met[sub_group] || time < races->met[watch->item][item % ND_SUB_GROUP_SIZE]))) {
        return true;
    }
    return races->latest_acquired && was_handed_over(watch, stamp);
}

// Returns the stamp that this access conflicts with, or zero.
static inline uint64_t visit(const nd_watch *watch, const region *where, cell *place, const nd_location *location,
                             uint64_t stamp, bool is_silent) {
    if (!is_past(watch, where, place->write)) {
        if (!is_silent || location->is_atomic)
            return place->write;
        // Work-items may all write one value, and each may then read it.
        place->write = stamp;
        return 0;
    }
    if (location->writes && !is_past(watch, where, place->read))
        return place->read;
    bool follows_atomic = is_past(watch, where, place->atomic);
    if (location->is_atomic) {
        if (follows_atomic || (location->writes && !location_of(watch, place->atomic)->writes))
            place->atomic = stamp;
    } else if (!follows_atomic && (location->writes || location_of(watch, place->atomic)->writes)) {
        return place->atomic;
    } else if (location->writes) {
        place->write = stamp;
    } else if (is_past(watch, where, place->read)) {
        place->read = stamp;
    }
    return 0;
}

static region *find_region(nd_races *races, uint32_t location, uint64_t address) {
    region *latest = races->latest[location];
    if (latest && address - latest->start < latest->size)
        return latest;
    for (size_t i = 0; i < races->region_count; i++)
        if (address - races->regions[i].start < races->regions[i].size)
            return races->latest[location] = &races->regions[i];
    return NULL;
}

static bool refine(region *where, unsigned shift) {
    size_t count = (where->size >> shift) + 1;
    cell *cells = calloc(count, sizeof *cells);
    if (!cells)
        return false;
    for (size_t i = 0; where->cells && i < count; i++) {
        const cell *old = &where->cells[i >> (where->shift - shift)];
        if (old->write | old->read | old->atomic) // The other cells need not be paged in.
            cells[i] = *old;
    }
    free(where->cells);
    where->cells = cells;
    where->shift = shift;
    return true;
}

static void report(nd_watch *watch, const nd_location *location, uint64_t address, uint64_t other) {
    const nd_memory_object *object = nd_object_of(watch, location, address);
    uint64_t other_group = group_of(watch->races, other)->id;
    nd_report(watch, (nd_fault_record){ND_FAULT_RACE, nd_global_id_of(watch, watch->group, watch->item), location,
                                       object, object ? nd_offset_in(watch->member, object, address) : 0, address,
                                       nd_global_id_of(watch, other_group, item_of(other)), location_of(watch, other),
                                       .is_between_groups = other_group != watch->group});
}

static void synchronise(nd_watch *watch, const nd_location *location) {
    nd_races *races = watch->races;
    if (location->acquires)
        races->acquired[watch->item] = races->latest_acquired = races->now;
    if (location->writes)
        races->released[watch->item] = races->groups[races->group_count - 1].released = tick(watch);
}

void nd_check_for_race(nd_watch *watch, uint32_t index, uint64_t address, bool is_silent) {
    const nd_location *location = &watch->locations[index];
    region *where = find_region(watch->races, index, address);
    if (!where || !where->is_written || location->size > where->size - (address - where->start))
        return;
    uint64_t offset = address - where->start;
    unsigned shift = (unsigned)__builtin_ctzll(offset | location->size);
    if ((!where->cells || shift < where->shift) && !refine(where, shift)) {
        nd_run_out_of_memory(watch);
        return;
    }
    uint64_t stamp = watch->races->now << TIME_SHIFT | watch->item << ND_WATCH_LOCATION_BITS | index;
    for (uint64_t i = offset >> where->shift; i < (offset + location->size) >> where->shift; i++) {
        uint64_t other = visit(watch, where, &where->cells[i], location, stamp, is_silent);
        if (other) {
            report(watch, location, address, other);
            break;
        }
    }
    if (location->is_atomic)
        synchronise(watch, location);
}
