// The command line of nd-opt.
#pragma once

#include "compiler/kernel.h"

enum { MOST_LISTED = 64 };

typedef struct {
    const char *items[MOST_LISTED];
    size_t count;
} word_list;

typedef struct {
    const char *source_path, *ir_path, *kernel, *build_options;
    const char *before; // This is a step or a stage, perhaps with `:N` for its Nth place in the pipeline.
    word_list passes, arguments;
    nd_tier tier;
    bool is_watched, lists_steps, prints_integers;
    unsigned plan, dimensions;
    size_t global_size[3], local_size[3];
} options;

// Exits if the command line is wrong.
options read_options(int count, char **words);

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
