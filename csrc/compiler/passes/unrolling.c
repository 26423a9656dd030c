#include "compiler/passes/passes.h"

#include "compiler/analysis/groups.h"
#include "compiler/analysis/origins.h"
#include "compiler/primitives.h"

// Instructions after unrolling. More are worth it where counters index a private array, which may then become
// registers, or set the strides between barriers.
enum { UNROLLED_SIZE = 400, PROMISING_SIZE = 2000, FIRST_PLAN_SIZE = 500, MOST_TRIPS = 64, GUESSED_TRIPS = 5 };
enum { MOST_UNSURE_TRIPS = 4, ATOMIC_SIZE = 40, GATHER_SIZE = 16 }; // those are done lane by lane
enum { STRETCH_BYTES = 16, LEAST_STRETCH = 4, STRETCHED_SIZE = 256, TINY_LOOP = 16, DEEPEST_EXPRESSION = 8 };

typedef struct {
    size_t size;
    bool is_promising;
    bool has_fixed_inner_loop, has_other_inner_loop;
} loop_survey;

typedef struct {
    LLVMBasicBlockRef header;
    unsigned copies;
} order;

typedef ND_LIST(order) orders;

// A few turns at most, as when a group fills a tile a little larger than itself, become guards that ranges often
// settle.
static unsigned known_trips(const nd_flow *flow, const nd_block *header) {
    unsigned exact = nd_llvm_exact_trip_count(flow->facts, header->ref);
    unsigned most = nd_llvm_max_trip_count(flow->facts, header->ref);
    return exact ? exact : most <= MOST_UNSURE_TRIPS ? most : 0;
}

static bool is_from_memory(LLVMValueRef value, int depth) {
    bool is = LLVMIsALoadInst(value);
    for (unsigned i = 0; !is && LLVMIsAInstruction(value) && !LLVMIsAPHINode(value) && depth < DEEPEST_EXPRESSION &&
                         i < nd_operand_count(value);
         i++)
        is = is_from_memory(LLVMGetOperand(value, i), depth + 1);
    return is;
}

static size_t size_of(LLVMValueRef instruction) {
    if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
        return ATOMIC_SIZE;
    if (nd_touches_memory(instruction) &&
        is_from_memory(LLVMGetOperand(instruction, nd_pointer_operand(instruction)), 0))
        return GATHER_SIZE;
    return !LLVMIsAPHINode(instruction) && !LLVMIsATerminatorInst(instruction);
}

static loop_survey survey(const nd_flow *flow, const nd_block *header) {
    loop_survey s = {0};
    for (unsigned i = header->index; i <= header->latch->index; i++) {
        const nd_block *block = flow->blocks.items[i];
        if (block->loop == block && block != header)
            *(known_trips(flow, block) ? &s.has_fixed_inner_loop : &s.has_other_inner_loop) = true;
        size_t weight = 1;
        for (const nd_block *loop = block->loop; loop != header && weight < PROMISING_SIZE; loop = loop->outer)
            weight *= GUESSED_TRIPS;
        ND_EACH_INSTRUCTION (instruction, block->ref) {
            bool is_address = LLVMIsAGetElementPtrInst(instruction);
            s.size += weight * size_of(instruction);
            s.is_promising |=
                nd_is_barrier(instruction) || (is_address && LLVMIsAAllocaInst(LLVMGetOperand(instruction, 0)));
        }
    }
    return s;
}

static bool unroll(const nd_flow *flow, orders chosen) {
    bool any = false;
    ND_EACH (loop, chosen)
        any |= nd_llvm_unroll(flow->facts, loop->header, loop->copies);
    return any;
}

// Inner loops go first, unless it takes unrolling the outer one to know their lengths.
bool nd_unroll_short_loops(nd_compilation *c) {
    const nd_flow *flow = nd_flow_create(c, c->function);
    orders chosen = {0};
    ND_EACH (block, flow->blocks) {
        const nd_block *header = *block;
        unsigned trips = header->loop == header ? known_trips(flow, header) : 0;
        if (!trips || trips > MOST_TRIPS)
            continue;
        loop_survey s = survey(flow, header);
        bool is_short = trips <= 2 * GUESSED_TRIPS || !s.has_other_inner_loop;
        if (s.has_fixed_inner_loop || (s.has_other_inner_loop && !s.is_promising) || !is_short ||
            s.size * trips > (s.is_promising ? PROMISING_SIZE : UNROLLED_SIZE))
            continue;
        if (s.size * trips <= FIRST_PLAN_SIZE || nd_is_past_the_draft(c))
            ND_PUSH(&c->arena, chosen, (order){header->ref, trips});
    }
    return unroll(flow, chosen);
}

