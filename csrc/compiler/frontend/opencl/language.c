// Tells Clang how to compile OpenCL C: its arguments and its prelude.
#include "compiler/frontend/embedded.h"
#include "compiler/frontend/opencl/opencl.h"

#define ENABLE(name) ",+" #name

void nd_add_opencl_arguments(nd_arena *arena, const nd_options *options, nd_strings *arguments) {
    static const char extensions[] = "-cl-ext=-all" ND_LANGUAGE_EXTENSIONS(ENABLE) ND_LANGUAGE_FEATURES(ENABLE);
    static const char *const words[] = {"-triple", "spir64", "-x", "cl", "-fdeclare-opencl-builtins", extensions};
    for (size_t i = 0; i < ND_COUNT(words); i++)
        ND_PUSH(arena, *arguments, words[i]);
    ND_PUSH(arena, *arguments, nd_arena_format(arena, "-cl-std=CL%s", options->version));
}

void nd_add_opencl_prelude(nd_arena *arena, const nd_options *options, nd_strings *prelude) {
    ND_PUSH(arena, *prelude,
            nd_arena_format(arena,
                            "#define __OPENCL_VERSION__ 300\n"
                            "#define CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE %d\n",
                            ND_MAX_PROGRAM_DATA_BYTES));
    if (options->flags & ND_OPTION_RELAXED_MATHS)
        ND_PUSH(arena, *prelude, "#define __FAST_RELAXED_MATH__ 1\n");
    ND_PUSH(arena, *prelude, nd_opencl_header);
    // The header's NAN is not a constant expression, as the specification requires.
    ND_PUSH(arena, *prelude, "\n#undef NAN\n#define NAN (__builtin_nanf(\"0x3fffff\"))\n");
    // The semicolon keeps the parser from looking ahead into the source before the pragma takes effect.
    if (options->flags & ND_OPTION_OVERLOADS)
        ND_PUSH(arena, *prelude,
                "#pragma clang attribute push(__attribute__((overloadable)), apply_to = function)\n;\n");
}
