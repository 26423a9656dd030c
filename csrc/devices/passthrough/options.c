// Build options as a driver takes them.
#include "base/options.h"

#include "devices/passthrough/program.h"

#include <string.h>
#include <strings.h>

static const char *standard_for(const nd_vendor *vendor, const char *word) {
    if (strcasecmp(word, "-cl-std=CL3.0") || vendor->version >= 300)
        return word;
    return vendor->version >= 200 ? "-cl-std=CL2.0" : "-cl-std=CL1.2";
}

cl_int nd_vendor_translate_options(nd_vendor_binary *binary, const char *options, nd_vendor_options *translated) {
    nd_arena *arena = &binary->arena;
    ND_LIST(const char *) words = {0}, directives = {0};
    char *rest = nd_arena_format(arena, "%s", options ? options : "");
    bool is_cut_short = false;
    for (const char *word; (word = nd_next_option(&rest, &is_cut_short));) {
        ND_REQUIRE(strcmp(word, "-nd-language=cuda") != 0, CL_INVALID_BUILD_OPTIONS,
                   "CUDA runs only on ndrange's own CPU device, not on %s, which needs OpenCL C", binary->vendor->name);
        if (word[0] == '-' && word[1] && strchr("DUI", word[1])) {
            const char *value = word[2] ? word + 2 : nd_next_option(&rest, &is_cut_short);
            ND_REQUIRE(value && *value, CL_INVALID_BUILD_OPTIONS, "%s needs a value", word);
            if (word[1] == 'I')
                ND_PUSH(arena, words, nd_arena_format(arena, strchr(value, ' ') ? "-I \"%s\" " : "-I %s ", value));
            else
                ND_PUSH(arena, directives, nd_macro_directive(arena, word[1], value));
        } else if (strncmp(word, "-nd-", strlen("-nd-"))) {
            ND_PUSH(arena, words, nd_arena_format(arena, "%s ", standard_for(binary->vendor, word)));
        }
    }
    ND_REQUIRE(!is_cut_short, CL_INVALID_BUILD_OPTIONS, "the options end inside a quotation");
    if (directives.count)
        ND_PUSH(arena, directives, "#line 1\n");
    *translated = (nd_vendor_options){nd_arena_join(arena, words.items, words.count),
                                      nd_arena_join(arena, directives.items, directives.count)};
    return CL_SUCCESS;
}