typedef enum { NO_ID, SCALED_ID, PLAIN_ID } id_use;

// An id that is simply added to an address makes neighbouring work-items read neighbouring elements.
static id_use find_id(LLVMValueRef value, int depth) {
    if (nd_query_of(value) >= 0)
        return nd_query_of(value) >= ND_QUERY_GLOBAL_ID && nd_query_of(value) < ND_QUERY_GROUP_ID ? PLAIN_ID : NO_ID;
    if (!LLVMIsAInstruction(value) || depth == DEEPEST_EXPRESSION)
        return NO_ID;
    id_use use = NO_ID;
    for (unsigned i = 0; i < nd_operand_count(value); i++) {
        id_use part = find_id(LLVMGetOperand(value, i), depth + 1);
        use = ND_MAX(use, part);
    }
    LLVMIntPredicate predicate;
    bool adds = nd_is_sum(value) || LLVMIsACastInst(value) || LLVMIsAPHINode(value) ||
                LLVMIsAGetElementPtrInst(value) || nd_is_min_or_max(value, &predicate) ||
                nd_calls(value, "llvm.usub.sat.");
    return adds ? use : ND_MIN(use, SCALED_ID);
}

// How many turns an access takes to move a stretch of its own row; 0 if it walks along none.
static unsigned turns_for_access(nd_compilation *c, const nd_flow *flow, const nd_block *header, LLVMValueRef access,
                                 bool is_tiny) {
    LLVMValueRef address = LLVMGetOperand(access, nd_pointer_operand(access));
    uint64_t size = nd_size_of(c, nd_moved_type(access));
    int64_t step = nd_llvm_step(flow->facts, address, header->ref);
    uint64_t distance = step < 0 ? -(uint64_t)step : (uint64_t)step;
    id_use use = find_id(address, 0);
    if (!distance || distance > ND_MAX(STRETCH_BYTES / 2, size) || (use != SCALED_ID && !is_tiny))
        return 0;
    return (unsigned)ND_MAX(STRETCH_BYTES / distance, distance == size ? LEAST_STRETCH : 2);
}

static unsigned turns_per_stretch(nd_compilation *c, const nd_flow *flow, const nd_block *header) {
    size_t size = survey(flow, header).size;
    bool is_tiny = size <= TINY_LOOP && nd_llvm_exact_trip_count(flow->facts, header->ref);
    unsigned turns = 0;
    ND_EACH_INSTRUCTION (instruction, header->ref) {
        if (nd_is_barrier(instruction))
            return 0;
        bool is_move = LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
        unsigned own = is_move ? turns_for_access(c, flow, header, instruction, is_tiny) : 0;
        turns = ND_MAX(turns, own);
    }
    while (turns > LEAST_STRETCH && turns * size > STRETCHED_SIZE)
        turns /= 2;
    return turns * size > STRETCHED_SIZE ? 0 : turns;
}

// Lengths that are read from memory tend to be short and uneven, and then the turns left over cost more than is saved.
static bool may_be_long(const nd_flow *flow, const nd_block *loop, unsigned stretch) {
    unsigned most = nd_llvm_max_trip_count(flow->facts, loop->ref);
    if (most && most < stretch)
        return false;
    LLVMValueRef last_turn = nd_llvm_build_last_turn(flow->facts, loop->ref, nd_way_into(flow, loop));
    return last_turn && !is_from_memory(last_turn, 0);
}

bool nd_unroll_along_rows(nd_compilation *c) {
    const nd_flow *flow = nd_flow_create(c, c->function);
    orders chosen = {0};
    ND_EACH (block, flow->blocks) {
        const nd_block *loop = *block;
        unsigned stretch = loop->loop == loop && loop->latch == loop ? turns_per_stretch(c, flow, loop) : 0;
        if (stretch && may_be_long(flow, loop, stretch))
            ND_PUSH(&c->arena, chosen, (order){loop->ref, stretch});
    }
    return unroll(flow, chosen);
}
