// Reads included files, and lists for the description all that any driver's preprocessor may ask for.
#include "compiler/frontend/frontend.h"

#include <sys/stat.h>

// Only regular files are read, since a pipe or a device may never end.
bool nd_read_file(nd_frontend *f, const char *path, size_t *total_bytes, nd_header *file) {
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return false;
    size_t size = (size_t)facts.st_size;
    *total_bytes += ND_MIN(size, ND_MAX_SOURCE_BYTES + (size_t)1);
    if (*total_bytes > ND_MAX_SOURCE_BYTES)
        return false;
    file->name = nd_keep_string(f, nd_without_leading_dots(path));
    char *bytes = ND_NEW(&f->program->arena, char, size + 1);
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return false;
    file->text = (nd_text){bytes, fread(bytes, 1, size, stream)};
    bool is_whole = !ferror(stream);
    (void)fclose(stream);
    return is_whole;
}

void nd_add_file(nd_frontend *f, nd_unit *unit, const char *path, size_t *total_bytes) {
    nd_header file;
    if (!nd_unit_file(unit, path) && nd_read_file(f, path, total_bytes, &file))
        ND_PUSH(&f->program->arena, unit->files, file);
}

typedef struct {
    nd_frontend *frontend;
    ND_LIST(nd_included_file) files;
    const char *path; // that is being tried
    bool is_found, lacks_memory;
} search;

static void add(search *s, nd_header file) {
    ND_PUSH(&s->frontend->program->arena, s->files, (nd_included_file){file.name, file.text.bytes, file.text.size});
}

static void try_path(void *context) {
    search *s = context;
    size_t bytes = 0;
    s->is_found = false;
    ND_EACH (known, s->files) {
        s->is_found |= !strcmp(known->path, s->path);
        bytes += known->size;
    }
    nd_header file;
    if (!s->is_found && (s->is_found = nd_read_file(s->frontend, s->path, &bytes, &file)))
        add(s, file);
}

static bool find_file(void *context, const char *path) {
    search *s = context;
    s->path = path;
    s->lacks_memory |= !nd_arena_try(&s->frontend->program->arena, try_path, s);
    return s->is_found;
}

void nd_describe_includes(nd_frontend *f, const nd_unit *unit) {
    nd_strings given = nd_parse_options(f, unit->options, ND_OPTIONS_SCAN).folders, folders = {0};
    ND_EACH (folder, given)
        ND_PUSH(&f->program->arena, folders, nd_keep_string(f, *folder));
    search s = {.frontend = f};
    ND_EACH (file, unit->files)
        add(&s, *file);
    nd_included_file source = {NULL, unit->source.bytes, unit->source.size};
    for (size_t i = 0; i <= s.files.count; i++)
        nd_clang_scan_includes(i ? s.files.items[i - 1] : source, folders.items, folders.count, find_file, &s);
    if (s.lacks_memory)
        nd_frontend_refuse(f, ND_BUILD_OUT_OF_MEMORY, NULL);
    nd_description *description = &f->program->description;
    description->file_count = s.files.count;
    description->files = s.files.items;
    description->folder_count = folders.count;
    description->folders = folders.items;
}
