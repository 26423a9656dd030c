// Plans are ranked by a rough estimate. The device times the first few, which is safe since all give the same bits.
#include "compiler/vectorise/plan.h"

#include "compiler/analysis/streaming.h"
#include "compiler/targets/target.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_CHOICES = 16, LONG_KERNEL = 400, HUGE_KERNEL = 4000 }; // instructions
enum { DRAFT_SIZE = 600 }; // This bounds a draft's instructions times its parts, which compile time follows.
enum { WIDE_STRIDE = 32 };

enum { GATHER_WORTH = 4 }; // other instructions that it takes to make up for one in a half-empty vector

enum { ASSUMES_NOTHING = 1, STREAMS = 2, GOES_DOWN = 4 }; // traits of a choice

typedef struct {
    unsigned dimension, row_dimension, part_lanes, parts, rows;
    unsigned traits;
    const char *name;
} choice;

typedef struct {
    double cost;                              // of memory accesses, for each lane
    double by_size[9];                        // of varying arithmetic, by the bytes of its type
    double ragged_gathers, ragged_arithmetic; // in loops that lanes leave at different times
    unsigned carried;                         // the most varying values that an innermost loop carries round
    bool has_gathers, has_wide_strides, moves_bytes, loops_touch_memory;
    bool crowds_the_cache; // in a loop, the lanes' addresses all fall in one of its sets
    bool shares_loads_between_rows;
    bool runs_down; // some access is contiguous only along the rows' dimension
} estimate;

typedef struct {
    nd_compilation *c;
    const nd_regions *regions;
    uint64_t extent[3]; // UINT64_MAX if unknown
    size_t instructions;
    bool has_loops, can_stream;
    choice choices[MOST_CHOICES];
    unsigned count;
} planner;

static double weight_of(const nd_block *block) {
    double weight = 1;
    for (const nd_block *loop = block->loop; loop; loop = loop->outer)
        weight *= 16;
    return weight;
}

static void find_extents(planner *p) {
    const nd_compilation *c = p->c;
    for (unsigned d = 0; d < 3; d++) {
        size_t slot = (c->is_flat ? ND_QUERY_GLOBAL_SIZE : ND_QUERY_ENQUEUED_LOCAL_SIZE) + d;
        if (!nd_fixed_slot(c, slot, &p->extent[d]))
            p->extent[d] = d && c->request->slots[slot] == 1 ? 1 : UINT64_MAX;
    }
}

// Work-items' shares of private memory lie at constant distances only along dimension 0, unless the group is fixed.
static bool can_choose_dimension(const planner *p) {
    return !p->c->has_barriers || nd_has_fixed_groups(p->c);
}

static unsigned other_dimension(const planner *p, unsigned dimension) {
    unsigned first = dimension == 0, second = 3 - dimension - first;
    return p->extent[first] > 1 || p->extent[second] == 1 ? first : second;
}

// The widest power of two that wastes little at the end of a row.
static unsigned fit(uint64_t extent, unsigned wanted, unsigned least) {
    while (wanted > extent || (wanted > least && extent % wanted > extent / 8))
        wanted /= 2;
    return wanted;
}

static nd_tile fast_tile(const planner *p, choice chosen, const uint64_t *extent) {
    unsigned lanes = ND_MIN(chosen.part_lanes * chosen.parts, ND_MAX_LANES);
    nd_tile tile = {chosen.dimension, chosen.row_dimension, 0, 1, 0};
    tile.columns = fit(extent[tile.dimension], ND_MAX(lanes / chosen.rows, 1), chosen.part_lanes);
    if (extent[tile.row_dimension] != UINT64_MAX && can_choose_dimension(p))
        tile.rows = fit(extent[tile.row_dimension], lanes / tile.columns, 1);
    tile.part_lanes = ND_MIN(chosen.part_lanes, tile.columns * tile.rows);
    return tile;
}

static nd_tile general_tile(choice chosen, unsigned most_columns) {
    unsigned lanes = ND_MIN(chosen.part_lanes, most_columns);
    return (nd_tile){chosen.dimension, chosen.row_dimension, lanes, 1, lanes};
}

