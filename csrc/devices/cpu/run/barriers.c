// Picks who goes on next in a group whose work-items may wait at different barriers; see `enum nd_barrier_kind`.
//
// Each sub-group passes the earliest of its barriers that has all it waits for. If none can, the work-items that have
// yielded run again. If there are none of those either, all who are left must be at one barrier of the whole group.
#include "devices/cpu/run/run.h"

#include "base/numbers.h"

// A set of lanes has a bit for each.
typedef struct {
    const nd_location *barriers;
    const uint32_t *awaited; // Each lane has its barrier's number, or 0 if it has finished.
    const uint32_t *masks;
    unsigned size;
} sub_group;

typedef struct {
    uint32_t barrier, lanes; // Some of the lanes may wait at other barriers.
} release;

#define FOUR_BITS(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)

static uint32_t lanes_holding(const uint32_t *words, unsigned count, uint32_t value) {
    // This is a table because the baseline instruction set cannot shift each lane by its own count.
    static const uint32_t bits[ND_SUB_GROUP_SIZE] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                                     FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};
    uint32_t lanes = 0;
#pragma omp simd reduction(| : lanes)
    for (unsigned lane = 0; lane < count; lane++)
        lanes |= bits[lane] & -(uint32_t)(words[lane] == value);
    return lanes;
}

// A census lists a sub-group's lanes by barrier, in the order of the barriers' numbers.
typedef struct {
    release at[ND_SUB_GROUP_SIZE];
    unsigned count;
    uint32_t live, yielded;
    uint32_t first_held; // Barriers from this number on lie ahead of a lane that has yielded.
} census;

static const nd_location *location_of(const sub_group *s, uint32_t barrier) {
    return &s->barriers[barrier - 1];
}

static void take_census(const sub_group *s, census *c) {
    c->count = c->live = c->yielded = 0;
    c->first_held = UINT32_MAX;
    for (uint32_t rest = UINT32_MAX >> (ND_SUB_GROUP_SIZE - s->size); rest;) {
        uint32_t barrier = s->awaited[__builtin_ctz(rest)], lanes = lanes_holding(s->awaited, s->size, barrier);
        rest &= ~lanes;
        if (!barrier)
            continue;
        unsigned i = c->count++;
        for (; i && c->at[i - 1].barrier > barrier; i--)
            c->at[i] = c->at[i - 1];
        c->at[i] = (release){barrier, lanes};
        c->live |= lanes;
        if (location_of(s, barrier)->barrier == ND_BARRIER_YIELD) {
            c->yielded |= lanes;
            c->first_held = ND_MIN(c->first_held, location_of(s, barrier)->barriers_before + 1);
        }
    }
}

// Returns the lanes at this masked barrier that have all their partners, together with those partners.
static uint32_t find_partners(const sub_group *s, const census *c, release here) {
    if (here.lanes == c->live)
        return here.lanes;
    uint32_t at_same_kind = 0, complete = 0;
    for (unsigned i = 0; i < c->count; i++)
        if (location_of(s, c->at[i].barrier)->barrier == location_of(s, here.barrier)->barrier)
            at_same_kind |= c->at[i].lanes;
    for (uint32_t rest = here.lanes; rest;) {
        uint32_t mask = s->masks[__builtin_ctz(rest)], partners = at_same_kind & lanes_holding(s->masks, s->size, mask);
        complete |= mask & c->live & ~partners ? 0 : partners;
        rest &= ~partners;
    }
    return complete;
}

// The result has no lanes if none can pass a barrier of the sub-group.
static release find_release(const sub_group *s, const census *c) {
    release incomplete = {0};
    for (const release *here = c->at; here < c->at + c->count; here++) {
        unsigned kind = location_of(s, here->barrier)->barrier;
        if (kind == ND_BARRIER_ACTIVE || (kind == ND_BARRIER_CONVERGED && here->barrier < c->first_held))
            return *here;
        uint32_t partners = kind >= ND_BARRIER_MASKED ? find_partners(s, c, *here) : 0;
        if (partners)
            return (release){here->barrier, partners};
        if (kind >= ND_BARRIER_MASKED && !incomplete.lanes)
            incomplete = *here;
    }
    // Programs often name lanes that never come, and GPUs mostly let them get away with it.
    return c->yielded ? (release){0} : incomplete;
}

