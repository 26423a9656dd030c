// Walks a region's blocks, and writes their branches, masks and phis. Masks and phis are variables here, which LLVM
// later turns back into values.
#include "compiler/analysis/polls.h"
#include "compiler/vectorise/emitter.h"

enum { LONGEST_BLOCK = 1536, LONGEST_TRIVIAL_BLOCK = 4, RARITY = 500 };

typedef struct {
    LLVMBasicBlockRef start;
    nd_vector mask; // These variables hold the block mask. They are unused where all lanes are sure to be active.
    // At a counted loop's latch, this variable holds the iterations that all lanes have left.
    LLVMValueRef minimum_trips;
} block_state;

typedef struct {
    nd_emitter e;
    const nd_vector *entry_mask;
    block_state *states;
    nd_map phis; // This maps each phi to an nd_value that holds its variables.
} walk;

static nd_vector new_variables(nd_emitter *e, LLVMTypeRef scalar) {
    nd_vector variables = {0};
    ND_EACH_PART (p, e)
        variables.part[p] = nd_new_variable(e->frame, nd_part_type(e, scalar));
    return variables;
}

static nd_vector read_variables(nd_emitter *e, nd_vector variables) {
    ND_EACH_PART (p, e)
        variables.part[p] = nd_read_variable(e->c, variables.part[p]);
    return variables;
}

static void write_variables(nd_emitter *e, nd_vector values, const nd_vector *variables) {
    ND_EACH_PART (p, e)
        LLVMBuildStore(e->b, values.part[p], variables->part[p]);
}

static void create_phi_variables(walk *w, LLVMValueRef phi) {
    nd_emitter *e = &w->e;
    const nd_shape *shape = nd_shape_of(e->shapes, phi);
    nd_value *variables = ND_NEW(&e->c->arena, nd_value, 1);
    if (shape->kind != ND_VARYING)
        variables->base = nd_new_variable(e->frame, LLVMTypeOf(phi));
    if (shape->is_conditional)
        variables->holds = nd_new_variable(e->frame, e->c->i1);
    if (shape->is_conditional || shape->kind == ND_VARYING)
        variables->vector = new_variables(e, LLVMTypeOf(phi));
    nd_map_put(&w->phis, phi, variables);
}

static void read_phi(walk *w, LLVMValueRef phi) {
    nd_emitter *e = &w->e;
    const nd_value *variables = nd_map_get(&w->phis, phi);
    nd_value *value = nd_define(e, phi);
    if (variables->base)
        value->base = nd_read_variable(e->c, variables->base);
    if (variables->holds)
        value->holds = nd_read_variable(e->c, variables->holds);
    if (variables->vector.part[0])
        value->vector = read_variables(e, variables->vector);
}

static void write_phi(walk *w, LLVMValueRef phi, const nd_vector *only) {
    nd_emitter *e = &w->e;
    const nd_value *variables = nd_map_get(&w->phis, phi);
    LLVMValueRef incoming = nd_incoming_value(phi, e->block->ref);
    if (variables->base)
        LLVMBuildStore(e->b, nd_base_of(e, incoming), variables->base);
    if (variables->holds)
        LLVMBuildStore(e->b, nd_holds(e, incoming) ? nd_holds(e, incoming) : nd_constant(e->c->i1, 1),
                       variables->holds);
    if (variables->vector.part[0]) {
        nd_vector vector = nd_vector_of(e, incoming);
        write_variables(e, only ? nd_blend(e, only, vector, read_variables(e, variables->vector)) : vector,
                        &variables->vector);
    }
}

#define ND_EACH_PHI(phi, block)                                                                                        \
    for (LLVMValueRef phi = (block)->ref ? LLVMGetFirstInstruction((block)->ref) : NULL; LLVMIsAPHINode(phi);          \
         (phi) = LLVMGetNextInstruction(phi))

static void send_lanes(walk *w, const nd_block *to, const nd_vector *lanes) {
    nd_emitter *e = &w->e;
    // At a loop's exit, lanes that stay will write again before they leave, which saves finding those that leave now.
    LLVMUseRef first_edge = to->ref ? LLVMGetFirstUse(LLVMBasicBlockAsValue(to->ref)) : NULL;
    bool is_only_edge = first_edge && !LLVMGetNextUse(first_edge);
    ND_EACH_PHI (phi, to)
        write_phi(w, phi, !to->is_join ? NULL : is_only_edge ? e->mask : lanes);
    if (!to->waiting.count)
        return;
    const nd_vector *variables = &w->states[to->index].mask;
    nd_vector mask = lanes ? *lanes : nd_broadcast(e, nd_constant(e->c->i1, 1));
    if (to->is_join) {
        nd_vector earlier = read_variables(e, *variables);
        ND_EACH_PART (p, e)
            mask.part[p] = LLVMBuildOr(e->b, mask.part[p], earlier.part[p], "");
    }
    write_variables(e, mask, variables);
}

