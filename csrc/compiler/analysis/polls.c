#include "compiler/analysis/polls.h"

#include "compiler/primitives.h"

// Work is counted in plain instructions.
enum {
    WORK_PER_WEIGHT = 64,
    ACCESS_WORK = 8,
    MATHS_WORK = 256,
    MOST_UNPOLLED_TURNS = 4096,
    MOST_UNPOLLED_WORK = 1 << 20,
    DIVISION_WORK = 8,
    MISS_WORK = 48,
    MOST_FORESEEN_WORK = 128, // in one turn of the longest loop, for all lanes
};

static int64_t block_work(const nd_block *block) {
    int64_t work = 0;
    nd_access access;
    ND_EACH_INSTRUCTION (instruction, block->ref)
        work += nd_calls(instruction, "__nd_sleef_") ? MATHS_WORK
                : nd_is_access(instruction, &access) ? ACCESS_WORK
                                                     : 1;
    return work;
}

static int64_t turn_work(const nd_flow *flow, const nd_block *header) {
    int64_t work = 0;
    for (unsigned i = header->index; i <= header->latch->index; i++)
        work += block_work(flow->blocks.items[i]);
    return work;
}

// Of all the turns of a loop that is sure to end soon; 0 for any other.
static int64_t bounded_work(const nd_shapes *shapes, const nd_block *header) {
    if (!shapes->ranges || !nd_is_innermost(shapes->flow, header))
        return 0;
    int64_t turns = nd_llvm_max_trip_count(shapes->flow->facts, header->ref);
    int64_t work = turns <= MOST_UNPOLLED_TURNS ? turns * turn_work(shapes->flow, header) : 0;
    return work <= MOST_UNPOLLED_WORK ? work : 0;
}

// Of the blocks in a range that belong to `loop` itself, and of the bounded loops just inside it.
static int64_t weigh(const nd_shapes *shapes, const nd_block *loop, size_t begin, size_t end) {
    int64_t work = 0;
    for (size_t i = begin; i < end; i++) {
        const nd_block *block = shapes->flow->blocks.items[i];
        if (block->loop == loop)
            work += block_work(block);
        else if (block->loop == block && block->outer == loop)
            work += bounded_work(shapes, block);
    }
    return 1 + work / WORK_PER_WEIGHT;
}

// What may be anywhere may also miss every cache.
static int64_t access_work(const nd_shapes *shapes, LLVMValueRef instruction, nd_access access) {
    nd_shape_kind kind = nd_address_kind(shapes, instruction);
    if (shapes->lanes == 1)
        return access.is_foreseen ? 1 : MISS_WORK;
    return kind == ND_VARYING  ? (int64_t)MISS_WORK * shapes->lanes
           : kind == ND_AFFINE ? shapes->lanes / shapes->tile.part_lanes
                               : 1;
}

static bool is_brief(const nd_shapes *shapes, const nd_block *header) {
    int64_t work = 0, parts = shapes->lanes / shapes->tile.part_lanes;
    nd_access access;
    for (unsigned i = header->index; i <= header->latch->index; i++)
        ND_EACH_INSTRUCTION (instruction, shapes->flow->blocks.items[i]->ref) {
            LLVMOpcode opcode = nd_opcode(instruction);
            if (nd_calls(instruction, "__nd_sleef_"))
                return false;
            if (nd_is_access(instruction, &access))
                work += access_work(shapes, instruction, access);
            else if (nd_is_division(opcode) || opcode == LLVMFDiv || nd_calls(instruction, "llvm.sqrt."))
                work += DIVISION_WORK * parts;
            else
                work += nd_shape_of(shapes, instruction)->kind == ND_VARYING ? parts : 1;
        }
    int64_t turns = nd_llvm_max_trip_count(shapes->flow->facts, header->ref);
    return work * (turns ? ND_MIN(turns, ND_MOST_FORESEEN_TURNS) : ND_MOST_FORESEEN_TURNS) <=
           (int64_t)MOST_FORESEEN_WORK * ND_MOST_FORESEEN_TURNS;
}

// A foreseen loop pays for all its turns before it starts.
int64_t nd_loop_poll_weight(const nd_shapes *shapes, const nd_block *header) {
    if (bounded_work(shapes, header) || (nd_is_foreseen(shapes, header) && is_brief(shapes, header)))
        return 0;
    return weigh(shapes, header, header->index, header->latch->index + 1);
}

int64_t nd_region_poll_weight(const nd_shapes *shapes) {
    return weigh(shapes, NULL, 0, shapes->flow->blocks.count);
}
