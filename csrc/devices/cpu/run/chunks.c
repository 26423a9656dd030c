#include "devices/cpu/run/chunks.h"

#include "base/numbers.h"

enum { USUAL_ROWS = 4 }; // A tuned tile that has several rows usually has this many.

void nd_cut_chunks(nd_chunks *chunks, const nd_tile *tile, unsigned widest, double wanted, unsigned share_count) {
    unsigned x = tile->dimension, y = tile->row_dimension;
    const unsigned order[] = {x, y, 3 - x - y};
    chunks->total = 1;
    for (int i = 2; i >= 0; i--) {
        unsigned d = chunks->order[i] = order[i];
        uint64_t size = chunks->size[d], step = size, granule = i == 2 ? 1 : i ? tile->rows : tile->columns;
        if (wanted > 1 && size > 1) {
            step = ND_DIVIDE_UP(size, (uint64_t)ND_MIN(wanted + 0.5, (double)ND_MIN(size, UINT64_C(1) << 40)));
            granule = !i && step >= widest ? ND_MAX(widest, granule) : granule;
            granule = i == 1 ? ND_MAX(ND_MIN(widest, USUAL_ROWS), granule) : granule;
            step = ND_ROUND_UP(step, granule);
        }
        chunks->step[d] = step;
        chunks->count[d] = step >= size ? 1 : ND_DIVIDE_UP(size, step);
        chunks->total *= chunks->count[d];
        wanted = chunks->count[d] > 1 ? wanted / (double)chunks->count[d] / 1.5 : wanted;
    }
    share_count = chunks->share_count = (unsigned)ND_MIN(share_count, chunks->total);
    for (unsigned i = 0; i < share_count; i++) {
        atomic_init(&chunks->shares[i].next, i ? chunks->shares[i - 1].end : 0);
        chunks->shares[i].end = i + 1 == share_count ? chunks->total : chunks->total * (i + 1) / share_count;
    }
}

bool nd_chunks_suit(const nd_chunks *chunks, const nd_tile *tile) {
    unsigned x = tile->dimension, y = tile->row_dimension;
    return (chunks->count[x] == 1 || chunks->step[x] % tile->columns == 0) &&
           (chunks->count[y] == 1 || chunks->step[y] % tile->rows == 0);
}

static void describe(const nd_chunks *chunks, uint64_t index, nd_worker *worker) {
    for (int i = 0; i < 3; i++) {
        unsigned d = chunks->order[i];
        uint64_t begin = 0;
        if (chunks->count[d] > 1) {
            begin = index % chunks->count[d] * chunks->step[d];
            index /= chunks->count[d];
        }
        worker->begin[d] = chunks->origin[d] + begin;
        worker->end[d] = worker->begin[d] + ND_MIN(chunks->step[d], chunks->size[d] - begin);
    }
}

bool nd_take_chunk(nd_chunks *chunks, unsigned *share, nd_worker *worker) {
    for (unsigned tried = 0; tried < chunks->share_count; tried++, ++*share) {
        *share = *share < chunks->share_count ? *share : 0;
        uint64_t end = chunks->shares[*share].end;
        if (atomic_load_explicit(&chunks->shares[*share].next, memory_order_relaxed) >= end)
            continue;
        uint64_t index = atomic_fetch_add_explicit(&chunks->shares[*share].next, 1, memory_order_relaxed);
        if (index < end) {
            describe(chunks, index, worker);
            return true;
        }
    }
    return false;
}

double nd_chunks_left(const nd_chunks *chunks) {
    uint64_t left = 0;
    for (unsigned i = 0; i < chunks->share_count; i++)
        left += chunks->shares[i].end - ND_MIN(chunks->shares[i].end, chunks->shares[i].next);
    return left ? (double)left / (double)chunks->total : 0;
}
