// Decides which integer instructions keep an operand affine, and on what condition; vectorise/bases.c tests it.
#include "compiler/analysis/shapes.h"

#include <string.h>

// A rule is worth assuming if at most one tile in this many breaks it.
enum { RARE = 4 };

typedef struct {
    const nd_shapes *shapes;
    LLVMValueRef instruction;
    const nd_block *block;
    const nd_shape *operands[3];
    int64_t *offsets;
    nd_shape result;
    bool is_rare; // The rule's condition rarely fails.
} deduction;

static LLVMValueRef operand(const deduction *d, unsigned index) {
    return LLVMGetOperand(d->instruction, index);
}

static bool is_uniform(const nd_shape *shape) {
    return !shape->low && !shape->high;
}

static uint64_t span(const nd_shape *shape) {
    return (uint64_t)(shape->high - shape->low) + 1;
}

// A rule with a condition is of use only if an address or a branch depends on the instruction.
static bool try_rule(const deduction *d, nd_rewrite rule) {
    return nd_map_get(&d->shapes->indexing, d->instruction) && nd_try_rewrite(d->shapes->c, rule);
}

static bool scale(deduction *d, nd_rule rule, unsigned index, int64_t factor) {
    for (unsigned lane = 0; lane < d->shapes->lanes; lane++)
        d->offsets[lane] = (int64_t)((uint64_t)d->operands[index]->offsets[lane] * (uint64_t)factor);
    d->result.rule = rule;
    d->result.affine_operand = index;
    return true;
}

static bool combine(deduction *d, nd_rule rule, int64_t sign) {
    scale(d, rule, 1, sign);
    for (unsigned lane = 0; lane < d->shapes->lanes; lane++)
        d->offsets[lane] += d->operands[0]->offsets[lane];
    return true;
}

static bool extend(deduction *d, bool is_signed) {
    const nd_shape *source = d->operands[0];
    nd_interval any = nd_range_of_bits(nd_bits(LLVMTypeOf(operand(d, 0))));
    if (nd_fills_low_bits(source) && source->high <= any.high)
        return scale(d, ND_RULE_SAME, 0, 1);
    nd_interval range = nd_range_at(d->shapes->ranges, operand(d, 0), d->block);
    if (nd_metadata(d->shapes->c, d->instruction, ND_HOISTED) && nd_has_hoisted_checks(d->shapes, d->block->loop))
        range = (nd_interval){is_signed ? -ND_MODEST_INDEX : 0, ND_MODEST_INDEX};
    if (nd_range_within(range, any.low + source->high, any.high + source->low) && (is_signed || range.low >= 0))
        return scale(d, ND_RULE_SIGN_EXTEND, 0, 1);
    d->is_rare = (uint64_t)any.high / RARE >= span(source) / 2;
    return (uint64_t)any.high >= span(source) && scale(d, ND_RULE_NO_WRAP, 0, 1);
}

uint64_t nd_constant_divisor(LLVMValueRef instruction) {
    int64_t number;
    LLVMOpcode opcode = nd_opcode(instruction);
    if (!nd_is_constant(LLVMGetOperand(instruction, 1), &number))
        return 0;
    if (opcode == LLVMLShr || opcode == LLVMAShr)
        return number >= 0 && number + 1 < nd_bits(LLVMTypeOf(instruction)) ? UINT64_C(1) << number : 0;
    if (opcode != LLVMAnd)
        return number > 0 ? (uint64_t)number : 0;
    // A mask of low bits is a remainder. Any other depends only on the quotient by its lowest bit.
    uint64_t mask = (uint64_t)number;
    uint64_t divisor = number > 0 && !(mask & (mask + 1)) ? mask + 1 : mask & -mask;
    return divisor <= (uint64_t)nd_range_of_bits(nd_bits(LLVMTypeOf(instruction))).high ? divisor : 0;
}

static bool divide(deduction *d, bool keeps_offsets) {
    if (!is_uniform(d->operands[1]))
        return false;
    uint64_t divisor = nd_constant_divisor(d->instruction);
    if (!divisor && (LLVMIsAConstant(operand(d, 1)) || !nd_is_division(nd_opcode(d->instruction))))
        return false;
    if ((divisor ? divisor : (uint64_t)nd_range_of_bits(nd_bits(LLVMTypeOf(d->instruction))).high) <
        span(d->operands[0]))
        return false;
    d->is_rare = !divisor || divisor / RARE >= span(d->operands[0]);
    return scale(d, ND_RULE_ONE_QUOTIENT, 0, keeps_offsets);
}

