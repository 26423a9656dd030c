// Widens the instructions that work lane by lane.
#include "compiler/vectorise/emitter.h"

#include "compiler/ir/verify.h"
#include "compiler/targets/target.h"

#include <string.h>

static bool is_vector(LLVMValueRef value) {
    return nd_is_kind(value, LLVMVectorTypeKind);
}

static LLVMTypeRef shaped_like(LLVMValueRef model, LLVMTypeRef scalar) {
    return is_vector(model) ? LLVMVectorType(scalar, LLVMGetVectorSize(LLVMTypeOf(model))) : scalar;
}

// Processors have no vector division of integers, but a float with room for the operands gives the exact quotient.
static LLVMValueRef divide_as_floats(nd_emitter *e, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    LLVMContextRef context = e->c->context;
    LLVMTypeRef type = LLVMTypeOf(a);
    LLVMTypeRef real =
        shaped_like(a, nd_bits(type) <= 16 ? LLVMFloatTypeInContext(context) : LLVMDoubleTypeInContext(context));
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    LLVMOpcode to = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMValueRef exact =
        LLVMBuildFDiv(e->b, LLVMBuildCast(e->b, to, a, real, ""), LLVMBuildCast(e->b, to, b, real, ""), "");
    LLVMValueRef quotient = LLVMBuildCast(e->b, is_signed ? LLVMFPToSI : LLVMFPToUI, exact, type, "");
    return opcode == LLVMSDiv || opcode == LLVMUDiv ? quotient
                                                    : LLVMBuildSub(e->b, a, LLVMBuildMul(e->b, quotient, b, ""), "");
}

// Division by zero gives zero, and the least integer over -1 gives itself, as in NumPy.
static LLVMValueRef divide(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef a, LLVMValueRef b) {
    LLVMOpcode opcode = nd_opcode(instruction);
    if (nd_is_safe_divisor(opcode, LLVMGetOperand(instruction, 1)))
        return LLVMBuildBinOp(e->b, opcode, a, b, "");
    LLVMTypeRef type = LLVMTypeOf(a);
    a = LLVMBuildFreeze(e->b, a, "");
    b = LLVMBuildFreeze(e->b, b, "");
    LLVMValueRef zero = LLVMConstNull(type), by_zero = LLVMBuildICmp(e->b, LLVMIntEQ, b, zero, ""), traps = by_zero;
    if (opcode == LLVMSDiv || opcode == LLVMSRem) {
        LLVMValueRef least = LLVMBuildShl(e->b, nd_constant(type, 1), nd_constant(type, nd_bits(type) - 1), "");
        LLVMValueRef overflows = LLVMBuildAnd(e->b, LLVMBuildICmp(e->b, LLVMIntEQ, a, least, ""),
                                              LLVMBuildICmp(e->b, LLVMIntEQ, b, nd_constant(type, -1), ""), "");
        traps = LLVMBuildOr(e->b, traps, overflows, "");
    }
    a = LLVMBuildSelect(e->b, by_zero, zero, a, "");
    b = LLVMBuildSelect(e->b, traps, nd_constant(type, 1), b, "");
    return is_vector(a) && nd_bits(type) <= 32 ? divide_as_floats(e, opcode, a, b)
                                               : LLVMBuildBinOp(e->b, opcode, a, b, "");
}

static LLVMValueRef call_sleef(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *registers) {
    const nd_target *target = nd_host_target();
    const char *function = nd_callee(instruction) + strlen("__nd_sleef_"), *accuracy = strrchr(function, '_');
    LLVMTypeRef type = LLVMTypeOf(registers[0]);
    const char *name = nd_arena_format(&e->c->arena, "Sleef_%s_%.*s%s%u%s%s", target->sleef_family,
                                       (int)(accuracy - function), function, nd_bits(type) == 64 ? "d" : "",
                                       LLVMGetVectorSize(type), accuracy, target->sleef_suffix);
    return nd_build_call(e->c, name, ND_PURE, type, registers, nd_operand_count(instruction));
}

