// Turns one kernel of a module into machine code, in as many variants as its launches call for.
#pragma once

#include "compiler/module.h"
#include "compiler/tiers.h"
#include "compiler/worker.h"

#include "base/arena.h"
#include "builtins/abi.h"

// A launch is an array of 64-bit slots. It starts with the answers to the queries up to ND_QUERY_DIMENSIONS.
enum nd_slot {
    ND_SLOT_UNEVEN = ND_QUERY_LOCAL_SIZE + 3, // This is 1 if a local size does not divide its global size.
    ND_SLOT_OVERLAPS,                         // This has a bit for each parameter; see nd_overlap_bit.
    ND_SLOT_SHARED_WITH_HOST,                 // This has the same bit for each parameter that points into SVM.
    ND_SLOT_DATA,                             // This is the address of the module's data.
    ND_SLOT_PARAMETERS,
};

// A pointer parameter has these slots. An image has them and then its fields; any other parameter is its bytes.
enum {
    ND_POINTER_BASE, // For a `local` pointer, this is an offset from the end of the kernel's own local arrays.
    ND_POINTER_SIZE,
    ND_POINTER_START, // This is the pointer's offset from the base.
    ND_POINTER_SLOTS,
};

// A parameter's bit is set if its memory overlaps another's and either is written. Those from 63 on share one bit.
static inline uint64_t nd_overlap_bit(size_t parameter) {
    return UINT64_C(1) << (parameter < 63 ? parameter : 63);
}

// nd-opt has this called before each step of steps.c that the tier has, and at the end of each stage.
struct nd_compilation;
struct nd_step;
typedef void (*nd_observer)(struct nd_compilation *c, const struct nd_step *step);

typedef struct {
    const nd_module *module;
    nd_observer observer; // This is usually NULL.
    const nd_signature *signature;
    size_t slot_count;
    size_t *first_slot;     // This has an entry for each parameter.
    nd_slot_policy *policy; // This has an entry for each slot.
    bool is_flat;           // It cannot tell one group from another, so any box of work-items is a unit of work.
    bool is_watched;        // It tells the runtime all that it does, one work-item at a time; see watch.h.
    bool may_wait;          // It has a loop that may wait for another work-item; see analysis/waiting.h.
    bool needs_local_size;
    bool has_loops;
    size_t instruction_count;
    nd_cache_key identity; // This covers all that its code depends on, apart from the request.
    const char *bitcode;   // Each compilation reads the prepared function into an LLVM context of its own.
    size_t bitcode_size;
    nd_arena arena;
} nd_kernel_ir;

// A tile is the work-items that share the lanes: `columns` along `dimension`, times `rows` along `row_dimension`.
typedef struct {
    unsigned dimension, row_dimension;
    unsigned columns, rows;
    unsigned part_lanes; // A value in all lanes is several LLVM vectors, its parts, each with this many lanes.
} nd_tile;

typedef struct {
    nd_tier tier;
    const uint64_t *slots;
    const bool *fixed;           // This marks the slots whose values every launch of the variant will share.
    unsigned choice;             // This picks among the tuned plans, of which the most promising is 0.
    nd_explanation *explanation; // If this is not NULL, it is filled and no machine code is loaded.
    bool is_cached_only;         // Code that the cache lacks is then a failure.
} nd_request;

typedef enum { ND_OBJECT_PARAMETER, ND_OBJECT_DATA, ND_OBJECT_LOCAL, ND_OBJECT_PRIVATE } nd_object_kind;

// An object is a piece of memory that a pointer may point into.
typedef struct {
    nd_object_kind kind;
    const char *name;
    size_t element_size;
    size_t parameter;    // Only ND_OBJECT_PARAMETER has this.
    size_t offset, size; // The other kinds have these. A private offset counts the bytes of one work-item.
    bool is_read_only;
} nd_memory_object;

// A location is a place in the source that may fault or wait.
typedef struct {
    const char *file;
    unsigned line;
    int object;    // This indexes nd_code.objects, or is -1 if only the address tells.
    unsigned size; // The access moves this many bytes.
    bool writes;
    unsigned barrier;         // This is an `enum nd_barrier_kind`.
    unsigned barriers_before; // For a yield, this counts the barriers that come before it in the code.
    // Only watched code sets the rest.
    bool is_atomic; // A load also counts if it reads what others are expected to change atomically.
    bool acquires;  // The access is atomic, and its result is used.
    bool is_ours;   // The access is to the memory through which the group functions exchange values.
} nd_location;

typedef enum {
    ND_REDUCTION_NONE,
    ND_REDUCTION_SUM,
    ND_REDUCTION_AND,
    ND_REDUCTION_OR,
    ND_REDUCTION_XOR,
    ND_REDUCTION_MIN,
    ND_REDUCTION_MAX,
    ND_REDUCTION_UNSIGNED_MIN,
    ND_REDUCTION_UNSIGNED_MAX,
} nd_reduction_kind;

// A privatised reduction gives each thread a copy of a buffer in its local memory. The copy starts as `identity`, and
// is merged into the buffer at the end.
typedef struct {
    nd_reduction_kind kind;
    size_t parameter, offset, size, element_size;
    int64_t identity;
} nd_reduction;

// The cache keeps this as it is, so cache/code.c must know of each pointer in it.
typedef struct {
    void (*run)(nd_worker *worker);
    nd_tile tile;
    bool counts_items;   // The box that a worker is given counts work-items, not groups.
    uint64_t row_length; // If this is not 0, the one-dimensional range runs as rows of this length.
    nd_tile grain;       // This is the tile in the units of a box, which must start at a multiple of its sides.
    bool is_draft;   // Plan 0 left out rewrites that are slow to compile or may not pay; plan 1 differs only in those.
    unsigned choice; // This repeats the request's choice.
    unsigned choice_count; // The request has this many tuned plans.
    uint64_t compile_ns;   // It took so much processor time, whenever it was compiled.
    char plan_name[24];
    size_t local_bytes;   // The `local` parameters come after this much local memory.
    size_t private_bytes; // Each work-item needs this much private memory.
    size_t stack_bytes;   // The function's frame takes this much stack.
    size_t private_items; // Private memory is needed for this many work-items, or for a whole group if this is 0.
    ND_LIST(nd_memory_object) objects;
    ND_LIST(nd_location) locations;
    ND_LIST(nd_reduction) reductions;
    struct nd_jit_unit *machine_code;
    nd_arena arena;
} nd_code;

typedef struct {
    char text[256];
} nd_failure;

// A kernel's IR has an LLVM context of its own, so only one thread at a time may call these for a kernel. The caller
// holds off forks.
nd_kernel_ir *nd_kernel_ir_create(const nd_module *module, size_t kernel, bool is_watched, nd_observer observer,
                                  nd_failure *failure);
void nd_kernel_ir_destroy(nd_kernel_ir *kernel);
nd_code *nd_code_create(const nd_kernel_ir *kernel, const nd_request *request, nd_failure *failure);

void nd_code_destroy(nd_code *code);

// These keep in the cache what the device has learnt about a kernel. The first returns NULL on a miss.
const char *nd_recall_notes(const nd_kernel_ir *kernel, nd_arena *arena, size_t *size);
void nd_remember_notes(const nd_kernel_ir *kernel, const char *bytes, size_t size);

// Tells whether earlier work may stand in for a compilation: the cache is on, and nothing asks to see the compiler run.
bool nd_may_reuse_code(void);
