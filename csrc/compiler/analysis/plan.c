// Plans are ranked by a rough estimate. The device times the first few, which is safe since all give the same bits.
#include "compiler/analysis/plan.h"

#include "compiler/primitives.h"
#include "compiler/target.h"
#include "compiler/vectorise/emitter.h"

enum { MOST_CHOICES = 16, LONG_KERNEL = 400, HUGE_KERNEL = 4000 }; // instructions

typedef struct {
    unsigned dimension, row_dimension, part_lanes, parts, rows;
    bool assumes;
} choice;

typedef struct {
    double cost; // of memory accesses, for each lane
    bool shares_loads_between_rows;
} estimate;

typedef struct {
    nd_compilation *c;
    const nd_regions *regions;
    uint64_t extent[3]; // UINT64_MAX if unknown
    size_t instructions;
    unsigned part_lanes;
    bool has_loops;
    choice choices[MOST_CHOICES];
    unsigned count;
} planner;

static double weight_of(const nd_block *block) {
    double weight = 1;
    for (const nd_block *loop = block->loop; loop; loop = loop->outer)
        weight *= 16;
    return weight;
}

// A part fills one register with the kernel's commonest type.
static void survey(planner *p) {
    double by_size[9] = {0};
    ND_EACH (region, p->regions->list) {
        const nd_flow *flow = nd_flow_create(p->c, region->function);
        ND_EACH (block, flow->blocks) {
            p->has_loops |= (*block)->loop != NULL;
            ND_EACH_INSTRUCTION (instruction, (*block)->ref) {
                p->instructions++;
                if (nd_is_kind(instruction, LLVMDoubleTypeKind) || nd_is_kind(instruction, LLVMFloatTypeKind))
                    by_size[nd_bits(LLVMTypeOf(instruction)) / 8] += weight_of(*block);
            }
        }
    }
    p->part_lanes = nd_host_target()->vector_bits / (by_size[8] > by_size[4] ? 64 : 32);
}

static void find_extents(planner *p) {
    const nd_compilation *c = p->c;
    for (unsigned d = 0; d < 3; d++) {
        size_t slot = (c->kernel->is_flat ? ND_QUERY_GLOBAL_SIZE : ND_QUERY_ENQUEUED_LOCAL_SIZE) + d;
        if (!nd_fixed_slot(c, slot, &p->extent[d]))
            p->extent[d] = d && c->request->slots[slot] == 1 ? 1 : UINT64_MAX;
    }
}

