// Makes each region but the first tell the runtime which work-item is running.
//
//     region 1: ...    =>    region 1: watch(RESUME, item); ...
//
// It comes after the cutting, which adds barriers of its own. This only adds calls.
#include "compiler/passes/passes.h"

void nd_watch_resumptions(nd_compilation *c) {
    bool is_first = true;
    ND_EACH_FUNCTION(region, c->module) {
        nd_insert_at_entry(c, region);
        if (!is_first)
            nd_build_watch(c, ND_WATCH_RESUME, 0, nd_build_query(c, ND_QUERY_ITEM), NULL, NULL);
        is_first = false;
    }
}