static bool bitwise(deduction *d, LLVMOpcode opcode) {
    int64_t number = 0;
    bool shifts = opcode == LLVMLShr || opcode == LLVMAShr, is_number = nd_is_constant(operand(d, 1), &number);
    if (is_number && opcode == LLVMXor && number == -1)
        return scale(d, ND_RULE_SAME, 0, -1);
    int64_t highest = nd_range_of_bits(nd_bits(LLVMTypeOf(d->instruction))).high;
    if (is_number && nd_fills_low_bits(d->operands[0]) && d->operands[0]->high <= highest &&
        (!shifts || (number >= 0 && number < 64))) {
        for (unsigned lane = 0; lane < d->shapes->lanes; lane++) {
            int64_t low = d->operands[0]->offsets[lane];
            d->offsets[lane] = shifts              ? low >> number
                               : opcode == LLVMAnd ? low & number
                               : opcode == LLVMOr  ? (low | number) - number
                                                   : (low ^ number) - number;
        }
        return true;
    }
    if (is_number && (shifts || opcode == LLVMAnd))
        return divide(d, !shifts && nd_constant_divisor(d->instruction) == (uint64_t)number + 1);
    unsigned index = is_uniform(d->operands[0]);
    const nd_shape *affine = d->operands[index];
    d->is_rare = true;
    return !shifts && !is_number && is_uniform(d->operands[!index]) && affine->low >= 0 && affine->high <= highest &&
           try_rule(d, ND_ASSUME_LOW_BITS_KEPT) && scale(d, ND_RULE_HIGH_BITS, index, 1);
}

// A threshold is crossed once in the operand's range, unless a loop moves it through that range.
static void judge_threshold(deduction *d, unsigned index) {
    nd_interval range = nd_range_at(d->shapes->ranges, operand(d, index), d->block);
    d->is_rare = ((uint64_t)range.high - (uint64_t)range.low) / RARE + 1 >= span(d->operands[index]);
    LLVMValueRef threshold = operand(d, !index);
    if (LLVMIsAInstruction(threshold) && nd_block_of(d->shapes->flow, threshold)->loop)
        d->is_rare = false;
}

static bool compare(deduction *d, nd_rule rule, int64_t factor) {
    unsigned index = is_uniform(d->operands[0]);
    const nd_shape *other = d->operands[!index];
    bool parallel = !memcmp(d->operands[index]->offsets, other->offsets, d->shapes->lanes * sizeof(int64_t));
    unsigned bits = nd_bits(LLVMTypeOf(operand(d, 0)));
    if ((!is_uniform(other) && !(parallel && rule == ND_RULE_ONE_OUTCOME)) ||
        span(d->operands[index]) > (uint64_t)nd_range_of_bits(bits).high)
        return false;
    judge_threshold(d, index);
    d->is_rare |= parallel;
    return scale(d, rule, index, factor);
}

// This holds for the likes of `max(0, i - last)`, which is zero for all but the last few work-items.
static bool mostly_picks_limit(const deduction *d, LLVMIntPredicate picks_first) {
    unsigned index = is_uniform(d->operands[0]);
    nd_interval moving = nd_range_at(d->shapes->ranges, operand(d, index), d->block);
    nd_interval limit = nd_range_at(d->shapes->ranges, operand(d, !index), d->block);
    bool is_minimum = picks_first == LLVMIntSLE || picks_first == LLVMIntULE;
    double low = nd_is_signed(picks_first) ? (double)moving.low : ND_MAX((double)moving.low, 0);
    double within = is_minimum ? (double)limit.high - low : (double)moving.high - (double)limit.low;
    return limit.low == limit.high && moving.high < INT32_MAX && RARE * within < (double)moving.high - low;
}

static bool pick(deduction *d, LLVMIntPredicate picks_first) {
    if (!is_uniform(d->operands[0]) && !is_uniform(d->operands[1]))
        return compare(d, ND_RULE_ONE_OUTCOME, 1);
    return mostly_picks_limit(d, picks_first) && try_rule(d, ND_ASSUME_LIMIT) ? compare(d, ND_RULE_PICKS_LIMIT, 0)
                                                                              : compare(d, ND_RULE_PICKS, 1);
}

static bool select_one(deduction *d) {
    const nd_shape *first = d->operands[1], *second = d->operands[2];
    if (!is_uniform(d->operands[0]))
        return false;
    if (!memcmp(first->offsets, second->offsets, d->shapes->lanes * sizeof(int64_t)))
        return scale(d, ND_RULE_SAME, 1, 1);
    d->is_rare = true;
    // Where a select handles a border, the operand that it rarely picks is a limit or a mirror image.
    bool first_leads = is_uniform(second) || (second->high <= 0 && first->low >= 0);
    bool second_leads = is_uniform(first) || (first->high <= 0 && second->low >= 0);
    return first_leads != second_leads && try_rule(d, ND_ASSUME_SELECTION) &&
           scale(d, ND_RULE_PICKS, first_leads ? 1 : 2, 1);
}

