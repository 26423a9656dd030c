// Build, compile and link options, once parsed.
#pragma once

#include "base/arena.h"
#include "compiler/module.h"

typedef enum { ND_OPTIONS_COMPILE = 1, ND_OPTIONS_LINK = 2 } nd_option_use;

typedef struct {
    bool is_given;
    nd_bounds bounds;
} nd_bounds_choice;

enum nd_option_flag {
    ND_OPTION_NO_OPTIMISATION = 1 << 0,
    ND_OPTION_UNIFORM_GROUPS = 1 << 1,
    ND_OPTION_RELAXED_MATHS = 1 << 2,
    ND_OPTION_CREATE_LIBRARY = 1 << 3,
    ND_OPTION_ENABLE_LINK_OPTIONS = 1 << 4,
    ND_OPTION_FLUSH_DENORMALS = 1 << 5,
    ND_OPTION_CUDA = 1 << 6,
};

typedef ND_LIST(const char *) nd_strings;

typedef struct {
    unsigned flags;
    const char *version; // "1.2"
    nd_bounds_choice bounds;
    nd_strings directives; // a line of #define or #undef for each -D and -U
    nd_strings for_clang;
} nd_options;