// Empties a block's mask before any lane can get there, so that nothing is left from an earlier iteration of a loop.
static void clear_block_mask(walk *w, const nd_block *block) {
    nd_emitter *e = &w->e;
    if (block->waiting.count && (block->is_join || block->may_be_empty))
        write_variables(e, nd_broadcast(e, nd_constant(e->c->i1, 0)), &w->states[block->index].mask);
    ND_EACH_PHI (phi, block) {
        const nd_value *variables = nd_map_get(&w->phis, phi);
        ND_EACH_PART (p, e)
            if (variables->vector.part[p])
                LLVMBuildStore(e->b, LLVMGetPoison(nd_part_type(e, LLVMTypeOf(phi))), variables->vector.part[p]);
    }
}

static void poll_in_loop(walk *w, const nd_block *header) {
    int64_t weight = nd_loop_poll_weight(w->e.shapes, header);
    if (weight)
        nd_build_poll(w->e.frame, nd_i64(w->e.c, weight));
}

static LLVMBasicBlockRef next_start(walk *w, nd_block *to) {
    return w->states[nd_next_to_run(w->e.block, to)->index].start;
}

static void jump(walk *w, nd_block *to) {
    nd_emitter *e = &w->e;
    e->scope = ++e->scopes;
    send_lanes(w, to, e->mask);
    LLVMBuildBr(e->b, next_start(w, to));
}

static void diverge(walk *w, LLVMValueRef condition) {
    nd_emitter *e = &w->e;
    nd_block *const *to = e->block->successors;
    nd_vector taken = nd_vector_of(e, condition), lanes[] = {nd_where(e, taken, true), nd_where(e, taken, false)};
    send_lanes(w, to[0], &lanes[0]);
    send_lanes(w, to[1], &lanes[1]);
    unsigned early = to[1]->index < to[0]->index;
    if (to[early] == e->block->loop)
        LLVMBuildCondBr(e->b, nd_any(e, &lanes[early]), next_start(w, to[early]), next_start(w, to[!early]));
    else
        LLVMBuildBr(e->b, next_start(w, to[early]));
}

static void copy_weights(nd_compilation *c, LLVMValueRef from, LLVMValueRef to) {
    unsigned kind = LLVMGetMDKindIDInContext(c->context, "prof", sizeof "prof" - 1);
    LLVMSetMetadata(to, kind, LLVMGetMetadata(from, kind));
}

// Iterates again if all lanes are sure to, which spares comparing them and keeping the values of those that leave.
static void repeat_without_comparing(walk *w, LLVMValueRef minimum_trips) {
    nd_emitter *e = &w->e;
    LLVMBasicBlockRef again = nd_new_block(e->c, "again"), unsure = nd_new_block(e->c, "unsure");
    LLVMValueRef left = nd_read_variable(e->c, minimum_trips);
    LLVMBuildCondBr(e->b, LLVMBuildIsNull(e->b, left, ""), unsure, again);
    LLVMPositionBuilderAtEnd(e->b, again);
    LLVMBuildStore(e->b, LLVMBuildSub(e->b, left, nd_constant(LLVMTypeOf(left), 1), ""), minimum_trips);
    jump(w, e->block->loop);
    LLVMPositionBuilderAtEnd(e->b, unsure);
    e->scope = ++e->scopes;
}

static void emit_terminator(walk *w, LLVMValueRef terminator) {
    nd_emitter *e = &w->e;
    const nd_block *block = e->block;
    LLVMValueRef minimum_trips = w->states[block->index].minimum_trips;
    if (minimum_trips)
        repeat_without_comparing(w, minimum_trips);
    if (minimum_trips && !block->diverges) {
        jump(w, block->successors[block->successors[0] == block->loop]);
    } else if (block->successor_count == 1) {
        jump(w, block->successors[0]);
    } else if (block->diverges) {
        diverge(w, LLVMGetCondition(terminator));
    } else {
        LLVMBasicBlockRef edges[] = {nd_new_block(e->c, "then"), nd_new_block(e->c, "else")};
        copy_weights(e->c, terminator,
                     LLVMBuildCondBr(e->b, nd_base_of(e, LLVMGetCondition(terminator)), edges[0], edges[1]));
        for (unsigned i = 0; i < 2; i++) {
            LLVMPositionBuilderAtEnd(e->b, edges[i]);
            jump(w, block->successors[i]);
        }
    }
}

