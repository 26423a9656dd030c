#include "compiler/analysis/interleave.h"

#include "compiler/analysis/linear.h"

#include <stdlib.h>

enum { FARTHEST_NEIGHBOUR = 256, WIDEST_GAP = 2 };

typedef struct {
    LLVMValueRef instruction;
    nd_access access;
    size_t place; // This is its index among the accesses of its block.
    int64_t size;
    nd_linear offset;
    bool has_terms; // If so, the distance from another with the same terms is the difference of their constants.
    bool is_grouped;
} access_form;

typedef struct {
    const nd_shapes *shapes;
    const nd_block *block;

    ND_LIST(access_form) forms;
} finder;

static LLVMValueRef operand(const access_form *form, unsigned index) {
    return LLVMGetOperand(form->instruction, index);
}

// An index that alone makes up the offset has not wrapped if its neighbours are found in a small object.
static bool is_settled_by_check(const finder *f, const access_form *form) {
    nd_linear whole;
    const nd_term *index = whole.terms;
    return nd_linearise(operand(form, ND_ACCESS_OFFSET), (nd_linear_rules){0}, &whole) && whole.count == 1 &&
           index->scale > 0 && whole.constant >= 0 && whole.constant / index->scale < FARTHEST_NEIGHBOUR &&
           !form->access.is_unchecked &&
           nd_range_within(nd_range_at(f->shapes->ranges, operand(form, ND_ACCESS_BOUND), f->block), 0,
                           ND_MODEST_INDEX);
}

static bool differ_by_a_constant(const access_form *a, const access_form *b, uint64_t farthest) {
    return a->has_terms && b->has_terms &&
           (uint64_t)a->offset.constant - (uint64_t)b->offset.constant + farthest <= 2 * farthest &&
           nd_have_same_terms(&a->offset, &b->offset);
}

static bool have_same_terms(const access_form *a, const access_form *b) {
    return differ_by_a_constant(a, b, FARTHEST_NEIGHBOUR) && operand(a, ND_ACCESS_BASE) == operand(b, ND_ACCESS_BASE);
}

static bool are_apart(const nd_compilation *c, const access_form *a, const access_form *b) {
    if (a->access.is_atomic || b->access.is_atomic || a->access.is_volatile || b->access.is_volatile)
        return false;
    if (a->access.kind == ND_LOAD && b->access.kind == ND_LOAD)
        return true;
    if (have_same_terms(a, b))
        return a->offset.constant + a->size <= b->offset.constant || b->offset.constant + b->size <= a->offset.constant;
    int first = c->code->locations.items[a->access.location].object,
        second = c->code->locations.items[b->access.location].object;
    if (first < 0 || second < 0 || first == second)
        return false;
    const nd_memory_object *x = &c->code->objects.items[first], *y = &c->code->objects.items[second];
    uint64_t overlaps = UINT64_MAX;
    nd_fixed_slot(c, ND_SLOT_OVERLAPS, &overlaps);
    return x->kind != ND_OBJECT_PARAMETER || y->kind != ND_OBJECT_PARAMETER ||
           (x->parameter != y->parameter &&
            !(overlaps & nd_overlap_bit(x->parameter) && overlaps & nd_overlap_bit(y->parameter)));
}

// Gives the most members that the access's interleave group may have, which is the number of elements before the next
// work-item's begin. It is 0 if the access is better left alone.
static int64_t most_members(const finder *f, const access_form *form) {
    const nd_shape *offset = nd_shape_of(f->shapes, operand(form, ND_ACCESS_OFFSET));
    bool is_plain = form->access.kind == ND_LOAD || form->access.kind == ND_STORE;
    if (!form->has_terms || form->is_grouped || !is_plain || form->access.is_atomic || form->access.is_volatile ||
        operand(form, ND_ACCESS_DISPLACEMENT) != operand(form, ND_ACCESS_OFFSET) ||
        nd_shape_of(f->shapes, operand(form, ND_ACCESS_BASE))->kind != ND_UNIFORM ||
        nd_shape_of(f->shapes, operand(form, ND_ACCESS_BOUND))->kind != ND_UNIFORM)
        return 0;
    return offset->kind == ND_VARYING ? ND_MOST_INTERLEAVED
                                      : ND_MIN(llabs(offset->offsets[1]) / form->size, ND_MOST_INTERLEAVED);
}

// Tells whether a load may move up past an access. Earlier stores may have moved down to that one, so they count too.
static bool can_pass(const finder *f, const access_form *load, const access_form *passed) {
    for (const access_form *earlier = passed; passed->access.kind == ND_STORE && earlier-- > f->forms.items;)
        if (earlier->access.kind == ND_STORE && have_same_terms(earlier, passed) &&
            !are_apart(f->shapes->c, load, earlier))
            return false;
    return are_apart(f->shapes->c, load, passed);
}

// A load moves up to the first member, and stores move down to the one that joins them.
static bool can_meet(const finder *f, access_form *const *members, unsigned count, const access_form *joining) {
    bool loads = joining->access.kind == ND_LOAD;
    for (const access_form *passed = members[0]; loads && passed < joining; passed++)
        if (!can_pass(f, joining, passed))
            return false;
    for (unsigned i = 0; !loads && i < count; i++)
        for (const access_form *passed = members[i] + 1; passed <= joining; passed++)
            if (!are_apart(f->shapes->c, members[i], passed))
                return false;
    return true;
}

