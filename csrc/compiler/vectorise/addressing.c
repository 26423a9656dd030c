// Builds the addresses and checks of gathers and scatters, in 32-bit lanes where that loses nothing.
#include "compiler/vectorise/memory.h"

#include "compiler/analysis/linear.h"

// This describes an offset as `uniform + index * scale`.
typedef struct {
    LLVMValueRef uniform;
    nd_vector index;
    int64_t scale;
    bool is_signed;
} scaled_index;

static nd_vector cast_lanes(nd_emitter *e, nd_vector vector, LLVMTypeRef scalar, bool is_signed) {
    ND_EACH_PART (p, e)
        vector.part[p] = LLVMBuildIntCast2(e->b, vector.part[p], nd_part_type(e, scalar), is_signed, "");
    return vector;
}

static bool extends_an_index(LLVMValueRef value) {
    LLVMOpcode opcode = nd_opcode(value);
    if (opcode != LLVMSExt && opcode != LLVMZExt)
        return false;
    unsigned bits = nd_bits(LLVMTypeOf(LLVMGetOperand(value, 0)));
    return bits > 1 && bits <= 32;
}

static nd_vector source_index(nd_emitter *e, LLVMValueRef extension) {
    return cast_lanes(e, nd_vector_of(e, LLVMGetOperand(extension, 0)), e->c->i32, nd_opcode(extension) == LLVMSExt);
}

static nd_vector low_half(nd_emitter *e, LLVMValueRef value, int depth) {
    const nd_shape *shape = nd_shape_of(e->shapes, value);
    LLVMOpcode opcode = nd_opcode(value);
    if (shape->kind != ND_VARYING && !shape->is_conditional)
        return nd_spread(e, LLVMBuildTrunc(e->b, nd_base_of(e, value), e->c->i32, ""), shape->offsets);
    if (extends_an_index(value))
        return source_index(e, value);
    if (depth == ND_DEEPEST_EXPRESSION ||
        !(nd_is_sum(value) || opcode == LLVMSub || opcode == LLVMMul || nd_constant_factor(value)))
        return cast_lanes(e, nd_vector_of(e, value), e->c->i32, true);
    nd_vector a = low_half(e, LLVMGetOperand(value, 0), depth + 1),
              b = low_half(e, LLVMGetOperand(value, 1), depth + 1);
    ND_EACH_PART (p, e)
        a.part[p] = LLVMBuildBinOp(e->b, opcode, a.part[p], b.part[p], "");
    return a;
}

nd_vector nd_low_half(nd_emitter *e, LLVMValueRef value) {
    return low_half(e, value, 0);
}

static bool is_uniform_or_index(const void *e, LLVMValueRef value) {
    return nd_is_uniform(e, value) || nd_opcode(value) == LLVMSub ||
           (nd_is_sum(value) && !nd_is_uniform(e, LLVMGetOperand(value, 0)) &&
            !nd_is_uniform(e, LLVMGetOperand(value, 1)));
}

// Gives false unless the lanes differ in one term, which fits 32 bits.
static bool find_index(nd_emitter *e, LLVMValueRef offset, scaled_index *form) {
    nd_linear sum;
    nd_term index = {0};
    if (!nd_linearise(offset, (nd_linear_rules){.is_term = is_uniform_or_index, .context = e}, &sum))
        return false;
    for (nd_term *term = sum.terms; term < sum.terms + sum.count; term++) {
        if (nd_is_uniform(e, term->value)) {
            term->value = nd_base_of(e, term->value);
        } else {
            index = *term;
            term->scale = 0;
        }
    }
    bool fits =
        index.value && nd_range_within(nd_range_at(e->shapes->ranges, index.value, e->block), INT32_MIN, INT32_MAX);
    if (!index.value || index.scale >= 1 << 24 || (!fits && !extends_an_index(index.value)))
        return false;
    form->uniform = nd_build_add(e->c, nd_build_linear(e->c, &sum), form->uniform);
    form->index = low_half(e, index.value, 0);
    form->scale = index.scale;
    form->is_signed =
        fits || nd_opcode(index.value) == LLVMSExt || nd_bits(LLVMTypeOf(LLVMGetOperand(index.value, 0))) < 32;
    return true;
}

static LLVMValueRef clamp(nd_emitter *e, LLVMValueRef value, int64_t low, int64_t high) {
    int64_t number;
    if (nd_is_constant(value, &number))
        return nd_i64(e->c, ND_MAX(low, ND_MIN(number, high)));
    value = nd_build_intrinsic(e->c, "llvm.smin", ND_ARGUMENTS(value, nd_i64(e->c, high)));
    return nd_build_intrinsic(e->c, "llvm.smax", ND_ARGUMENTS(value, nd_i64(e->c, low)));
}

// Builds the least index at which the offset reaches `bytes`, within what the index can hold. Quotients round up.
static LLVMValueRef index_reaching(nd_emitter *e, const scaled_index *form, LLVMValueRef bytes) {
    const int64_t far = INT64_C(1) << 58;
    int64_t least = form->is_signed ? INT32_MIN : 0, bias = ND_ROUND_UP(2 * far, form->scale);
    LLVMValueRef distance = LLVMBuildSub(e->b, clamp(e, bytes, 0, far), clamp(e, form->uniform, -far, far), "");
    LLVMValueRef positive = LLVMBuildAdd(e->b, distance, nd_i64(e->c, bias + form->scale - 1), "");
    LLVMValueRef index = LLVMBuildSub(e->b, LLVMBuildUDiv(e->b, positive, nd_i64(e->c, form->scale), ""),
                                      nd_i64(e->c, bias / form->scale), "");
    return clamp(e, index, least, least + (INT64_C(1) << 32));
}

