// Keeps the loop vectoriser of LLVM 22 from seeing that an index is a counter which wraps after a few bits.
//
//     table[i & 3]    =>    table[freeze(i & 3)]
//
// It would take the index for contiguous, on condition that the counter does not wrap. If it must also check that a
// wider counter does not, it wrongly lets that check stand for both, and reads past the table. The freeze is an
// identity that scalar evolution does not look through.
#include "compiler/vectorise/vectorise.h"

#include "compiler/ir/build.h"

void nd_hide_short_counters(nd_compilation *c) {
    if (c->code->tile.columns * c->code->tile.rows > 1)
        return;
    LLVMValueRef function = LLVMGetNamedFunction(c->module, ND_ENTRY);
    nd_llvm_facts *facts = nd_facts(c, function);
    nd_values hidden = {0};
    ND_EACH_INSTRUCTION_OF (value, function)
        if (LLVMTypeOf(value) == c->i64 && nd_llvm_counts_in_few_bits(facts, value))
            ND_PUSH(&c->arena, hidden, value);
    ND_EACH (value, hidden) {
        nd_insert_after(c, *value);
        LLVMValueRef frozen = LLVMBuildFreeze(c->builder, *value, "");
        LLVMReplaceAllUsesWith(*value, frozen);
        LLVMSetOperand(frozen, 0, *value);
    }
}