// A restart would repeat any other store that comes between the members.
static bool can_restart(const finder *f, const nd_interleave_group *group, const access_form *first,
                        const access_form *last) {
    for (const access_form *between = first; first->access.kind == ND_STORE && between < last; between++) {
        bool is_member = false;
        for (unsigned i = 0; i < group->count; i++)
            is_member |= group->members[i] == between->instruction;
        if (!is_member && between->access.kind != ND_LOAD)
            return false;
    }
    return nd_can_restart_at(f->shapes, first->instruction);
}

// `members` may have gaps, and may end in padding.
static void record_group(finder *f, access_form *const *members, unsigned count, nd_map *groups) {
    nd_interleave_group group = {.count = count, .is_proven = true};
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
    group.leader = members[0]->access.kind == ND_LOAD ? first : last;
    if (!members[count - 1])
        group.is_proven &=
            nd_stays_in_range(f->shapes->ranges, group.members[0], f->block, (count - 1) * members[0]->size);
    group.can_restart = can_restart(f, &group, members[first], members[last]);
    // The slow path uses the leader's offset, but an unsigned index may wrap between a bad one and a good neighbour.
    bool is_slow_path_wrong = members[0]->offset.wraps_at_zero && members[0]->access.kind == ND_LOAD;
    if (present < 2 || (is_slow_path_wrong && !group.can_restart && !group.is_proven) ||
        !nd_try_rewrite(f->shapes->c, ND_INTERLEAVE_ACCESSES))
        return;
    nd_interleave_group *kept = ND_NEW(&f->shapes->c->arena, nd_interleave_group, 1);
    *kept = group;
    for (unsigned i = 0; i < count; i++)
        if (members[i]) {
            members[i]->is_grouped = true;
            nd_map_put(groups, group.members[i], kept);
        }
}

// Gives the next member in a direction, past a gap of at most `gap`, or else `from`.
static int64_t next_member(access_form *const *centre, int64_t from, int64_t direction, int64_t gap, int64_t reach) {
    for (int64_t step = 1; step <= ND_MIN(gap + 1, reach); step++)
        if (centre[from + direction * step])
            return from + direction * step;
    return from;
}

// Collects the later accesses near the seed, and makes an interleave group of the run that the seed lies in.
static void grow_group(finder *f, access_form *seed, nd_map *groups) {
    access_form *near[2 * ND_MOST_INTERLEAVED + 1] = {0}, **centre = near + ND_MOST_INTERLEAVED;
    access_form *joined[ND_COUNT(near)] = {seed};
    int64_t most = most_members(f, seed), low = 0, high = 0;
    unsigned count = 1;
    size_t end = ND_MIN(f->forms.count, seed->place + FARTHEST_NEIGHBOUR);
    *centre = seed;
    for (access_form *other = seed + 1; most > 1 && other < f->forms.items + end; other++) {
        if (other->access.kind != seed->access.kind || other->size != seed->size || !have_same_terms(seed, other) ||
            !most_members(f, other))
            continue;
        int64_t distance = other->offset.constant - seed->offset.constant, index = distance / seed->size;
        if (distance % seed->size == 0 && llabs(index) < most && !centre[index] && can_meet(f, joined, count, other))
            joined[count++] = centre[index] = other;
    }
    bool loads = seed->access.kind == ND_LOAD;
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
    if (!form->has_terms || form->offset.may_wrap ||
        operand(form, ND_ACCESS_DISPLACEMENT) != operand(form, ND_ACCESS_OFFSET))
        return false;
    const nd_shape *shape = nd_shape_of(f->shapes, operand(form, ND_ACCESS_OFFSET));
    return shape->kind != ND_VARYING && !shape->is_conditional;
}

static void find_anchor(const finder *f, const access_form *form, nd_map *anchors) {
    size_t first = form->place - ND_MIN(form->place, FARTHEST_NEIGHBOUR);
    for (const access_form *earlier = f->forms.items + first; can_anchor(f, form) && earlier < form; earlier++)
        if (differ_by_a_constant(form, earlier, ND_MODEST_INDEX / 2) && can_anchor(f, earlier) &&
            nd_try_rewrite(f->shapes->c, ND_ANCHOR_ACCESSES)) {
            nd_anchor *anchor = ND_NEW(&f->shapes->c->arena, nd_anchor, 1);
            *anchor = (nd_anchor){operand(earlier, ND_ACCESS_OFFSET), form->offset.constant - earlier->offset.constant};
            nd_map_put(anchors, form->instruction, anchor);
            return;
        }
}

void nd_find_neighbours(const nd_shapes *shapes, const nd_block *block, nd_neighbours *neighbours) {
    if (!nd_is_tuned(shapes->c))
        return;
    finder f = {shapes, block, {0}};
    nd_linear_rules rules = {.ranges = shapes->ranges, .block = block};
    ND_EACH_INSTRUCTION (instruction, block->ref) {
        access_form form = {instruction, .place = f.forms.count};
        if (LLVMIsAFenceInst(instruction) || nd_is(instruction, ND_OP_PRINT))
            form.access = (nd_access){.kind = ND_UPDATE, .is_atomic = true};
        else if (!nd_is_access(instruction, &form.access))
            continue;
        if (!form.access.is_atomic) {
            form.size = nd_bits(nd_access_type(instruction)) / 8;
            form.has_terms = nd_linearise(operand(&form, ND_ACCESS_OFFSET), rules, &form.offset) &&
                             (!form.offset.may_wrap || is_settled_by_check(&f, &form));
        }
        ND_PUSH(&shapes->c->arena, f.forms, form);
    }
    ND_EACH (form, f.forms) {
        find_anchor(&f, form, &neighbours->anchors);
        if (form->has_terms && shapes->tile.part_lanes > 1)
            grow_group(&f, form, &neighbours->groups);
    }
}
