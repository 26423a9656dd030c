#include "compiler/analysis/polls.h"

#include "compiler/targets/target.h"

// Work is counted in plain instructions.
enum {
    WORK_PER_WEIGHT = 64,
    MOST_UNPOLLED_ITERATIONS = 4096,
    MOST_UNPOLLED_WORK = 1 << 20,
    MOST_HOISTED_WORK = 128, // This limits one iteration, for all lanes, of the longest loop with a hoisted check.
};

static int64_t block_work(const nd_block *block) {
    int64_t work = 0;
    nd_access access;
    ND_EACH_INSTRUCTION (instruction, block->ref)
        work += nd_is(instruction, ND_OP_SLEEF)      ? nd_host_target()->costs.maths_call
                : nd_is_access(instruction, &access) ? nd_host_target()->costs.access
                                                     : 1;
    return work;
}

static int64_t iteration_work(const nd_flow *flow, const nd_block *header) {
    int64_t work = 0;
    for (unsigned i = header->index; i <= header->latch->index; i++)
        work += block_work(flow->blocks.items[i]);
    return work;
}

// Gives the work of all the iterations of a loop that is sure to end soon, and 0 for any other loop.
static int64_t bounded_work(const nd_shapes *shapes, const nd_block *header) {
    if (!nd_is_tuned(shapes->c) || !nd_is_innermost(shapes->flow, header))
        return 0;
    int64_t iterations = nd_llvm_max_trip_count(shapes->flow->facts, header->ref);
    int64_t work = iterations <= MOST_UNPOLLED_ITERATIONS ? iterations * iteration_work(shapes->flow, header) : 0;
    return work <= MOST_UNPOLLED_WORK ? work : 0;
}

// Weighs the blocks in a range that belong to `loop` itself, and the bounded loops just inside it.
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

// An access whose address may be anywhere may also miss every cache.
static int64_t access_work(const nd_shapes *shapes, LLVMValueRef instruction, nd_access access) {
    nd_shape_kind kind = nd_address_kind(shapes, instruction);
    if (shapes->lanes == 1)
        return access.is_hoisted ? 1 : nd_host_target()->costs.cache_miss;
    return kind == ND_VARYING  ? nd_host_target()->costs.cache_miss * shapes->lanes
           : kind == ND_AFFINE ? shapes->lanes / shapes->tile.part_lanes
                               : 1;
}

static bool is_brief(const nd_shapes *shapes, const nd_block *header) {
    int64_t work = 0, parts = shapes->lanes / shapes->tile.part_lanes;
    nd_access access;
    for (unsigned i = header->index; i <= header->latch->index; i++)
        ND_EACH_INSTRUCTION (instruction, shapes->flow->blocks.items[i]->ref) {
            LLVMOpcode opcode = nd_opcode(instruction);
            if (nd_is(instruction, ND_OP_SLEEF))
                return false;
            if (nd_is_access(instruction, &access))
                work += access_work(shapes, instruction, access);
            else if (nd_is_division(opcode) || opcode == LLVMFDiv || nd_calls(instruction, "llvm.sqrt."))
                work += nd_host_target()->costs.division * parts;
            else
                work += nd_shape_of(shapes, instruction)->kind == ND_VARYING ? parts : 1;
        }
    int64_t iterations = nd_llvm_max_trip_count(shapes->flow->facts, header->ref);
    return work * (iterations ? ND_MIN(iterations, ND_MOST_HOISTED_ITERATIONS) : ND_MOST_HOISTED_ITERATIONS) <=
           (int64_t)MOST_HOISTED_WORK * ND_MOST_HOISTED_ITERATIONS;
}

// A loop with a hoisted check pays for all its iterations before it starts.
int64_t nd_loop_poll_weight(const nd_shapes *shapes, const nd_block *header) {
    if (bounded_work(shapes, header) || (nd_has_hoisted_checks(shapes, header) && is_brief(shapes, header)))
        return 0;
    return weigh(shapes, header, header->index, header->latch->index + 1);
}

int64_t nd_region_poll_weight(const nd_shapes *shapes) {
    return weigh(shapes, NULL, 0, shapes->flow->blocks.count);
}
