// Builds loads and stores whose lanes lie at constant distances, from wide moves and shuffles.
#include "compiler/vectorise/memory.h"

#include "compiler/analysis/streaming.h"
#include "compiler/targets/target.h"

enum { NARROWEST_VECTOR_BYTES = 16 };

static LLVMValueRef at(nd_emitter *e, LLVMValueRef start, int64_t offset) {
    return nd_build_offset(e->c, start, nd_i64(e->c, offset));
}

static unsigned run_length(const int64_t *offsets, unsigned count, int64_t step) {
    unsigned length = 1;
    while (length < count && offsets[length] == offsets[0] + length * step)
        length++;
    return length;
}

static unsigned power_of_two_within(uint64_t count) {
    return 1U << (63 - __builtin_clzll(ND_MIN(count, UINT64_C(1) << 16)));
}

bool nd_is_contiguous(const nd_emitter *e, const nd_memory_op *op, const int64_t *offsets) {
    ND_EACH_PART (p, e)
        if (run_length(&offsets[(size_t)p * e->part_lanes], e->part_lanes, op->size) < e->part_lanes)
            return false;
    return true;
}

static LLVMValueRef load_each_lane(nd_emitter *e, const nd_memory_op *op, LLVMValueRef start, const int64_t *offsets) {
    LLVMValueRef result = LLVMGetPoison(nd_part_type(e, op->type));
    for (unsigned lane = 0; lane < e->part_lanes; lane++)
        result = LLVMBuildInsertElement(e->b, result, nd_load_unaligned(e, op->type, at(e, start, offsets[lane])),
                                        nd_i32(e->c, lane), "");
    return result;
}

// Covers the lanes with windows that stay between the first and the last of them. Returns how many that takes.
static unsigned cover(const nd_emitter *e, const nd_memory_op *op, const int64_t *offsets, unsigned *window_lanes,
                      int64_t *windows, unsigned *window_of) {
    int64_t low = offsets[0], high = offsets[0];
    for (unsigned lane = 0; lane < e->part_lanes; lane++) {
        if ((offsets[lane] - offsets[0]) % op->size)
            return e->part_lanes;
        low = ND_MIN(low, offsets[lane]);
        high = ND_MAX(high, offsets[lane]);
    }
    unsigned widest = ND_MAX(e->part_lanes, (unsigned)(NARROWEST_VECTOR_BYTES / op->size));
    *window_lanes = ND_MIN(power_of_two_within((uint64_t)((high - low) / op->size + 1)), widest);
    int64_t reach = (*window_lanes - 1) * op->size;
    unsigned count = 0;
    for (int64_t first = low; first <= high; count++) {
        windows[count] = ND_MIN(first, high - reach);
        int64_t next = high + 1;
        for (unsigned lane = 0; lane < e->part_lanes; lane++)
            if (offsets[lane] > windows[count] + reach)
                next = ND_MIN(next, offsets[lane]);
            else if (offsets[lane] >= first)
                window_of[lane] = count;
        first = next;
    }
    return count;
}

static LLVMValueRef load_part(nd_emitter *e, const nd_memory_op *op, LLVMValueRef start, const int64_t *offsets) {
    unsigned lanes = e->part_lanes, window_lanes = 0, window_of[ND_MAX_LANES] = {0};
    if (run_length(offsets, lanes, 0) == lanes)
        return nd_splat(e, nd_load_unaligned(e, op->type, at(e, start, offsets[0])), lanes);
    if (run_length(offsets, lanes, op->size) == lanes)
        return nd_load_unaligned(e, nd_part_type(e, op->type), at(e, start, offsets[0]));
    int64_t windows[ND_MAX_LANES];
    unsigned count = cover(e, op, offsets, &window_lanes, windows, window_of);
    if (count > lanes / 2)
        return load_each_lane(e, op, start, offsets);

    LLVMValueRef result = NULL;
    for (unsigned w = 0; w < count; w++) {
        int picks[ND_MAX_LANES], blend[ND_MAX_LANES];
        for (unsigned lane = 0; lane < lanes; lane++) {
            picks[lane] = window_of[lane] == w ? (int)((offsets[lane] - windows[w]) / op->size) : -1;
            blend[lane] = window_of[lane] == w ? (int)(lanes + lane) : window_of[lane] < w ? (int)lane : -1;
        }
        LLVMValueRef window = nd_load_unaligned(e, LLVMVectorType(op->type, window_lanes), at(e, start, windows[w]));
        LLVMValueRef picked = nd_shuffle(e, window, NULL, picks, lanes);
        result = result ? nd_shuffle(e, result, picked, blend, lanes) : picked;
    }
    return result;
}

