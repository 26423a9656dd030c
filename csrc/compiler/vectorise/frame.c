// Builds what all regions of the generated function share: answers to queries, variables, runtime calls and polls.
#include "compiler/vectorise/emitter.h"

#include <string.h>

// Code is only ever appended to a block, so the block that this returns says where the builder was.
static LLVMBasicBlockRef go_to_entry(nd_frame *frame) {
    LLVMBasicBlockRef was = LLVMGetInsertBlock(frame->c->builder);
    LLVMPositionBuilderBefore(frame->c->builder, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(frame->function)));
    return was;
}

static LLVMValueRef load_once(nd_frame *frame, LLVMValueRef array, size_t offset) {
    nd_compilation *c = frame->c;
    void *key = (void *)(2 * offset + (array == frame->worker ? 1 : 2));
    LLVMValueRef word = nd_map_get(&frame->loaded, key);
    if (word)
        return word;
    LLVMBasicBlockRef was = go_to_entry(frame);
    word = LLVMBuildLoad2(c->builder, c->i64, nd_build_offset(c, array, nd_i64(c, (int64_t)offset)), "");
    nd_set_metadata(c, word, "invariant.load", NULL, 0);
    LLVMPositionBuilderAtEnd(c->builder, was);
    nd_map_put(&frame->loaded, key, word);
    return word;
}

LLVMValueRef nd_worker_field(nd_frame *frame, size_t offset) {
    return nd_build_offset(frame->c, frame->worker, nd_i64(frame->c, (int64_t)offset));
}

LLVMValueRef nd_worker_word(nd_frame *frame, size_t offset) {
    return load_once(frame, frame->worker, offset);
}

LLVMValueRef nd_answer(nd_frame *frame, int64_t query) {
    nd_compilation *c = frame->c;
    uint64_t fixed;
    switch (query) {
    case ND_QUERY_LOCAL_MEMORY:
        return nd_worker_word(frame, offsetof(nd_worker, local_memory));
    case ND_QUERY_PRIVATE_MEMORY:
        return nd_worker_word(frame, offsetof(nd_worker, private_memory));
    case ND_QUERY_SLOTS:
        return nd_worker_word(frame, offsetof(nd_worker, slots));
    case ND_QUERY_WORKER:
        return nd_build_reinterpret(c, frame->worker, c->i64);
    case ND_QUERY_ITEM:
        return frame->item;
    case ND_QUERY_ITEM_COUNT:
        return frame->item_count;
    default:
        if (query >= ND_QUERY_STATE)
            return frame->state[query - ND_QUERY_STATE];
        if (query >= ND_QUERY_GLOBAL_ID && query < ND_SLOT_UNEVEN)
            return frame->answers[query];
        return nd_fixed_slot(c, (size_t)query, &fixed) ? nd_i64(c, (int64_t)fixed)
                                                       : load_once(frame, frame->slots, 8 * (size_t)query);
    }
}

LLVMValueRef nd_new_variable(nd_frame *frame, LLVMTypeRef type) {
    LLVMBasicBlockRef was = go_to_entry(frame);
    LLVMValueRef variable = LLVMBuildAlloca(frame->c->builder, type, "");
    LLVMPositionBuilderAtEnd(frame->c->builder, was);
    return variable;
}

LLVMValueRef nd_read_variable(nd_compilation *c, LLVMValueRef variable) {
    return LLVMBuildLoad2(c->builder, LLVMGetAllocatedType(variable), variable, "");
}

void nd_branch_likely(nd_compilation *c, LLVMValueRef condition, LLVMBasicBlockRef likely, LLVMBasicBlockRef unlikely) {
    static const char kind[] = "branch_weights";
    nd_set_metadata(
        c, LLVMBuildCondBr(c->builder, condition, likely, unlikely), "prof",
        ND_ARGUMENTS(LLVMMDStringInContext(c->context, kind, sizeof kind - 1), nd_i32(c, 1 << 14), nd_i32(c, 1)));
}

LLVMValueRef nd_build_service(nd_frame *frame, nd_call call, LLVMValueRef lanes, LLVMValueRef base,
                              LLVMValueRef bound) {
    nd_compilation *c = frame->c;
    int64_t packed;
    _Static_assert(sizeof packed == sizeof call, "a call is passed in one register");
    memcpy(&packed, &call, sizeof packed);
    LLVMValueRef unused = LLVMGetUndef(c->i64);
    LLVMTypeRef types[] = {c->pointer, c->i64, c->i64, c->i64, c->i64};
    LLVMValueRef serve = LLVMBuildLoad2(c->builder, c->pointer, nd_worker_field(frame, offsetof(nd_worker, serve)), "");
    return LLVMBuildCall2(c->builder, LLVMFunctionType(c->i64, types, ND_COUNT(types), false), serve,
                          ND_ARGUMENTS(frame->worker, nd_i64(c, packed), lanes ? lanes : unused, base ? base : unused,
                                       bound ? bound : unused),
                          "");
}

void nd_tell_ids(nd_frame *frame, const LLVMValueRef *global_id) {
    for (size_t i = 0; i < 3; i++)
        LLVMBuildStore(frame->c->builder, global_id[i],
                       nd_worker_field(frame, offsetof(nd_worker, first_item) + 8 * i));
}

void nd_build_poll(nd_frame *frame, LLVMValueRef weight) {
    nd_compilation *c = frame->c;
    LLVMBuilderRef b = c->builder;
    LLVMBasicBlockRef ask = nd_new_block(c, "poll"), go_on = nd_new_block(c, "polled");
    LLVMValueRef budget = LLVMBuildSub(b, nd_read_variable(c, frame->poll_budget), weight, "");
    LLVMBuildStore(b, budget, frame->poll_budget);
    nd_branch_likely(c, LLVMBuildICmp(b, LLVMIntSGE, budget, nd_i64(c, 0), ""), go_on, ask);
    LLVMPositionBuilderAtEnd(b, ask);
    LLVMValueRef stops = nd_build_service(frame, (nd_call){.service = ND_SERVICE_POLL}, NULL, NULL, NULL);
    LLVMBuildStore(b, nd_i64(c, ND_POLL_BUDGET), frame->poll_budget);
    nd_branch_likely(c, LLVMBuildIsNull(b, stops, ""), go_on, frame->stop);
    LLVMPositionBuilderAtEnd(b, go_on);
}
