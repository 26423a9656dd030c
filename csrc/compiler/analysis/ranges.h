// Finds the ranges of integers. They rest on no assumption about overflow, so they may excuse an access from its check.
#pragma once

#include "compiler/analysis/flow.h"

typedef struct nd_ranges nd_ranges;

nd_ranges *nd_ranges_create(nd_compilation *c, const nd_flow *flow);

// The range holds for the work-items that run `block`. With no `ranges`, it comes only from constants and types.
nd_interval nd_range_at(nd_ranges *ranges, LLVMValueRef value, const nd_block *block);

// Tells whether an access, made longer by `extra` bytes, is sure to be in range.
bool nd_stays_in_range(nd_ranges *ranges, LLVMValueRef access, const nd_block *block, int64_t extra);

nd_interval nd_range_of_bits(unsigned bits);

static inline bool nd_range_within(nd_interval range, int64_t low, int64_t high) {
    return range.low >= low && range.high <= high;
}