// Every width works on whole registers, so all give the same bits.
static LLVMValueRef call_on_registers(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *operands) {
    unsigned native = nd_host_target()->vector_bits / nd_bits(LLVMTypeOf(instruction));
    unsigned count = nd_operand_count(instruction), lanes = is_vector(operands[0]) ? e->part_lanes : 1;
    LLVMValueRef results[ND_MAX_LANES];
    unsigned calls = ND_DIVIDE_UP(lanes, native);
    for (unsigned call = 0; call < calls; call++) {
        LLVMValueRef arguments[ND_MOST_OPERANDS];
        int picks[ND_MAX_LANES];
        for (unsigned i = 0; i < native; i++)
            picks[i] = (int)((call * native + i) % lanes);
        for (unsigned i = 0; i < count; i++)
            arguments[i] = is_vector(operands[i]) ? nd_shuffle(e, operands[i], NULL, picks, native)
                                                  : nd_splat(e, operands[i], native);
        results[call] = nd_is(instruction, ND_OP_SLEEF) ? call_sleef(e, instruction, arguments)
                                                        : nd_target_estimate_rsqrt(e->b, e->c->module, arguments[0]);
    }
    return is_vector(operands[0]) ? nd_slice(e, nd_concatenate(e, results, calls), 0, lanes)
                                  : LLVMBuildExtractElement(e->b, results[0], nd_i32(e->c, 0), "");
}

static LLVMValueRef call_intrinsic(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *operands) {
    unsigned id = LLVMGetIntrinsicID(LLVMGetCalledValue(instruction)), count = nd_operand_count(instruction);
    // The last operand of these four intrinsics is a constant. The first three are told that no input gives poison.
    if (nd_calls(instruction, "llvm.abs.") || nd_calls(instruction, "llvm.ctlz.") ||
        nd_calls(instruction, "llvm.cttz."))
        operands[1] = nd_constant(e->c->i1, 0);
    LLVMTypeRef types[] = {shaped_like(operands[0], LLVMTypeOf(instruction)), LLVMTypeOf(operands[0])};
    if (nd_calls(instruction, "llvm.is.fpclass."))
        return nd_build_overloaded(e->c, id, &types[1], 1, ND_ARGUMENTS(operands[0], LLVMGetOperand(instruction, 1)));
    return nd_build_overloaded(e->c, id, types, nd_is_converting_intrinsic(instruction) ? 2 : 1, operands, count);
}

// No flag is copied: what holds for a work-item need not hold for an idle lane, or for a base.
LLVMValueRef nd_apply(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *operands) {
    LLVMOpcode opcode = nd_opcode(instruction);
    if (nd_is_division(opcode))
        return divide(e, instruction, operands[0], operands[1]);
    if (nd_is(instruction, ND_OP_TRUNCATE))
        return nd_target_truncate(e->b, e->c->module, operands[0], shaped_like(operands[0], LLVMTypeOf(instruction)));
    if (LLVMIsABinaryOperator(instruction))
        return LLVMBuildBinOp(e->b, opcode, operands[0], operands[1], "");
    // LLVM prefers the unsigned form for a value that is not negative, but processors lack it.
    if (opcode == LLVMUIToFP && (LLVMGetNNeg(instruction) || nd_bits(LLVMTypeOf(operands[0])) <
                                                                 nd_bits(LLVMTypeOf(LLVMGetOperand(instruction, 0)))))
        opcode = LLVMSIToFP;
    if (LLVMIsACastInst(instruction))
        return LLVMBuildCast(e->b, opcode, operands[0], shaped_like(operands[0], LLVMTypeOf(instruction)), "");
    switch (opcode) {
    case LLVMICmp:
        return LLVMBuildICmp(e->b, LLVMGetICmpPredicate(instruction), operands[0], operands[1], "");
    case LLVMFCmp:
        return LLVMBuildFCmp(e->b, LLVMGetFCmpPredicate(instruction), operands[0], operands[1], "");
    case LLVMSelect:
        return LLVMBuildSelect(e->b, operands[0], operands[1], operands[2], "");
    case LLVMFNeg:
        return LLVMBuildFNeg(e->b, operands[0], "");
    case LLVMFreeze:
        return LLVMBuildFreeze(e->b, operands[0], "");
    default:
        return nd_is(instruction, ND_OP_SLEEF) || nd_is(instruction, ND_OP_ESTIMATE_RSQRT)
                   ? call_on_registers(e, instruction, operands)
                   : call_intrinsic(e, instruction, operands);
    }
}

