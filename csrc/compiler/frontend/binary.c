// Saves and loads program binaries, as docs/language.md lays them out. They hold source, so any version can build them.
// An executable's also holds its snapshot, which only saves time, and is ignored unless this build sealed it.
#include "compiler/frontend/frontend.h"

#include <endian.h>
#include <zlib.h>

static const char magic[8] = "ndrange";

enum { FIRST_FORMAT = 1, FORMAT_WITH_SNAPSHOT = 2 };

// A writer only counts while `bytes` is NULL.
typedef struct {
    char *bytes;
    size_t size;
} writer;

static void write_bytes(writer *w, const void *bytes, size_t size) {
    if (w->bytes && size)
        memcpy(w->bytes + w->size, bytes, size);
    w->size += size;
}

static void write_number(writer *w, uint64_t number) {
    number = htole64(number);
    write_bytes(w, &number, sizeof number);
}

static void write_text(writer *w, const char *bytes, size_t size) {
    write_number(w, size);
    write_bytes(w, bytes, size);
}

static uint64_t checksum(const char *bytes, size_t size) {
    return crc32_z(0, (const unsigned char *)bytes, size);
}

size_t nd_program_save(const nd_program *program, void *binary) {
    writer w = {.bytes = binary};
    write_bytes(&w, magic, sizeof magic);
    write_number(&w, FORMAT_WITH_SNAPSHOT);
    write_number(&w, program->kind);
    write_number(&w, program->linked_bounds.is_given ? program->linked_bounds.bounds + 1 : 0);
    write_number(&w, program->units.count);
    ND_EACH (unit, program->units) {
        write_text(&w, unit->options, strlen(unit->options));
        write_text(&w, unit->source.bytes, unit->source.size);
        write_number(&w, unit->files.count);
        ND_EACH (file, unit->files) {
            write_text(&w, file->name, strlen(file->name));
            write_text(&w, file->text.bytes, file->text.size);
        }
    }
    write_text(&w, program->snapshot.bytes, program->snapshot.size);
    nd_cache_key seal = binary ? nd_hash_with_build(&(nd_text){binary, w.size}, 1) : (nd_cache_key){0};
    write_bytes(&w, &seal, sizeof seal);
    write_number(&w, binary ? checksum(binary, w.size) : 0);
    return w.size;
}

static _Noreturn void refuse_damaged(nd_frontend *f) {
    nd_frontend_refuse(f, ND_BUILD_INVALID_BINARY, "the program binary is damaged or cut short");
}

static nd_text read_bytes(nd_frontend *f, nd_text *rest, size_t size) {
    if (size > rest->size)
        refuse_damaged(f);
    *rest = (nd_text){rest->bytes + size, rest->size - size};
    return (nd_text){rest->bytes - size, size};
}

static uint64_t read_number(nd_frontend *f, nd_text *rest, uint64_t largest) {
    uint64_t number;
    memcpy(&number, read_bytes(f, rest, sizeof number).bytes, sizeof number);
    if (le64toh(number) > largest)
        refuse_damaged(f);
    return le64toh(number);
}

static nd_text read_text(nd_frontend *f, nd_text *rest) {
    return nd_keep_text(f, read_bytes(f, rest, read_number(f, rest, ND_MAX_SOURCE_BYTES)));
}

static nd_unit read_unit(nd_frontend *f, nd_text *rest) {
    nd_unit unit = {.options = read_text(f, rest).bytes};
    unit.source = read_text(f, rest);
    for (uint64_t count = read_number(f, rest, rest->size); count; count--) {
        const char *name = read_text(f, rest).bytes;
        ND_PUSH(&f->program->arena, unit.files, (nd_header){name, read_text(f, rest)});
    }
    return unit;
}

static void read_snapshot(nd_frontend *f, const char *start, nd_text *rest) {
    nd_text snapshot = read_bytes(f, rest, read_number(f, rest, rest->size));
    nd_cache_key seal = nd_hash_with_build(&(nd_text){start, (size_t)(rest->bytes - start)}, 1);
    if (!memcmp(read_bytes(f, rest, sizeof seal).bytes, &seal, sizeof seal))
        f->program->snapshot = nd_keep_text(f, snapshot);
}

static void load(nd_frontend *f, const void *input) {
    const nd_text *binary = input;
    nd_text rest = *binary;
    if (rest.size < sizeof magic || memcmp(read_bytes(f, &rest, sizeof magic).bytes, magic, sizeof magic) != 0)
        nd_frontend_refuse(f, ND_BUILD_INVALID_BINARY, "this is not a program binary made by ndrange");
    uint64_t version = read_number(f, &rest, UINT64_MAX);
    if (version < FIRST_FORMAT || version > FORMAT_WITH_SNAPSHOT)
        nd_frontend_refuse(f, ND_BUILD_INVALID_BINARY,
                           "the program binary has format %ju, but this version of ndrange reads formats up to %d",
                           (uintmax_t)version, FORMAT_WITH_SNAPSHOT);

    nd_program *program = f->program;
    program->kind = (nd_program_kind)read_number(f, &rest, ND_PROGRAM_EXECUTABLE);
    uint64_t bounds = read_number(f, &rest, ND_BOUNDS_OFF + 1);
    if (bounds)
        program->linked_bounds = (nd_bounds_choice){true, (nd_bounds)(bounds - 1)};
    for (uint64_t count = read_number(f, &rest, rest.size); count; count--)
        ND_PUSH(&program->arena, program->units, read_unit(f, &rest));
    if (version == FORMAT_WITH_SNAPSHOT)
        read_snapshot(f, binary->bytes, &rest);
    uint64_t expected = checksum(binary->bytes, binary->size - rest.size);
    if (!program->units.count || read_number(f, &rest, UINT32_MAX) != expected)
        refuse_damaged(f);
}

nd_build_result nd_program_load(const void *binary, size_t size) {
    return nd_frontend_run(load, &(nd_text){binary, size});
}
