// Does arithmetic on bytes in 16 bits, in which lanes are twice as many as in the `int` that C promotes them to.
//
//     uchar y = min(a + b + c, 255);    =>    uchar y = min((short)((short)a + (short)b + (short)c), (short)255);
//
// Each value that is made of bytes gets a twin that holds its low 16 bits. Sums, products and bitwise operations need
// no more. Shifts, divisions and comparisons have a twin only if ranges show that their operands fit, and a twin
// replaces its original only if that fits too.
#include "compiler/passes/passes.h"

#include "compiler/analysis/ranges.h"

typedef struct {
    nd_compilation *c;
    nd_ranges *ranges;
    const nd_block *block;
    LLVMTypeRef narrow;
    nd_map low_bits; // This holds the 16-bit twin of each value that is made of bytes.
} narrowing;

static bool fits(narrowing *n, LLVMValueRef value, bool is_signed) {
    nd_interval range = nd_range_at(n->ranges, value, n->block);
    return is_signed ? nd_range_within(range, INT16_MIN, INT16_MAX) : nd_range_within(range, 0, UINT16_MAX);
}

// Only data starts a chain, so indices made of ids keep the form that their analysis needs.
static LLVMValueRef start_chain(narrowing *n, LLVMValueRef extension) {
    LLVMValueRef source = LLVMGetOperand(extension, 0);
    nd_access access;
    if (LLVMTypeOf(source) != n->c->i8 || !(nd_is_access(source, &access) || LLVMIsAPHINode(source)))
        return NULL;
    return LLVMBuildCast(n->c->builder, nd_opcode(extension), source, n->narrow, "");
}

static bool find_twins(narrowing *n, LLVMValueRef instruction, unsigned first, LLVMValueRef twins[2]) {
    bool has_data = false;
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, first + i);
        if (LLVMTypeOf(operand) != n->c->i32)
            return false;
        twins[i] = nd_map_get(&n->low_bits, operand);
        has_data |= twins[i] != NULL;
        if (!twins[i] && LLVMIsAConstantInt(operand))
            twins[i] = LLVMConstTrunc(operand, n->narrow);
    }
    return has_data && twins[0] && twins[1];
}

// Tells whether the low bits of the operands decide the low bits of the result.
static bool needs_only_low_bits(narrowing *n, LLVMValueRef instruction) {
    LLVMOpcode opcode = nd_opcode(instruction);
    LLVMValueRef x = LLVMGetOperand(instruction, 0), y = LLVMGetOperand(instruction, 1);
    int64_t number;
    bool is_number = nd_is_constant(y, &number) && number > 0;
    if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr)
        return is_number && number < 16 && (opcode == LLVMShl || fits(n, x, opcode == LLVMAShr));
    if (nd_is_division(opcode))
        return is_number && number <= INT16_MAX && fits(n, x, opcode == LLVMSDiv || opcode == LLVMSRem);
    return true;
}

static bool can_compare(narrowing *n, LLVMValueRef instruction, LLVMIntPredicate predicate) {
    LLVMValueRef x = LLVMGetOperand(instruction, 0), y = LLVMGetOperand(instruction, 1);
    return (fits(n, x, true) && fits(n, y, true)) ||
           (!nd_is_signed(predicate) && fits(n, x, false) && fits(n, y, false));
}

static LLVMValueRef build_twin(narrowing *n, LLVMValueRef instruction) {
    LLVMBuilderRef b = n->c->builder;
    LLVMValueRef twins[2];
    LLVMIntPredicate predicate;
    if (LLVMIsAZExtInst(instruction) || LLVMIsASExtInst(instruction))
        return LLVMTypeOf(instruction) == n->c->i32 ? start_chain(n, instruction) : NULL;
    if (LLVMIsASelectInst(instruction) && find_twins(n, instruction, 1, twins))
        return LLVMBuildSelect(b, LLVMGetOperand(instruction, 0), twins[0], twins[1], "");
    if (LLVMIsABinaryOperator(instruction) && find_twins(n, instruction, 0, twins) &&
        needs_only_low_bits(n, instruction))
        return LLVMBuildBinOp(b, nd_opcode(instruction), twins[0], twins[1], "");
    if (LLVMIsAICmpInst(instruction) && find_twins(n, instruction, 0, twins)) {
        predicate = LLVMGetICmpPredicate(instruction);
        return can_compare(n, instruction, predicate) ? LLVMBuildICmp(b, predicate, twins[0], twins[1], "") : NULL;
    }
    if (nd_is_min_or_max(instruction, &predicate) && find_twins(n, instruction, 0, twins) &&
        can_compare(n, instruction, predicate))
        return nd_build_overloaded(n->c, LLVMGetIntrinsicID(LLVMGetCalledValue(instruction)), &n->narrow, 1, twins, 2);
    LLVMValueRef twin =
        nd_calls(instruction, "llvm.abs.") ? nd_map_get(&n->low_bits, LLVMGetOperand(instruction, 0)) : NULL;
    return twin && fits(n, LLVMGetOperand(instruction, 0), true)
               ? nd_build_intrinsic(n->c, "llvm.abs", ND_ARGUMENTS(twin, nd_constant(n->c->i1, 0)))
               : NULL;
}

typedef struct {
    LLVMValueRef wide, replacement;
} change;

static LLVMValueRef stand_in_for(narrowing *n, LLVMValueRef instruction) {
    LLVMBuilderRef b = n->c->builder;
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef twin = LLVMIsATruncInst(instruction) && nd_bits(type) <= 16
                            ? nd_map_get(&n->low_bits, LLVMGetOperand(instruction, 0))
                            : NULL;
    if (twin)
        return LLVMBuildTrunc(b, twin, type, "");
    twin = build_twin(n, instruction);
    if (!twin || type == n->c->i1)
        return twin;
    nd_map_put(&n->low_bits, instruction, twin);
    // One step in 16 bits does not pay for widening its result.
    bool is_worth_it = false;
    for (unsigned i = 0; i < nd_operand_count(instruction); i++)
        is_worth_it |= !LLVMIsACastInst(LLVMGetOperand(instruction, i)) &&
                       nd_map_get(&n->low_bits, LLVMGetOperand(instruction, i));
    bool is_signed = fits(n, instruction, true);
    return is_worth_it && (is_signed || fits(n, instruction, false)) ? LLVMBuildIntCast2(b, twin, type, is_signed, "")
                                                                     : NULL;
}

void nd_narrow_arithmetic(nd_compilation *c) {
    const nd_flow *flow = nd_flow_create(c, c->function);
    narrowing n = {c, nd_ranges_create(c, flow), NULL, LLVMInt16TypeInContext(c->context), {.arena = &c->arena}};
    ND_LIST(change) changes = {0};
    ND_EACH (block, flow->blocks) {
        n.block = *block;
        ND_EACH_INSTRUCTION (instruction, (*block)->ref) {
            if (!nd_is_kind(instruction, LLVMIntegerTypeKind) || LLVMIsAPHINode(instruction))
                continue;
            nd_insert_before(c, instruction);
            LLVMValueRef replacement = stand_in_for(&n, instruction);
            if (replacement && nd_try_rewrite(c, ND_NARROW_ARITHMETIC))
                ND_PUSH(&c->arena, changes, (change){instruction, replacement});
        }
    }
    ND_EACH (each, changes)
        LLVMReplaceAllUsesWith(each->wide, each->replacement);
}
