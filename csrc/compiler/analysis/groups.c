#include "compiler/analysis/groups.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_TERMS = 6,
    DEEPEST_EXPRESSION = 12,
    FARTHEST_NEIGHBOUR = 256,
    WIDEST_GAP = 2,
    SMALL = 1 << 30,
    SHORTEST_LEAP = 512,
    UNCACHED_BYTES = 1 << 20,
    STREAMED_BYTES = 12 << 20
};

typedef struct {
    LLVMValueRef value;
    int64_t scale;
    int64_t extension; // which extension it lies under, counted from 1; negative for an unsigned one
} term;

// An access whose offset is the sum of its terms and a constant.
typedef struct {
    LLVMValueRef instruction;
    nd_access access;
    size_t place; // in its block
    int64_t size, constant;
    term terms[MOST_TERMS];
    unsigned term_count, extensions;
    bool may_wrap; // so the constants of two accesses need not be their distance
    bool wraps_at_zero, has_terms, is_grouped;
} access_form;

typedef struct {
    const nd_shapes *shapes;
    const nd_block *block;

    ND_LIST(access_form) forms;
} finder;

bool nd_is_sum(LLVMValueRef value) {
    return nd_opcode(value) == LLVMAdd || (nd_opcode(value) == LLVMOr && LLVMGetIsDisjoint(value));
}

int64_t nd_constant_factor(LLVMValueRef value) {
    int64_t number;
    LLVMOpcode opcode = nd_opcode(value);
    if ((opcode != LLVMMul && opcode != LLVMShl) || !nd_is_constant(LLVMGetOperand(value, 1), &number) || number < 0)
        return 0;
    return opcode == LLVMShl ? (number < 24 ? INT64_C(1) << number : 0) : number < 1 << 24 ? number : 0;
}

bool nd_is_proven(const nd_shapes *shapes, LLVMValueRef access, const nd_block *block) {
    nd_access kind;
    nd_is_access(access, &kind);
    return kind.is_unchecked || (kind.is_foreseen && nd_is_foreseen(shapes, block->loop)) ||
           nd_stays_in_range(shapes->ranges, access, block, 0);
}

bool nd_is_worth_streaming(const nd_compilation *c, LLVMValueRef access) {
    nd_access kind;
    int64_t room;
    if (!nd_is_access(access, &kind) || kind.operation != ND_STORE || c->code->sites.items[kind.site].object < 0)
        return false;
    const nd_object *object = &c->code->objects.items[c->code->sites.items[kind.site].object];
    return object->kind == ND_OBJECT_PARAMETER && !c->kernel->signature->parameters[object->parameter].is_read &&
           nd_is_constant(LLVMGetOperand(access, ND_ACCESS_ROOM), &room) && room >= STREAMED_BYTES;
}

int64_t nd_leap_of(const nd_shapes *shapes, LLVMValueRef access) {
    const nd_block *header = nd_block_of(shapes->flow, access)->loop;
    int64_t room;
    if (!header || nd_is_kind(access, LLVMVoidTypeKind) || nd_address_kind(shapes, access) != ND_AFFINE ||
        !nd_is_constant(LLVMGetOperand(access, ND_ACCESS_ROOM), &room) || room < UNCACHED_BYTES)
        return 0;
    int64_t step = nd_llvm_step(shapes->flow->facts, LLVMGetOperand(access, ND_ACCESS_OFFSET), header->ref);
    return step >= SHORTEST_LEAP && step < SMALL ? step : 0;
}

