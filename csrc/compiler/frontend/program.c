#include "compiler/frontend/data.h"

#include <stdlib.h>

typedef struct {
    const char *options;
    nd_text source;
    const nd_header *headers;
    size_t header_count;
    const nd_program *const *inputs;
    size_t input_count;
    const nd_program *relative;
} request;

static void check_size(nd_frontend *f, size_t bytes) {
    if (bytes > ND_MAX_SOURCE_BYTES)
        nd_frontend_error(f, NULL, "the source has %zu bytes, but the limit is %d MiB", bytes,
                          ND_MAX_SOURCE_BYTES >> 20);
}

static nd_unit *add_source(nd_frontend *f, const request *r) {
    nd_arena *arena = &f->program->arena;
    size_t bytes = r->source.size;
    for (size_t i = 0; i < r->header_count; i++)
        bytes += r->headers[i].text.size;
    check_size(f, bytes);

    nd_unit unit = {.name = ND_SOURCE_NAME, .options = nd_keep_string(f, r->options)};
    unit.source = nd_keep_text(f, r->source);
    for (size_t i = 0; i < r->header_count; i++) {
        const char *name = r->headers[i].name;
        const char *path = nd_arena_format(arena, "%s%s", name[0] == '/' ? "" : ND_HEADER_DIRECTORY "/", name);
        ND_PUSH(arena, unit.files, (nd_header){path, nd_keep_text(f, r->headers[i].text)});
    }
    ND_PUSH(arena, f->program->units, unit);
    f->reads_disk = true;
    return f->program->units.items;
}

static void add_inputs(nd_frontend *f, const request *r) {
    nd_program *program = f->program;
    for (size_t i = 0; i < r->input_count; i++) {
        ND_EACH (unit, r->inputs[i]->units) {
            nd_unit copy = {.options = nd_keep_string(f, unit->options), .source = nd_keep_text(f, unit->source)};
            ND_EACH (file, unit->files)
                ND_PUSH(&program->arena, copy.files,
                        (nd_header){nd_keep_string(f, file->name), nd_keep_text(f, file->text)});
            ND_PUSH(&program->arena, program->units, copy);
        }
    }
    for (size_t i = 0; i < program->units.count; i++)
        program->units.items[i].name =
            program->units.count == 1 ? ND_SOURCE_NAME : nd_arena_format(&program->arena, "<source %zu>", i + 1);
}

static void build(nd_frontend *f, const void *input) {
    const request *r = input;
    add_source(f, r);
    if (r->relative)
        nd_join_family(f->program, r->relative->family);
    nd_link_executable(f);
}

static void compile(nd_frontend *f, const void *input) {
    nd_unit *unit = add_source(f, input);
    nd_options options = nd_parse_options(f, unit->options, ND_OPTIONS_COMPILE);
    nd_compile_unit(f, unit, &options);
    f->program->kind = ND_PROGRAM_OBJECT;
}

static void link_inputs(nd_frontend *f, const void *input) {
    const request *r = input;
    nd_options options = nd_parse_options(f, r->options, ND_OPTIONS_LINK);
    add_inputs(f, r);
    if (options.flags & ND_OPTION_CREATE_LIBRARY) {
        f->program->kind = ND_PROGRAM_LIBRARY;
    } else {
        f->program->linked_bounds = options.bounds;
        nd_link_executable(f);
    }
}

static void rebuild(nd_frontend *f, const void *input) {
    const request *r = input;
    nd_bounds_choice bounds = nd_parse_options(f, r->options, ND_OPTIONS_COMPILE).bounds;
    add_inputs(f, r);
    f->program->linked_bounds = bounds.is_given ? bounds : r->inputs[0]->linked_bounds;
    nd_link_executable(f);
}

nd_build_result nd_program_build(nd_text source, const char *options, const nd_program *relative) {
    return nd_frontend_run(build, &(request){.options = options, .source = source, .relative = relative});
}

nd_build_result nd_program_compile(nd_text source, const char *options, const nd_header *headers, size_t header_count) {
    return nd_frontend_run(
        compile, &(request){.options = options, .source = source, .headers = headers, .header_count = header_count});
}

nd_build_result nd_program_link(const nd_program *const *inputs, size_t input_count, const char *options) {
    return nd_frontend_run(link_inputs, &(request){.options = options, .inputs = inputs, .input_count = input_count});
}

nd_build_result nd_program_rebuild(const nd_program *program, const char *options) {
    return nd_frontend_run(rebuild, &(request){.options = options, .inputs = &program, .input_count = 1});
}

void nd_program_destroy(nd_program *program) {
    if (!program)
        return;
    if (program->context)
        LLVMContextDispose(program->context);
    free(program->data_allocation);
    nd_arena_release(&program->arena);
    nd_leave_family(program);
}

nd_program_kind nd_program_kind_of(const nd_program *program) {
    return program->kind;
}

const nd_module *nd_program_module(const nd_program *program) {
    return program->module.ir ? &program->module : NULL;
}

size_t nd_program_variable_bytes(const nd_program *program) {
    return program->variable_bytes;
}

const nd_type *nd_program_find_type(const nd_program *program, const char *name) {
    ND_EACH (entry, program->declarations.types)
        if (program->module.ir && !strcmp(entry->name, name))
            return entry->type;
    return NULL;
}

static const char *line_of(const nd_text *text, unsigned line, size_t *length) {
    // After a #line, numbers no longer count the lines of the text.
    if (!line || strstr(text->bytes, "#line"))
        return NULL;
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const char *start = text->bytes + (strncmp(text->bytes, byte_order_mark, 3) ? 0 : 3);
    for (;; line--) {
        *length = strcspn(start, "\r\n");
        if (line == 1)
            return start;
        start += *length;
        if (!*start)
            return NULL;
        start += strncmp(start, "\r\n", 2) ? 1 : 2;
    }
}

const char *nd_module_source_line(const nd_module *module, const char *file, unsigned line, size_t *length) {
    const char *found = NULL;
    ND_EACH (unit, ((const nd_program *)module)->units) {
        const nd_text *text = strcmp(unit->name, file) ? nd_unit_file(unit, file) : &unit->source;
        if (text && !found)
            found = line_of(text, line, length);
    }
    if (!found)
        *length = 0;
    return found;
}
