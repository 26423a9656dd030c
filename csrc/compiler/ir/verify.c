// Each stage allows only the operations that ir/operations.h gives it. Beyond that:
//
// ND_LINKED          Anything that the front end lets through; see module.h.
// ND_PREPARED        Parameters are unused, and nothing is left that LLVM could take for impossible: no
//                    unsafe division or conversion to an integer, and no private array that is neither guarded nor
//                    plainly in range. Control flow is canonical; see passes/prepare/make_reducible.c.
// ND_TUNED           Parameters are unused.
// ND_LOWERED         Every value is one number, and every instruction is one that the vectoriser can widen.
//                    Control flow is canonical.
// ND_SCALAR_REGIONS  The same, in a function for each region.
// ND_VECTOR_CODE     None of our operations is left.
#include "compiler/ir/verify.h"

#include "compiler/ir/operations.h"
#include "compiler/llvm/rewrite.h"

#include <llvm-c/Target.h>

enum { MOST_OPERANDS = 4, MOST_CHOICES = 64 };

static bool stays_inside(nd_compilation *c, LLVMValueRef pointer, uint64_t offset, uint64_t size, int *choices) {
    ND_EACH_USER (user, pointer) {
        int64_t step = 0, length = -1;
        bool is_choice = LLVMIsAPHINode(user) || LLVMIsASelectInst(user);
        if (is_choice || nd_derived_from(user)) {
            if ((LLVMIsAGetElementPtrInst(user) && !nd_llvm_constant_offset(user, &step)) ||
                (is_choice && --*choices < 0) || !stays_inside(c, user, offset + (uint64_t)step, size, choices))
                return false;
            continue;
        }
        if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer))
            length = (int64_t)LLVMStoreSizeOfType(LLVMGetModuleDataLayout(c->module), nd_moved_type(user));
        else if (LLVMIsAMemIntrinsic(user))
            nd_is_constant(LLVMGetOperand(user, 2), &length);
        if (!LLVMIsAICmpInst(user) && (length < 0 || offset > size || (uint64_t)length > size - offset))
            return false;
    }
    return true;
}

bool nd_is_plainly_in_range(nd_compilation *c, LLVMValueRef array) {
    return stays_inside(c, array, 0, nd_size_of(c, LLVMGetAllocatedType(array)), &(int){MOST_CHOICES});
}

bool nd_is_converting_intrinsic(LLVMValueRef call) {
    return nd_calls(call, "llvm.fpto") || nd_calls(call, "llvm.scmp.") || nd_calls(call, "llvm.ucmp.");
}

static bool is_guarded(LLVMValueRef array) {
    ND_EACH_USER (user, array)
        if (!nd_is(user, ND_OP_GUARD))
            return false;
    return true;
}

static const char *undefined_behaviour_in(nd_compilation *c, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMAlloca && !is_guarded(instruction) && !nd_is_plainly_in_range(c, instruction))
        return "an unguarded array";
    if (nd_is_division(opcode) && !nd_is_safe_divisor(opcode, LLVMGetOperand(instruction, 1)))
        return "a division that may trap";
    return opcode == LLVMFPToSI || opcode == LLVMFPToUI ? "a conversion that may overflow" : NULL;
}

static bool is_number(LLVMValueRef value) {
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    return !LLVMIsAConstantExpr(value) && (kind == LLVMIntegerTypeKind || kind == LLVMHalfTypeKind ||
                                           kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind);
}

static bool works_lane_by_lane(LLVMValueRef call) {
    unsigned count = nd_operand_count(call);
    bool has_one_type = count && count <= MOST_OPERANDS;
    for (unsigned i = 0; has_one_type && i < count; i++)
        has_one_type = LLVMTypeOf(LLVMGetOperand(call, i)) == LLVMTypeOf(call) ||
                       (i && nd_bits(LLVMTypeOf(LLVMGetOperand(call, i))) == 1);
    return LLVMIsAIntrinsicInst(call) && (has_one_type || nd_is_converting_intrinsic(call) ||
                                          nd_calls(call, "llvm.is.fpclass.") || nd_calls(call, "llvm.assume"));
}

static const char *obstacle_to_widening(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMBr || opcode == LLVMRet || opcode == LLVMFence || opcode == LLVMUnreachable)
        return NULL;
    bool has_numbers = nd_is_kind(instruction, LLVMVoidTypeKind) || is_number(instruction);
    for (unsigned i = 0; i < nd_operand_count(instruction); i++)
        has_numbers &= is_number(LLVMGetOperand(instruction, i));
    if (!has_numbers)
        return "a pointer, a vector or a struct";
    if (opcode == LLVMCall)
        return nd_operation_of(instruction) || works_lane_by_lane(instruction) ? NULL : "a call";
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) ||
                   opcode == LLVMSelect || opcode == LLVMPHI || opcode == LLVMFNeg || opcode == LLVMFreeze
               ? NULL
               : "an instruction";
}

static const char *problem_with(nd_compilation *c, LLVMValueRef instruction, nd_stage stage) {
    nd_operation operation = nd_operation_of(instruction);
    if (operation && !nd_may_appear(operation, stage))
        return "an operation of another stage";
    if (stage == ND_PREPARED)
        return LLVMIsASwitchInst(instruction) ? "a switch" : undefined_behaviour_in(c, instruction);
    return stage == ND_LOWERED || stage == ND_SCALAR_REGIONS ? obstacle_to_widening(instruction) : NULL;
}

void nd_verify(nd_compilation *c, nd_stage stage) {
    ND_EACH_FUNCTION(function, c->module) {
        ND_EACH_INSTRUCTION_OF (instruction, function) {
            const char *problem = problem_with(c, instruction, stage);
            if (problem)
                nd_fail_on(c, instruction, problem);
        }
        if (stage == ND_LINKED || stage == ND_VECTOR_CODE)
            continue;
        for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter; parameter = LLVMGetNextParam(parameter))
            if (LLVMGetFirstUse(parameter))
                nd_fail_on(c, LLVMGetUser(LLVMGetFirstUse(parameter)), "a parameter");
        LLVMBasicBlockRef *entries = ND_NEW(&c->arena, LLVMBasicBlockRef, LLVMCountBasicBlocks(function));
        if (stage != ND_TUNED && nd_llvm_irreducible_entries(function, entries))
            nd_fail_on(c, LLVMGetBasicBlockTerminator(*entries), "a cycle with several entries");
    }
}
