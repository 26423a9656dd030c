// Makes programs, from source or from other programs.
#include "compiler/frontend/data.h"

typedef struct {
    const char *options;
    nd_text source;
    const nd_header *headers;
    size_t header_count;
    const nd_program *const *inputs;
    size_t input_count;
    const nd_program *sharing;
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
            copy.snapshot = nd_keep_text(f, unit->snapshot);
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

// The snapshot may be empty or damaged.
static void make_executable(nd_frontend *f, nd_text snapshot) {
    f->program->kind = ND_PROGRAM_EXECUTABLE;
    if (!f->program->units.count)
        nd_frontend_error(f, NULL, "there is nothing to link");
    if (!snapshot.size || !nd_adopt_snapshot(f, snapshot))
        nd_recall_or_make(f, nd_link_executable);
    nd_create_module(f);
}

static void build(nd_frontend *f, const void *input) {
    const request *r = input;
    const nd_unit *unit = add_source(f, r);
    if (r->sharing)
        nd_join_pool(f->program, r->sharing->pool);
    make_executable(f, (nd_text){0});
    nd_describe_includes(f, unit);
}

static void scan(nd_frontend *f, const void *input) {
    nd_describe_includes(f, add_source(f, input));
}

static nd_text compile_object(nd_frontend *f) {
    nd_unit *unit = f->program->units.items;
    nd_options options = nd_parse_options(f, unit->options, ND_OPTIONS_COMPILE);
    f->ir = nd_compile_unit(f, unit, &options);
    nd_check_module(f); // Only valid IR can be written.
    return nd_write_snapshot(f, f->ir);
}

static void compile(nd_frontend *f, const void *input) {
    add_source(f, input);
    f->program->kind = ND_PROGRAM_OBJECT;
    nd_recall_or_make(f, compile_object);
}

static void link_inputs(nd_frontend *f, const void *input) {
    const request *r = input;
    nd_options options = nd_parse_options(f, r->options, ND_OPTIONS_LINK);
    add_inputs(f, r);
    if (options.flags & ND_OPTION_CREATE_LIBRARY) {
        f->program->kind = ND_PROGRAM_LIBRARY;
    } else {
        f->program->linked_bounds = options.bounds;
        make_executable(f, (nd_text){0});
    }
}

static void rebuild(nd_frontend *f, const void *input) {
    const request *r = input;
    nd_bounds_choice bounds = nd_parse_options(f, r->options, ND_OPTIONS_COMPILE).bounds;
    add_inputs(f, r);
    f->program->linked_bounds = bounds.is_given ? bounds : r->inputs[0]->linked_bounds;
    make_executable(f, r->inputs[0]->snapshot);
}

nd_build_result nd_program_build(nd_text source, const char *options, const nd_program *sharing) {
    return nd_frontend_run(build, &(request){.options = options, .source = source, .sharing = sharing});
}

nd_build_result nd_program_scan(nd_text source, const char *options) {
    return nd_frontend_run(scan, &(request){.options = options, .source = source});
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
