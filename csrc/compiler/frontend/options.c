#include "base/options.h"

#include "compiler/frontend/frontend.h"

enum { COMPILE = ND_OPTIONS_COMPILE, LINK = ND_OPTIONS_LINK, FOR_CLANG = 4 };

// Most maths options only permit less accuracy, and we give the same results with them as without.
static const struct {
    const char *name;
    unsigned uses, flags;
} switches[] = {
    {"-cl-single-precision-constant", COMPILE | FOR_CLANG, 0},
    {"-w", COMPILE | FOR_CLANG, 0},
    {"-Werror", COMPILE | FOR_CLANG, 0},
    {"-nd-language=cuda", COMPILE, ND_OPTION_CUDA | ND_OPTION_UNIFORM_GROUPS},
    {"-nd-overloads", COMPILE, ND_OPTION_OVERLOADS},
    {"-cl-opt-disable", COMPILE, ND_OPTION_NO_OPTIMISATION},
    {"-cl-uniform-work-group-size", COMPILE, ND_OPTION_UNIFORM_GROUPS},
    {"-cl-fast-relaxed-math", COMPILE | LINK, ND_OPTION_RELAXED_MATHS},
    {"-cl-denorms-are-zero", COMPILE | LINK, ND_OPTION_FLUSH_DENORMALS},
    {"-cl-no-signed-zeros", COMPILE | LINK, 0},
    {"-cl-unsafe-math-optimizations", COMPILE | LINK, 0},
    {"-cl-finite-math-only", COMPILE | LINK, 0},
    {"-cl-no-subgroup-ifp", COMPILE | LINK, 0},
    {"-cl-fp32-correctly-rounded-divide-sqrt", COMPILE, 0},
    {"-cl-mad-enable", COMPILE, 0},
    {"-cl-strict-aliasing", COMPILE, 0},
    {"-cl-kernel-arg-info", COMPILE, 0},
    {"-g", COMPILE, 0},
    {"-create-library", LINK, ND_OPTION_CREATE_LIBRARY},
    {"-enable-link-options", LINK, ND_OPTION_ENABLE_LINK_OPTIONS},
};

static char *next_word(nd_frontend *f, char **rest) {
    bool is_cut_short = false;
    char *word = nd_next_option(rest, &is_cut_short);
    if (is_cut_short)
        nd_frontend_refuse(f, ND_BUILD_INVALID_OPTIONS, "the options end inside a quotation");
    return word;
}

static const char *after(const char *word, const char *prefix) {
    return strncmp(word, prefix, strlen(prefix)) ? NULL : word + strlen(prefix);
}

// Parses -D, -U or -I, with its value attached or in the next word.
static void parse_preprocessor_option(nd_frontend *f, const char *word, char **rest, nd_options *options) {
    const char *value = word[2] ? word + 2 : next_word(f, rest);
    if (!value || !*value)
        nd_frontend_refuse(f, ND_BUILD_INVALID_OPTIONS, "%s needs a value", word);
    if (word[1] == 'I')
        ND_PUSH(&f->scratch, options->folders, value);
    else
        ND_PUSH(&f->scratch, options->directives, nd_macro_directive(&f->scratch, word[1], value));
}

static const char *parse_version(nd_frontend *f, const char *value) {
#define NAME(major, minor) "CL" #major "." #minor,
    static const char *const names[] = {ND_LANGUAGE_VERSIONS(NAME) "CL2.0"};
#undef NAME
    for (size_t i = 0; i < ND_COUNT(names); i++)
        if (!strcasecmp(value, names[i]))
            return after(names[i], "CL");
    nd_frontend_refuse(f, ND_BUILD_INVALID_OPTIONS, "-cl-std=%s is not supported; use CL1.2 or CL3.0", value);
}

static nd_bounds_choice parse_bounds(nd_frontend *f, const char *value) {
    static const char *const names[] = {
        [ND_BOUNDS_RAISE] = "raise", [ND_BOUNDS_ZERO] = "zero", [ND_BOUNDS_OFF] = "off"};
    for (size_t i = 0; i < ND_COUNT(names); i++)
        if (!strcmp(value, names[i]))
            return (nd_bounds_choice){true, (nd_bounds)i};
    nd_frontend_refuse(f, ND_BUILD_INVALID_OPTIONS, "-nd-bounds takes raise, zero or off, not '%s'", value);
}

static void parse_switch(nd_frontend *f, const char *word, nd_option_use use, nd_options *options) {
    for (size_t i = 0; i < ND_COUNT(switches); i++) {
        if (strcmp(word, switches[i].name) != 0 || !(switches[i].uses & use))
            continue;
        options->flags |= switches[i].flags;
        if (switches[i].uses & FOR_CLANG)
            ND_PUSH(&f->scratch, options->for_clang, word);
        return;
    }
    nd_frontend_refuse(f, ND_BUILD_INVALID_OPTIONS, "unknown %s option '%s'",
                       use == ND_OPTIONS_LINK ? "linker" : "compiler", word);
}

nd_options nd_parse_options(nd_frontend *f, const char *text, nd_option_use use) {
    nd_options options = {.version = "1.2"};
    if (text && strlen(text) > ND_MAX_SOURCE_BYTES)
        nd_frontend_refuse(f, ND_BUILD_INVALID_OPTIONS, "the options exceed the limit of %d MiB",
                           ND_MAX_SOURCE_BYTES >> 20);
    char *rest = nd_arena_format(&f->scratch, "%s", text ? text : "");
    for (const char *word = next_word(f, &rest); word; word = next_word(f, &rest)) {
        const char *bounds = after(word, "-nd-bounds="), *version = after(word, "-cl-std=");
        if (use != ND_OPTIONS_LINK && (after(word, "-D") || after(word, "-U") || after(word, "-I")))
            parse_preprocessor_option(f, word, &rest, &options);
        else if (use == ND_OPTIONS_SCAN)
            continue;
        else if (bounds)
            options.bounds = parse_bounds(f, bounds);
        else if (use == ND_OPTIONS_COMPILE && version)
            options.version = parse_version(f, version);
        else
            parse_switch(f, word, use, &options);
    }
    ND_PUSH(&f->scratch, options.folders, ".");
    if (options.flags & ND_OPTION_ENABLE_LINK_OPTIONS && !(options.flags & ND_OPTION_CREATE_LIBRARY))
        nd_frontend_refuse(f, ND_BUILD_INVALID_OPTIONS, "-enable-link-options needs -create-library");
    if (options.version[0] == '1')
        options.flags |= ND_OPTION_UNIFORM_GROUPS;
    return options;
}
