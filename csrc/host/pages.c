#include "host/pages.h"

#include "base/numbers.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, STAGGER_STEP = 256, STAGGER_COUNT = 16 };

// Less than the first is not worth a system call, and malloc never recycles more than the second.
enum { SMALL = 16 * PAGE, MOST_RECYCLED_PAGES = (32 << 20) / PAGE };

void *nd_allocate_data(size_t size, size_t alignment, void **block) {
    *block = NULL;
    if (size < SMALL)
        return posix_memalign(block, alignment, size) ? NULL : *block;

    // Larger arrays share no page with anything else, so that they can be cleared by the page.
    // Those that all start on one boundary would compete for the same cache sets when they are walked in step.
    static atomic_uint made;
    bool is_huge = size >= HUGE_PAGE;
    size_t page = is_huge ? HUGE_PAGE : PAGE, step = is_huge ? PAGE + STAGGER_STEP : STAGGER_STEP;
    size_t stagger = ND_ROUND_UP(made++ % STAGGER_COUNT * step, alignment) % page;
    size_t total = ND_ROUND_UP(size + stagger, page);
    if (total < size || posix_memalign(block, ND_MAX(page, alignment), total))
        return NULL;
    if (is_huge)
        (void)madvise(*block, total, MADV_HUGEPAGE);
    return (char *)*block + stagger;
}

static void discard(char *start, size_t size) {
    if (madvise(start, size, MADV_DONTNEED)) // This fails for locked memory.
        memset(start, 0, size);
}

// To wipe a recycled page is several times faster than to fault in a new one. One that is absent may be swapped out.
static void clear_pages(char *start, size_t count) {
    unsigned char is_resident[MOST_RECYCLED_PAGES];
    if (count > MOST_RECYCLED_PAGES || mincore(start, count * PAGE, is_resident)) {
        discard(start, count * PAGE);
        return;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !((is_resident[end] ^ is_resident[first]) & 1))
            end++;
        if (is_resident[first] & 1)
            memset(start + first * PAGE, 0, (end - first) * PAGE);
        else
            discard(start + first * PAGE, (end - first) * PAGE);
    }
}

void nd_clear_data(void *data, size_t size) {
    if (size < SMALL) {
        memset(data, 0, size);
        return;
    }
    size_t before = (uintptr_t)data % PAGE;
    clear_pages((char *)data - before, ND_DIVIDE_UP(before + size, PAGE));
}

void *nd_reserve_pages(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void nd_release_pages(void *pages, size_t size) {
    munmap(pages, size);
}