nd_vector nd_load_pattern(nd_emitter *e, const nd_memory_op *op, LLVMValueRef start, const int64_t *offsets) {
    nd_vector result = {0};
    if (nd_runs_down_the_tile(e, op, offsets) && nd_try_rewrite(e->c, ND_TRANSPOSE_TILES))
        return nd_move_transposed(e, op, result, start, offsets);
    ND_EACH_PART (p, e)
        result.part[p] = load_part(e, op, start, &offsets[(size_t)p * e->part_lanes]);
    return result;
}

static void store_part(nd_emitter *e, const nd_memory_op *op, LLVMValueRef part, LLVMValueRef start,
                       const int64_t *offsets) {
    for (unsigned lane = 0, count; lane < e->part_lanes; lane += count) {
        count = power_of_two_within(run_length(&offsets[lane], e->part_lanes - lane, op->size));
        LLVMValueRef run =
            count == 1 ? LLVMBuildExtractElement(e->b, part, nd_i32(e->c, lane), "") : nd_slice(e, part, lane, count);
        nd_store_unaligned(e, run, at(e, start, offsets[lane]));
    }
}

static void store_parts(nd_emitter *e, const nd_memory_op *op, nd_vector value, LLVMValueRef start,
                        const int64_t *offsets) {
    ND_EACH_PART (p, e)
        store_part(e, op, value.part[p], start, &offsets[(size_t)p * e->part_lanes]);
}

nd_vector nd_move_masked(nd_emitter *e, const nd_memory_op *op, LLVMValueRef start, const int64_t *offsets,
                         nd_vector value) {
    nd_vector result = {0};
    LLVMTypeRef types[] = {nd_part_type(e, op->type), e->c->pointer};
    unsigned id = nd_intrinsic_id(op->value ? "llvm.masked.store" : "llvm.masked.load");
    ND_EACH_PART (p, e) {
        LLVMValueRef address = at(e, start, offsets[(size_t)p * e->part_lanes]),
                     mask = nd_to_booleans(e, e->mask->part[p]);
        if (op->value)
            nd_build_overloaded(e->c, id, types, 2, ND_ARGUMENTS(value.part[p], address, mask));
        else
            result.part[p] = nd_build_overloaded(e->c, id, types, 2, ND_ARGUMENTS(address, mask, value.part[p]));
    }
    return result;
}

bool nd_can_write_back(const nd_emitter *e, const nd_memory_op *op, const int64_t *offsets, int64_t bytes) {
    for (unsigned lane = 1; lane < e->lanes; lane++)
        if (offsets[lane] < offsets[lane - 1] + bytes)
            return false;
    return op->access.space != ND_SPACE_GLOBAL;
}

LLVMValueRef nd_place_or_spare(nd_emitter *e, LLVMValueRef place, LLVMValueRef lanes, unsigned lane) {
    LLVMValueRef bit = LLVMBuildAnd(e->b, lanes, nd_i64(e->c, (int64_t)(UINT64_C(1) << lane)), "");
    LLVMValueRef spare = nd_worker_field(e->frame, offsetof(nd_worker, data));
    LLVMValueRef chosen = LLVMBuildSelect(e->b, LLVMBuildIsNull(e->b, bit, ""), spare, place, "");
    nd_set_metadata(e->c, chosen, "unpredictable", NULL, 0);
    return chosen;
}

static void store_or_discard(nd_emitter *e, const nd_memory_op *op, nd_vector value, LLVMValueRef start,
                             const int64_t *offsets) {
    LLVMValueRef lanes = nd_mask_bits(e, e->mask);
    for (unsigned lane = 0; lane < e->lanes; lane++) {
        unsigned within = lane % e->part_lanes;
        LLVMValueRef part = nd_place_or_spare(e, at(e, start, offsets[lane - within]), lanes, lane);
        nd_store_unaligned(e, nd_lane(e, &value, lane), at(e, part, within * op->size));
    }
}

// Streaming needs an alignment that arrays usually have.
static void stream_parts(nd_emitter *e, const nd_memory_op *op, nd_vector value, LLVMValueRef start,
                         const int64_t *offsets) {
    LLVMValueRef low_bits =
        LLVMBuildAnd(e->b, nd_build_reinterpret(e->c, start, e->c->i64), nd_i64(e->c, NARROWEST_VECTOR_BYTES - 1), "");
    nd_fork_point fork = nd_fork(e, LLVMBuildIsNull(e->b, low_bits, ""), ND_OFTEN_SLOW);
    ND_EACH_PART (p, e) {
        int64_t offset = offsets[(size_t)p * e->part_lanes];
        LLVMValueRef store = nd_store_unaligned(e, value.part[p], at(e, start, offset));
        if (offset % NARROWEST_VECTOR_BYTES == 0) {
            LLVMSetAlignment(store, NARROWEST_VECTOR_BYTES);
            nd_set_metadata(e->c, store, "nontemporal", ND_ARGUMENTS(nd_i32(e->c, 1)));
        }
    }
    if (nd_else(e, &fork)) {
        store_parts(e, op, value, start, offsets);
        nd_merge(e, &fork, (nd_vector){0}, (nd_vector){0});
    }
}

