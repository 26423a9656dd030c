#include "base/pages.h"

#include "base/numbers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, STAGGER_STEP = 4096 + 256, STAGGER_COUNT = 16 };

void *nd_allocate_data(size_t size, size_t alignment, void **block) {
    *block = NULL;
    if (size < HUGE_PAGE || alignment > HUGE_PAGE)
        return posix_memalign(block, alignment, size) ? NULL : *block;

    // Arrays that all start on a huge page would compete for the same cache sets when they are walked in step.
    static atomic_uint made;
    size_t stagger = ND_ROUND_UP((size_t)(made++ % STAGGER_COUNT) * STAGGER_STEP, alignment);
    size_t total = ND_ROUND_UP(size + stagger, (size_t)HUGE_PAGE);
    if (total < size || posix_memalign(block, HUGE_PAGE, total))
        return NULL;
    (void)madvise(*block, total, MADV_HUGEPAGE);
    return (char *)*block + stagger;
}
