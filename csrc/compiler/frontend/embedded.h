// The build puts these inside the library, so that nothing is read from the toolchain at run time.
#pragma once

#include <stdint.h>

// A builtin may be declared with this before its name. No function of the user's can then be taken for it, since no
// identifier holds a dot.
#define ND_BUILTIN_PREFIX "builtin."

// Offsets count from the start of the pack.
typedef struct {
    uint32_t name_offset;
    uint32_t shard_offset, shard_size; // a small bitcode module that defines this function and a few others
} nd_builtin_entry;

// A pack holds the builtins of one source file. Its entries follow, sorted by name, and then their names and shards.
typedef struct {
    uint32_t size; // with all that follows
    uint32_t entry_count;
} nd_builtin_pack;

// The packs lie one after another, and one of size 0 ends them.
extern const char nd_builtin_packs[];

// This is the text of Clang's opencl-c-base.h.
extern const char nd_opencl_header[];

// This is the text of the headers in kernels/cuda, one after another.
extern const char nd_cuda_prelude[];