static void store_lanes(nd_emitter *e, const nd_memory_op *op, nd_vector value, LLVMValueRef start,
                        const int64_t *offsets) {
    const nd_target *target = nd_host_target();
    bool is_contiguous = nd_is_contiguous(e, op, offsets),
         has_masked_store = is_contiguous && op->size >= target->least_masked_bytes;
    bool is_near = true;
    for (unsigned lane = 0; lane < e->lanes; lane++)
        is_near &= offsets[lane] == (int32_t)offsets[lane];
    nd_addressing scattered = {
        start, nd_spread(e, nd_constant(is_near ? e->c->i32 : e->c->i64, 0), offsets), 1, true, NULL, NULL, false};
    if (!e->mask && is_contiguous && e->frame->streams && nd_is_worth_streaming(e->c, op->instruction)) {
        stream_parts(e, op, value, start, offsets);
    } else if (!e->mask && nd_runs_down_the_tile(e, op, offsets) && nd_try_rewrite(e->c, ND_TRANSPOSE_TILES)) {
        nd_move_transposed(e, op, value, start, offsets);
    } else if (!e->mask) {
        store_parts(e, op, value, start, offsets);
    } else if (has_masked_store && target->has_mask_registers) {
        nd_move_masked(e, op, start, offsets, value);
    } else if (is_contiguous && nd_can_write_back(e, op, offsets, op->size) && nd_try_rewrite(e->c, ND_BLEND_STORES)) {
        nd_vector found = nd_load_pattern(e, op, start, offsets);
        ND_EACH_PART (p, e)
            if (LLVMIsALoadInst(found.part[p])) // Otherwise LLVM would make this a masked store, which is slower.
                LLVMSetVolatile(found.part[p], true);
        store_parts(e, op, nd_blend(e, e->mask, value, found), start, offsets);
    } else if (!is_contiguous && e->block->waiting.count) {
        nd_scatter(e, op, value, &scattered);
    } else {
        nd_fork_point fork = nd_fork(e, nd_all(e, e->mask), ND_OFTEN_SLOW);
        store_parts(e, op, value, start, offsets);
        if (!nd_else(e, &fork))
            return;
        if (has_masked_store && target->masks_stores_slowly && e->restart && e->part_lanes > 1 &&
            nd_try_rewrite(e->c, ND_DISCARD_IDLE_STORES))
            store_or_discard(e, op, value, start, offsets);
        else if (has_masked_store)
            nd_move_masked(e, op, start, offsets, value);
        else
            nd_scatter(e, op, value, &scattered);
        nd_merge(e, &fork, (nd_vector){0}, (nd_vector){0});
    }
}

// If each part's lanes are a contiguous stretch in another order, shuffles the vectors into the order of memory.
static bool sort_lanes(nd_emitter *e, const nd_memory_op *op, const int64_t *offsets, int64_t *sorted, nd_vector *value,
                       nd_vector *mask) {
    int picks[ND_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < e->lanes; lane++) {
        unsigned first = lane - lane % e->part_lanes, rank = first;
        for (unsigned other = first; other < first + e->part_lanes; other++)
            rank += offsets[other] < offsets[lane] || (offsets[other] == offsets[lane] && other < lane);
        sorted[rank] = offsets[lane];
        picks[rank] = (int)(lane - first);
    }
    if (nd_is_contiguous(e, op, offsets) || !nd_is_contiguous(e, op, sorted) ||
        !nd_try_rewrite(e->c, ND_SORT_STORED_LANES))
        return false;
    ND_EACH_PART (p, e) {
        value->part[p] = nd_shuffle(e, value->part[p], NULL, &picks[(size_t)p * e->part_lanes], e->part_lanes);
        mask->part[p] = nd_shuffle(e, mask->part[p], NULL, &picks[(size_t)p * e->part_lanes], e->part_lanes);
    }
    return true;
}

void nd_store_pattern(nd_emitter *e, const nd_memory_op *op, LLVMValueRef start, const int64_t *offsets) {
    nd_vector value = nd_vector_of(e, op->value), mask = e->mask ? *e->mask : value;
    const nd_vector *own_mask = e->mask;
    int64_t sorted[ND_MAX_LANES];
    if (sort_lanes(e, op, offsets, sorted, &value, &mask)) {
        offsets = sorted;
        e->mask = own_mask ? &mask : NULL;
    }
    store_lanes(e, op, value, start, offsets);
    e->mask = own_mask;
}
