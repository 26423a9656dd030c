// Moves an interleave group by transposing it. Memory holds a row of neighbouring elements for each lane, and the code
// needs a vector for each member, which is a column.
#include "compiler/vectorise/memory.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 16, WORD_BYTES = 4 }; // Shuffles are cheapest within blocks of BLOCK_BYTES.

typedef struct {
    nd_emitter *e;
    nd_memory_op op;        // This describes the access to one column.
    unsigned columns;       // This counts the members, or the words that small ones are packed into.
    LLVMValueRef start;     // This is the address of lane 0's row, if there are `offsets`.
    const int64_t *offsets; // The rows lie at these distances from it. If this is NULL, `addressing` finds them.
    nd_addressing addressing;
    LLVMValueRef storing; // This has a bit for each lane that stores, or is NULL if all do.
    nd_vector column[ND_MOST_INTERLEAVED];
} matrix;

static LLVMValueRef address_of(const matrix *m, unsigned lane, unsigned column) {
    nd_emitter *e = m->e;
    LLVMValueRef row = m->offsets ? m->start : nd_address_in_lane(e, &m->addressing, lane);
    row = nd_build_offset(e->c, row, nd_i64(e->c, m->offsets ? m->offsets[lane] : 0));
    if (m->storing)
        row = nd_place_or_spare(e, row, m->storing, lane);
    return nd_build_offset(e->c, row, nd_i64(e->c, column * m->op.size));
}

// Transposes the square in each block of `side` vectors, with the unpacking that every processor has.
static void transpose_blocks(nd_emitter *e, LLVMValueRef *vectors, unsigned side) {
    unsigned lanes = e->part_lanes;
    for (unsigned round = 1; round < side; round *= 2) {
        LLVMValueRef unpacked[BLOCK_BYTES];
        for (unsigned v = 0; v < side; v++) {
            int picks[ND_MAX_LANES];
            for (unsigned i = 0; i < lanes; i++)
                picks[i] = (int)(i % 2 * lanes + i / side * side + v % 2 * side / 2 + i % side / 2);
            unpacked[v] = nd_shuffle(e, vectors[v / 2], vectors[v / 2 + side / 2], picks, lanes);
        }
        for (unsigned v = 0; v < side; v++)
            vectors[v] = unpacked[v];
    }
}

// Moves the columns from `first` to `first + count` of one part. `count` is at most `side`.
static void move_block(matrix *m, unsigned part, unsigned first, unsigned count, unsigned side) {
    nd_emitter *e = m->e;
    LLVMValueRef vectors[BLOCK_BYTES], rows[ND_MAX_LANES];
    unsigned blocks = e->part_lanes / side, first_lane = part * e->part_lanes;
    for (unsigned v = 0; v < side; v++) {
        for (unsigned block = 0; block < blocks && !m->op.value; block++) {
            LLVMValueRef address = address_of(m, first_lane + block * side + v, first);
            rows[block] = nd_slice(e, nd_load_unaligned(e, LLVMVectorType(m->op.type, count), address), 0, side);
        }
        vectors[v] = !m->op.value ? nd_concatenate(e, rows, blocks)
                     : v < count  ? m->column[first + v].part[part]
                                  : LLVMGetPoison(nd_part_type(e, m->op.type));
    }
    transpose_blocks(e, vectors, side);
    for (unsigned v = 0; v < count && !m->op.value; v++)
        m->column[first + v].part[part] = vectors[v];
    for (unsigned lane = 0; lane < e->part_lanes && m->op.value; lane++)
        nd_store_unaligned(e, nd_slice(e, vectors[lane % side], lane / side * side, count),
                           address_of(m, first_lane + lane, first));
}

// The rows follow one another with no gap, so the part is one stretch of memory.
static void move_dense(matrix *m, unsigned part) {
    nd_emitter *e = m->e;
    unsigned lanes = e->part_lanes, total = lanes * m->columns;
    LLVMValueRef address = address_of(m, part * lanes, 0), parts[ND_MOST_INTERLEAVED];
    int *picks = ND_NEW(&e->c->arena, int, total);
    if (m->op.value) {
        for (unsigned i = 0; i < total; i++) {
            picks[i] = (int)(i % m->columns * lanes + i / m->columns);
            parts[i % m->columns] = m->column[i % m->columns].part[part];
        }
        nd_store_unaligned(e, nd_shuffle(e, nd_concatenate(e, parts, m->columns), NULL, picks, total), address);
        return;
    }
    LLVMValueRef all = nd_load_unaligned(e, LLVMVectorType(m->op.type, total), address);
    for (unsigned column = 0; column < m->columns; column++) {
        for (unsigned lane = 0; lane < lanes; lane++)
            picks[lane] = (int)(lane * m->columns + column);
        m->column[column].part[part] = nd_shuffle(e, all, NULL, picks, lanes);
    }
}

