// Finds how each value differs between the lanes of a tile, and so which branches diverge.
#pragma once

#include "compiler/analysis/ranges.h"

typedef enum {
    ND_UNSEEN,
    ND_UNIFORM,
    ND_AFFINE, // The value is an integer: one base, plus a constant offset for each lane.
    ND_VARYING,
} nd_shape_kind;

// A rule says how an instruction's base follows from its operands' bases. The first three always hold, and each of the
// others holds on a condition.
typedef enum {
    ND_RULE_SAME,         // The instruction itself is applied to the bases.
    ND_RULE_ADD,          // The bases are added.
    ND_RULE_SIGN_EXTEND,  // The base is sign-extended.
    ND_RULE_NO_WRAP,      // The operand must not wrap between lanes.
    ND_RULE_ONE_QUOTIENT, // All lanes must have one quotient. A shift or a mask may stand for the division.
    ND_RULE_ONE_OUTCOME,  // All lanes must compare alike, also in a min or max of operands with equal offsets.
    ND_RULE_PICKS,        // A minimum, maximum or select must pick the affine operand.
    ND_RULE_PICKS_LIMIT,  // A minimum or maximum must pick the uniform operand.
    ND_RULE_NON_NEGATIVE, // No lane of the operand may be negative.
    ND_RULE_HIGH_BITS,    // The lanes must differ only in low bits that the uniform operand leaves alone.
} nd_rule;

typedef struct {
    nd_shape_kind kind;
    nd_rule rule;
    unsigned affine_operand; // The rule is about the operand with this index.
    unsigned alignment;      // The base has at least this many trailing zero bits.
    bool is_assumed;         // If the rule's condition fails, the tile starts again in general code.
    bool is_conditional;     // The value is affine only if a condition holds at run time; see nd_value.holds.
    bool often_fails;        // That condition is expected to fail often.
    int64_t low, high;       // These are the least and the greatest offset.
    const int64_t *offsets;  // There is one for each lane, and a uniform value has zeros.
} nd_shape;

// Tells whether the offsets fit in the base's trailing zeros. Adding one to the base then carries nowhere: it cannot
// wrap, and bitwise operations treat the two apart.
static inline bool nd_fills_low_bits(const nd_shape *shape) {
    return shape->low >= 0 && (uint64_t)shape->high >> ND_MIN(shape->alignment, 62) == 0;
}

typedef struct {
    nd_compilation *c;
    nd_flow *flow;
    nd_ranges *ranges; // This is NULL unless there is a tile and the tier is the tuned one.
    nd_tile tile;
    unsigned lanes;   // This is 0 when the question is what differs within a whole group.
    bool may_restart; // There is general code to fall back on.
    nd_map by_value;
    nd_map indexing;    // Addresses and branches depend on the values in this set.
    nd_map restartable; // No side effect can precede the instructions in this set.
} nd_shapes;

// With no `tile`, everything that depends on a work-item's id is varying.
nd_shapes *nd_find_shapes(nd_compilation *c, LLVMValueRef function, const nd_tile *tile, bool may_restart);
const nd_shape *nd_shape_of(const nd_shapes *shapes, LLVMValueRef value);
nd_shape_kind nd_address_kind(const nd_shapes *shapes, LLVMValueRef access);

// With no `shapes`, nothing is uniform.
bool nd_is_uniform_in(const nd_shapes *shapes, LLVMValueRef value);
// nd_can_recompute tells whether at most `budget` cheap instructions make the value from queries and uniform values.
enum { ND_MOST_RECOMPUTED = 24 };
bool nd_can_recompute(const nd_shapes *shapes, LLVMValueRef value, int budget);

static inline bool nd_can_restart_at(const nd_shapes *shapes, LLVMValueRef instruction) {
    return nd_map_get(&shapes->restartable, instruction);
}

// Tells whether this code tests the hoisted check before a loop, and so may rely on it.
bool nd_has_hoisted_checks(const nd_shapes *shapes, const nd_block *header);

// Tells whether the access is in range for every work-item that runs `block`.
bool nd_is_proven(const nd_shapes *shapes, LLVMValueRef access, const nd_block *block);

// Gives the last iteration of the loop whose latch this is, if count_loops has marked it, and else NULL.
LLVMValueRef nd_last_iteration(const nd_shapes *shapes, const nd_block *latch);

// Gives the constant that a division, right shift or mask divides by, or 0 if there is none.
uint64_t nd_constant_divisor(LLVMValueRef instruction);

// affine.c gives shapes.c the shape of an integer instruction that has an affine operand, and fills `offsets`.
nd_shape nd_affine_shape(const nd_shapes *shapes, LLVMValueRef instruction, int64_t *offsets);
