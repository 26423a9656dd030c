// Copies and fills, shared among the team when they are large.
#include "base/numbers.h"
#include "core/memory.h"
#include "devices/cpu/hooks.h"
#include "devices/cpu/run/team.h"

#include <string.h>

enum {
    BYTES_FOR_EACH_THREAD = 512 << 10, // Less than this is over before another thread arrives.
    PIECES_FOR_EACH_THREAD = 4,
    PAGE = 4096,
    TILE = 8192, // A pattern repeated to this length stays in the first cache, and is long enough for memcpy.
};

// The bytes of the box, counted row after row, are cut into pieces.
typedef struct {
    const nd_transfer *transfer;
    const char *tile; // A copy has none.
    bool is_one_byte; // The tile is one byte repeated.
    size_t total, piece;
    atomic_size_t next;
} job;

static void fill(const job *job, char *target, size_t size) {
    if (job->is_one_byte)
        memset(target, *job->tile, size);
    else
        for (size_t done = 0; done < size; done += TILE)
            memcpy(target + done, job->tile, ND_MIN(size - done, (size_t)TILE));
}

static void do_bytes(const job *job, size_t start, size_t end) {
    const nd_transfer *transfer = job->transfer;
    size_t width = transfer->region[0];
    for (size_t row = start / width, column = start % width; start < end; row++, column = 0) {
        size_t size = ND_MIN(width - column, end - start);
        char *target = nd_place_row(&transfer->target, transfer->region, row) + column;
        if (job->tile)
            fill(job, target, size);
        else
            memmove(target, nd_place_row(&transfer->source, transfer->region, row) + column, size);
        start += size;
    }
}

static void work(void *context, unsigned member) {
    (void)member;
    job *job = context;
    for (size_t start; (start = atomic_fetch_add(&job->next, job->piece)) < job->total;)
        do_bytes(job, start, ND_MIN(start + job->piece, job->total));
}

static void repeat(const nd_argument *pattern, char *tile, size_t size) {
    memcpy(tile, pattern->pointer, pattern->size);
    for (size_t done = pattern->size; done < size; done *= 2)
        memcpy(tile + done, tile, done);
}

void nd_cpu_transfer(const nd_transfer *transfer, const nd_argument *pattern, unsigned threads) {
    const size_t *region = transfer->region;
    job job = {.transfer = transfer, .total = region[0] * region[1] * region[2]};
    char tile[TILE];
    if (!job.total)
        return;
    if (pattern) {
        job.tile = tile;
        job.is_one_byte = !memcmp(pattern->pointer, (const char *)pattern->pointer + 1, pattern->size - 1);
        repeat(pattern, tile, job.is_one_byte ? 0 : ND_MIN(region[0], sizeof tile));
    }
    threads = (unsigned)ND_MIN(threads, job.total / BYTES_FOR_EACH_THREAD);
    if (threads < 2 || (!pattern && nd_transfer_overlaps(transfer))) {
        do_bytes(&job, 0, job.total);
        return;
    }
    job.piece = ND_ROUND_UP(job.total / ((size_t)threads * PIECES_FOR_EACH_THREAD), PAGE);
    nd_team_run(&(nd_team_job){.work = work, .context = &job, .members = threads});
}
