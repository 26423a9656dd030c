// The calls that stand for queries, memory accesses and divisions in scalar code.
#pragma once

#include "compiler/compilation.h"

// `i64 __nd_query(i32 n)` gives a slot of the launch, one of `enum nd_query`, or one of these.
enum {
    ND_QUERY_LOCAL_MEMORY = 1 << 24,
    ND_QUERY_PRIVATE_MEMORY,
    ND_QUERY_SLOTS,      // their address
    ND_QUERY_WORKER,     // its address
    ND_QUERY_ITEM,       // which share of private memory is this work-item's
    ND_QUERY_ITEM_COUNT, // how many shares there are
    ND_QUERY_STATE,      // and on: the words that a group keeps across barriers
};

// Of the local array through which the group functions pass values.
#define ND_EXCHANGE_NAME "the group's exchange"

LLVMValueRef nd_build_query(nd_compilation *c, size_t query);
// -1 for any other value.
int64_t nd_query_of(LLVMValueRef value);
// False unless the request fixes it.
bool nd_fixed_slot(const nd_compilation *c, size_t slot, uint64_t *value);
// 0 unless the request fixes it for every group.
uint64_t nd_fixed_local_size(const nd_compilation *c, unsigned dimension);

// Asked before a rewrite that plan 0 leaves out. Plan 0 is then marked as a draft, so that plan 1 is tried.
bool nd_is_past_the_draft(nd_compilation *c);

bool nd_has_fixed_groups(const nd_compilation *c);

// An access touches `base + position` if `offset`, unsigned, is less than `room`. Position and offset differ only in
// private memory, which work-items share out.
enum {
    ND_ACCESS_KIND,
    ND_ACCESS_BASE,
    ND_ACCESS_POSITION,
    ND_ACCESS_OFFSET,
    ND_ACCESS_ROOM,
    ND_ACCESS_VALUE,
    ND_ACCESS_EXPECTED,
    ND_ACCESS_OPERANDS
};

typedef enum { ND_LOAD, ND_STORE, ND_UPDATE, ND_COMPARE_EXCHANGE } nd_operation;

// Packed into the first operand.
typedef struct {
    uint32_t site;
    uint8_t operation; // nd_operation
    uint8_t update;    // LLVMAtomicRMWBinOp
    uint8_t space;     // nd_space: private, local, or else global
    bool is_atomic : 1, is_volatile : 1, is_unchecked : 1;
    bool is_foreseen : 1; // see nd_hoist_checks
} nd_access;

// Metadata of an extension or addition whose operand nd_hoist_checks has found to be modest.
#define ND_FORESEEN "nd.foreseen"
enum { ND_MODEST_INDEX = 1 << 30, ND_MOST_FORESEEN_TURNS = 1 << 20 };

LLVMValueRef nd_pack_access(nd_compilation *c, nd_access access);
// `operands` lacks the first; a load's ends with the room, and a store's or update's with the value.
LLVMValueRef nd_build_access(nd_compilation *c, nd_access access, LLVMTypeRef type, const LLVMValueRef *operands);
bool nd_is_access(LLVMValueRef instruction, nd_access *access);
LLVMTypeRef nd_access_type(LLVMValueRef instruction);

// A site for the user's line that `instruction` came from.
uint32_t nd_add_site(nd_compilation *c, LLVMValueRef instruction, nd_site site);

// LLVM takes division by zero for impossible, so it sees `__nd_divide(a, b, opcode)` until the divisor is known.
LLVMValueRef nd_build_hidden_division(nd_compilation *c, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b);
// Also of a hidden division; 0 for what is no instruction.
LLVMOpcode nd_opcode(LLVMValueRef value);
bool nd_is_division(LLVMOpcode opcode);
bool nd_is_safe_divisor(LLVMOpcode opcode, LLVMValueRef divisor);

// LLVM also takes a float that does not fit an integer for impossible. `__nd_truncate(x)` has 32 or 64 bits, and gives
// the least signed number then, as the processor does at every width. It is built as a constant if `x` is one.
LLVMValueRef nd_build_truncation(nd_compilation *c, LLVMValueRef x, LLVMTypeRef type);

// For smin, smax, umin and umax: the comparison under which the first operand is the result.
bool nd_is_min_or_max(LLVMValueRef instruction, LLVMIntPredicate *picks_first);
bool nd_is_signed(LLVMIntPredicate predicate);
// Yields count too.
bool nd_is_barrier(LLVMValueRef instruction);
enum nd_barrier_kind nd_kind_of_barrier(LLVMValueRef barrier);
// Integer arithmetic or a query, which is better done again than kept.
bool nd_is_cheap(LLVMValueRef value);
