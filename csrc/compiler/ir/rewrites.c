#include "compiler/ir/rewrites.h"

#include <string.h>

_Static_assert(ND_REWRITE_COUNT <= 8 * sizeof(nd_rewrite_set), "a set has a bit for each rewrite");

#define DESCRIBE(id, use, summary) {#id, summary, use},
const struct nd_rewrite_description nd_rewrites[] = {ND_REWRITES(DESCRIBE)};

nd_rewrite_set nd_parse_rewrites(const char *names) {
    nd_rewrite_set set = 0;
    for (size_t length; names && *names; names += length + (names[length] == ',')) {
        length = strcspn(names, ",");
        for (unsigned i = 0; i < ND_REWRITE_COUNT; i++)
            if (!strncasecmp(names, nd_rewrites[i].name, length) && !nd_rewrites[i].name[length])
                set |= UINT64_C(1) << i;
    }
    return set;
}
