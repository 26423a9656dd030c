// Builds calls into the runtime, which take and give their lanes through the worker.
#include "compiler/vectorise/emitter.h"

LLVMValueRef nd_serve(nd_emitter *e, nd_call call, LLVMValueRef lanes, LLVMValueRef base, LLVMValueRef bound) {
    const nd_tile *tile = &e->shapes->tile;
    call.columns = (uint8_t)tile->columns;
    call.dimensions = (uint8_t)(tile->dimension + 4 * tile->row_dimension);
    nd_tell_ids(e->frame, &e->frame->answers[ND_QUERY_GLOBAL_ID]);
    return nd_build_service(e->frame, call, lanes, base, bound);
}

// Watched code has one lane, so the operands go in registers.
static void emit_watch(nd_emitter *e, LLVMValueRef instruction) {
    nd_call call = {.service = (uint8_t)LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 0)),
                    .location = (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 1))};
    LLVMValueRef operands[3];
    for (unsigned i = 0; i < ND_COUNT(operands); i++)
        operands[i] = nd_base_of(e, LLVMGetOperand(instruction, 2 + i));
    nd_define(e, instruction)->base = nd_build_service(e->frame, call, operands[0], operands[1], operands[2]);
}

bool nd_emit_service(nd_emitter *e, LLVMValueRef instruction) {
    nd_call call = {0};
    if (nd_is(instruction, ND_OP_WATCH)) {
        emit_watch(e, instruction);
        return true;
    }
    if (nd_is(instruction, ND_OP_REPORT_TRAP)) {
        call = (nd_call){.location = nd_add_location(e->c, instruction, (nd_location){.object = -1}),
                         .service = ND_SERVICE_TRAP};
        LLVMValueRef reason = LLVMBuildZExt(e->b, nd_shared_value(e, LLVMGetOperand(instruction, 0)), e->c->i64, "");
        nd_serve(e, call, nd_mask_bits(e, e->mask), reason, NULL);
        return true;
    }
    if (nd_is(instruction, ND_OP_PRINT))
        call.service = ND_SERVICE_PRINT;
    else if (nd_is(instruction, ND_OP_WRITABLE_BYTES_LEFT))
        call.service = ND_SERVICE_WRITABLE_BYTES_LEFT;
    else if (nd_is(instruction, ND_OP_BYTES_LEFT))
        call.service = ND_SERVICE_BYTES_LEFT;
    else if (nd_is(instruction, ND_OP_ADDRESS_SPACE))
        call.service = ND_SERVICE_SPACE;
    else
        return false;

    LLVMValueRef data = nd_worker_field(e->frame, offsetof(nd_worker, data));
    bool answers = call.service != ND_SERVICE_PRINT, uniform = answers && nd_is_uniform(e, instruction);
    nd_write_lanes(e, nd_vector_of(e, LLVMGetOperand(instruction, 0)), data);
    nd_serve(e, call, uniform ? nd_i64(e->c, 1) : nd_mask_bits(e, e->mask), NULL, NULL);
    if (!answers)
        return true;
    nd_value *result = nd_define(e, instruction);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (uniform) {
        result->base = LLVMBuildTrunc(e->b, nd_load_unaligned(e, e->c->i64, data), type, "");
        return true;
    }
    result->vector = nd_read_lanes(e, e->c->i64, data);
    ND_EACH_PART (p, e)
        result->vector.part[p] = LLVMBuildTrunc(e->b, result->vector.part[p], nd_part_type(e, type), "");
    return true;
}

void nd_warn_of_zero_divisor(nd_emitter *e, LLVMValueRef division) {
    LLVMValueRef divisor = LLVMGetOperand(division, 1), is_fine;
    const nd_vector *lanes = e->mask;
    nd_vector zeros = {0};
    if (nd_is_uniform(e, divisor)) {
        is_fine = LLVMBuildIsNotNull(e->b, nd_base_of(e, divisor), "");
    } else {
        zeros = nd_vector_of(e, divisor);
        ND_EACH_PART (p, e)
            zeros.part[p] = nd_to_mask(e, LLVMBuildIsNull(e->b, zeros.part[p], ""));
        zeros = nd_where(e, zeros, true);
        lanes = &zeros;
        is_fine = LLVMBuildNot(e->b, nd_any(e, lanes), "");
    }
    LLVMBasicBlockRef warn = nd_new_block(e->c, "by_zero"), go_on = nd_new_block(e->c, "divide");
    nd_branch_likely(e->c, is_fine, go_on, warn);
    LLVMPositionBuilderAtEnd(e->b, warn);
    if (nd_can_restart_at(e->shapes, division)) {
        LLVMBuildBr(e->b, e->restart);
    } else {
        nd_call call = {nd_add_location(e->c, division, (nd_location){.object = -1}), ND_SERVICE_DIVIDED_BY_ZERO, 0, 0,
                        0};
        nd_serve(e, call, nd_mask_bits(e, lanes), NULL, NULL);
        LLVMBuildBr(e->b, go_on);
    }
    LLVMPositionBuilderAtEnd(e->b, go_on);
}
