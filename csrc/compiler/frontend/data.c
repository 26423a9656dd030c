// Lays out program-scope variables and constants in the module's `data`, and gives them their first values.
#include "compiler/frontend/data.h"

#include <stdlib.h>

enum { LEAST_ALIGNMENT = 128 };

static int compare_names(const void *a, const void *b) {
    return strcmp(((const nd_variable *)a)->name, ((const nd_variable *)b)->name);
}

static int compare_identities(const void *a, const void *b) {
    size_t first = ((const nd_variable *)a)->size, second = ((const nd_variable *)b)->size;
    return first == second ? compare_names(a, b) : first < second ? -1 : 1;
}

size_t nd_module_data_offset(const nd_module *module, const char *name) {
    const nd_program *program = (const nd_program *)module;
    const nd_variable *variable = bsearch(&(nd_variable){.name = name}, program->variables.items,
                                          program->variables.count, sizeof *variable, compare_names);
    return variable->offset;
}

size_t nd_module_writable_end(const nd_module *module, size_t offset) {
    size_t end = module->data_size;
    ND_EACH (variable, ((const nd_program *)module)->variables)
        if (variable->is_constant && variable->offset + variable->size > offset)
            end = ND_MIN(end, variable->offset);
    return end;
}

// Adds to `block` the variables that it does not hold. Its data may be NULL, if they are going to be aligned for all.
static void place_variables(nd_frontend *f, nd_variable_pool *block) {
    nd_program *program = f->program;
    size_t end = block->data_size, start = (uintptr_t)block->data, known_count = block->variables.count;
    if (known_count)
        qsort(block->variables.items, known_count, sizeof(nd_variable), compare_identities);
    ND_EACH (definition, program->product.variables) {
        nd_variable placed = {definition->name, ND_ROUND_UP(start + end, definition->alignment) - start,
                              definition->size, .is_constant = definition->is_constant};
        const nd_variable *known =
            known_count ? bsearch(&placed, block->variables.items, known_count, sizeof placed, compare_identities)
                        : NULL;
        placed.is_inherited = definition->is_shareable && known;
        if (placed.is_inherited)
            placed.offset = known->offset;
        else
            end = placed.offset + placed.size;
        nd_check_room(f, definition, end);
        ND_PUSH(&program->arena, program->variables, placed);
    }
    program->module.data_size = block->data_size = end;
}

// The memory starts as zeros, and the variables are still in the order of their definitions.
static void write_first_value(nd_program *program, const nd_definition *definition, char *to) {
    memcpy(to, definition->first_value.bytes, definition->first_value.size);
    ND_EACH (relocation, definition->relocations) {
        uint64_t bits = 0;
        memcpy(&bits, to + relocation->offset, relocation->size);
        bits += relocation->factor *
                (uintptr_t)(program->module.data + program->variables.items[relocation->target].offset);
        memcpy(to + relocation->offset, &bits, relocation->size);
    }
}

static void write_first_values(nd_program *program) {
    for (size_t i = 0; i < program->variables.count; i++) {
        const nd_definition *definition = &program->product.variables.items[i];
        const nd_variable *placed = &program->variables.items[i];
        if (!placed->is_inherited)
            write_first_value(program, definition, program->module.data + placed->offset);
    }
}

static void lay_out_alone(nd_frontend *f, size_t alignment) {
    nd_program *program = f->program;
    place_variables(f, &(nd_variable_pool){0});
    // calloc leaves large blocks untouched until they are used.
    char *memory = program->data_allocation = calloc(program->module.data_size + alignment, 1);
    if (!memory)
        nd_frontend_refuse(f, ND_BUILD_OUT_OF_MEMORY, "there is no memory for the program's variables");
    program->module.data = memory + (-(uintptr_t)memory & (alignment - 1));
    write_first_values(program);
}

static void lay_out_in_pool(nd_frontend *f) {
    nd_program *program = f->program;
    nd_variable_pool *pool = program->pool;
    program->module.data = pool->data;
    place_variables(f, pool);
    write_first_values(program);
    for (size_t i = 0; i < program->variables.count; i++) {
        nd_variable kept = program->variables.items[i];
        if (!program->product.variables.items[i].is_shareable || kept.is_inherited)
            continue;
        kept.name = nd_arena_format(&pool->arena, "%s", kept.name);
        ND_PUSH(&pool->arena, pool->variables, kept);
    }
    nd_publish_to_pool(program);
}

void nd_lay_out_data(nd_frontend *f) {
    nd_program *program = f->program;
    size_t alignment = LEAST_ALIGNMENT;
    bool can_change = false;
    ND_EACH (definition, program->product.variables) {
        alignment = ND_MAX(alignment, definition->alignment);
        can_change |= !definition->is_constant;
    }
    if (program->pool && can_change)
        nd_with_pool(f, lay_out_in_pool);
    else
        lay_out_alone(f, alignment);
    // A constant that is inherited has the value that another program gave it.
    for (size_t i = 0; i < program->variables.count; i++)
        program->module.has_addresses |=
            program->variables.items[i].is_constant &&
            (program->product.variables.items[i].relocations.count || program->variables.items[i].is_inherited);
    if (program->variables.count)
        qsort(program->variables.items, program->variables.count, sizeof(nd_variable), compare_names);
}
