// Turns the slots that the request fixes into constants, and tells LLVM the ranges of the ids.
//
//     if (get_global_id(0) < n)    =>    if (id < 1000)    where id lies in [0, 1000)
//
// The device runs a variant only for launches that have those values in those slots.
#include "compiler/passes/passes.h"

// Finds the range of a query's answer, which excludes `end`.
static bool find_bounds(const nd_compilation *c, int64_t query, uint64_t *begin, uint64_t *end) {
    uint64_t size;
    *begin = 0;
    if (query >= ND_QUERY_GLOBAL_ID && query < ND_QUERY_GLOBAL_ID + 3) {
        size_t d = (size_t)query - ND_QUERY_GLOBAL_ID;
        if (!nd_fixed_slot(c, ND_QUERY_GLOBAL_OFFSET + d, begin) || !nd_fixed_slot(c, ND_QUERY_GLOBAL_SIZE + d, &size))
            return false;
        *end = *begin + size;
        return true;
    }
    if (query >= ND_QUERY_GROUP_ID && query < ND_QUERY_GROUP_ID + 3)
        return nd_fixed_slot(c, ND_QUERY_GROUP_COUNT + (size_t)query - ND_QUERY_GROUP_ID, end);
    if (query >= ND_QUERY_LOCAL_ID && query < ND_QUERY_LOCAL_ID + 3) {
        if (!nd_fixed_slot(c, ND_QUERY_ENQUEUED_LOCAL_SIZE + (size_t)query - ND_QUERY_LOCAL_ID, end))
            *end = ND_MAX_GROUP_SIZE;
        return true;
    }
    if (query >= ND_QUERY_LOCAL_SIZE && query < ND_QUERY_LOCAL_SIZE + 3) {
        size = nd_fixed_local_size(c, (unsigned)query - ND_QUERY_LOCAL_SIZE);
        *begin = size ? size : 1;
        *end = (size ? size : ND_MAX_GROUP_SIZE) + 1;
        return true;
    }
    if (!nd_fixed_slot(c, (size_t)query, begin))
        return false;
    *end = *begin + 1;
    return true;
}

void nd_specialise(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (call, c->function) {
        int64_t query = nd_query_of(call);
        uint64_t begin, end;
        if (query < 0 || !find_bounds(c, query, &begin, &end))
            continue;
        if (end - begin == 1)
            nd_replace(call, nd_i64(c, (int64_t)begin));
        else
            nd_set_metadata(c, call, "range", ND_ARGUMENTS(nd_i64(c, (int64_t)begin), nd_i64(c, (int64_t)end)));
    }
}
