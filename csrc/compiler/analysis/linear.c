#include "compiler/analysis/linear.h"

#include <stdlib.h>

enum { MOST_INSTRUCTIONS = 32 };

typedef struct {
    nd_linear_rules rules;
    nd_linear *form;
    int budget, extensions;
} walk;

static bool add_term(nd_linear *form, nd_term term) {
    for (unsigned i = 0; i < form->count; i++)
        if (form->terms[i].value == term.value && form->terms[i].extension == term.extension) {
            form->terms[i].scale += term.scale;
            return true;
        }
    if (form->count == ND_MOST_TERMS)
        return false;
    form->terms[form->count++] = term;
    return true;
}

static bool add(walk *w, LLVMValueRef value, int64_t scale, int extension) {
    int64_t number;
    if (nd_is_constant(value, &number)) {
        w->form->constant = (int64_t)((uint64_t)w->form->constant + (uint64_t)number * (uint64_t)scale);
        return true;
    }
    const nd_linear_rules *rules = &w->rules;
    bool is_term =
        llabs(scale) >= ND_MODEST_INDEX || --w->budget < 0 || (rules->is_term && rules->is_term(rules->context, value));
    LLVMOpcode opcode = is_term ? 0 : nd_opcode(value);
    LLVMValueRef first = opcode && nd_operand_count(value) ? LLVMGetOperand(value, 0) : NULL;
    if (opcode == LLVMSub || (opcode && nd_is_sum(value)))
        return add(w, first, scale, extension) &&
               add(w, LLVMGetOperand(value, 1), opcode == LLVMSub ? -scale : scale, extension);
    if (opcode && nd_constant_factor(value))
        return add(w, first, scale * nd_constant_factor(value), extension);
    if (opcode == LLVMMul && nd_is_constant(first, &number) && number > 0 && number < 1 << 24)
        return add(w, LLVMGetOperand(value, 1), scale * number, extension);
    if (opcode == LLVMTrunc && rules->through_truncations)
        return add(w, first, scale, extension);
    if ((opcode != LLVMSExt && opcode != LLVMZExt) || !rules->ranges || extension || nd_bits(LLVMTypeOf(first)) != 32)
        return add_term(w->form, (nd_term){value, scale, extension});
    bool is_small = nd_range_within(nd_range_at(rules->ranges, first, rules->block),
                                    opcode == LLVMSExt ? -ND_MODEST_INDEX : 0, ND_MODEST_INDEX);
    bool wraps_at_zero = !is_small && opcode == LLVMZExt;
    w->form->may_wrap |= !is_small;
    w->form->wraps_at_zero |= wraps_at_zero;
    w->extensions++;
    return add(w, first, scale, wraps_at_zero ? -w->extensions : w->extensions);
}

bool nd_linearise(LLVMValueRef value, nd_linear_rules rules, nd_linear *form) {
    *form = (nd_linear){0};
    return add(&(walk){rules, form, MOST_INSTRUCTIONS, 0}, value, 1, 0);
}

bool nd_have_same_terms(const nd_linear *a, const nd_linear *b) {
    bool are_same = a->count == b->count;
    for (const nd_term *x = a->terms; are_same && x < a->terms + a->count; x++) {
        are_same = false;
        for (const nd_term *y = b->terms; y < b->terms + b->count; y++)
            are_same |= x->value == y->value && x->scale == y->scale && x->extension == y->extension;
    }
    return are_same;
}

LLVMValueRef nd_build_linear(nd_compilation *c, const nd_linear *form) {
    LLVMValueRef sum = nd_i64(c, 0);
    for (const nd_term *term = form->terms; term < form->terms + form->count; term++) {
        LLVMValueRef scale = nd_i64(c, term->scale);
        if (term->scale)
            sum =
                nd_build_add(c, sum, term->scale == 1 ? term->value : LLVMBuildMul(c->builder, term->value, scale, ""));
    }
    return nd_build_add(c, sum, nd_i64(c, form->constant));
}
