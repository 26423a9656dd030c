// Answers questions about a finished program, and destroys it.
#include "compiler/frontend/data.h"

#include <stdlib.h>

void nd_program_destroy(nd_program *program) {
    if (!program)
        return;
    free(program->data_allocation);
    nd_arena_release(&program->arena);
    nd_leave_pool(program);
}

nd_program_kind nd_program_kind_of(const nd_program *program) {
    return program->kind;
}

const nd_module *nd_program_module(const nd_program *program) {
    return program->has_module ? &program->module : NULL;
}

const nd_description *nd_program_description(const nd_program *program) {
    return &program->description;
}

const char *nd_without_leading_dots(const char *path) {
    while (!strncmp(path, "./", 2))
        path += 1 + strspn(path + 1, "/");
    return path;
}

const nd_text *nd_unit_file(const nd_unit *unit, const char *path) {
    path = nd_without_leading_dots(path);
    ND_EACH (file, unit->files)
        if (!strcmp(file->name, path))
            return &file->text;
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
