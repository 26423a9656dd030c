// Makes watched code say when a work-item starts, and when it copies a whole struct or array.
//
//     *p = s;    =>    watch(COPY, 1); *p = s; watch(COPY, 0);
//
// A copy may move padding that nobody has set, which is no mistake. It is marked here because it is split into plain
// loads and stores next. This only adds calls.
#include "compiler/passes/passes.h"

static LLVMValueRef build_linear_id(nd_compilation *c, size_t id, size_t size) {
    LLVMValueRef linear = nd_build_query(c, id + 2);
    for (size_t d = 2; d-- > 0;) {
        linear = LLVMBuildMul(c->builder, linear, nd_build_query(c, size + d), "");
        linear = LLVMBuildAdd(c->builder, linear, nd_build_query(c, id + d), "");
    }
    return linear;
}

void nd_watch_starts_and_copies(nd_compilation *c) {
    nd_insert_at_entry(c, c->function);
    LLVMValueRef size = nd_build_query(c, ND_QUERY_LOCAL_SIZE);
    for (size_t d = 1; d < 3; d++)
        size = LLVMBuildMul(c->builder, size, nd_build_query(c, ND_QUERY_LOCAL_SIZE + d), "");
    LLVMValueRef item = build_linear_id(c, ND_QUERY_LOCAL_ID, ND_QUERY_LOCAL_SIZE);
    nd_build_watch(c, ND_WATCH_START, 0, item, size, build_linear_id(c, ND_QUERY_GROUP_ID, ND_QUERY_GROUP_COUNT));
    ND_EACH_INSTRUCTION_OF (copy, c->function)
        if (LLVMIsAMemIntrinsic(copy)) {
            nd_insert_before(c, copy);
            nd_build_watch(c, ND_WATCH_COPY, 0, nd_i64(c, 1), NULL, NULL);
            nd_insert_before(c, LLVMGetNextInstruction(copy));
            nd_build_watch(c, ND_WATCH_COPY, 0, NULL, NULL, NULL);
        }
}
