// Makes each trap report a fault and end its work-item.
//
//     if (n < 0) __builtin_trap();    =>    if (n < 0) { report_trap(); return; }
//
// The other work-items go on, as they do after any fault, so every tier finds the same lowest one that trapped.
#include "compiler/passes/passes.h"

#include "compiler/llvm/rewrite.h"

static bool is_trap(LLVMValueRef instruction) {
    return nd_calls(instruction, "llvm.trap") || nd_calls(instruction, "llvm.debugtrap") ||
           nd_is(instruction, ND_OP_TRAP);
}

void nd_end_at_traps(nd_compilation *c) {
    nd_values traps = {0};
    ND_EACH_INSTRUCTION_OF (instruction, c->function)
        if (is_trap(instruction))
            ND_PUSH(&c->arena, traps, instruction);
    ND_EACH (trap, traps) {
        LLVMBasicBlockRef block = LLVMGetInstructionParent(*trap);
        nd_llvm_split_block(LLVMGetNextInstruction(*trap));
        nd_insert_before(c, *trap);
        LLVMValueRef reason = nd_operand_count(*trap) ? LLVMGetOperand(*trap, 0) : nd_i32(c, ND_TRAP_CALLED);
        nd_build_operation(c, ND_OP_REPORT_TRAP, c->nothing, &reason, 1);
        LLVMBuildRetVoid(c->builder);
        nd_replace(LLVMGetBasicBlockTerminator(block), NULL);
        nd_replace(*trap, NULL);
    }
}