static bool add_terms(const finder *f, access_form *form, LLVMValueRef value, int64_t scale, int64_t extension,
                      int depth) {
    int64_t number, factor = nd_constant_factor(value);
    LLVMOpcode opcode = nd_opcode(value);
    if (nd_is_constant(value, &number)) {
        form->constant = (int64_t)((uint64_t)form->constant + (uint64_t)number * (uint64_t)scale);
        return true;
    }
    if (depth++ < DEEPEST_EXPRESSION && scale < SMALL) {
        if (nd_is_sum(value))
            return add_terms(f, form, LLVMGetOperand(value, 0), scale, extension, depth) &&
                   add_terms(f, form, LLVMGetOperand(value, 1), scale, extension, depth);
        if (factor)
            return add_terms(f, form, LLVMGetOperand(value, 0), scale * factor, extension, depth);
        LLVMValueRef source = opcode == LLVMSExt || opcode == LLVMZExt ? LLVMGetOperand(value, 0) : NULL;
        if (source && !extension && nd_bits(LLVMTypeOf(source)) == 32) {
            bool is_small = nd_range_within(nd_range_at(f->shapes->ranges, source, f->block),
                                            opcode == LLVMSExt ? -SMALL : 0, SMALL);
            form->may_wrap |= !is_small;
            form->wraps_at_zero |= !is_small && opcode == LLVMZExt;
            form->extensions++;
            return add_terms(f, form, source, scale,
                             opcode == LLVMSExt || is_small ? form->extensions : -(int64_t)form->extensions, depth);
        }
    }
    if (form->term_count == MOST_TERMS)
        return false;
    unsigned at = form->term_count++;
    for (; at > 0 && (uintptr_t)form->terms[at - 1].value > (uintptr_t)value; at--)
        form->terms[at] = form->terms[at - 1];
    form->terms[at] = (term){value, scale, extension};
    return true;
}

static LLVMValueRef operand(const access_form *form, unsigned index) {
    return LLVMGetOperand(form->instruction, index);
}

// An index that alone makes up the offset has not wrapped if its neighbours are found in a small object.
static bool is_settled_by_check(const finder *f, const access_form *form) {
    LLVMValueRef value = operand(form, ND_ACCESS_OFFSET);
    int64_t number;
    while (nd_constant_factor(value) || (nd_is_sum(value) && nd_is_constant(LLVMGetOperand(value, 1), &number) &&
                                         number >= 0 && number < FARTHEST_NEIGHBOUR))
        value = LLVMGetOperand(value, 0);
    return (nd_opcode(value) == LLVMSExt || nd_opcode(value) == LLVMZExt) && !form->access.is_unchecked &&
           nd_range_within(nd_range_at(f->shapes->ranges, operand(form, ND_ACCESS_ROOM), f->block), 0, SMALL);
}

static bool differ_by_a_constant(const access_form *a, const access_form *b, uint64_t farthest) {
    return a->has_terms && b->has_terms && a->term_count == b->term_count &&
           !memcmp(a->terms, b->terms, a->term_count * sizeof(term)) &&
           (uint64_t)a->constant - (uint64_t)b->constant + farthest <= 2 * farthest;
}

static bool have_same_terms(const access_form *a, const access_form *b) {
    return differ_by_a_constant(a, b, FARTHEST_NEIGHBOUR) && operand(a, ND_ACCESS_BASE) == operand(b, ND_ACCESS_BASE);
}

static bool are_apart(const nd_compilation *c, const access_form *a, const access_form *b) {
    if (a->access.is_atomic || b->access.is_atomic || a->access.is_volatile || b->access.is_volatile)
        return false;
    if (a->access.operation == ND_LOAD && b->access.operation == ND_LOAD)
        return true;
    if (have_same_terms(a, b))
        return a->constant + a->size <= b->constant || b->constant + b->size <= a->constant;
    int first = c->code->sites.items[a->access.site].object, second = c->code->sites.items[b->access.site].object;
    if (first < 0 || second < 0 || first == second)
        return false;
    const nd_object *x = &c->code->objects.items[first], *y = &c->code->objects.items[second];
    uint64_t overlaps = UINT64_MAX;
    nd_fixed_slot(c, ND_SLOT_OVERLAPS, &overlaps);
    return x->kind != ND_OBJECT_PARAMETER || y->kind != ND_OBJECT_PARAMETER ||
           (x->parameter != y->parameter &&
            !(overlaps & nd_overlap_bit(x->parameter) && overlaps & nd_overlap_bit(y->parameter)));
}

