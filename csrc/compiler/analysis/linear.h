// Writes an integer as a linear form: a constant plus terms, each of them a value times a constant.
//
//     4 * (i + 2) - j        is        8 + 4 * i + -1 * j
//
// The form equals the value modulo its width, so it needs no promise about overflow. Only an extension can break that,
// and then the form says what is known about wrapping.
#pragma once

#include "compiler/analysis/expressions.h"
#include "compiler/analysis/ranges.h"

enum { ND_MOST_TERMS = 8 };

typedef struct {
    LLVMValueRef value;
    int64_t scale;
    int extension; // This counts from 1 the extension that it lies under. It is negative for one that may wrap at zero.
} nd_term;

typedef struct {
    nd_term terms[ND_MOST_TERMS];
    unsigned count;
    int64_t constant;
    bool may_wrap;      // An extended sum is not known to be small, so it need not be the sum of its extended terms.
    bool wraps_at_zero; // That sum is unsigned, so it may wrap even between small numbers.
} nd_linear;

typedef struct {
    // The walk keeps a value whole if this is true of it. It may be NULL.
    bool (*is_term)(const void *context, LLVMValueRef value);
    const void *context;
    bool through_truncations;
    // With these the walk goes through one extension from 32 bits, and asks what may wrap in `block`.
    nd_ranges *ranges;
    const nd_block *block;
} nd_linear_rules;

// Gives false if there are too many terms.
bool nd_linearise(LLVMValueRef value, nd_linear_rules rules, nd_linear *form);

// Tells whether two forms differ only in their constants.
bool nd_have_same_terms(const nd_linear *a, const nd_linear *b);

// The terms must have 64 bits.
LLVMValueRef nd_build_linear(nd_compilation *c, const nd_linear *form);
