// Builds scalar code for the base of a uniform or affine value, and for the condition of its rule.
#include "compiler/vectorise/emitter.h"

static LLVMValueRef plus(nd_emitter *e, LLVMValueRef base, int64_t offset) {
    return offset ? LLVMBuildAdd(e->b, base, nd_constant(LLVMTypeOf(base), offset), "") : base;
}

static LLVMValueRef does_not_wrap(nd_emitter *e, LLVMValueRef base, const nd_shape *shape, bool is_signed) {
    LLVMTypeRef type = LLVMTypeOf(base);
    nd_interval any = is_signed ? nd_range_of_bits(nd_bits(type)) : (nd_interval){0, -1};
    LLVMValueRef above = NULL, below = NULL;
    if (shape->low)
        above =
            LLVMBuildICmp(e->b, is_signed ? LLVMIntSGE : LLVMIntUGE, base, nd_constant(type, any.low - shape->low), "");
    if (shape->high)
        below = LLVMBuildICmp(e->b, is_signed ? LLVMIntSLE : LLVMIntULE, base,
                              nd_constant(type, any.high - shape->high), "");
    return nd_both(e, above, below);
}

// Skips the test where the operand's range or alignment settles it.
static LLVMValueRef operand_does_not_wrap(nd_emitter *e, LLVMValueRef instruction, unsigned index, bool is_signed) {
    LLVMValueRef operand = LLVMGetOperand(instruction, index);
    const nd_shape *shape = nd_shape_of(e->shapes, operand);
    nd_interval any = nd_range_of_bits(nd_bits(LLVMTypeOf(operand)));
    nd_interval range = nd_range_at(e->shapes->ranges, operand, e->block);
    int64_t span = shape->high - shape->low;
    // Idle lanes lie within a span of an active one.
    int64_t margin = e->mask || shape->is_conditional ? span : 0;
    if (nd_fills_low_bits(shape) ||
        (!shape->is_conditional &&
         nd_range_within(range, (is_signed ? any.low : 0) + margin + (is_signed ? span : 0), any.high - margin - span)))
        return NULL;
    return does_not_wrap(e, nd_base_of(e, operand), shape, is_signed);
}

static LLVMValueRef fits_below(nd_emitter *e, LLVMValueRef first, int64_t span, LLVMValueRef end) {
    LLVMValueRef bound = nd_build_difference_or_zero(e->c, end, span);
    return LLVMBuildICmp(e->b, LLVMIntULT, first, bound, "");
}

static LLVMValueRef is_non_negative(nd_emitter *e, LLVMValueRef base, const nd_shape *shape) {
    LLVMValueRef highest = nd_constant(LLVMTypeOf(base), nd_range_of_bits(nd_bits(LLVMTypeOf(base))).high);
    return fits_below(e, plus(e, base, shape->low), shape->high - shape->low, highest);
}

static LLVMValueRef has_one_quotient(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *bases,
                                     LLVMValueRef result) {
    const nd_shape *shape = nd_shape_of(e->shapes, LLVMGetOperand(instruction, 0));
    LLVMOpcode opcode = nd_opcode(instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    int64_t span = shape->high - shape->low;
    if (!nd_is_division(opcode)) {
        int64_t divisor = (int64_t)nd_constant_divisor(instruction);
        LLVMValueRef first = LLVMBuildAnd(e->b, plus(e, bases[0], shape->low), nd_constant(type, divisor - 1), "");
        return fits_below(e, first, span, nd_constant(type, divisor));
    }
    LLVMValueRef remainder = result, zero = LLVMConstNull(type);
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    if (opcode == LLVMSDiv || opcode == LLVMUDiv)
        remainder = LLVMBuildSub(e->b, bases[0], LLVMBuildMul(e->b, result, bases[1], ""), "");
    LLVMValueRef holds = nd_both(e, fits_below(e, plus(e, remainder, shape->low), span, bases[1]),
                                 operand_does_not_wrap(e, instruction, 0, is_signed));
    return is_signed
               ? nd_both(e, holds, LLVMBuildICmp(e->b, LLVMIntSGE, LLVMBuildOr(e->b, bases[0], bases[1], ""), zero, ""))
               : holds;
}

// Compares the operands with the affine one at this offset.
static LLVMValueRef compare_at(nd_emitter *e, LLVMIntPredicate predicate, LLVMValueRef *bases, unsigned index,
                               int64_t offset) {
    LLVMValueRef moved = plus(e, bases[index], offset);
    return LLVMBuildICmp(e->b, predicate, index ? bases[0] : moved, index ? moved : bases[1], "");
}

static LLVMValueRef has_one_outcome(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *bases, unsigned index) {
    const nd_shape *shape = nd_shape_of(e->shapes, LLVMGetOperand(instruction, index));
    const nd_shape *other = nd_shape_of(e->shapes, LLVMGetOperand(instruction, !index));
    LLVMIntPredicate predicate;
    if (!nd_is_min_or_max(instruction, &predicate))
        predicate = LLVMGetICmpPredicate(instruction);
    bool is_equality = predicate == LLVMIntEQ || predicate == LLVMIntNE, is_signed = nd_is_signed(predicate);
    if (other->low || other->high) // Both sides have the same offsets.
        return is_equality ? NULL
                           : nd_both(e, operand_does_not_wrap(e, instruction, 0, is_signed),
                                     operand_does_not_wrap(e, instruction, 1, is_signed));
    if (is_equality) {
        LLVMValueRef distance = LLVMBuildSub(e->b, bases[!index], plus(e, bases[index], shape->low), "");
        return LLVMBuildICmp(e->b, LLVMIntUGT, distance, nd_constant(LLVMTypeOf(distance), shape->high - shape->low),
                             "");
    }
    LLVMValueRef same = LLVMBuildICmp(e->b, LLVMIntEQ, compare_at(e, predicate, bases, index, shape->low),
                                      compare_at(e, predicate, bases, index, shape->high), "");
    return nd_both(e, same, operand_does_not_wrap(e, instruction, index, is_signed));
}

static LLVMValueRef all_pick(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *bases, unsigned index,
                             bool picks_limit) {
    LLVMIntPredicate predicate;
    if (!nd_is_min_or_max(instruction, &predicate))
        return index == 1 ? bases[0] : LLVMBuildNot(e->b, bases[0], "");
    const nd_shape *shape = nd_shape_of(e->shapes, LLVMGetOperand(instruction, index));
    bool is_minimum = predicate == LLVMIntSLE || predicate == LLVMIntULE;
    LLVMValueRef picked_first[] = {bases[index ^ picks_limit], bases[!index ^ picks_limit]};
    LLVMValueRef picks =
        compare_at(e, predicate, picked_first, picks_limit, is_minimum != picks_limit ? shape->high : shape->low);
    return nd_both(e, picks, operand_does_not_wrap(e, instruction, index, nd_is_signed(predicate)));
}

static LLVMValueRef leaves_low_bits(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *bases, unsigned index,
                                    LLVMValueRef result) {
    const nd_shape *shape = nd_shape_of(e->shapes, LLVMGetOperand(instruction, index));
    LLVMValueRef other = bases[!index];
    LLVMTypeRef type = LLVMTypeOf(other);
    if (nd_opcode(instruction) != LLVMAnd) {
        LLVMValueRef low_bits = nd_constant(type, (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)shape->high)));
        return LLVMBuildIsNull(e->b, LLVMBuildAnd(e->b, LLVMBuildOr(e->b, bases[0], bases[1], ""), low_bits, ""), "");
    }
    LLVMValueRef is_low_mask = LLVMBuildIsNull(e->b, LLVMBuildAnd(e->b, other, plus(e, other, 1), ""), "");
    LLVMValueRef headroom = LLVMBuildSub(e->b, other, result, "");
    return nd_both(e, is_low_mask, LLVMBuildICmp(e->b, LLVMIntUGE, headroom, nd_constant(type, shape->high), ""));
}