// How many elements a work-item has before the next one's begin; 0 if the access is better left alone.
static int64_t room_for_members(const finder *f, const access_form *form) {
    const nd_shape *offset = nd_shape_of(f->shapes, operand(form, ND_ACCESS_OFFSET));
    bool is_plain = form->access.operation == ND_LOAD || form->access.operation == ND_STORE;
    if (!form->has_terms || form->is_grouped || !is_plain || form->access.is_atomic || form->access.is_volatile ||
        operand(form, ND_ACCESS_POSITION) != operand(form, ND_ACCESS_OFFSET) ||
        nd_shape_of(f->shapes, operand(form, ND_ACCESS_BASE))->kind != ND_UNIFORM ||
        nd_shape_of(f->shapes, operand(form, ND_ACCESS_ROOM))->kind != ND_UNIFORM)
        return 0;
    return offset->kind == ND_VARYING ? ND_MOST_GROUP_MEMBERS
                                      : ND_MIN(llabs(offset->offsets[1]) / form->size, ND_MOST_GROUP_MEMBERS);
}

// Earlier stores may have moved down to the one that is passed.
static bool can_pass(const finder *f, const access_form *load, const access_form *passed) {
    for (const access_form *earlier = passed; passed->access.operation == ND_STORE && earlier-- > f->forms.items;)
        if (earlier->access.operation == ND_STORE && have_same_terms(earlier, passed) &&
            !are_apart(f->shapes->c, load, earlier))
            return false;
    return are_apart(f->shapes->c, load, passed);
}

// A load moves up to the first member, and stores move down to the one that joins them.
static bool can_meet(const finder *f, access_form *const *members, unsigned count, const access_form *joining) {
    bool loads = joining->access.operation == ND_LOAD;
    for (const access_form *passed = members[0]; loads && passed < joining; passed++)
        if (!can_pass(f, joining, passed))
            return false;
    for (unsigned i = 0; !loads && i < count; i++)
        for (const access_form *passed = members[i] + 1; passed <= joining; passed++)
            if (!are_apart(f->shapes->c, members[i], passed))
                return false;
    return true;
}

// A store that comes between the members would be repeated by a restart.
static bool can_restart(const finder *f, const nd_group *group, const access_form *first, const access_form *last) {
    for (const access_form *between = first; first->access.operation == ND_STORE && between < last; between++) {
        bool is_member = false;
        for (unsigned i = 0; i < group->count; i++)
            is_member |= group->members[i] == between->instruction;
        if (!is_member && between->access.operation != ND_LOAD)
            return false;
    }
    return nd_can_restart_at(f->shapes, first->instruction);
}

// `members` may have gaps, and may end in padding.
static void record_group(finder *f, access_form *const *members, unsigned count, nd_map *groups) {
    nd_group group = {.count = count, .is_proven = true};
    unsigned first = 0, last = 0, present = 0;
    for (unsigned i = 0; i < count; i++) {
        if (!members[i])
            continue;
        present++;
        group.members[i] = members[i]->instruction;
        group.is_proven &= nd_is_proven(f->shapes, group.members[i], f->block);
        first = members[i] < members[first] ? i : first;
        last = members[i] > members[last] ? i : last;
    }
    group.leader = members[0]->access.operation == ND_LOAD ? first : last;
    if (!members[count - 1])
        group.is_proven &=
            nd_stays_in_range(f->shapes->ranges, group.members[0], f->block, (count - 1) * members[0]->size);
    group.can_restart = can_restart(f, &group, members[first], members[last]);
    // The slow way goes by the leader's offset, but an unsigned index may wrap between a bad one and a good neighbour.
    bool is_slow_way_wrong = members[0]->wraps_at_zero && members[0]->access.operation == ND_LOAD;
    if (present < 2 || (is_slow_way_wrong && !group.can_restart && !group.is_proven))
        return;
    nd_group *kept = ND_NEW(&f->shapes->c->arena, nd_group, 1);
    *kept = group;
    for (unsigned i = 0; i < count; i++)
        if (members[i]) {
            members[i]->is_grouped = true;
            nd_map_put(groups, group.members[i], kept);
        }
}

// The next member in a direction, past a gap of at most `gap`; else `from`.
static int64_t next_member(access_form *const *centre, int64_t from, int64_t direction, int64_t gap, int64_t reach) {
    for (int64_t step = 1; step <= ND_MIN(gap + 1, reach); step++)
        if (centre[from + direction * step])
            return from + direction * step;
    return from;
}

