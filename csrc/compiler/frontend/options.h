// Parsing gives these for the options of a build, a compilation or a link.
#pragma once

#include "base/arena.h"
#include "compiler/module.h"

// A scan reads only -D, -U and -I, and ignores the rest, which may be another driver's.
typedef enum { ND_OPTIONS_SCAN, ND_OPTIONS_COMPILE, ND_OPTIONS_LINK } nd_option_use;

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
    ND_OPTION_OVERLOADS = 1 << 7,
};

typedef ND_LIST(const char *) nd_strings;

typedef struct {
    unsigned flags;
    const char *version; // "1.2"
    nd_bounds_choice bounds;
    nd_strings directives; // a line of #define or #undef for each -D and -U
    nd_strings folders;    // that #include searches, ending with the working directory
    nd_strings for_clang;
} nd_options;