static LLVMValueRef build_condition(nd_emitter *e, LLVMValueRef instruction, const nd_shape *shape, LLVMValueRef *bases,
                                    LLVMValueRef result) {
    switch (shape->rule) {
    case ND_RULE_NO_WRAP:
        return operand_does_not_wrap(e, instruction, 0, nd_opcode(instruction) == LLVMSExt);
    case ND_RULE_ONE_QUOTIENT:
        return has_one_quotient(e, instruction, bases, result);
    case ND_RULE_ONE_OUTCOME:
        return has_one_outcome(e, instruction, bases, shape->affine_operand);
    case ND_RULE_PICKS:
    case ND_RULE_PICKS_LIMIT:
        return all_pick(e, instruction, bases, shape->affine_operand, shape->rule == ND_RULE_PICKS_LIMIT);
    case ND_RULE_NON_NEGATIVE:
        return is_non_negative(e, bases[0], nd_shape_of(e->shapes, LLVMGetOperand(instruction, 0)));
    case ND_RULE_HIGH_BITS:
        return leaves_low_bits(e, instruction, bases, shape->affine_operand, result);
    default:
        return NULL;
    }
}

void nd_emit_base(nd_emitter *e, LLVMValueRef instruction) {
    const nd_shape *shape = nd_shape_of(e->shapes, instruction);
    nd_value *value = nd_define(e, instruction);
    if (nd_query_of(instruction) >= 0) {
        value->base = nd_answer(e->frame, nd_query_of(instruction));
        return;
    }
    LLVMValueRef bases[ND_MOST_OPERANDS] = {0};
    for (unsigned i = 0; i < nd_operand_count(instruction); i++) {
        bases[i] = nd_base_of(e, LLVMGetOperand(instruction, i));
        value->holds = nd_both(e, value->holds, nd_holds(e, LLVMGetOperand(instruction, i)));
    }
    value->base = shape->rule == ND_RULE_ADD           ? LLVMBuildAdd(e->b, bases[0], bases[1], "")
                  : shape->rule == ND_RULE_SIGN_EXTEND ? LLVMBuildSExt(e->b, bases[0], LLVMTypeOf(instruction), "")
                  : shape->rule == ND_RULE_PICKS || shape->rule == ND_RULE_NON_NEGATIVE ? bases[shape->affine_operand]
                  : shape->rule == ND_RULE_PICKS_LIMIT ? bases[!shape->affine_operand]
                                                       : nd_apply(e, instruction, bases);
    // This lets LLVM count in 64 bits, instead of extending the counter on every iteration.
    if (e->lanes == 1 && nd_opcode(value->base) == LLVMAdd && nd_opcode(instruction) == LLVMAdd &&
        nd_metadata(e->c, instruction, ND_HOISTED) && nd_has_hoisted_checks(e->shapes, e->block->loop))
        LLVMSetNSW(value->base, true);
    LLVMValueRef condition = build_condition(e, instruction, shape, bases, value->base);
    if (shape->is_assumed)
        nd_assume(e, condition);
    else
        value->holds = nd_both(e, value->holds, condition);
}
