// The operations that we add to LLVM's. In the IR each is a call of a function that has no body.
#pragma once

#include "compiler/ir/build.h"
#include "compiler/watch.h"

// X(id, function, effects, first stage, last stage). The builtins call those of ND_LINKED, and
// kernels/builtins/primitives.h describes them.
#define ND_OPERATIONS(X)                                                                                               \
    /* `i64 query(i32 n)` gives a slot of the launch, an id, or one of the answers below. */                           \
    X(QUERY, "__nd_query", ND_SPECULATABLE, ND_LINKED, ND_SCALAR_REGIONS)                                              \
    /* These two take the operands below. The first is an ordinary load, and the second any other access. */           \
    X(READ, "__nd_read", ND_READS, ND_LOWERED, ND_SCALAR_REGIONS)                                                      \
    X(ACCESS, "__nd_access", ND_WRITES, ND_LOWERED, ND_SCALAR_REGIONS)                                                 \
    /* `ptr object(i32 n)` is what parameter n points to. */                                                           \
    X(OBJECT, "__nd_object", ND_SPECULATABLE, ND_PREPARED, ND_TUNED)                                                   \
    /* `ptr guard(ptr array)` is the private array, whose size LLVM must not know. */                                  \
    X(GUARD, "__nd_guard", ND_PURE, ND_PREPARED, ND_TUNED)                                                             \
    /* `divide(a, b, i32 opcode)` gives zero and a warning for a zero divisor, and does not overflow. */               \
    X(DIVIDE, "__nd_divide", ND_PURE, ND_PREPARED, ND_SCALAR_REGIONS)                                                  \
    /* `truncate(x)` has 32 or 64 bits. It is the least signed number if the float does not fit. */                    \
    X(TRUNCATE, "__nd_truncate", ND_SPECULATABLE, ND_PREPARED, ND_SCALAR_REGIONS)                                      \
    X(BARRIER, "__nd_barrier", ND_WRITES, ND_LINKED, ND_LOWERED)                                                       \
    X(SUB_GROUP_BARRIER, "__nd_sub_group_barrier", ND_WRITES, ND_LINKED, ND_LOWERED)                                   \
    X(YIELD, "__nd_yield", ND_WRITES, ND_PREPARED, ND_LOWERED)                                                         \
    /* `keep(i32 n, i64 value)` sets a word of the group's state for the next region. */                               \
    X(KEEP, "__nd_keep", ND_WRITES, ND_SCALAR_REGIONS, ND_SCALAR_REGIONS)                                              \
    /* These two stand before a loop: `hoisted_check(i1 holds, i64 last)` and `last_iteration(last)`. */               \
    X(HOISTED_CHECK, "__nd_hoisted_check", ND_WRITES, ND_SCALAR_REGIONS, ND_SCALAR_REGIONS)                            \
    X(LAST_ITERATION, "__nd_last_iteration", ND_WRITES, ND_SCALAR_REGIONS, ND_SCALAR_REGIONS)                          \
    /* These ask the runtime for the services of the same names; see worker.h and watch.h. */                          \
    X(BYTES_LEFT, "__nd_bytes_left", ND_PURE, ND_LOWERED, ND_SCALAR_REGIONS)                                           \
    X(WRITABLE_BYTES_LEFT, "__nd_writable_bytes_left", ND_PURE, ND_LOWERED, ND_SCALAR_REGIONS)                         \
    X(ADDRESS_SPACE, "__nd_address_space", ND_PURE, ND_LINKED, ND_SCALAR_REGIONS)                                      \
    X(PRINT, "__nd_print", ND_WRITES, ND_LINKED, ND_SCALAR_REGIONS)                                                    \
    X(REPORT_TRAP, "__nd_report_trap", ND_WRITES, ND_PREPARED, ND_SCALAR_REGIONS)                                      \
    X(WATCH, "__nd_watch", ND_WRITES, ND_PREPARED, ND_SCALAR_REGIONS)                                                  \
    /* This name stands for all that begin with it. */                                                                 \
    X(SLEEF, "__nd_sleef_", ND_PURE, ND_LINKED, ND_SCALAR_REGIONS)                                                     \
    X(ESTIMATE_RSQRT, "__nd_estimate_rsqrt", ND_PURE, ND_LINKED, ND_SCALAR_REGIONS)                                    \
    X(TRAP, "__nd_trap", ND_WRITES, ND_LINKED, ND_LINKED)                                                              \
    X(EXCHANGE, "__nd_exchange", ND_PURE, ND_LINKED, ND_LINKED)                                                        \
    X(CHECKS_BOUNDS, "__nd_checks_bounds", ND_PURE, ND_LINKED, ND_LINKED)                                              \
    X(IMAGE_PIXELS, "__nd_image_pixels", ND_PURE, ND_LINKED, ND_LINKED)                                                \
    X(IMAGE_FIELD, "__nd_image_field", ND_PURE, ND_LINKED, ND_LINKED)                                                  \
    X(SAMPLER_FLAGS, "__nd_sampler_flags", ND_PURE, ND_LINKED, ND_LINKED)                                              \
    X(CONSTANT_SAMPLER, "__translate_sampler_initializer", ND_PURE, ND_LINKED, ND_LINKED)