static void estimate_access(const nd_shapes *shapes, LLVMValueRef access, double weight, estimate *sum) {
    const nd_shape *displacement = nd_shape_of(shapes, LLVMGetOperand(access, ND_ACCESS_DISPLACEMENT));
    int64_t size = nd_bits(nd_access_type(access)) / 8, step = displacement->offsets[1];
    unsigned columns = shapes->tile.columns;
    bool is_regular = nd_address_kind(shapes, access) != ND_VARYING;
    double lane_cost = !is_regular || step > 4 * size || step < -4 * size ? 1 : step == size || !step ? 0.1 : 0.4;
    sum->cost += weight * lane_cost * (nd_is_kind(access, LLVMVoidTypeKind) ? 2 : 1);
    sum->has_gathers |= !is_regular;
    sum->moves_bytes |= size == 1;
    sum->has_wide_strides |= is_regular && llabs(step) >= WIDE_STRIDE && nd_is_kind(access, LLVMVoidTypeKind);
    sum->loops_touch_memory |= weight > 1;
    sum->crowds_the_cache |= weight > 1 && is_regular && step && step % nd_host_target()->costs.conflicting_stride == 0;
    sum->runs_down |= is_regular && lane_cost == 1 && shapes->tile.rows > 1 && displacement->offsets[columns] == size;
    sum->shares_loads_between_rows |= is_regular && step && shapes->tile.rows > 1 && !displacement->offsets[columns];
}

static void estimate_block(planner *p, const nd_shapes *shapes, const nd_block *block, estimate *sum) {
    nd_access access;
    p->has_loops |= block->loop != NULL;
    unsigned carried = 0;
    ND_EACH_INSTRUCTION (phi, block->ref)
        carried += LLVMIsAPHINode(phi) && nd_shape_of(shapes, phi)->kind == ND_VARYING;
    if (block->loop == block && nd_is_innermost(shapes->flow, block))
        sum->carried = ND_MAX(sum->carried, carried);
    ND_EACH_INSTRUCTION (instruction, block->ref) {
        p->instructions++;
        if (block->loop && block->loop->latch->diverges && nd_is_access(instruction, &access))
            sum->ragged_gathers +=
                weight_of(block) * (access.kind <= ND_STORE && nd_address_kind(shapes, instruction) == ND_VARYING);
        else if (block->loop && block->loop->latch->diverges && !LLVMIsAPHINode(instruction) &&
                 LLVMTypeOf(instruction) != p->c->i64)
            sum->ragged_arithmetic += weight_of(block);
        p->can_stream |= nd_is_worth_streaming(p->c, instruction);
        unsigned bytes = nd_is_kind(instruction, LLVMVoidTypeKind) ? 0 : nd_bits(LLVMTypeOf(instruction)) / 8;
        if (nd_is_access(instruction, &access))
            estimate_access(shapes, instruction, weight_of(block), sum);
        else if (bytes <= 8 && !LLVMIsACastInst(instruction) && nd_shape_of(shapes, instruction)->kind == ND_VARYING &&
                 !(bytes == 8 && nd_map_get(&shapes->indexing, instruction)))
            sum->by_size[bytes] += weight_of(block);
    }
}

static estimate estimate_dimension(planner *p, unsigned dimension) {
    estimate sum = {0};
    unsigned lanes = nd_host_target()->vector_bits / 32;
    nd_tile tile = fast_tile(p, (choice){dimension, other_dimension(p, dimension), lanes, 2, 2, 0, ""}, p->extent);
    p->instructions = 0;
    ND_EACH (region, p->regions->list) {
        const nd_shapes *shapes = nd_find_shapes(p->c, region->function, &tile, false);
        ND_EACH (block, shapes->flow->blocks)
            estimate_block(p, shapes, *block, &sum);
    }
    sum.cost = tile.columns == 1 ? 1e300 : (sum.cost + 0.1) * lanes / ND_MIN(tile.columns, lanes);
    return sum;
}

// A part fills one register with the commonest type.
static unsigned choose_part_lanes(const estimate *e) {
    const double *by_size = e->by_size;
    unsigned bytes = by_size[8] > by_size[4]                                 ? 8
                     : by_size[1] > by_size[2] + 2 * by_size[4]              ? 1
                     : by_size[1] + by_size[2] > by_size[4] + 2 * by_size[8] ? 2
                                                                             : 4;
    return nd_host_target()->vector_bits / 8 / bytes;
}

