#include "compiler/vectorise/explain.h"

#include "compiler/analysis/interleave.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef ND_LIST(nd_explained_access) accesses;

static void name_place(nd_compilation *c, const nd_location *location, nd_explained_access *explained) {
    size_t length = 0;
    const char *text = nd_module_source_line(c->kernel->module, location->file, location->line, &length);
    for (; length && strchr(" \t", *text); length--)
        text++;
    explained->line = location->line;
    if (length)
        (void)snprintf(explained->source, sizeof explained->source, "%.*s", (int)length, text);
    if (strcmp(location->file, ND_SOURCE_NAME) != 0)
        (void)snprintf(explained->file, sizeof explained->file, "%s", location->file);
    if (location->object >= 0)
        (void)snprintf(explained->argument, sizeof explained->argument, "%s",
                       c->code->objects.items[location->object].name);
}

// `size` is what a work-item moves at once, so the members of an interleave group count together.
static void find_pattern(const nd_shapes *shapes, LLVMValueRef access, int64_t size, nd_explained_access *explained) {
    if (shapes->lanes == 1) {
        explained->pattern = ND_PATTERN_SCALAR;
        return;
    }
    explained->pattern = ND_PATTERN_GATHERED;
    if (nd_address_kind(shapes, access) == ND_VARYING)
        return;
    const int64_t *base = nd_shape_of(shapes, LLVMGetOperand(access, ND_ACCESS_BASE))->offsets;
    const int64_t *displacement = nd_shape_of(shapes, LLVMGetOperand(access, ND_ACCESS_DISPLACEMENT))->offsets;
    unsigned columns = shapes->tile.columns > 1 ? shapes->tile.columns : shapes->lanes;
    int64_t stride = base[1] + displacement[1] - base[0] - displacement[0];
    for (unsigned lane = 2; lane < columns; lane++)
        if (base[lane] + displacement[lane] - base[0] - displacement[0] != lane * stride)
            return;
    explained->stride = stride;
    explained->pattern = !stride ? ND_PATTERN_BROADCAST : stride == size ? ND_PATTERN_CONTIGUOUS : ND_PATTERN_STRIDED;
}

static nd_checking find_checking(const nd_shapes *shapes, const nd_block *block, LLVMValueRef instruction,
                                 nd_access access) {
    if (!nd_is_proven(shapes, instruction, block))
        return nd_address_kind(shapes, instruction) == ND_VARYING ? ND_CHECKED_BY_LANE : ND_CHECKED_BY_VECTOR;
    return access.is_hoisted && nd_has_hoisted_checks(shapes, block->loop) ? ND_CHECKED_BY_LOOP : ND_CHECKED_NEVER;
}

static void explain_block(const nd_shapes *shapes, const nd_block *block, accesses *found) {
    nd_compilation *c = shapes->c;
    nd_neighbours neighbours = {{.arena = &c->arena}, {.arena = &c->arena}};
    nd_find_neighbours(shapes, block, &neighbours);
    ND_EACH_INSTRUCTION (instruction, block->ref) {
        nd_access access;
        if (!nd_is_access(instruction, &access))
            continue;
        const nd_location *location = &c->code->locations.items[access.location];
        nd_explained_access explained = {0};
        name_place(c, location, &explained);
        if (!location->line || !strcmp(explained.argument, ND_EXCHANGE_NAME))
            continue;
        const nd_interleave_group *group = nd_map_get(&neighbours.groups, instruction);
        find_pattern(shapes, instruction, (int64_t)location->size * (group ? group->count : 1), &explained);
        explained.use = access.is_atomic || access.kind > ND_STORE ? ND_USE_ATOMIC
                        : location->writes                         ? ND_USE_WRITE
                                                                   : ND_USE_READ;
        explained.checking = find_checking(shapes, block, instruction, access);
        ND_PUSH(&c->arena, *found, explained);
    }
}

void nd_explain_plan(nd_compilation *c, const nd_regions *regions, const nd_plan *plan) {
    accesses found = {0};
    for (size_t i = 0; i < regions->list.count; i++) {
        const nd_shapes *shapes = plan->regions[i].fast ? plan->regions[i].fast : plan->regions[i].general;
        ND_EACH (block, shapes->flow->blocks)
            explain_block(shapes, *block, &found);
    }
    const nd_tile *tile = &c->code->tile;
    nd_explained_access *kept = calloc(found.count + 1, sizeof *kept);
    if (!kept)
        longjmp(c->on_failure, 1);
    for (size_t i = 0; i < found.count; i++)
        kept[i] = found.items[i];
    *c->request->explanation = (nd_explanation){
        tile->columns, tile->dimension, tile->rows, tile->row_dimension, c->code->row_length, kept, found.count, NULL,
        NULL};
}
