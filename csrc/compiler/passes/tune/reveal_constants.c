// Gives back to LLVM the divisions and conversions that constants have made harmless.
//
//     divide(i, 12)    =>    i / 12
//     truncate(2.5f)   =>    2
//
// define_behaviour hid them because a divisor might be zero or a float too large. Here that is known not to be so.
#include "compiler/passes/passes.h"

void nd_reveal_constants(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (call, c->function) {
        if (nd_is(call, ND_OP_TRUNCATE) && LLVMIsAConstant(LLVMGetOperand(call, 0))) {
            nd_replace(call, nd_build_truncation(c, LLVMGetOperand(call, 0), LLVMTypeOf(call)));
            continue;
        }
        if (!nd_is(call, ND_OP_DIVIDE) || !nd_is_safe_divisor(nd_opcode(call), LLVMGetOperand(call, 1)))
            continue;
        nd_insert_before(c, call);
        nd_replace(call,
                   LLVMBuildBinOp(c->builder, nd_opcode(call), LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), ""));
    }
}