#define ND_OPERATION_ID(id, ...) ND_OP_##id,
typedef enum { ND_NO_OPERATION, ND_OPERATIONS(ND_OPERATION_ID) } nd_operation;

// Takes a function or a call of it, and gives ND_NO_OPERATION for any other value.
nd_operation nd_operation_of(LLVMValueRef value);
bool nd_is(LLVMValueRef value, nd_operation operation);
bool nd_may_appear(nd_operation operation, nd_stage stage);
LLVMValueRef nd_build_operation(nd_compilation *c, nd_operation operation, LLVMTypeRef result, LLVMValueRef *arguments,
                                unsigned count);

// A query can ask for these, besides the slots and `enum nd_query`.
enum {
    ND_QUERY_LOCAL_MEMORY = 1 << 24, // This and the next three are addresses.
    ND_QUERY_PRIVATE_MEMORY,
    ND_QUERY_SLOTS,
    ND_QUERY_WORKER,
    ND_QUERY_ITEM,       // This tells which share of private memory is the work-item's,
    ND_QUERY_ITEM_COUNT, // and this how many shares there are.
    ND_QUERY_STATE,      // From here on come the words that a group keeps across barriers.
};

// The group functions pass values through a local array of this name.
#define ND_EXCHANGE_NAME "the group's exchange"

// Builds a constant if the slot is fixed.
LLVMValueRef nd_build_query(nd_compilation *c, size_t query);
// Builds the global id less the launch's offset.
LLVMValueRef nd_build_id_from_zero(nd_compilation *c, unsigned dimension);
// Gives -1 for any other value.
int64_t nd_query_of(LLVMValueRef value);

// An access has these operands. It touches `base + displacement` if `offset`, unsigned, is less than `bound`. The
// displacement is the offset, except in private memory, which the work-items share out.
enum {
    ND_ACCESS_FLAGS,
    ND_ACCESS_BASE,
    ND_ACCESS_DISPLACEMENT,
    ND_ACCESS_OFFSET,
    ND_ACCESS_BOUND,
    ND_ACCESS_VALUE,
    ND_ACCESS_EXPECTED,
    ND_ACCESS_OPERANDS
};

typedef enum { ND_LOAD, ND_STORE, ND_UPDATE, ND_COMPARE_EXCHANGE } nd_access_kind;

// This is packed into the first operand.
typedef struct {
    uint32_t location; // This indexes nd_code.locations.
    uint8_t kind;      // This is an nd_access_kind.
    uint8_t update;    // This is an LLVMAtomicRMWBinOp.
    uint8_t space;     // This is an nd_space: private, local, or else global.
    bool is_atomic : 1, is_volatile : 1, is_unchecked : 1;
    bool is_hoisted : 1; // The check before its loop covers it.
} nd_access;

// This metadata marks an extension or addition whose operand is modest, that is within ND_MODEST_INDEX of zero, if the
// hoisted check before its loop holds.
#define ND_HOISTED "nd.hoisted"
enum { ND_MODEST_INDEX = 1 << 30, ND_MOST_HOISTED_ITERATIONS = 1 << 20 };

LLVMValueRef nd_pack_access(nd_compilation *c, nd_access access);
// `operands` starts at the base. It ends with the bound for a load, and with the value for a store or an update.
LLVMValueRef nd_build_access(nd_compilation *c, nd_access access, LLVMTypeRef type, const LLVMValueRef *operands);
bool nd_is_access(LLVMValueRef instruction, nd_access *access);
LLVMTypeRef nd_access_type(LLVMValueRef instruction);

// Records the user's line that `instruction` came from, and returns the index.
uint32_t nd_add_location(nd_compilation *c, LLVMValueRef instruction, nd_location location);

// The three operands may be NULL, for zero.
LLVMValueRef nd_build_watch(nd_compilation *c, nd_watch_service service, uint32_t location, LLVMValueRef first,
                            LLVMValueRef second, LLVMValueRef third);

// This sees through ND_OP_DIVIDE, and gives 0 for what is no instruction.
LLVMOpcode nd_opcode(LLVMValueRef value);
bool nd_is_division(LLVMOpcode opcode);
bool nd_is_safe_divisor(LLVMOpcode opcode, LLVMValueRef divisor);

// Builds a constant if `x` is one.
LLVMValueRef nd_build_truncation(nd_compilation *c, LLVMValueRef x, LLVMTypeRef type);

// This is true of yields too.
bool nd_is_barrier(LLVMValueRef instruction);
enum nd_barrier_kind nd_kind_of_barrier(LLVMValueRef barrier);

// Gives the pointer that this one is a cast of, or an offset from; else NULL.
LLVMValueRef nd_derived_from(LLVMValueRef pointer);