// Logic on masks needs no detour through booleans.
static LLVMValueRef combine_masks(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *masks) {
    LLVMOpcode opcode = nd_opcode(instruction);
    if (LLVMTypeOf(instruction) != e->c->i1)
        return NULL;
    if (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor)
        return LLVMBuildBinOp(e->b, opcode, masks[0], masks[1], "");
    if (opcode != LLVMSelect)
        return NULL;
    if (LLVMIsNull(masks[2]))
        return LLVMBuildAnd(e->b, masks[0], LLVMBuildFreeze(e->b, masks[1], ""), "");
    if (masks[1] == LLVMConstAllOnes(LLVMTypeOf(masks[1])))
        return LLVMBuildOr(e->b, masks[0], LLVMBuildFreeze(e->b, masks[2], ""), "");
    return LLVMBuildSelect(e->b, nd_to_booleans(e, masks[0]), masks[1], masks[2], "");
}

static LLVMValueRef widen_part(nd_emitter *e, LLVMValueRef instruction, LLVMValueRef *operands) {
    LLVMValueRef result = combine_masks(e, instruction, operands);
    if (result)
        return result;
    for (unsigned i = 0; i < nd_operand_count(instruction); i++)
        if (LLVMTypeOf(LLVMGetOperand(instruction, i)) == e->c->i1)
            operands[i] = nd_to_booleans(e, operands[i]);
    result = nd_apply(e, instruction, operands);
    return LLVMTypeOf(instruction) == e->c->i1 ? nd_to_mask(e, result) : result;
}

// Tells whether 32 bits will do for 64-bit operands, such as ids. In 64 bits the lanes are half as many, and processors
// lack comparisons and conversions.
static bool has_narrow_operands(nd_emitter *e, LLVMValueRef instruction) {
    LLVMOpcode opcode = nd_opcode(instruction);
    bool is_narrow = opcode == LLVMICmp || opcode == LLVMSIToFP || opcode == LLVMUIToFP;
    // An affine operand's lanes must be built anyway, but a varying one already has its 64-bit lanes.
    for (unsigned i = 0; is_narrow && i < nd_operand_count(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        is_narrow = LLVMTypeOf(operand) == e->c->i64 &&
                    (opcode != LLVMICmp || nd_shape_of(e->shapes, operand)->kind != ND_VARYING) &&
                    nd_range_within(nd_range_at(e->shapes->ranges, operand, nd_block_of(e->shapes->flow, instruction)),
                                    opcode == LLVMUIToFP ? 0 : INT32_MIN, INT32_MAX);
    }
    return is_narrow && nd_try_rewrite(e->c, ND_NARROW_OPERANDS);
}

nd_vector nd_widen(nd_emitter *e, LLVMValueRef instruction) {
    unsigned count = nd_operand_count(instruction);
    nd_vector operands[ND_MOST_OPERANDS], result = {0};
    bool is_narrow = has_narrow_operands(e, instruction);
    for (unsigned i = 0; i < count; i++)
        operands[i] = (is_narrow ? nd_low_half : nd_vector_of)(e, LLVMGetOperand(instruction, i));
    ND_EACH_PART (p, e) {
        LLVMValueRef parts[ND_MOST_OPERANDS] = {0};
        for (unsigned i = 0; i < count; i++)
            parts[i] = operands[i].part[p];
        result.part[p] = widen_part(e, instruction, parts);
    }
    return result;
}
