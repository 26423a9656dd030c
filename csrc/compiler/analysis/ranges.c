#include "compiler/analysis/ranges.h"

#include "compiler/primitives.h"

enum { DEEPEST_EXPRESSION = 24 };

typedef __int128 wide;

typedef struct {
    const nd_block *block;
    nd_range range;
} remembered;

struct nd_ranges {
    nd_compilation *c;
    const nd_flow *flow;
    nd_map latest; // for each value, its range in the block that was last asked about
};

nd_ranges *nd_ranges_create(nd_compilation *c, const nd_flow *flow) {
    nd_ranges *ranges = ND_NEW(&c->arena, nd_ranges, 1);
    *ranges = (nd_ranges){c, flow, {.arena = &c->arena}};
    return ranges;
}

nd_range nd_range_of_bits(unsigned bits) {
    int64_t high = bits >= 64 ? INT64_MAX : (INT64_C(1) << (bits - 1)) - 1;
    return (nd_range){-high - 1, high};
}

static nd_range unless_it_wraps(wide low, wide high, nd_range any) {
    return low >= any.low && high <= any.high ? (nd_range){(int64_t)low, (int64_t)high} : any;
}

static nd_range product(nd_range a, wide low, wide high, nd_range any) {
    wide p = a.low * low, q = a.low * high, r = a.high * low, s = a.high * high;
    return unless_it_wraps(ND_MIN(ND_MIN(p, q), ND_MIN(r, s)), ND_MAX(ND_MAX(p, q), ND_MAX(r, s)), any);
}

static int64_t ones_up_to(int64_t value) {
    return value ? (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)value)) : 0;
}

static nd_range of_binary(LLVMValueRef instruction, nd_range a, nd_range b, nd_range any) {
    LLVMOpcode opcode = nd_opcode(instruction);
    bool natural = a.low >= 0 && b.low >= 0, shifts = b.low == b.high && b.low >= 0 && b.low < 63;
    LLVMIntPredicate picks_first;
    if (nd_is_min_or_max(instruction, &picks_first) && (natural || nd_is_signed(picks_first)))
        return picks_first == LLVMIntSLE || picks_first == LLVMIntULE
                   ? (nd_range){ND_MIN(a.low, b.low), ND_MIN(a.high, b.high)}
                   : (nd_range){ND_MAX(a.low, b.low), ND_MAX(a.high, b.high)};
    if (opcode == LLVMAdd || (opcode == LLVMOr && LLVMGetIsDisjoint(instruction)))
        return unless_it_wraps((wide)a.low + b.low, (wide)a.high + b.high, any);
    if (opcode == LLVMSub)
        return unless_it_wraps((wide)a.low - b.high, (wide)a.high - b.low, any);
    if (opcode == LLVMMul)
        return product(a, b.low, b.high, any);
    if (opcode == LLVMShl && shifts)
        return product(a, (wide)1 << b.low, (wide)1 << b.low, any);
    if (shifts && (opcode == LLVMAShr || (opcode == LLVMLShr && natural)))
        return (nd_range){a.low >> b.low, a.high >> b.low};
    if (!natural)
        return any;
    if (opcode == LLVMAnd)
        return (nd_range){0, ND_MIN(a.high, b.high)};
    if (opcode == LLVMOr || opcode == LLVMXor)
        return (nd_range){0, ones_up_to(a.high | b.high)};
    if (opcode == LLVMSDiv || opcode == LLVMUDiv) // a division by zero gives zero
        return (nd_range){b.low ? a.low / b.high : 0, a.high / ND_MAX(b.low, 1)};
    if (opcode == LLVMSRem || opcode == LLVMURem)
        return (nd_range){0, ND_MIN(a.high, ND_MAX(b.high - 1, 0))};
    return any;
}

static nd_range find(nd_ranges *ranges, LLVMValueRef value, const nd_block *block, int depth);

static nd_range from_operands(nd_ranges *ranges, LLVMValueRef value, const nd_block *block, int depth, nd_range any) {
    LLVMOpcode opcode = nd_opcode(value);
    LLVMIntPredicate predicate;
    if (opcode == LLVMSExt || opcode == LLVMZExt || opcode == LLVMTrunc) {
        LLVMValueRef source = LLVMGetOperand(value, 0);
        unsigned bits = nd_bits(LLVMTypeOf(source));
        nd_range range = find(ranges, source, block, depth);
        if (bits > 64)
            return any;
        return opcode == LLVMZExt && range.low < 0 ? unless_it_wraps(0, ((wide)1 << bits) - 1, any)
                                                   : unless_it_wraps(range.low, range.high, any);
    }
    if (nd_calls(value, "llvm.abs.")) {
        nd_range signed_range = find(ranges, LLVMGetOperand(value, 0), block, depth);
        return unless_it_wraps(0, ND_MAX(-(wide)signed_range.low, signed_range.high), any);
    }
    if (opcode == LLVMSelect) {
        nd_range a = find(ranges, LLVMGetOperand(value, 1), block, depth);
        nd_range b = find(ranges, LLVMGetOperand(value, 2), block, depth);
        return (nd_range){ND_MIN(a.low, b.low), ND_MAX(a.high, b.high)};
    }
    if (LLVMIsABinaryOperator(value) || nd_is_division(opcode) || nd_is_min_or_max(value, &predicate))
        return of_binary(value, find(ranges, LLVMGetOperand(value, 0), block, depth),
                         find(ranges, LLVMGetOperand(value, 1), block, depth), any);
    return any;
}

static nd_range find(nd_ranges *ranges, LLVMValueRef value, const nd_block *block, int depth) {
    unsigned bits = nd_bits(LLVMTypeOf(value));
    nd_range range = nd_range_of_bits(bits);
    if (nd_is_constant(value, &range.low))
        return (nd_range){range.low, range.low};
    if (!ranges || bits > 64 || !LLVMIsAInstruction(value))
        return range;
    remembered *known = nd_map_get(&ranges->latest, value);
    if (known && known->block == block)
        return known->range;

    if (depth < DEEPEST_EXPRESSION)
        range = from_operands(ranges, value, block, depth + 1, range);
    nd_range guarded;
    nd_llvm_known_range(ranges->flow->facts, value, block->ref, &guarded.low, &guarded.high);
    if (guarded.low <= range.high && guarded.high >= range.low)
        range = (nd_range){ND_MAX(range.low, guarded.low), ND_MIN(range.high, guarded.high)};
    if (!known) {
        known = ND_NEW(&ranges->c->arena, remembered, 1);
        nd_map_put(&ranges->latest, value, known);
    }
    *known = (remembered){block, range};
    return range;
}

nd_range nd_range_at(nd_ranges *ranges, LLVMValueRef value, const nd_block *block) {
    return find(ranges, value, block, 0);
}

bool nd_stays_in_range(nd_ranges *ranges, LLVMValueRef access, const nd_block *block, int64_t extra) {
    nd_range room = nd_range_at(ranges, LLVMGetOperand(access, ND_ACCESS_ROOM), block);
    return room.low > extra && nd_range_within(nd_range_at(ranges, LLVMGetOperand(access, ND_ACCESS_OFFSET), block), 0,
                                               room.low - 1 - extra);
}
