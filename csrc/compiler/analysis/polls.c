#include "compiler/analysis/polls.h"

#include "compiler/primitives.h"

// Work is counted in plain instructions.
enum {
    WORK_PER_WEIGHT = 64,
    ACCESS_WORK = 8,
    MATHS_WORK = 256,
    MOST_UNPOLLED_TURNS = 4096,
    MOST_UNPOLLED_WORK = 1 << 20,
    MOST_FORESEEN_WORK = 256, // in one turn
};

static int64_t block_work(const nd_block *block, int64_t access_work) {
    int64_t work = 0;
    nd_access access;
    ND_EACH_INSTRUCTION (instruction, block->ref)
        work += nd_calls(instruction, "__nd_sleef_") ? MATHS_WORK
                : nd_is_access(instruction, &access) ? access_work
                                                     : 1;
    return work;
}

static int64_t turn_work(const nd_flow *flow, const nd_block *header, int64_t access_work) {
    int64_t work = 0;
    for (unsigned i = header->index; i <= header->latch->index; i++)
        work += block_work(flow->blocks.items[i], access_work);
    return work;
}

// Of all the turns of a loop that is sure to end soon; 0 for any other.
static int64_t bounded_work(const nd_shapes *shapes, const nd_block *header) {
    if (!shapes->ranges || !nd_is_innermost(shapes->flow, header))
        return 0;
    int64_t turns = nd_llvm_max_trip_count(shapes->flow->facts, header->ref);
    int64_t work = turns <= MOST_UNPOLLED_TURNS ? turns * turn_work(shapes->flow, header, ACCESS_WORK) : 0;
    return work <= MOST_UNPOLLED_WORK ? work : 0;
}

// Of the blocks in a range that belong to `loop` itself, and of the bounded loops just inside it.
static int64_t weigh(const nd_shapes *shapes, const nd_block *loop, size_t begin, size_t end) {
    int64_t work = 0;
    for (size_t i = begin; i < end; i++) {
        const nd_block *block = shapes->flow->blocks.items[i];
        if (block->loop == loop)
            work += block_work(block, ACCESS_WORK);
        else if (block->loop == block && block->outer == loop)
            work += bounded_work(shapes, block);
    }
    return 1 + work / WORK_PER_WEIGHT;
}

// A foreseen loop pays for all its turns before it starts.
int64_t nd_loop_poll_weight(const nd_shapes *shapes, const nd_block *header) {
    if (bounded_work(shapes, header) ||
        (nd_is_foreseen(shapes, header) && turn_work(shapes->flow, header, 1) <= MOST_FORESEEN_WORK))
        return 0;
    return weigh(shapes, header, header->index, header->latch->index + 1);
}

int64_t nd_region_poll_weight(const nd_shapes *shapes) {
    return weigh(shapes, NULL, 0, shapes->flow->blocks.count);
}
