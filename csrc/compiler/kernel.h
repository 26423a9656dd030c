// Turns one kernel of a module into machine code, in as many variants as its launches call for.
#pragma once

#include "compiler/module.h"
#include "compiler/tiers.h"
#include "compiler/worker.h"

#include "base/arena.h"
#include "builtins/abi.h"

// A key is a hash under which the cache keeps code.
typedef struct {
    uint8_t bytes[32];
} nd_cache_key;

// A launch is an array of 64-bit slots. It starts with the answers to the queries up to ND_QUERY_DIMENSIONS.
enum nd_slot {
    ND_SLOT_UNEVEN = ND_QUERY_LOCAL_SIZE + 3, // 1 if a local size does not divide its global size
    ND_SLOT_OVERLAPS,                         // see nd_overlap_bit
    ND_SLOT_SHARED_WITH_HOST,                 // likewise a bit for each parameter that points into SVM
    ND_SLOT_DATA,                             // the address of the module's data
    ND_SLOT_PARAMETERS,
};

// A pointer's slots. An image has these and then its fields; any other parameter is its bytes.
enum {
    ND_POINTER_BASE, // for a `local` pointer, an offset from the end of the kernel's own local arrays
    ND_POINTER_SIZE,
    ND_POINTER_START, // where the pointer points, from the base
    ND_POINTER_SLOTS,
};

// Set for a parameter whose memory overlaps another's, if either is written.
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
    size_t *first_slot;     // for each parameter
    nd_slot_policy *policy; // for each slot
    bool is_flat;           // it cannot tell one group from another, so any box of work-items is a unit of work
    bool is_watched;        // it tells the runtime all that it does, one work-item at a time; see watch.h
    bool may_wait;          // in a loop, for another work-item; see passes/insert_yields.c
    bool needs_local_size;
    bool has_loops;
    size_t instruction_count;
    nd_cache_key identity;
    LLVMModuleRef ir;
    nd_arena arena;
} nd_kernel_ir;

// Lanes and the work-items they hold: `columns` along `dimension`, times `rows` along `row_dimension`.
typedef struct {
    unsigned dimension, row_dimension;
    unsigned columns, rows;
    unsigned part_lanes; // lanes in one LLVM vector
} nd_tile;

typedef struct {
    nd_tier tier;
    const uint64_t *slots;
    const bool *fixed;           // which slots every launch of this variant will share
    unsigned choice;             // among the tuned plans, the most promising first
    nd_explanation *explanation; // if not NULL, this is filled and no machine code is loaded
} nd_request;

typedef enum { ND_OBJECT_PARAMETER, ND_OBJECT_DATA, ND_OBJECT_LOCAL, ND_OBJECT_PRIVATE } nd_object_kind;

// Memory that a pointer may point into.
typedef struct {
    nd_object_kind kind;
    const char *name;
    size_t element_size;
    size_t parameter;    // for ND_OBJECT_PARAMETER
    size_t offset, size; // for the others; a private offset counts the bytes of one work-item
    bool is_read_only;
} nd_memory_object;

// A place in the source that may fault or wait.
typedef struct {
    const char *file;
    unsigned line;
    int object;    // -1 if only the address tells
    unsigned size; // of the access
    bool writes;
    unsigned barrier;         // enum nd_barrier_kind
    unsigned barriers_before; // of a yield, in the order of the code
    // The rest only in watched code.
    bool is_atomic; // or a look at memory that others are expected to change atomically
    bool acquires;  // such an access, whose result is used
    bool is_ours;   // to the memory of the group functions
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

// A copy of a buffer in each thread's local memory. It starts as `identity`, and is merged into the buffer at the end.
typedef struct {
    nd_reduction_kind kind;
    size_t parameter, offset, size, element_size;
    int64_t identity;
} nd_reduction;

// The cache keeps this as it is, so cache/code.c must know of each pointer in it.
typedef struct {
    void (*run)(nd_worker *worker);
    nd_tile tile;
    bool counts_items;   // a box is one of work-items, and else one of groups
    uint64_t row_length; // if not 0, the one-dimensional range runs as rows this long
    nd_tile grain;       // the same in the units of a box, which must start at a multiple of its sides
    bool is_draft;   // plan 0 leaves out rewrites that are slow to compile or may not pay; plan 1 differs only in those
    unsigned choice; // as requested
    unsigned choice_count; // of tuned plans for this request
    char plan_name[24];
    size_t local_bytes;   // before the `local` parameters
    size_t private_bytes; // for each work-item
    size_t stack_bytes;   // that the function takes
    size_t private_items; // 0 if there are as many as a group has
    ND_LIST(nd_memory_object) objects;
    ND_LIST(nd_location) locations;
    ND_LIST(nd_reduction) reductions;
    struct nd_jit_unit *machine_code;
    nd_arena arena;
} nd_code;

typedef struct {
    char text[256];
} nd_failure;

// These use the module's LLVM context, so only one thread at a time may call them for a module. The caller
// holds off forks.
nd_kernel_ir *nd_kernel_ir_create(const nd_module *module, size_t kernel, bool is_watched, nd_observer observer,
                                  nd_failure *failure);
void nd_kernel_ir_destroy(nd_kernel_ir *kernel);
nd_code *nd_code_create(const nd_kernel_ir *kernel, const nd_request *request, nd_failure *failure);

void nd_code_destroy(nd_code *code);