static void emit_hoisted_check(nd_emitter *e, LLVMValueRef call) {
    if (!nd_can_restart_at(e->shapes, call))
        return;
    LLVMValueRef holds = LLVMGetOperand(call, 0), last_iteration = LLVMGetOperand(call, 1);
    if (nd_is_uniform(e, holds)) {
        nd_assume(e, nd_base_of(e, holds));
    } else {
        nd_vector fails = nd_where(e, nd_vector_of(e, holds), false);
        nd_assume(e, LLVMBuildNot(e->b, nd_any(e, &fails), ""));
    }
    nd_build_poll(e->frame,
                  nd_is_uniform(e, last_iteration)
                      ? nd_base_of(e, last_iteration)
                      : LLVMBuildZExt(e->b, nd_extreme(e, nd_low_half(e, last_iteration), true), e->c->i64, ""));
}

static void start_counting(walk *w, LLVMValueRef last_iteration) {
    nd_emitter *e = &w->e;
    const nd_block *latch = e->block->successors[0]->latch;
    bool is_uniform = nd_is_uniform(e, last_iteration);
    if (nd_is_uniform(e, LLVMGetCondition(LLVMGetBasicBlockTerminator(latch->ref))) || (!is_uniform && !e->restart))
        return;
    LLVMValueRef *minimum_trips = &w->states[latch->index].minimum_trips;
    *minimum_trips = nd_new_variable(e->frame, LLVMTypeOf(last_iteration));
    LLVMBuildStore(e->b,
                   is_uniform ? nd_base_of(e, last_iteration) : nd_extreme(e, nd_vector_of(e, last_iteration), false),
                   *minimum_trips);
}

static void emit_instruction(nd_emitter *e, LLVMValueRef instruction) {
    nd_access access;
    int64_t word;
    e->instruction = instruction;
    if (nd_is(instruction, ND_OP_DIVIDE) && !nd_is_safe_divisor(LLVMUDiv, LLVMGetOperand(instruction, 1)))
        nd_warn_of_zero_divisor(e, instruction);
    if (nd_is_access(instruction, &access))
        nd_emit_access(e, instruction, access);
    else if (nd_is(instruction, ND_OP_KEEP) && nd_is_constant(LLVMGetOperand(instruction, 0), &word))
        LLVMBuildStore(e->b, nd_shared_value(e, LLVMGetOperand(instruction, 1)), e->frame->kept[word]);
    else if (nd_is(instruction, ND_OP_HOISTED_CHECK))
        emit_hoisted_check(e, instruction);
    else if (LLVMIsAFenceInst(instruction))
        LLVMBuildFence(e->b, LLVMGetOrdering(instruction), false, "");
    else if (nd_emit_service(e, instruction) || nd_calls(instruction, "llvm.assume"))
        return;
    else if (nd_shape_of(e->shapes, instruction)->kind == ND_VARYING)
        nd_define(e, instruction)->vector = nd_widen(e, instruction);
    else
        nd_emit_base(e, instruction);
}

// This goes by the weights that `__builtin_expect` left on the branch, above all for the maths functions' slow paths.
static bool is_rarely_entered(nd_compilation *c, const nd_block *block) {
    LLVMValueRef branch = LLVMGetUser(LLVMGetFirstUse(LLVMBasicBlockAsValue(block->ref))), weights[4];
    LLVMValueRef node = nd_metadata(c, branch, "prof");
    unsigned count = node ? LLVMGetMDNodeNumOperands(node) : 0;
    if (count < 3 || count > ND_COUNT(weights) || block->is_join)
        return false;
    LLVMGetMDNodeOperands(node, weights);
    bool is_first = LLVMGetSuccessor(branch, 0) == block->ref;
    return RARITY * LLVMConstIntGetZExtValue(weights[count - 1 - is_first]) <
           LLVMConstIntGetZExtValue(weights[count - 2 + is_first]);
}

// A trivial block does no harm with no active lane, and takes less time than asking whether it has any.
static bool is_trivial(const nd_block *block) {
    unsigned length = 0;
    ND_EACH_INSTRUCTION (instruction, block->ref)
        length += nd_operation_of(instruction) || nd_is_division(nd_opcode(instruction)) ||
                          LLVMIsAFenceInst(instruction) || nd_opcode(instruction) == LLVMFDiv ||
                          nd_calls(instruction, "llvm.sqrt.")
                      ? LONGEST_TRIVIAL_BLOCK
                      : 1;
    return length <= LONGEST_TRIVIAL_BLOCK && block->successor_count == 1 &&
           block->successors[0] == nd_next_to_run(block, NULL);
}

