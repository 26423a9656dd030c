// This is part of cut_at_barriers.c; see crossing.h.
#include "compiler/passes/lower/crossing.h"

typedef struct {
    nd_compilation *c;
    const nd_shapes *shapes;
    nd_map barrier_before; // This is keyed by the block at which the barrier resumes.
    nd_map seen;           // This holds, for each block, the latest search to visit it.
    size_t state_words;
} carrier;

nd_item_array nd_add_item_array(nd_compilation *c, LLVMTypeRef type) {
    nd_code *code = c->code;
    size_t size = nd_size_of(c, type), offset = ND_ROUND_UP(code->private_bytes, size);
    code->private_bytes = offset + size;
    nd_location location = {.file = "", .object = -1, .size = (unsigned)size};
    return (nd_item_array){type, offset, (uint32_t)ND_PUSH(&code->arena, code->locations, location)};
}

LLVMValueRef nd_build_item_access(nd_compilation *c, nd_item_array array, LLVMValueRef value) {
    LLVMBuilderRef b = c->builder;
    LLVMValueRef start = LLVMBuildMul(b, nd_build_query(c, ND_QUERY_ITEM_COUNT), nd_i64(c, (int64_t)array.offset), "");
    LLVMValueRef base = LLVMBuildAdd(b, nd_build_query(c, ND_QUERY_PRIVATE_MEMORY), start, "");
    LLVMValueRef displacement =
        LLVMBuildMul(b, nd_build_query(c, ND_QUERY_ITEM), nd_i64(c, (int64_t)nd_size_of(c, array.type)), "");
    nd_access access = {array.location, value ? ND_STORE : ND_LOAD, .space = ND_SPACE_PRIVATE, .is_unchecked = true};
    return nd_build_access(c, access, array.type,
                           (LLVMValueRef[]){base, displacement, nd_i64(c, 0), nd_i64(c, 1), value, NULL});
}

void nd_build_keep(nd_compilation *c, size_t word, LLVMValueRef value) {
    nd_build_operation(c, ND_OP_KEEP, c->nothing, ND_ARGUMENTS(nd_i32(c, (int64_t)word), value));
}

static bool is_recomputed(const nd_shapes *shapes, LLVMValueRef value) {
    return nd_can_recompute(nd_is_uniform_in(shapes, value) ? NULL : shapes, value, ND_MOST_RECOMPUTED);
}

static LLVMValueRef recompute(carrier *k, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) || (nd_is_uniform_in(k->shapes, value) && !is_recomputed(k->shapes, value)))
        return value;
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (unsigned i = 0; i < nd_operand_count(value); i++)
        LLVMSetOperand(copy, i, recompute(k, LLVMGetOperand(value, i)));
    LLVMInsertIntoBuilder(k->c->builder, copy);
    return copy;
}

// Gives the instruction before which a use needs its value.
static LLVMValueRef place_of_use(LLVMValueRef user, unsigned operand) {
    return LLVMIsAPHINode(user) ? LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, operand)) : user;
}

typedef struct {
    LLVMValueRef user;
    unsigned operand;
} use;

typedef ND_LIST(use) uses;

static uses find_uses(nd_compilation *c, LLVMValueRef value) {
    uses found = {0};
    for (LLVMUseRef each = LLVMGetFirstUse(value); each; each = LLVMGetNextUse(each)) {
        use place = {LLVMGetUser(each), 0};
        while (LLVMGetOperandUse(place.user, place.operand) != each)
            place.operand++;
        if (LLVMGetInstructionParent(place_of_use(place.user, place.operand)) != LLVMGetInstructionParent(value))
            ND_PUSH(&c->arena, found, place);
    }
    return found;
}

static nd_barriers find_crossings(carrier *k, LLVMValueRef value, uses far_uses) {
    nd_arena *arena = &k->c->arena;
    nd_barriers crossed = {0};
    ND_LIST(LLVMBasicBlockRef) pending = {0};
    ND_EACH (place, far_uses)
        ND_PUSH(arena, pending, LLVMGetInstructionParent(place_of_use(place->user, place->operand)));
    while (pending.count) {
        LLVMBasicBlockRef block = pending.items[--pending.count];
        if (block == LLVMGetInstructionParent(value) || nd_map_get(&k->seen, block) == far_uses.items)
            continue;
        nd_map_put(&k->seen, block, far_uses.items);
        const nd_barrier *barrier = nd_map_get(&k->barrier_before, block);
        if (barrier)
            ND_PUSH(arena, crossed, *barrier);
        ND_EACH_USER (jump, LLVMBasicBlockAsValue(block))
            ND_PUSH(arena, pending, LLVMGetInstructionParent(jump));
    }
    return crossed;
}