static bool has_fixed_groups(const nd_compilation *c) {
    return nd_fixed_local_size(c, 0) && nd_fixed_local_size(c, 1) && nd_fixed_local_size(c, 2);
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

static nd_tile fast_tile(const planner *p, choice chosen) {
    unsigned lanes = ND_MIN(chosen.part_lanes * chosen.parts, ND_MAX_LANES);
    nd_tile tile = {chosen.dimension, chosen.row_dimension, 0, 1, 0};
    tile.columns = fit(p->extent[tile.dimension], ND_MAX(lanes / chosen.rows, 1), chosen.part_lanes);
    if (p->extent[tile.row_dimension] != UINT64_MAX &&
        (!p->c->kernel->signature->uses_barriers || has_fixed_groups(p->c)))
        tile.rows = fit(p->extent[tile.row_dimension], lanes / tile.columns, 1);
    tile.part_lanes = ND_MIN(chosen.part_lanes, tile.columns * tile.rows);
    return tile;
}

static nd_tile general_tile(choice chosen, unsigned most_columns) {
    unsigned lanes = ND_MIN(chosen.part_lanes, most_columns);
    return (nd_tile){chosen.dimension, chosen.row_dimension, lanes, 1, lanes};
}

static void estimate_access(const nd_shapes *shapes, LLVMValueRef access, double weight, estimate *sum) {
    const nd_shape *position = nd_shape_of(shapes, LLVMGetOperand(access, ND_ACCESS_POSITION));
    int64_t size = nd_bits(nd_access_type(access)) / 8, step = position->offsets[1];
    unsigned columns = shapes->tile.columns;
    bool is_regular = nd_address_kind(shapes, access) != ND_VARYING;
    double lane_cost = !is_regular || step > 4 * size || step < -4 * size ? 1 : step == size || !step ? 0.1 : 0.4;
    sum->cost += weight * lane_cost * (nd_is_kind(access, LLVMVoidTypeKind) ? 2 : 1);
    sum->shares_loads_between_rows |= is_regular && step && shapes->tile.rows > 1 && !position->offsets[columns];
}

static estimate estimate_dimension(planner *p, unsigned dimension) {
    estimate sum = {0};
    choice probe = {dimension, other_dimension(p, dimension), p->part_lanes, 2, 2, false};
    nd_tile tile = fast_tile(p, probe);
    nd_access access;
    if (tile.columns == 1)
        return (estimate){1e300, false};
    ND_EACH (region, p->regions->list) {
        const nd_shapes *shapes = nd_find_shapes(p->c, region->function, &tile, false);
        ND_EACH (block, shapes->flow->blocks)
            ND_EACH_INSTRUCTION (instruction, (*block)->ref)
                if (nd_is_access(instruction, &access))
                    estimate_access(shapes, instruction, weight_of(*block), &sum);
    }
    sum.cost = (sum.cost + 0.1) * (tile.columns < p->part_lanes ? (double)p->part_lanes / tile.columns : 1);
    return sum;
}

static bool is_same_tile(nd_tile a, nd_tile b) {
    return a.columns == b.columns && a.rows == b.rows && a.part_lanes == b.part_lanes &&
           (a.dimension == b.dimension || a.columns * a.rows == 1);
}

static void offer(planner *p, choice offered) {
    for (unsigned i = 0; i < p->count; i++)
        if (p->choices[i].assumes == offered.assumes &&
            is_same_tile(fast_tile(p, p->choices[i]), fast_tile(p, offered)))
            return;
    if (p->count < MOST_CHOICES)
        p->choices[p->count++] = offered;
}

static void list_choices(planner *p) {
    bool can_turn = !p->c->kernel->signature->uses_barriers || has_fixed_groups(p->c);
    bool is_tuned = p->c->request->tier == ND_TIER_TUNED, is_linear = p->extent[1] == 1 && p->extent[2] == 1;
    unsigned best = 0, lanes = p->part_lanes;
    estimate estimates[3] = {0};
    for (unsigned d = 0; d < 3 && can_turn && !is_linear; d++) {
        estimates[d] = estimate_dimension(p, d);
        best = estimates[d].cost < 0.7 * estimates[best].cost ? d : best;
    }
    unsigned across = other_dimension(p, best);
    unsigned parts = !is_tuned || p->instructions > HUGE_KERNEL      ? 1
                     : p->has_loops || p->instructions < LONG_KERNEL ? 4
                                                                     : 2;
    if (estimates[best].shares_loads_between_rows && p->has_loops && parts == 4)
        offer(p, (choice){best, across, lanes, 8, 4, true});
    offer(p, (choice){best, across, lanes, parts, 1, true});
    offer(p, (choice){best, across, lanes, ND_MAX(parts / 2, 1), 1, true});
    offer(p, (choice){best, across, 1, 1, 1, false});
    offer(p, (choice){best, across, lanes, 2 * parts, 1, true});
    offer(p, (choice){best, across, lanes, 1, 1, true});
    offer(p, (choice){best, across, lanes, parts, 1, false});
    if (!is_linear && can_turn) {
        offer(p, (choice){best, across, lanes, parts, parts, true});
        offer(p, (choice){across, best, lanes, parts, 1, true});
    }
}

nd_plan nd_choose_plan(nd_compilation *c, const nd_regions *regions) {
    planner p = {.c = c, .regions = regions};
    find_extents(&p);
    if (c->request->tier == ND_TIER_ORACLE) {
        offer(&p, (choice){0, 1, 1, 1, 1, false});
    } else {
        survey(&p);
        list_choices(&p);
    }
    choice chosen = p.choices[c->request->choice % p.count];
    nd_tile fast = fast_tile(&p, chosen);
    bool has_fast = c->request->tier == ND_TIER_TUNED && fast.columns * fast.rows > 1;
    nd_tile general = general_tile(chosen, has_fast ? fast.columns : ND_MAX_LANES);
    c->code->choice_count = p.count;
    c->code->tile = has_fast ? fast : general;
    c->code->private_items = c->kernel->signature->uses_barriers ? 0 : c->code->tile.columns * c->code->tile.rows;

    nd_plan plan = {ND_NEW(&c->arena, nd_region_plan, regions->list.count)};
    for (size_t i = 0; i < regions->list.count; i++) {
        LLVMValueRef function = regions->list.items[i].function;
        plan.regions[i].fast = has_fast ? nd_find_shapes(c, function, &fast, chosen.assumes) : NULL;
        plan.regions[i].general = nd_find_shapes(c, function, &general, false);
    }
    return plan;
}
