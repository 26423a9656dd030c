// Does arithmetic in 32 bits where only those are kept.
//
//     int i = get_global_id(0) * 4 + 1;    =>    int i = (int)get_global_id(0) * 4 + 1;
//
// Kernels mix `int` with `size_t`, and 32-bit lanes are twice as many. The low bits of a sum or a product depend only
// on the low bits of its operands.
#include "compiler/passes/passes.h"

#include "compiler/analysis/expressions.h"

void nd_truncate_early(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (cast, c->function) {
        LLVMValueRef wide = LLVMIsATruncInst(cast) && LLVMTypeOf(cast) == c->i32 ? LLVMGetOperand(cast, 0) : NULL;
        if (wide && LLVMTypeOf(wide) == c->i64 && nd_is_ring_operation(wide) &&
            !LLVMGetNextUse(LLVMGetFirstUse(wide)) && nd_try_rewrite(c, ND_TRUNCATE_EARLY)) {
            nd_insert_before(c, cast);
            nd_replace(cast, nd_build_low_word(c, wide));
        }
    }
}