static bool is_same_choice(const planner *p, choice x, choice y) {
    nd_tile a = fast_tile(p, x, p->extent), b = fast_tile(p, y, p->extent);
    return a.columns == b.columns && a.rows == b.rows && a.part_lanes == b.part_lanes && a.dimension == b.dimension &&
           x.traits == y.traits;
}

static void offer(planner *p, choice offered) {
    for (unsigned i = 0; i < p->count; i++)
        if (is_same_choice(p, p->choices[i], offered))
            return;
    if (p->count < MOST_CHOICES)
        p->choices[p->count++] = offered;
}

static void list_choices(planner *p) {
    bool is_tuned = nd_is_tuned(p->c), is_linear = p->extent[1] == 1 && p->extent[2] == 1;
    unsigned best = 0;
    estimate estimates[3] = {estimate_dimension(p, 0)};
    for (unsigned d = 1; d < 3 && can_choose_dimension(p); d++) {
        if (p->extent[d] == 1)
            continue;
        estimates[d] = estimate_dimension(p, d);
        best = estimates[d].cost < 0.7 * estimates[best].cost ? d : best;
    }
    unsigned across = other_dimension(p, best), usual = nd_host_target()->vector_bits / 32;
    unsigned lanes = is_tuned ? choose_part_lanes(&estimates[best]) : usual;
    unsigned parts = !is_tuned || p->instructions > HUGE_KERNEL      ? 1
                     : p->has_loops || p->instructions < LONG_KERNEL ? 4
                                                                     : 2;
    // A plain recurrence needs many chains at once to hide its latency.
    bool is_recurrence =
        estimates[best].carried && !estimates[best].ragged_arithmetic && !estimates[best].loops_touch_memory;

    parts *= is_recurrence && parts == 4 ? 2 : 1;
    while (parts > 1 && parts * estimates[best].carried > nd_host_target()->vector_registers)
        parts /= 2;
    const estimate *e = &estimates[best];
    unsigned streams = p->can_stream && nd_try_rewrite(p->c, ND_STREAM_STORES) ? STREAMS : 0;
    bool shares_loads = e->shares_loads_between_rows && p->has_loops && parts == 4;
    bool has_rows = !is_linear && can_choose_dimension(p), may_wait = p->c->kernel->may_wait;
    bool is_mostly_gathers = is_tuned && GATHER_WORTH * e->ragged_gathers > e->ragged_arithmetic;
    bool is_irregular = e->has_gathers || e->has_wide_strides || e->ragged_arithmetic;
    // The most promising come first. A plan that turns out the same as an earlier one is left out.
    const struct {
        const char *name;
        bool suits;
        unsigned dimension, part_lanes, parts, rows, traits;
    } plans[] = {
        {"scalar", is_mostly_gathers, best, 1, 1, 1, 0},
        {"block, downwards", shares_loads, best, lanes, 8, 4, GOES_DOWN},
        {"block", shares_loads, best, lanes, 8, 4, 0},
        {"square", e->runs_down && is_tuned, best, lanes, 8, 8, 0},
        {"one register", e->crowds_the_cache || may_wait, best, lanes, 1, 1, 0},
        {"scalar", may_wait, best, 1, 1, 1, 0}, // The more lanes spin together, the more work is wasted.
        {"streaming", streams, best, lanes, parts, 1, STREAMS},
        {"usual", true, best, lanes, parts, 1, 0},
        {"scalar", is_irregular, best, 1, 1, 1, 0},
        {"register of bytes", e->moves_bytes && parts < 4, best, 4 * usual, 1, 1, streams},
        {"half as wide", true, best, lanes, ND_MAX(parts / 2, 1), 1, streams},
        {"twice as wide", true, best, lanes, 2 * parts, 1, streams},
        {"no assumptions", true, best, lanes, parts, 1, streams | ASSUMES_NOTHING},
        {"one register", true, best, lanes, 1, 1, streams},
        {"registers of words", true, best, usual, 4, 1, streams},
        {"four rows", has_rows, best, lanes, 2 * parts, 4, 0},
        {"register for each row", has_rows, best, lanes, parts, parts, 0},
        {"other dimension", has_rows, across, lanes, parts, 1, 0},
        {"scalar", true, best, 1, 1, 1, 0},
    };
    for (size_t i = 0; i < ND_COUNT(plans); i++)
        if (plans[i].suits)
            offer(p, (choice){plans[i].dimension, best + across - plans[i].dimension, plans[i].part_lanes,
                              plans[i].parts, plans[i].rows, plans[i].traits, plans[i].name});
}

