// Every rewrite that is made for speed alone. Any of them can be switched off, and the results stay the same.
#pragma once

#include <stdint.h>

// A draft is a specialisation's first tuned code. It leaves out what is slow to compile, may not pay, or blurs the line
// of a fault.
typedef enum { ND_ALWAYS, ND_AFTER_THE_DRAFT } nd_rewrite_use;

// X(id, use, what it does). One that is not a pass of its own names the pass or the file that makes it.
#define ND_REWRITES(X)                                                                                                 \
    X(PROMOTE_ARRAYS, ND_ALWAYS,                                                                                       \
      "release_private_arrays: keeps in registers a private array whose indices are constant")                         \
    X(FOLD_CONSTANT_LOADS, ND_ALWAYS, "reads constant tables and struct parameters at compile time")                   \
    X(TRUNCATE_EARLY, ND_ALWAYS, "does arithmetic in 32 bits where only those are kept")                               \
    X(RECOVER_GLOBAL_IDS, ND_ALWAYS, "finds the global id in a group id and a local id")                               \
    X(SEPARATE_OBJECTS, ND_ALWAYS, "tells LLVM that different objects do not overlap")                                 \
    X(UNROLL_SHORT_LOOPS, ND_ALWAYS, "unrolls loops that are known to be short")                                       \
    X(UNROLL_LARGE_LOOPS, ND_AFTER_THE_DRAFT, "unroll_short_loops: also where that makes much code")                   \
    X(MERGE_STORES, ND_AFTER_THE_DRAFT, "stores once after a branch whose arms all store to one place")                \
    X(FOLD_RANGE, ND_AFTER_THE_DRAFT, "runs a one-dimensional range as the rows that the kernel divides it into")      \
    X(UNROLL_ALONG_ROWS, ND_ALWAYS, "unrolls in part a loop that walks along a work-item's own row")                   \
    X(RESTORE_EXTENSIONS, ND_ALWAYS, "restore_indices: turns pairs of shifts back into extensions")                    \
    X(RESTORE_CLAMPS, ND_ALWAYS, "restore_indices: turns saturating subtractions back into maxima")                    \
    X(PRIVATISE_REDUCTIONS, ND_ALWAYS,                                                                                 \
      "lower_memory: gives each thread its own copy of a buffer that is only accumulated into")                        \
    X(INTERLEAVE_ARRAYS, ND_ALWAYS, "lower_memory: interleaves the work-items' copies of a private array")             \
    X(REJOIN_INDICES, ND_ALWAYS, "turns tile[i / n][i % n] back into an offset that grows with i")                     \
    X(NARROW_ARITHMETIC, ND_ALWAYS, "does arithmetic on bytes in 16 bits")                                             \
    X(KEEP_IN_STEP, ND_AFTER_THE_DRAFT, "adds barriers to a loop that strides by the global size")                     \
    X(SEPARATE_COUNTERS, ND_ALWAYS, "writes a loop's varying counter as its start plus a uniform one")                 \
    X(DROP_UNCHANGED_CARRIES, ND_ALWAYS, "does not save again what a region has not changed")                          \
    X(DECIDE_EARLY, ND_AFTER_THE_DRAFT, "moves tests on ids ahead of the first side effect")                           \
    X(HOIST_CHECKS, ND_ALWAYS, "checks a counted loop's accesses before it starts")                                    \
    X(COUNT_LOOPS, ND_ALWAYS, "runs a loop without comparing lanes for as long as all are sure to stay")               \
    X(SKIP_IDLE_TILES, ND_ALWAYS, "guards.c: runs a region only for the work-items that its guard lets in")            \
    X(ASSUME_LIMIT, ND_ALWAYS, "affine.c: takes a minimum or maximum to be its limit where it mostly is")              \
    X(ASSUME_NO_MIRROR, ND_ALWAYS, "affine.c: takes the operand of abs to be non-negative")                            \
    X(ASSUME_SELECTION, ND_ALWAYS, "affine.c: takes a select to pick its affine operand")                              \
    X(ASSUME_LOW_BITS_KEPT, ND_ALWAYS, "affine.c: takes a uniform mask to leave alone the bits in which lanes differ") \
    X(INTERLEAVE_ACCESSES, ND_ALWAYS, "transpose.c: moves neighbouring elements with wide moves and a transposition")  \
    X(ANCHOR_ACCESSES, ND_ALWAYS, "memory.c: addresses an access from a neighbour's offset")                           \
    X(TRANSPOSE_TILES, ND_ALWAYS, "transpose.c: moves along the rows of a tile what is contiguous that way")           \
    X(SORT_STORED_LANES, ND_ALWAYS, "patterns.c: shuffles lanes into the order of memory before a store")              \
    X(BLEND_STORES, ND_ALWAYS, "patterns.c: stores under a mask by blending with what was there")                      \
    X(DISCARD_IDLE_STORES, ND_AFTER_THE_DRAFT, "patterns.c: sends idle lanes' stores to a spare place")                \
    X(STREAM_STORES, ND_ALWAYS, "patterns.c: stores large outputs past the cache")                                     \
    X(PERMUTE_TABLES, ND_ALWAYS, "tables.c: looks up a small table by permuting registers")                            \
    X(GATHER_BYTES, ND_ALWAYS, "gather.c: gathers bytes as the words that hold them")                                  \
    X(COMBINE_ATOMICS, ND_ALWAYS, "atomics.c: combines the lanes' updates of one address")                             \
    X(UNROLL_ATOMICS, ND_ALWAYS, "atomics.c: updates memory that the thread owns without a loop over the lanes")       \
    X(NARROW_OPERANDS, ND_ALWAYS, "arithmetic.c: compares and converts ids in 32 bits")

#define ND_REWRITE_ID(id, use, summary) ND_##id,
typedef enum { ND_REWRITES(ND_REWRITE_ID) ND_REWRITE_COUNT } nd_rewrite;

// A set has a bit for each rewrite.
typedef uint64_t nd_rewrite_set;

extern const struct nd_rewrite_description {
    const char *name, *summary;
    nd_rewrite_use use;
} nd_rewrites[ND_REWRITE_COUNT];

// Reads names, in either case, between commas. `names` may be NULL.
nd_rewrite_set nd_parse_rewrites(const char *names);