// Collects the later accesses near this one, and keeps the run that it lies in.
static void grow_group(finder *f, access_form *seed, nd_map *groups) {
    access_form *near[2 * ND_MOST_GROUP_MEMBERS + 1] = {0}, **centre = near + ND_MOST_GROUP_MEMBERS;
    access_form *joined[ND_COUNT(near)] = {seed};
    int64_t most = room_for_members(f, seed), low = 0, high = 0;
    unsigned count = 1;
    size_t end = ND_MIN(f->forms.count, seed->place + FARTHEST_NEIGHBOUR);
    *centre = seed;
    for (access_form *other = seed + 1; most > 1 && other < f->forms.items + end; other++) {
        if (other->access.operation != seed->access.operation || other->size != seed->size ||
            !have_same_terms(seed, other) || !room_for_members(f, other))
            continue;
        int64_t distance = other->constant - seed->constant, index = distance / seed->size;
        if (distance % seed->size == 0 && llabs(index) < most && !centre[index] && can_meet(f, joined, count, other))
            joined[count++] = centre[index] = other;
    }
    bool loads = seed->access.operation == ND_LOAD;
    int64_t gap = loads ? WIDEST_GAP : 0;
    for (int64_t next; (next = next_member(centre, high, 1, gap, most - 1 - high)) != high;)
        high = next;
    for (int64_t next; (next = next_member(centre, low, -1, gap, most - 1 - high + low)) != low;)
        low = next;
    // Three of four, such as a colour without its alpha, are easier to load with the fourth.
    access_form *padded[] = {centre[low], centre[low + 1], centre[low + 2], NULL};
    if (loads && high - low == 2 && most >= 4)
        record_group(f, padded, ND_COUNT(padded), groups);
    else
        record_group(f, centre + low, (unsigned)(high - low + 1), groups);
}

static bool can_anchor(const finder *f, const access_form *form) {
    if (!form->has_terms || form->may_wrap || operand(form, ND_ACCESS_POSITION) != operand(form, ND_ACCESS_OFFSET))
        return false;
    const nd_shape *shape = nd_shape_of(f->shapes, operand(form, ND_ACCESS_OFFSET));
    return shape->kind != ND_VARYING && !shape->is_conditional;
}

static void find_anchor(const finder *f, const access_form *form, nd_map *anchors) {
    size_t first = form->place - ND_MIN(form->place, FARTHEST_NEIGHBOUR);
    for (const access_form *earlier = f->forms.items + first; can_anchor(f, form) && earlier < form; earlier++)
        if (differ_by_a_constant(form, earlier, SMALL / 2) && can_anchor(f, earlier)) {
            nd_anchor *anchor = ND_NEW(&f->shapes->c->arena, nd_anchor, 1);
            *anchor = (nd_anchor){operand(earlier, ND_ACCESS_OFFSET), form->constant - earlier->constant};
            nd_map_put(anchors, form->instruction, anchor);
            return;
        }
}

void nd_find_neighbours(const nd_shapes *shapes, const nd_block *block, nd_neighbours *neighbours) {
    finder f = {shapes, block, {0}};
    ND_EACH_INSTRUCTION (instruction, block->ref) {
        access_form form = {instruction, .place = f.forms.count};
        if (LLVMIsAFenceInst(instruction) || nd_calls(instruction, "__nd_print"))
            form.access = (nd_access){.operation = ND_UPDATE, .is_atomic = true};
        else if (!nd_is_access(instruction, &form.access))
            continue;
        if (!form.access.is_atomic) {
            form.size = nd_bits(nd_access_type(instruction)) / 8;
            form.has_terms = add_terms(&f, &form, operand(&form, ND_ACCESS_OFFSET), 1, 0, 0) &&
                             (!form.may_wrap || is_settled_by_check(&f, &form));
        }
        ND_PUSH(&shapes->c->arena, f.forms, form);
    }
    ND_EACH (form, f.forms) {
        find_anchor(&f, form, &neighbours->anchors);
        if (form->has_terms && shapes->tile.part_lanes > 1)
            grow_group(&f, form, &neighbours->groups);
    }
}
