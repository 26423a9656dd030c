// Cuts a launch into boxes, which members take from their own share first and then from the others'.
#pragma once

#include "compiler/kernel.h"
#include "devices/cpu/run/team.h"

#include <stdalign.h>
#include <stdatomic.h>

typedef struct {
    uint64_t origin[3], size[3]; // These count work-items for a flat kernel, and else groups.
    uint64_t step[3], count[3];
    unsigned order[3]; // This lists the dimensions, innermost first.
    uint64_t total;
    unsigned share_count;
    struct {
        alignas(64) atomic_ullong next;
        uint64_t end;
    } shares[ND_TEAM_MAX_SIZE];
} nd_chunks;

// The caller has set `origin` and `size`. Long rows are cut at multiples of `widest`, so that other plans suit them
// too.
void nd_cut_chunks(nd_chunks *chunks, const nd_tile *tile, unsigned widest, double wanted, unsigned share_count);
bool nd_chunks_suit(const nd_chunks *chunks, const nd_tile *tile);

// `share` starts as the member's number, and remembers where there was work last.
bool nd_take_chunk(nd_chunks *chunks, unsigned *share, nd_worker *worker);
double nd_chunks_left(const nd_chunks *chunks);