// The absolute value of an index that is negative only at a border is nearly always the index itself.
static bool mirror(deduction *d) {
    nd_interval range = nd_range_at(d->shapes->ranges, operand(d, 0), d->block);
    d->is_rare = true;
    return range.low > -range.high / RARE && (uint64_t)range.high / RARE >= span(d->operands[0]) &&
           try_rule(d, ND_ASSUME_NO_MIRROR) && scale(d, ND_RULE_NON_NEGATIVE, 0, 1);
}

static bool deduce(deduction *d) {
    LLVMOpcode opcode = nd_opcode(d->instruction);
    LLVMIntPredicate predicate;
    int64_t number;
    bool all_uniform = true;
    for (unsigned i = 0; i < nd_operand_count(d->instruction); i++)
        all_uniform &= is_uniform(d->operands[i]);
    if (all_uniform)
        return (opcode != LLVMCall || nd_calls(d->instruction, "llvm.")) && scale(d, ND_RULE_SAME, 0, 0);
    if (nd_is_min_or_max(d->instruction, &predicate))
        return pick(d, predicate);
    if (nd_calls(d->instruction, "llvm.abs."))
        return mirror(d);
    switch (opcode) {
    case LLVMAdd:
    case LLVMSub:
        return combine(d, ND_RULE_SAME, opcode == LLVMAdd ? 1 : -1);
    case LLVMMul:
        return (nd_is_constant(operand(d, 1), &number) && scale(d, ND_RULE_SAME, 0, number)) ||
               (nd_is_constant(operand(d, 0), &number) && scale(d, ND_RULE_SAME, 1, number));
    case LLVMShl:
        return nd_is_constant(operand(d, 1), &number) && number >= 0 && number < 63 &&
               scale(d, ND_RULE_SAME, 0, INT64_C(1) << number);
    case LLVMTrunc:
    case LLVMFreeze:
        return nd_bits(LLVMTypeOf(d->instruction)) > 1 && scale(d, ND_RULE_SAME, 0, 1);
    case LLVMSExt:
    case LLVMZExt:
        return extend(d, opcode == LLVMSExt);
    case LLVMOr:
        return LLVMGetIsDisjoint(d->instruction) ? combine(d, ND_RULE_ADD, 1) : bitwise(d, opcode);
    case LLVMAnd:
    case LLVMXor:
    case LLVMLShr:
    case LLVMAShr:
        return bitwise(d, opcode);
    case LLVMICmp:
        return compare(d, ND_RULE_ONE_OUTCOME, 0);
    case LLVMSelect:
        return select_one(d);
    default:
        return nd_is_division(opcode) && divide(d, opcode == LLVMSRem || opcode == LLVMURem);
    }
}

nd_shape nd_affine_shape(const nd_shapes *shapes, LLVMValueRef instruction, int64_t *offsets) {
    deduction d = {shapes, instruction, nd_block_of(shapes->flow, instruction), .offsets = offsets};
    nd_shape *result = &d.result, varying = {.kind = ND_VARYING, .offsets = offsets};
    *result = (nd_shape){.kind = ND_AFFINE, .offsets = offsets};
    if (nd_operand_count(instruction) > ND_COUNT(d.operands))
        return varying;
    for (unsigned i = 0; i < nd_operand_count(instruction); i++) {
        d.operands[i] = nd_shape_of(shapes, operand(&d, i));
        result->is_conditional |= d.operands[i]->is_conditional;
        result->often_fails |= d.operands[i]->often_fails;
    }
    if (!deduce(&d))
        return varying;
    if (result->rule >= ND_RULE_NO_WRAP) {
        if (!nd_map_get(&shapes->indexing, instruction))
            return varying;
        result->is_assumed = d.is_rare && !result->is_conditional && nd_can_restart_at(shapes, instruction);
        result->is_conditional = !result->is_assumed;
        result->often_fails |= result->is_conditional && (result->rule != ND_RULE_NO_WRAP || !d.is_rare);
    }
    unsigned spare_bits = 64 - nd_bits(LLVMTypeOf(instruction));
    for (unsigned lane = 0; lane < shapes->lanes; lane++)
        offsets[lane] = (int64_t)((uint64_t)offsets[lane] << spare_bits) >> spare_bits;
    return *result;
}
