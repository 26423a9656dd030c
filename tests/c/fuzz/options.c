#include "compiler/frontend/frontend.h"

#include <assert.h>
#include <stdlib.h>

static void parse_for_compiler(nd_frontend *f, const void *text) {
    nd_options options = nd_parse_options(f, text, ND_OPTIONS_COMPILE);
    ND_EACH (directive, options.directives) // No value may add a line of its own.
        assert(**directive == '#' && !strcmp(*directive + strcspn(*directive, "\r\n"), "\n\n"));
    ND_EACH (argument, options.for_clang)
        assert(**argument);
    ND_EACH (folder, options.folders)
        assert(**folder);
}

static void parse_for_linker(nd_frontend *f, const void *text) {
    assert(!nd_parse_options(f, text, ND_OPTIONS_LINK).directives.count);
}

static void check(nd_build_result result) {
    assert(result.status == ND_BUILD_OK || (result.status == ND_BUILD_INVALID_OPTIONS && result.log));
    nd_program_destroy(result.program);
    free(result.log);
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
    char *text = strndup(bytes, size);
    check(nd_frontend_run(parse_for_compiler, text));
    check(nd_frontend_run(parse_for_linker, text));
    free(text);
    return 0;
}