static void move_matrix(matrix *m) {
    nd_emitter *e = m->e;
    nd_memory_op row = m->op;
    row.size *= m->columns;
    bool is_dense = m->offsets && !m->storing && nd_is_contiguous(e, &row, m->offsets);
    if (m->columns == 1 && !m->op.value && !m->offsets) {
        m->column[0] = nd_gather(e, &m->op, m->addressing);
        return;
    }
    // Rows of bytes that lie close together are quicker to pick out of whole vectors.
    bool is_close =
        m->offsets && !is_dense && m->op.size < WORD_BYTES && llabs(m->offsets[1]) <= 2 * (int64_t)WORD_BYTES;
    if ((m->columns == 1 || is_close) && !m->op.value) {
        for (unsigned column = 0; column < m->columns; column++)
            m->column[column] = nd_load_pattern(
                e, &m->op, nd_build_offset(e->c, m->start, nd_i64(e->c, column * m->op.size)), m->offsets);
        return;
    }
    if (e->mask && !m->offsets && !m->op.value)
        m->addressing.index = nd_blend(e, e->mask, m->addressing.index, nd_broadcast(e, m->addressing.safe_index));
    unsigned side = ND_MIN((unsigned)(BLOCK_BYTES / m->op.size), e->part_lanes);
    ND_EACH_PART (p, e) {
        if (is_dense && m->columns < 4) {
            move_dense(m, p);
            continue;
        }
        for (unsigned first = 0; first < m->columns; first += side)
            move_block(m, p, first, ND_MIN(side, m->columns - first), side);
    }
}

static void keep_idle_rows(matrix *m) {
    matrix *found = ND_NEW(&m->e->c->arena, matrix, 1);
    *found = *m;
    found->op.value = NULL;
    move_matrix(found);
    for (unsigned column = 0; column < m->columns; column++)
        m->column[column] = nd_blend(m->e, m->e->mask, m->column[column], found->column[column]);
}

static LLVMValueRef cast_part(nd_emitter *e, LLVMValueRef part, LLVMTypeRef scalar) {
    if (nd_bits(LLVMTypeOf(part)) == nd_bits(scalar))
        return LLVMBuildBitCast(e->b, part, nd_part_type(e, scalar), "");
    LLVMContextRef context = e->c->context;
    part = cast_part(e, part, LLVMIntTypeInContext(context, nd_bits(LLVMTypeOf(part))));
    part = LLVMBuildIntCast2(e->b, part, nd_part_type(e, LLVMIntTypeInContext(context, nd_bits(scalar))), false, "");
    return cast_part(e, part, scalar);
}

static LLVMValueRef shift_part(nd_emitter *e, LLVMOpcode opcode, LLVMValueRef part, int64_t bytes) {
    return bytes ? LLVMBuildBinOp(e->b, opcode, part, nd_constant(LLVMTypeOf(part), 8 * bytes), "") : part;
}

static void pack_members(matrix *m, const nd_interleave_group *group, int64_t size) {
    nd_emitter *e = m->e;
    for (unsigned i = 0; i < group->count; i++) {
        nd_vector value = nd_vector_of(e, LLVMGetOperand(group->members[i], ND_ACCESS_VALUE));
        nd_vector *column = &m->column[i * size / m->op.size];
        ND_EACH_PART (p, e) {
            LLVMValueRef piece = shift_part(e, LLVMShl, cast_part(e, value.part[p], m->op.type), i * size % m->op.size);
            column->part[p] = column->part[p] ? LLVMBuildOr(e->b, column->part[p], piece, "") : piece;
        }
    }
}

static void unpack_members(const matrix *m, const nd_interleave_group *group, int64_t size) {
    nd_emitter *e = m->e;
    for (unsigned i = 0; i < group->count; i++) {
        if (!group->members[i])
            continue;
        nd_vector value = m->column[i * size / m->op.size];
        ND_EACH_PART (p, e)
            value.part[p] = cast_part(e, shift_part(e, LLVMLShr, value.part[p], i * size % m->op.size),
                                      LLVMTypeOf(group->members[i]));
        nd_define(e, group->members[i])->vector = value;
    }
}

// Moves one member through the runtime. A later load's own offset is not computed yet, so it goes by the leader's.
static nd_vector move_alone(nd_emitter *e, const nd_memory_op *leader, const nd_interleave_group *group,
                            unsigned index) {
    nd_memory_op op = nd_describe_access(e, group->members[index]);
    if (op.value)
        return nd_move_in_runtime(e, &op);
    op.offset = op.displacement = leader->offset;
    op.before = leader->before - index * op.size;
    return nd_move_in_runtime(e, &op);
}