static LLVMTypeRef storage_type(nd_compilation *c, LLVMValueRef value, bool uniform) {
    unsigned bits = nd_bits(LLVMTypeOf(value));
    if (uniform)
        return c->i64;
    return bits >= 8 && !(bits & (bits - 1)) ? LLVMTypeOf(value) : bits < 32 ? c->i32 : c->i64;
}

static void keep(carrier *k, LLVMValueRef value, bool uniform, uses far_uses, nd_barriers crossed) {
    nd_compilation *c = k->c;
    LLVMBuilderRef b = c->builder;
    LLVMTypeRef type = storage_type(c, value, uniform);
    nd_insert_at_entry(c, c->function);
    LLVMValueRef variable = LLVMBuildAlloca(b, type, "");
    nd_insert_after(c, value);
    LLVMBuildStore(b, nd_build_reinterpret(c, value, type), variable);
    ND_EACH (place, far_uses) {
        nd_insert_before(c, place_of_use(place->user, place->operand));
        LLVMValueRef loaded = LLVMBuildLoad2(b, type, variable, "");
        LLVMSetOperand(place->user, place->operand, nd_build_reinterpret(c, loaded, LLVMTypeOf(value)));
    }

    size_t word = uniform ? k->state_words++ : 0;
    nd_item_array array = {0};
    ND_EACH (barrier, crossed) {
        bool is_shared = uniform && barrier->kind != ND_BARRIER_YIELD;
        if (!is_shared && !array.type)
            array = nd_add_item_array(c, type);
        nd_insert_before(c, LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(barrier->call)));
        LLVMValueRef latest = LLVMBuildLoad2(b, type, variable, "");
        if (is_shared)
            nd_build_keep(c, word, latest);
        else
            nd_build_item_access(c, array, latest);
        nd_insert_before(c, LLVMGetFirstInstruction(barrier->resume));
        LLVMBuildStore(b, is_shared ? nd_build_query(c, ND_QUERY_STATE + word) : nd_build_item_access(c, array, NULL),
                       variable);
    }
}

static void keep_in_halves(carrier *k, LLVMValueRef value, bool uniform, uses far_uses, nd_barriers crossed) {
    nd_compilation *c = k->c;
    nd_insert_after(c, value);
    LLVMValueRef halves[] = {nd_build_half(c, value, 0), nd_build_half(c, value, 1)};
    ND_EACH (place, far_uses) {
        nd_insert_before(c, place_of_use(place->user, place->operand));
        LLVMSetOperand(place->user, place->operand, nd_build_from_halves(c, halves, LLVMTypeOf(value)));
    }
    for (size_t i = 0; i < ND_COUNT(halves); i++)
        keep(k, halves[i], uniform, find_uses(c, halves[i]), crossed);
}

size_t nd_carry_across_barriers(nd_compilation *c, const nd_shapes *shapes, nd_barriers barriers) {
    carrier k = {c, shapes, {.arena = &c->arena}, {.arena = &c->arena}, ND_FIRST_CARRIED_WORD};
    ND_EACH (barrier, barriers)
        nd_map_put(&k.barrier_before, barrier->resume, barrier);
    nd_values values = {0};
    ND_EACH_INSTRUCTION_OF (instruction, c->function) {
        // The phi at a loop's exit would hide that a value comes from the ids alone.
        bool is_exit_phi = LLVMIsAPHINode(instruction) && LLVMCountIncoming(instruction) == 1;
        if (is_exit_phi && is_recomputed(NULL, LLVMGetIncomingValue(instruction, 0)))
            nd_replace(instruction, LLVMGetIncomingValue(instruction, 0));
        else if (LLVMGetFirstUse(instruction))
            ND_PUSH(&c->arena, values, instruction);
    }

    ND_EACH (value, values) {
        uses far_uses = find_uses(c, *value);
        if (!far_uses.count || !is_recomputed(shapes, *value) || !find_crossings(&k, *value, far_uses).count)
            continue;
        ND_EACH (place, far_uses) {
            nd_insert_before(c, place_of_use(place->user, place->operand));
            LLVMSetOperand(place->user, place->operand, recompute(&k, *value));
        }
    }
    // Recomputing has left uses of uniform values, and of copies, in new places.
    values.count = 0;
    ND_EACH_INSTRUCTION_OF (instruction, c->function)
        ND_PUSH(&c->arena, values, instruction);
    ND_EACH (value, values) {
        uses far_uses = find_uses(c, *value);
        nd_barriers crossed = find_crossings(&k, *value, far_uses);
        if (crossed.count)
            (nd_bits(LLVMTypeOf(*value)) > 64 ? keep_in_halves : keep)(&k, *value, nd_is_uniform_in(shapes, *value),
                                                                       far_uses, crossed);
    }
    return k.state_words;
}
