#include "compiler/analysis/ranges.h"

#include "compiler/analysis/expressions.h"

enum { LONGEST_CHAIN = 24 };

typedef struct {
    const nd_block *block;
    nd_interval range;
} remembered;

struct nd_ranges {
    nd_compilation *c;
    const nd_flow *flow;
    nd_map latest; // This holds each value's range in the block that was last asked about.
};

nd_ranges *nd_ranges_create(nd_compilation *c, const nd_flow *flow) {
    nd_ranges *ranges = ND_NEW(&c->arena, nd_ranges, 1);
    *ranges = (nd_ranges){c, flow, {.arena = &c->arena}};
    return ranges;
}

nd_interval nd_range_of_bits(unsigned bits) {
    int64_t high = bits >= 64 ? INT64_MAX : (INT64_C(1) << (bits - 1)) - 1;
    return (nd_interval){-high - 1, high};
}

static nd_interval find(nd_ranges *ranges, LLVMValueRef value, const nd_block *block, int depth);

static nd_interval hull(nd_interval a, nd_interval b) {
    return (nd_interval){ND_MIN(a.low, b.low), ND_MAX(a.high, b.high)};
}

static nd_interval from_operands(nd_ranges *ranges, LLVMValueRef value, const nd_block *block, int depth,
                                 nd_interval any) {
    LLVMOpcode opcode = nd_is_sum(value) ? LLVMAdd : nd_opcode(value);
    LLVMIntPredicate predicate;
    if (opcode == LLVMSelect)
        return hull(find(ranges, LLVMGetOperand(value, 1), block, depth),
                    find(ranges, LLVMGetOperand(value, 2), block, depth));
    bool is_unary = opcode == LLVMSExt || opcode == LLVMZExt || opcode == LLVMTrunc || nd_calls(value, "llvm.abs.");
    if (!(is_unary || LLVMIsABinaryOperator(value) || nd_is_division(opcode) || nd_is_min_or_max(value, &predicate)) ||
        nd_bits(LLVMTypeOf(LLVMGetOperand(value, 0))) > 64)
        return any;
    nd_interval a = find(ranges, LLVMGetOperand(value, 0), block, depth);
    nd_interval b = is_unary ? a : find(ranges, LLVMGetOperand(value, 1), block, depth);
    nd_interval result = nd_llvm_apply_to_ranges(value, opcode, a, b);
    // LLVM leaves out the divisions and shifts that it takes for impossible.
    bool shifts = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr;
    if ((shifts && !nd_range_within(b, 0, nd_bits(LLVMTypeOf(value)) - 1)) ||
        (opcode == LLVMSDiv && a.low == any.low && b.low < 0))
        return any;
    return nd_is_division(opcode) && b.low <= 0 ? hull(result, (nd_interval){0, 0}) : result;
}

static nd_interval find(nd_ranges *ranges, LLVMValueRef value, const nd_block *block, int depth) {
    unsigned bits = nd_bits(LLVMTypeOf(value));
    nd_interval range = nd_range_of_bits(bits);
    if (nd_is_constant(value, &range.low))
        return (nd_interval){range.low, range.low};
    if (!ranges || bits > 64 || !LLVMIsAInstruction(value))
        return range;
    remembered *known = nd_map_get(&ranges->latest, value);
    if (known && known->block == block)
        return known->range;

    if (depth < LONGEST_CHAIN)
        range = from_operands(ranges, value, block, depth + 1, range);
    nd_interval guarded = nd_llvm_known_range(ranges->flow->facts, value, block->ref);
    if (guarded.low <= range.high && guarded.high >= range.low)
        range = (nd_interval){ND_MAX(range.low, guarded.low), ND_MIN(range.high, guarded.high)};
    if (!known) {
        known = ND_NEW(&ranges->c->arena, remembered, 1);
        nd_map_put(&ranges->latest, value, known);
    }
    *known = (remembered){block, range};
    return range;
}

nd_interval nd_range_at(nd_ranges *ranges, LLVMValueRef value, const nd_block *block) {
    return find(ranges, value, block, 0);
}

bool nd_stays_in_range(nd_ranges *ranges, LLVMValueRef access, const nd_block *block, int64_t extra) {
    nd_interval bound = nd_range_at(ranges, LLVMGetOperand(access, ND_ACCESS_BOUND), block);
    return bound.low > extra && nd_range_within(nd_range_at(ranges, LLVMGetOperand(access, ND_ACCESS_OFFSET), block), 0,
                                                bound.low - 1 - extra);
}
