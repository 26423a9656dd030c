// Compiles one unit to unoptimised IR. This file decides what we ask of Clang, and which files it may read.
#include "compiler/frontend/cuda/cuda.h"
#include "compiler/frontend/opencl/opencl.h"

// clang-format off
static const char *const fixed_arguments[] = {
    // No pass runs here, but -O0 would forbid inlining and leave `inline` functions without a body.
    "-O2", "-disable-lifetime-markers",
    // Give the optimiser no undefined behaviour to build on.
    "-fwrapv", "-fwrapv-pointer", "-relaxed-aliasing", "-fno-delete-null-pointer-checks", "-fno-finite-loops",
    "-no-enable-noundef-analysis",
    "-debug-info-kind=line-tables-only", "-fdebug-compilation-dir=.",
    "-ferror-limit", "20", "-disable-pragma-debug-crash",
    "-nostdsysteminc", "-nobuiltininc", "-I", ND_HEADER_DIRECTORY,
    // Other implementations, and older Clangs, only warn about these.
    "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion",
};
// clang-format on

typedef struct {
    nd_frontend *frontend;
    nd_unit *unit;
    const char *path; // that Clang is asking for
    size_t bytes;     // of the source and its files so far
} file_reader;

static void add_file(void *context) {
    file_reader *reader = context;
    nd_frontend *f = reader->frontend;
    ND_PUSH(&f->program->arena, f->tried_paths, nd_keep_string(f, reader->path));
    nd_add_file(f, reader->unit, reader->path, &reader->bytes);
}

// The arena's usual jump would skip Clang's destructors.
static const nd_text *read_file(void *context, const char *path) {
    file_reader *reader = context;
    nd_declarations *declarations = &reader->frontend->product.declarations;
    const nd_text *standard = nd_cuda_header(path);
    if (standard)
        return standard;
    reader->path = path;
    if (reader->frontend->reads_disk && !declarations->lacks_memory && !nd_unit_file(reader->unit, path))
        declarations->lacks_memory = !nd_arena_try(&reader->frontend->program->arena, add_file, reader);
    return nd_unit_file(reader->unit, path);
}

static nd_strings arguments_for(nd_frontend *f, const nd_options *options) {
    nd_arena *arena = &f->scratch;
    nd_strings arguments = {0};
    for (size_t i = 0; i < ND_COUNT(fixed_arguments); i++)
        ND_PUSH(arena, arguments, fixed_arguments[i]);
    ND_PUSH(arena, arguments, "-fbracket-depth");
    ND_PUSH(arena, arguments, nd_arena_format(arena, "%d", ND_MAX_BRACKET_DEPTH));
    ND_EACH (argument, options->for_clang)
        ND_PUSH(arena, arguments, *argument);
    ND_EACH (folder, options->folders) {
        ND_PUSH(arena, arguments, "-I");
        ND_PUSH(arena, arguments, *folder);
    }
    if (options->flags & ND_OPTION_CUDA)
        nd_add_cuda_arguments(f, &arguments);
    else
        nd_add_opencl_arguments(arena, options, &arguments);
    // The warnings were shown when the unit was first compiled.
    if (!f->reads_disk)
        ND_PUSH(arena, arguments, "-w");
    return arguments;
}

// The user's macros come last, so that they cannot disturb the language's header.
static nd_strings prelude_for(nd_frontend *f, const nd_unit *unit, const nd_options *options) {
    nd_arena *arena = &f->scratch;
    nd_strings prelude = {0};
    ND_PUSH(arena, prelude, "# 1 \"<built-in>\" 3\n#define __NDRANGE__ 1\n");
    if (options->flags & ND_OPTION_CUDA)
        nd_add_cuda_prelude(f, unit, options, &prelude);
    else
        nd_add_opencl_prelude(arena, options, &prelude);
    ND_PUSH(arena, prelude, "# 1 \"<command line>\"\n");
    ND_EACH (directive, options->directives)
        ND_PUSH(arena, prelude, *directive);
    return prelude;
}

LLVMModuleRef nd_compile_unit(nd_frontend *f, nd_unit *unit, const nd_options *options) {
    file_reader reader = {.frontend = f, .unit = unit, .bytes = unit->source.size};
    nd_strings arguments = arguments_for(f, options), prelude = prelude_for(f, unit, options);
    nd_clang_job job = {
        .source = unit->source,
        .prelude = prelude.items,
        .prelude_count = prelude.count,
        .arguments = arguments.items,
        .argument_count = arguments.count,
        .read_file = read_file,
        .context = &reader,
        .log = f->log,
        .overloads_functions = options->flags & ND_OPTION_OVERLOADS,
    };
    LLVMModuleRef module = nd_clang_compile(&job, f->context, &f->product.declarations);
    if (f->product.declarations.lacks_memory)
        nd_frontend_refuse(f, ND_BUILD_OUT_OF_MEMORY, NULL);
    if (reader.bytes > ND_MAX_SOURCE_BYTES)
        nd_frontend_error(f, NULL, "the source and the files that it includes exceed the limit of %d MiB",
                          ND_MAX_SOURCE_BYTES >> 20);
    if (!module)
        nd_frontend_refuse(f, ND_BUILD_FAILED, NULL);
    if (options->flags & ND_OPTION_CUDA)
        nd_normalise_cuda(f, module);
    return module;
}
