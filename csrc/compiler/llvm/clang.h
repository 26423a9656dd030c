// Runs Clang on one source.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/arena.h"
#include "compiler/program.h"

#include <stdio.h>

// #include searches this directory first. It is not on any disk.
#define ND_HEADER_DIRECTORY "<headers>"

// This gathers what sources declare. Signatures hold only what the declaration tells.
typedef struct {
    nd_arena *arena; // with `on_failure` set
    ND_LIST(nd_signature) kernels;
    ND_LIST(nd_function) functions;
    ND_LIST(nd_named_type) types;
    bool tells_time; // a source used __DATE__ or the like
    bool lacks_memory;
} nd_declarations;

typedef struct {
    nd_text source;             // here and from `read_file`, followed by a zero byte
    const char *const *prelude; // texts that are read before the source, after Clang's own macros
    size_t prelude_count;
    const char *const *arguments; // of `clang -cc1`
    size_t argument_count;
    // This is Clang's only way to a file. It returns NULL if there is none at `path`.
    const nd_text *(*read_file)(void *context, const char *path);
    void *context;
    FILE *log;
    bool overloads_functions; // the prelude ends in a `#pragma clang attribute push`, which must spare the kernels
} nd_clang_job;

// Adds to `declarations`, and returns NULL if there were errors. Call it through nd_call_on_large_stack.
LLVMModuleRef nd_clang_compile(const nd_clang_job *job, LLVMContextRef context, nd_declarations *declarations);

// Finds the #include lines in all branches of a file, whose path is NULL if it lies in no folder. For each it offers
// the possible paths to `find_file`, in the preprocessor's order, until that returns true.
void nd_clang_scan_includes(nd_included_file file, const char *const *folders, size_t folder_count,
                            bool (*find_file)(void *context, const char *path), void *context);

#ifdef __cplusplus
}
#endif