// Builds the slow path, if there is one, which moves the members one at a time.
static void move_apart(nd_emitter *e, nd_fork_point *fork, const nd_memory_op *leader,
                       const nd_interleave_group *group) {
    nd_vector slow[ND_MOST_INTERLEAVED];
    if (!nd_else(e, fork))
        return;
    for (unsigned i = 0; i < group->count; i++)
        if (group->members[i])
            slow[i] = move_alone(e, leader, group, i);
    LLVMBasicBlockRef slow_end = LLVMGetInsertBlock(e->b);
    nd_merge(e, fork, (nd_vector){0}, (nd_vector){0});
    for (unsigned i = 0; i < group->count && !leader->value; i++)
        ND_EACH_PART (p, e)
            if (group->members[i]) {
                LLVMValueRef *part = &nd_define(e, group->members[i])->vector.part[p];
                *part = nd_build_phi(e->c, *part, fork->fast_end, slow[i].part[p], slow_end);
            }
}

void nd_move_interleaved(nd_emitter *e, nd_memory_op op, const nd_interleave_group *group) {
    int64_t size = op.size, bytes = size * group->count;
    op.is_proven = group->is_proven;
    op.before = size * group->leader;
    op.extra = bytes - size;
    matrix *m = ND_NEW(&e->c->arena, matrix, 1);
    m->e = e;
    m->op = op;
    if (size < WORD_BYTES && bytes % WORD_BYTES == 0) {
        m->op.type = e->c->i32;
        m->op.size = WORD_BYTES;
    }
    m->columns = (unsigned)(bytes / m->op.size);
    const nd_shape *shape = nd_shape_of(e->shapes, op.offset);
    LLVMValueRef is_fast;
    // Idle lanes may well be out of range, and only a gather can leave them out.
    bool minds_idle_lanes = e->mask && op.access.space == ND_SPACE_GLOBAL && !group->can_restart;
    if (shape->kind == ND_AFFINE && !shape->often_fails && !minds_idle_lanes) {
        is_fast = nd_both(e, nd_holds(e, op.offset), nd_all_in_range(e, &op));
        m->offsets = shape->offsets;
        m->start = nd_build_offset(e->c, nd_uniform_address(e, &op), nd_i64(e->c, -op.before));
    } else {
        m->addressing = nd_address_lanes(e, &op);
        is_fast = m->addressing.all_in_range;
    }
    bool writes_back = op.value && e->mask && m->offsets && nd_can_write_back(e, &op, m->offsets, bytes) &&
                       nd_try_rewrite(e->c, ND_BLEND_STORES);
    if (group->can_restart) {
        nd_assume(e, is_fast);
        is_fast = NULL;
    }
    nd_fork_point fork = nd_fork(e, is_fast, ND_RARELY_SLOW);
    if (op.value)
        pack_members(m, group, size);
    if (writes_back)
        keep_idle_rows(m);
    else if (op.value && e->mask)
        m->storing = nd_mask_bits(e, e->mask);
    move_matrix(m);
    if (!op.value)
        unpack_members(m, group, size);
    move_apart(e, &fork, &op, group);
}

bool nd_runs_down_the_tile(const nd_emitter *e, const nd_memory_op *op, const int64_t *offsets) {
    const nd_tile *tile = &e->shapes->tile;
    bool runs_down = tile->rows > 1 && tile->rows <= ND_MOST_INTERLEAVED && tile->columns >= e->part_lanes &&
                     op->size >= WORD_BYTES && llabs(offsets[1]) >= tile->rows * op->size;
    for (unsigned lane = tile->columns; lane < e->lanes && runs_down; lane++)
        runs_down = offsets[lane] == offsets[lane - tile->columns] + op->size;
    return runs_down;
}

// The tile's rows play the part of an interleave group's members.
nd_vector nd_move_transposed(nd_emitter *e, const nd_memory_op *op, nd_vector value, LLVMValueRef start,
                             const int64_t *offsets) {
    unsigned rows = e->shapes->tile.rows, across = e->parts / rows;
    unsigned side = ND_MIN((unsigned)(BLOCK_BYTES / op->size), e->part_lanes);
    matrix *m = ND_NEW(&e->c->arena, matrix, 1);
    *m = (matrix){e, *op, rows, start, .offsets = offsets};
    ND_EACH_PART (p, e)
        m->column[p / across].part[p % across] = value.part[p];
    for (unsigned p = 0; p < across; p++)
        for (unsigned first = 0; first < rows; first += side)
            move_block(m, p, first, ND_MIN(side, rows - first), side);
    ND_EACH_PART (p, e)
        value.part[p] = m->column[p / across].part[p % across];
    return value;
}
