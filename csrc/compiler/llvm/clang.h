// Runs Clang on one source.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/arena.h"
#include "compiler/program.h"

#include <stdio.h>

// The directory that #include searches first. It is not on any disk.
#define ND_HEADER_DIRECTORY "<headers>"

typedef struct {
    const char *name;
    const nd_type *type;
} nd_named_type;

// What sources declare. Signatures hold only what the declaration tells.
typedef struct {
    nd_arena *arena; // with `on_failure` set
    ND_LIST(nd_signature) kernels;
    ND_LIST(nd_named_type) types;
    bool lacks_memory;
} nd_declarations;

// Calls `work`, and sets `lacks_memory` if the arena fails: its usual jump would skip Clang's destructors.
void nd_catch_arena_failure(nd_declarations *declarations, void (*work)(void *context), void *context);

typedef struct {
    const char *name;
    nd_text source;             // here and from `read_file`, followed by a zero byte
    const char *const *prelude; // texts that are read before the source, after Clang's own macros
    size_t prelude_count;
    const char *const *arguments; // of `clang -cc1`
    size_t argument_count;
    // Clang's only way to a file. NULL if there is none at `path`.
    const nd_text *(*read_file)(void *context, const char *path);
    void *context;
    FILE *log;
} nd_clang_job;

// Adds to `declarations`. NULL if there were errors. Call it through nd_call_on_large_stack.
LLVMModuleRef nd_clang_compile(const nd_clang_job *job, LLVMContextRef context, nd_declarations *declarations);

#ifdef __cplusplus
}
#endif