static uint64_t item_in_group(const nd_member *member, uint64_t local_id) {
    uint64_t id[3];
    for (int d = 0; d < 3; d++) {
        id[d] = member->shared.first_item[d] + local_id % member->shared.local_size[d];
        local_id /= member->shared.local_size[d];
    }
    return nd_linear_id(member->run, id);
}

static uint32_t pass_group_barrier(nd_member *member, const nd_location *barriers, const uint32_t *awaited,
                                   uint64_t count) {
    uint64_t first = 0;
    while (first < count && !awaited[first])
        first++;
    for (uint64_t other = first; other < count; other++)
        if (awaited[other] && awaited[other] != awaited[first]) {
            nd_note_failure(member,
                            (nd_fault_record){ND_FAULT_BARRIER, item_in_group(member, first),
                                              &barriers[awaited[first] - 1], .other_item = item_in_group(member, other),
                                              .other_location = &barriers[awaited[other] - 1]});
            return 0;
        }
    return first < count ? awaited[first] : 0;
}

// Lanes that passed together in different branches each run before anyone passes another barrier.
static uint32_t resume_released(nd_member *member, const uint32_t *awaited, unsigned sub_group_count) {
    uint32_t barrier = 0;
    for (unsigned i = 0; i < sub_group_count && !barrier; i++)
        if (member->released[i])
            barrier = awaited[i * ND_SUB_GROUP_SIZE + (unsigned)__builtin_ctz(member->released[i])];
    for (unsigned i = 0; barrier && i < sub_group_count; i++) {
        uint32_t lanes = 0;
        ND_EACH_LANE (lane, member->released[i])
            lanes |= (uint32_t)(awaited[(uint64_t)i * ND_SUB_GROUP_SIZE + lane] == barrier) << lane;
        member->shared.resumed[i] = lanes;
        member->released[i] &= ~lanes;
    }
    return barrier;
}

uint32_t nd_pick_barrier(nd_member *member, const nd_location *barriers, const uint32_t *awaited,
                         const uint32_t *masks) {
    nd_worker *worker = &member->shared;
    unsigned count = (unsigned)(worker->local_size[0] * worker->local_size[1] * worker->local_size[2]);
    unsigned sub_group_count = ND_DIVIDE_UP(count, ND_SUB_GROUP_SIZE);
    uint32_t earliest = resume_released(member, awaited, sub_group_count), yield = 0;
    if (earliest)
        return earliest;

    uint32_t chosen[ND_COUNT(worker->resumed)], live[ND_COUNT(worker->resumed)];
    for (unsigned i = 0, first = 0; i < sub_group_count; i++, first += ND_SUB_GROUP_SIZE) {
        sub_group s = {barriers, awaited + first, masks + first, ND_MIN(count - first, ND_SUB_GROUP_SIZE)};
        census c;
        take_census(&s, &c);
        release found = find_release(&s, &c);
        chosen[i] = found.barrier;
        live[i] = c.live;
        worker->arrived[i] = found.lanes;
        worker->resumed[i] = 0;
        for (unsigned j = 0; j < c.count; j++)
            worker->resumed[i] |= c.at[j].barrier == found.barrier ? c.at[j].lanes & found.lanes : 0;
        earliest = ND_MIN(earliest - 1, found.barrier - 1) + 1;
        yield = c.yielded ? c.at[c.count - 1].barrier : yield;
    }
    for (unsigned i = 0; i < sub_group_count; i++) {
        worker->resumed[i] = !earliest ? live[i] : chosen[i] == earliest ? worker->resumed[i] : 0;
        member->released[i] = chosen[i] == earliest ? worker->arrived[i] & ~worker->resumed[i] : 0;
    }
    return earliest ? earliest : yield ? yield : pass_group_barrier(member, barriers, awaited, count);
}