static void enter(walk *w, const nd_block *block) {
    nd_emitter *e = &w->e;
    e->block = block;
    e->scope = e->block_scope = ++e->scopes;
    e->mask = w->entry_mask;
    LLVMPositionBuilderAtEnd(e->b, w->states[block->index].start);
    if (!block->waiting.count)
        return;
    nd_vector *mask = ND_NEW(&e->c->arena, nd_vector, 1);
    *mask = read_variables(e, w->states[block->index].mask);
    e->mask = mask;
    if (!block->may_be_empty || is_trivial(block))
        return;
    LLVMBasicBlockRef occupied = nd_new_block(e->c, "occupied");
    if (is_rarely_entered(e->c, block))
        nd_branch_likely(e->c, LLVMBuildNot(e->b, nd_any(e, mask), ""), next_start(w, NULL), occupied);
    else
        LLVMBuildCondBr(e->b, nd_any(e, mask), occupied, next_start(w, NULL));
    LLVMPositionBuilderAtEnd(e->b, occupied);
}

static void emit_block(walk *w, const nd_block *block) {
    enter(w, block);
    ND_EACH (child, block->children)
        clear_block_mask(w, *child);
    ND_EACH_PHI (phi, block)
        read_phi(w, phi);
    if (block->loop == block)
        poll_in_loop(w, block);
    nd_find_neighbours(w->e.shapes, block, &w->e.neighbours);
    unsigned length = 0;
    ND_EACH_INSTRUCTION (instruction, block->ref) {
        if (LLVMIsATerminatorInst(instruction))
            emit_terminator(w, instruction);
        else if (LLVMIsAPHINode(instruction))
            continue;
        else if (nd_is(instruction, ND_OP_LAST_ITERATION))
            start_counting(w, LLVMGetOperand(instruction, 0));
        else
            emit_instruction(&w->e, instruction);
        // LLVM's code generator takes quadratic time on a long block, and would merge the pieces of a plain split.
        nd_access access;
        bool is_by_lane = nd_is_access(instruction, &access) && nd_address_kind(w->e.shapes, instruction) == ND_VARYING;
        length += is_by_lane ? 2 * w->e.lanes : w->e.parts + 2;
        if (length >= LONGEST_BLOCK && !LLVMIsATerminatorInst(instruction)) {
            nd_build_poll(w->e.frame, nd_i64(w->e.c, 1));
            length = 0;
        }
    }
}

static nd_vector first_lanes(nd_emitter *e, LLVMValueRef count) {
    int64_t lanes[ND_MAX_LANES];
    for (unsigned lane = 0; lane < e->lanes; lane++)
        lanes[lane] = lane;
    count = nd_build_intrinsic(e->c, "llvm.umin", ND_ARGUMENTS(count, nd_i64(e->c, e->lanes)));
    nd_vector mask = nd_spread(e, nd_i32(e->c, 0), lanes),
              end = nd_broadcast(e, LLVMBuildTrunc(e->b, count, e->c->i32, ""));
    ND_EACH_PART (p, e)
        mask.part[p] = nd_to_mask(e, LLVMBuildICmp(e->b, LLVMIntSLT, mask.part[p], end.part[p], ""));
    return mask;
}

void nd_emit_region(nd_frame *frame, const nd_shapes *shapes, LLVMValueRef columns_left, LLVMBasicBlockRef restart) {
    nd_compilation *c = frame->c;
    const nd_flow *flow = shapes->flow;
    unsigned part_lanes = shapes->tile.part_lanes;
    walk w = {.e = {c, c->builder, frame, shapes, shapes->lanes, part_lanes, shapes->lanes / part_lanes, restart,
                    .values.arena = &c->arena, .neighbours = {{.arena = &c->arena}, {.arena = &c->arena}}},
              .states = ND_NEW(&c->arena, block_state, flow->blocks.count + 1),
              .phis.arena = &c->arena};
    nd_vector entry_mask;
    if (columns_left) {
        entry_mask = first_lanes(&w.e, columns_left);
        w.entry_mask = &entry_mask;
    }
    ND_EACH (block, flow->blocks) {
        block_state *at = &w.states[(*block)->index];
        at->start = nd_new_block(c, "block");
        if ((*block)->waiting.count)
            at->mask = new_variables(&w.e, c->i1);
        ND_EACH_PHI (phi, *block)
            create_phi_variables(&w, phi);
    }
    LLVMBasicBlockRef done = w.states[flow->exit.index].start = nd_new_block(c, "done");
    LLVMBuildBr(c->builder, w.states[0].start);
    ND_EACH (block, flow->blocks)
        emit_block(&w, *block);
    LLVMPositionBuilderAtEnd(c->builder, done);
}