static uint64_t power_of_two_from(uint64_t count) {
    return count <= 1 ? 1 : UINT64_C(2) << (63 - __builtin_clzll(count - 1));
}

static nd_region_plan plan_region(const planner *p, choice chosen, LLVMValueRef function) {
    nd_compilation *c = p->c;
    nd_region_plan plan = {0};
    bool is_tuned = nd_is_tuned(c), assumes = !(chosen.traits & ASSUMES_NOTHING);
    uint64_t extent[] = {p->extent[0], p->extent[1], p->extent[2]};
    if (c->has_barriers && p->regions->sync == ND_SYNC_TOGETHER && c->request->tier != ND_TIER_ORACLE)
        nd_find_id_limits(c, function, plan.guards);
    for (unsigned d = 0; d < 3; d++) {
        int64_t bound;
        if (plan.guards[d].value && nd_is_constant(plan.guards[d].value, &bound) && bound >= 0 &&
            bound < ND_MAX_GROUP_SIZE)
            extent[d] = ND_MIN(extent[d], power_of_two_from((uint64_t)(bound + plan.guards[d].slack)));
    }
    nd_tile fast = fast_tile(p, chosen, extent), general = general_tile(chosen, is_tuned ? fast.columns : ND_MAX_LANES);
    if (is_tuned && (fast.columns * fast.rows > 1 || (assumes && p->has_loops)))
        plan.fast = nd_find_shapes(c, function, &fast, assumes);
    plan.general = nd_find_shapes(c, function, &general, false);
    return plan;
}

static void find_grain(nd_compilation *c) {
    nd_tile *grain = &c->code->grain;
    *grain = c->is_flat ? c->code->tile : (nd_tile){0, 1, 1, 1, 1};
    if (c->is_flat && c->has_barriers)
        grain->columns = ND_MAX_GROUP_SIZE;
    if (c->is_flat && !c->code->counts_items) {
        uint64_t size = nd_fixed_local_size(c, grain->dimension);
        grain->columns /= (unsigned)ND_MIN(size & -size, grain->columns);
        size = nd_fixed_local_size(c, grain->row_dimension);
        grain->rows /= (unsigned)ND_MIN(size & -size, grain->rows);
    }
}

nd_plan nd_choose_plan(nd_compilation *c, const nd_regions *regions) {
    planner p = {.c = c, .regions = regions};
    find_extents(&p);
    if (c->request->tier == ND_TIER_ORACLE)
        offer(&p, (choice){0, 1, 1, 1, 1, ASSUMES_NOTHING, "scalar"});
    else
        list_choices(&p);
    choice chosen = p.choices[(ND_MAX(c->request->choice, 1) - 1) % p.count];
    nd_code *code = c->code;
    while (!c->request->choice && chosen.parts > 1 && chosen.parts * p.instructions > DRAFT_SIZE) {
        chosen.parts /= 2;
        chosen.rows = ND_MIN(chosen.rows, chosen.parts);
        code->is_draft = true;
    }
    (void)snprintf(code->plan_name, sizeof code->plan_name, "%s", chosen.name);
    code->choice_count = p.count + 1;
    code->tile = nd_is_tuned(c) ? fast_tile(&p, chosen, p.extent) : general_tile(chosen, ND_MAX_LANES);
    code->private_items = c->has_barriers ? (c->is_flat ? ND_MAX_GROUP_SIZE : 0) : code->tile.columns * code->tile.rows;
    find_grain(c);

    nd_plan plan = {ND_NEW(&c->arena, nd_region_plan, regions->list.count),
                    chosen.traits & GOES_DOWN,
                    chosen.traits & STREAMS,
                    {0}};
    for (size_t i = 0; i < regions->list.count; i++)
        plan.regions[i] = plan_region(&p, chosen, regions->list.items[i].function);
    nd_tile row = general_tile(chosen, code->tile.columns);
    if (regions->yield_count)
        plan.after_yields.general = nd_find_shapes(c, regions->after_yields.function, &row, false);
    return plan;
}