static LLVMValueRef all_below(nd_emitter *e, nd_vector values, nd_vector ends) {
    ND_EACH_PART (p, e)
        values.part[p] = nd_to_mask(e, LLVMBuildICmp(e->b, LLVMIntUGE, values.part[p], ends.part[p], ""));
    values = nd_where(e, values, true);
    return LLVMBuildNot(e->b, nd_any(e, &values), "");
}

// Counts from the first index in range. Lanes more than 2^31 past it fail the check, and the runtime then finds that
// they are in range after all.
static nd_addressing address_linear(nd_emitter *e, const nd_memory_op *op, scaled_index form, LLVMValueRef base) {
    nd_compilation *c = e->c;
    LLVMValueRef first = index_reaching(e, &form, nd_i64(c, 0)), narrow_first = LLVMBuildTrunc(e->b, first, c->i32, "");
    if (op->is_proven)
        return (nd_addressing){
            nd_build_offset(c, base, form.uniform), form.index, form.scale, form.is_signed, narrow_first, NULL, false};
    LLVMValueRef bound = nd_build_difference_or_zero(c, nd_base_of(e, op->bound), op->extra);
    LLVMValueRef count = LLVMBuildSub(e->b, index_reaching(e, &form, bound), first, "");
    count = LLVMBuildTrunc(e->b, clamp(e, count, 0, INT32_MAX), c->i32, "");
    nd_vector origin = nd_broadcast(e, narrow_first);
    ND_EACH_PART (p, e)
        if (!LLVMIsNull(first))
            form.index.part[p] = LLVMBuildSub(e->b, form.index.part[p], origin.part[p], "");
    LLVMValueRef skipped = LLVMBuildAdd(e->b, form.uniform, LLVMBuildMul(e->b, first, nd_i64(c, form.scale), ""), "");
    return (nd_addressing){nd_build_offset(c, base, skipped),
                           form.index,
                           form.scale,
                           true,
                           nd_i32(c, 0),
                           all_below(e, form.index, nd_broadcast(e, count)),
                           false};
}

nd_vector nd_offsets_before(nd_emitter *e, LLVMValueRef offset, int64_t bytes) {
    nd_vector vector = nd_vector_of(e, offset);
    ND_EACH_PART (p, e)
        if (bytes)
            vector.part[p] = LLVMBuildSub(e->b, vector.part[p], nd_constant(LLVMTypeOf(vector.part[p]), bytes), "");
    return vector;
}

nd_addressing nd_address_lanes(nd_emitter *e, const nd_memory_op *op) {
    nd_compilation *c = e->c;
    nd_addressing result = {.scale = 1, .is_signed = true, .safe_index = nd_i64(c, 0)};
    scaled_index form = {.uniform = nd_i64(c, -op->before)};
    bool has_one_object = nd_is_uniform(e, op->base) && nd_is_uniform(e, op->bound);
    LLVMValueRef base = has_one_object ? LLVMBuildIntToPtr(e->b, nd_base_of(e, op->base), c->pointer, "") : NULL;
    if (has_one_object && find_index(e, op->offset, &form)) {
        result = address_linear(e, op, form, base);
        result.counts_elements = LLVMIsNull(form.uniform) && form.scale == op->size;
    } else {
        result.start = base;
        result.index = nd_offsets_before(e, op->displacement, op->before);
        if (!op->is_proven)
            result.all_in_range = all_below(
                e, nd_offsets_before(e, op->offset, op->before),
                has_one_object ? nd_broadcast(e, nd_build_difference_or_zero(c, nd_base_of(e, op->bound), op->extra))
                               : nd_vector_of(e, op->bound));
    }
    // Only private memory has a displacement of its own, and that is smaller than 2 GB.
    if (has_one_object && op->displacement != op->offset)
        return (nd_addressing){base, low_half(e, op->displacement, 0), 1, true, nd_i32(c, 0), result.all_in_range,
                               false};
    if (!has_one_object) {
        nd_vector bases = nd_vector_of(e, op->base);
        ND_EACH_PART (p, e)
            result.index.part[p] = LLVMBuildAdd(e->b, bases.part[p], result.index.part[p], "");
        result.safe_index = nd_build_reinterpret(c, e->frame->worker, c->i64);
    }
    return result;
}

LLVMValueRef nd_address_at(nd_emitter *e, const nd_addressing *addressing, LLVMValueRef index) {
    nd_compilation *c = e->c;
    bool is_vector = nd_is_kind(index, LLVMVectorTypeKind);
    if (!addressing->start)
        return LLVMBuildIntToPtr(e->b, index, is_vector ? nd_part_type(e, c->pointer) : c->pointer, "");
    if (!addressing->is_signed)
        index = LLVMBuildZExt(e->b, index, is_vector ? nd_part_type(e, c->i64) : c->i64, "");
    return LLVMBuildGEP2(e->b, LLVMArrayType2(c->i8, (uint64_t)addressing->scale), addressing->start, &index, 1, "");
}

// An index that cannot be negative needs no extension.
LLVMValueRef nd_address_in_lane(nd_emitter *e, const nd_addressing *addressing, unsigned lane) {
    LLVMValueRef index = nd_lane(e, &addressing->index, lane);
    if (addressing->start && addressing->safe_index && LLVMIsNull(addressing->safe_index))
        index = LLVMBuildZExt(e->b, index, e->c->i64, "");
    return nd_address_at(e, addressing, index);
}
