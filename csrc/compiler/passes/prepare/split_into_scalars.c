// Makes every load, store, copy and bit cast one of numbers that a register holds.
//
//     float2 v = *p;       =>    float2 v = {((float *)p)[0], ((float *)p)[1]};
//     memcpy(&n, p, 3);    =>    n = *(ushort *)p | p[2] << 16;
//
// It is work-items that fill the lanes, so a kernel's own vectors must go, and LLVM's scalariser takes all but these.
// The pieces touch exactly the bytes that the whole did, and each gets its own bounds check.
#include "compiler/passes/passes.h"

#include "compiler/llvm/rewrite.h"

#include <llvm-c/Target.h>

enum { MOST_UNROLLED_MOVES = 64 };

static bool is_composite(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMVectorTypeKind || kind == LLVMArrayTypeKind || kind == LLVMStructTypeKind;
}

static bool takes_several_moves(LLVMTypeRef type) {
    unsigned bits = nd_bits(type);
    return is_composite(type) || bits < 8 || bits > 64 || bits & (bits - 1);
}

static size_t member_offset(nd_compilation *c, LLVMTypeRef type, unsigned index) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind
               ? LLVMOffsetOfElement(LLVMGetModuleDataLayout(c->module), type, index)
               : index * nd_size_of(c, LLVMGetElementType(type));
}

static LLVMValueRef move_members(nd_compilation *c, LLVMValueRef access, LLVMTypeRef type, size_t offset,
                                 LLVMValueRef value);

// Moves exactly the bytes that hold the integer, in the widest pieces that the processor has.
static LLVMValueRef move_pieces(nd_compilation *c, LLVMValueRef access, LLVMTypeRef type, size_t offset,
                                LLVMValueRef value) {
    LLVMBuilderRef b = c->builder;
    LLVMValueRef whole = NULL;
    for (unsigned at = 0, end = ND_ROUND_UP(nd_bits(type), 8), bits = 64; at < end; at += bits) {
        while (at + bits > end)
            bits /= 2;
        LLVMTypeRef piece = LLVMIntTypeInContext(c->context, bits);
        LLVMValueRef shift = nd_constant(type, at);
        if (value) {
            move_members(c, access, piece, offset + at / 8,
                         nd_build_reinterpret(c, LLVMBuildLShr(b, value, shift, ""), piece));
            continue;
        }
        LLVMValueRef loaded = nd_build_reinterpret(c, move_members(c, access, piece, offset + at / 8, NULL), type);
        whole = at ? LLVMBuildOr(b, whole, LLVMBuildShl(b, loaded, shift, ""), "") : loaded;
    }
    return whole;
}

// Loads the part of `access` at `offset`, or stores `value` there.
static LLVMValueRef move_members(nd_compilation *c, LLVMValueRef access, LLVMTypeRef type, size_t offset,
                                 LLVMValueRef value) {
    LLVMBuilderRef b = c->builder;
    if (!takes_several_moves(type)) {
        LLVMValueRef pointer = LLVMGetOperand(access, nd_pointer_operand(access));
        pointer = nd_build_offset(c, pointer, nd_i64(c, (int64_t)offset));
        LLVMValueRef move = value ? LLVMBuildStore(b, value, pointer) : LLVMBuildLoad2(b, type, pointer, "");
        size_t multiples = offset | LLVMGetAlignment(access);
        LLVMSetAlignment(move, (unsigned)(multiples & -multiples));
        LLVMSetVolatile(move, LLVMGetVolatile(access));
        return move;
    }
    if (!is_composite(type))
        return move_pieces(c, access, type, offset, value);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    LLVMValueRef whole = LLVMConstNull(type);
    for (unsigned i = 0; i < nd_member_count(type); i++) {
        size_t at = offset + member_offset(c, type, i);
        LLVMTypeRef part = nd_member_type(type, i);
        if (value)
            move_members(c, access, part, at,
                         is_vector ? LLVMBuildExtractElement(b, value, nd_i32(c, i), "")
                                   : LLVMBuildExtractValue(b, value, i, ""));
        else if (is_vector)
            whole = LLVMBuildInsertElement(b, whole, move_members(c, access, part, at, NULL), nd_i32(c, i), "");
        else
            whole = LLVMBuildInsertValue(b, whole, move_members(c, access, part, at, NULL), i, "");
    }
    return whole;
}

static LLVMValueRef element_of(nd_compilation *c, LLVMValueRef value, unsigned index) {
    return nd_is_kind(value, LLVMVectorTypeKind) ? LLVMBuildExtractElement(c->builder, value, nd_i32(c, index), "")
                                                 : value;
}

// Builds the bits of `value` from `first` on, as a scalar of this type.
static LLVMValueRef extract_bits(nd_compilation *c, LLVMValueRef value, unsigned first, LLVMTypeRef type) {
    LLVMBuilderRef b = c->builder;
    unsigned from = nd_bits(LLVMTypeOf(value)), to = nd_bits(type);
    LLVMTypeRef wide = LLVMIntTypeInContext(c->context, ND_MAX(from, to));
    LLVMValueRef bits = nd_build_reinterpret(c, element_of(c, value, first / from), wide);
    bits = LLVMBuildLShr(b, bits, nd_constant(wide, first % from), "");
    for (unsigned at = from; at < to; at += from) {
        LLVMValueRef piece = nd_build_reinterpret(c, element_of(c, value, (first + at) / from), wide);
        bits = LLVMBuildOr(b, bits, LLVMBuildShl(b, piece, nd_constant(wide, at), ""), "");
    }
    return nd_build_reinterpret(c, bits, type);
}

