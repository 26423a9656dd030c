// How each value differs between the lanes of a tile, and so which branches diverge.
#pragma once

#include "compiler/analysis/ranges.h"

typedef enum {
    ND_UNSEEN,
    ND_UNIFORM,
    ND_AFFINE, // an integer: one base, plus a constant for each lane
    ND_VARYING,
} nd_shape_kind;

// How an instruction's base follows from its operands' bases, and what must hold for that.
typedef enum {
    ND_RULE_SAME,         // by the instruction itself, always
    ND_RULE_ADD,          // by addition, always
    ND_RULE_SIGN_EXTEND,  // by sign extension, always
    ND_RULE_NO_WRAP,      // the operand does not wrap between lanes
    ND_RULE_ONE_QUOTIENT, // all lanes have the same quotient; also for shifts and masks that stand for a division
    ND_RULE_ONE_OUTCOME,  // all lanes compare alike; also for a minimum or maximum of operands with the same offsets
    ND_RULE_PICKS,        // a minimum, maximum or select picks the affine operand
    ND_RULE_PICKS_LIMIT,  // a minimum or maximum picks the other
    ND_RULE_NON_NEGATIVE, // no lane of the operand is negative
    ND_RULE_HIGH_BITS,    // the uniform operand leaves alone the low bits, in which alone the lanes differ
} nd_rule;

typedef struct {
    nd_shape_kind kind;
    nd_rule rule;
    unsigned affine_operand; // that the rule is about
    unsigned alignment;      // trailing zero bits of the base
    bool is_assumed;         // the vector starts again in general code if the rule fails
    bool is_conditional;     // affine only while a flag says so
    bool often_fails;        // that flag
    int64_t low, high;       // the least and the greatest offset
    const int64_t *offsets;  // zeros for a uniform value
} nd_shape;

// Adding an offset to the base then carries nowhere: it cannot wrap, and bitwise operations treat the two apart.
static inline bool nd_fills_low_bits(const nd_shape *shape) {
    return shape->low >= 0 && (uint64_t)shape->high >> ND_MIN(shape->alignment, 62) == 0;
}

typedef struct {
    nd_compilation *c;
    nd_flow *flow;
    nd_ranges *ranges; // NULL in the quick tier
    nd_tile tile;
    unsigned lanes;   // 0 when the question is what differs within a whole group
    bool may_restart; // whether there is general code to fall back on
    nd_map by_value;
    nd_map indexing;    // the values that addresses and branches depend on
    nd_map restartable; // the instructions that no side effect can precede
} nd_shapes;

// With no `tile`, everything that depends on a work-item's id is varying.
nd_shapes *nd_find_shapes(nd_compilation *c, LLVMValueRef function, const nd_tile *tile, bool may_restart);
const nd_shape *nd_shape_of(const nd_shapes *shapes, LLVMValueRef value);
nd_shape_kind nd_address_kind(const nd_shapes *shapes, LLVMValueRef access);

// With no `shapes`, nothing is uniform.
bool nd_is_uniform_in(const nd_shapes *shapes, LLVMValueRef value);
// Whether at most `budget` cheap instructions make the value from queries and uniform values.
enum { ND_MOST_RECOMPUTED = 24 };
bool nd_can_recompute(const nd_shapes *shapes, LLVMValueRef value, int budget);

static inline bool nd_can_restart_at(const nd_shapes *shapes, LLVMValueRef instruction) {
    return nd_map_get(&shapes->restartable, instruction);
}

// Whether this code makes sure of the hoisted check before a loop.
bool nd_has_hoisted_checks(const nd_shapes *shapes, const nd_block *header);

// Whether no work-item that runs `block` can be out of range.
bool nd_is_proven(const nd_shapes *shapes, LLVMValueRef access, const nd_block *block);

// Of the loop that this block is the latch of, if count_loops gives it; else NULL.
LLVMValueRef nd_last_iteration(const nd_shapes *shapes, const nd_block *latch);

// The number that a division, right shift or mask divides by, if it is a constant; else 0.
uint64_t nd_constant_divisor(LLVMValueRef instruction);

// For shapes.c: the shape of an integer instruction that has an affine operand. `offsets` is its to fill.
nd_shape nd_affine_shape(const nd_shapes *shapes, LLVMValueRef instruction, int64_t *offsets);
