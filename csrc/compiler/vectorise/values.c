// Keeps what has been emitted for each scalar value. Only a varying one becomes vectors at once. The others do where
// they are used, which is often only in a slow path.
#include "compiler/vectorise/emitter.h"

nd_value *nd_define(nd_emitter *e, LLVMValueRef scalar) {
    nd_value *value = nd_map_get(&e->values, scalar);
    if (!value) {
        value = ND_NEW(&e->c->arena, nd_value, 1);
        nd_map_put(&e->values, scalar, value);
    }
    return value;
}

bool nd_is_uniform(const nd_emitter *e, LLVMValueRef scalar) {
    return nd_shape_of(e->shapes, scalar)->kind == ND_UNIFORM;
}

LLVMValueRef nd_base_of(nd_emitter *e, LLVMValueRef scalar) {
    if (LLVMIsAInstruction(scalar))
        return nd_define(e, scalar)->base;
    return LLVMIsUndef(scalar) ? LLVMConstNull(LLVMTypeOf(scalar)) : scalar;
}

LLVMValueRef nd_holds(nd_emitter *e, LLVMValueRef scalar) {
    return LLVMIsAInstruction(scalar) ? nd_define(e, scalar)->holds : NULL;
}

nd_vector nd_vector_of(nd_emitter *e, LLVMValueRef scalar) {
    if (!LLVMIsAInstruction(scalar))
        return nd_broadcast(e, nd_base_of(e, scalar));
    nd_value *value = nd_define(e, scalar);
    if (value->vector.part[0] && (!value->scope || value->scope == e->scope || value->scope == e->block_scope))
        return value->vector;
    const nd_shape *shape = nd_shape_of(e->shapes, scalar);
    value->vector = shape->is_conditional       ? nd_widen(e, scalar)
                    : shape->kind == ND_UNIFORM ? nd_broadcast(e, value->base)
                                                : nd_spread(e, value->base, shape->offsets);
    value->scope = e->scope;
    return value->vector;
}

LLVMValueRef nd_shared_value(nd_emitter *e, LLVMValueRef scalar) {
    if (nd_is_uniform(e, scalar))
        return nd_base_of(e, scalar);
    nd_vector vector = nd_vector_of(e, scalar);
    if (!e->mask)
        return nd_lane(e, &vector, e->lanes - 1);
    LLVMValueRef above =
        nd_build_intrinsic(e->c, "llvm.ctlz", ND_ARGUMENTS(nd_mask_bits(e, e->mask), nd_constant(e->c->i1, 1)));
    LLVMValueRef lane = LLVMBuildXor(e->b, above, nd_i64(e->c, 63), "");
    return nd_read_spilled(e, nd_spill(e, vector), lane);
}

LLVMValueRef nd_both(nd_emitter *e, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef yes = nd_constant(e->c->i1, 1);
    a = a == yes ? NULL : a;
    b = b == yes ? NULL : b;
    return !a || a == b ? b : !b ? a : LLVMBuildAnd(e->b, a, b, "");
}

void nd_assume(nd_emitter *e, LLVMValueRef condition) {
    if (!nd_both(e, condition, NULL))
        return;
    LLVMBasicBlockRef holds = nd_new_block(e->c, "holds");
    nd_branch_likely(e->c, condition, holds, e->restart);
    LLVMPositionBuilderAtEnd(e->b, holds);
}