static void split_bit_cast(nd_compilation *c, LLVMValueRef cast) {
    LLVMValueRef source = LLVMGetOperand(cast, 0);
    LLVMTypeRef type = LLVMTypeOf(cast);
    if (!is_composite(type)) {
        if (is_composite(LLVMTypeOf(source)))
            nd_replace(cast, extract_bits(c, source, 0, type));
        return;
    }
    LLVMValueRef vector = LLVMConstNull(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef element = extract_bits(c, source, i * nd_bits(type), LLVMGetElementType(type));
        vector = LLVMBuildInsertElement(c->builder, vector, element, nd_i32(c, i), "");
    }
    nd_replace(cast, vector);
}

static unsigned alignment_of_argument(LLVMValueRef call, unsigned argument) {
    unsigned kind = LLVMGetEnumAttributeKindForName("align", sizeof "align" - 1);
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, argument + 1, kind);
    return attribute ? (unsigned)LLVMGetEnumAttributeValue(attribute) : 1;
}

// Guesses the size of the members, so that an array's copy and its other accesses agree.
static unsigned move_size(LLVMValueRef call) {
    unsigned size = alignment_of_argument(call, 0);
    int64_t length;
    if (!LLVMIsAMemSetInst(call))
        size = ND_MIN(size, alignment_of_argument(call, 1));
    size = size > 8 ? 4 : size;
    return nd_is_constant(LLVMGetOperand(call, 2), &length) && length % size == 0 ? size : 1;
}

static void move_once(nd_compilation *c, LLVMValueRef call, unsigned size, LLVMValueRef offset) {
    LLVMTypeRef type = LLVMIntTypeInContext(c->context, 8 * size);
    LLVMValueRef value = LLVMGetOperand(call, 1);
    if (LLVMIsAMemSetInst(call)) {
        value = nd_build_reinterpret(c, value, type);
        value = LLVMBuildMul(c->builder, value, nd_constant(type, 0x0101010101010101), "");
    } else {
        value = LLVMBuildLoad2(c->builder, type, nd_build_offset(c, value, offset), "");
        LLVMSetAlignment(value, size);
    }
    LLVMSetAlignment(LLVMBuildStore(c->builder, value, nd_build_offset(c, LLVMGetOperand(call, 0), offset)), size);
}

static void split_copy(nd_compilation *c, LLVMValueRef call) {
    LLVMBuilderRef b = c->builder;
    unsigned size = move_size(call);
    int64_t length;
    nd_insert_before(c, call);
    bool may_overlap = LLVMIsAMemMoveInst(call);
    if (!may_overlap && nd_is_constant(LLVMGetOperand(call, 2), &length) &&
        length <= (int64_t)size * MOST_UNROLLED_MOVES) {
        for (int64_t at = 0; at < length; at += size)
            move_once(c, call, size, nd_i64(c, at));
        nd_replace(call, NULL);
        return;
    }
    LLVMValueRef end = nd_build_reinterpret(c, LLVMGetOperand(call, 2), c->i64);
    LLVMBasicBlockRef before = LLVMGetInstructionParent(call), after = nd_llvm_split_block(call);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
    LLVMPositionBuilderAtEnd(b, before);
    LLVMBasicBlockRef loop = nd_new_block(c, "copy");
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, end, ""), after, loop);
    LLVMPositionBuilderAtEnd(b, loop);
    LLVMValueRef at = LLVMBuildPhi(b, c->i64, ""), next = LLVMBuildAdd(b, at, nd_i64(c, size), "");
    LLVMAddIncoming(at, (LLVMValueRef[]){nd_i64(c, 0), next}, (LLVMBasicBlockRef[]){before, loop}, 2);
    if (may_overlap) {
        LLVMValueRef to = nd_build_reinterpret(c, LLVMGetOperand(call, 0), c->i64);
        LLVMValueRef from = nd_build_reinterpret(c, LLVMGetOperand(call, 1), c->i64);
        at = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntUGT, to, from, ""), LLVMBuildSub(b, end, next, ""), at, "");
    }
    move_once(c, call, size, at);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, next, end, ""), loop, after);
    nd_replace(call, NULL);
}

void nd_split_into_scalars(nd_compilation *c) {
    nd_values copies = {0};
    nd_llvm_fold_constant_operands(c->function);
    ND_EACH_INSTRUCTION_OF (instruction, c->function) {
        nd_insert_before(c, instruction);
        if (LLVMIsAMemIntrinsic(instruction)) {
            ND_PUSH(&c->arena, copies, instruction);
        } else if (LLVMIsABitCastInst(instruction)) {
            split_bit_cast(c, instruction);
        } else if (LLVMIsALoadInst(instruction) && takes_several_moves(LLVMTypeOf(instruction))) {
            nd_replace(instruction, move_members(c, instruction, LLVMTypeOf(instruction), 0, NULL));
        } else if (LLVMIsAStoreInst(instruction) && takes_several_moves(LLVMTypeOf(LLVMGetOperand(instruction, 0)))) {
            LLVMValueRef value = LLVMGetOperand(instruction, 0);
            move_members(c, instruction, LLVMTypeOf(value), 0, value);
            nd_replace(instruction, NULL);
        }
    }
    ND_EACH (copy, copies)
        split_copy(c, *copy);
}
