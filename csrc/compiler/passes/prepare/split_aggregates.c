// Replaces each struct or array that is held in a value by its scalars.
//
//     found = c ? cmpxchg(p, 0, 1) : cmpxchg(q, 0, 1);    // a phi of pairs (old value, success)
//
// becomes one phi for the old value and one for the success. Afterwards only the instructions that make a pair have
// one, and their only users are extractions. Loads and stores of aggregates must have been split before.
#include "compiler/passes/passes.h"

#include "compiler/llvm/rewrite.h"

typedef struct {
    nd_compilation *c;
    nd_map scalars; // This maps each aggregate to an array of its scalars, in the order of its members.
} splitter;

static bool is_aggregate(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

static size_t count_scalars(LLVMTypeRef type);

static size_t scalars_before(LLVMTypeRef type, unsigned member) {
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        return member * count_scalars(LLVMGetElementType(type));
    size_t count = 0;
    while (member--)
        count += count_scalars(nd_member_type(type, member));
    return count;
}

static size_t count_scalars(LLVMTypeRef type) {
    return is_aggregate(type) ? scalars_before(type, nd_member_count(type)) : 1;
}

// Gives the index of the first scalar of the member that an insertion or an extraction names.
static size_t first_scalar(LLVMValueRef instruction) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
    size_t first = 0;
    for (unsigned i = 0; i < LLVMGetNumIndices(instruction); i++) {
        first += scalars_before(type, LLVMGetIndices(instruction)[i]);
        type = nd_member_type(type, LLVMGetIndices(instruction)[i]);
    }
    return first;
}

// Writes the value's scalars to `to`, and returns their end. On a constant, this builds nothing.
static LLVMValueRef *extract_all(nd_compilation *c, LLVMValueRef value, LLVMValueRef *to) {
    if (!is_aggregate(LLVMTypeOf(value))) {
        *to = LLVMIsUndef(value) ? nd_any_value(LLVMTypeOf(value)) : value;
        return to + 1;
    }
    for (unsigned i = 0; i < nd_member_count(LLVMTypeOf(value)); i++)
        to = extract_all(c, LLVMBuildExtractValue(c->builder, value, i, ""), to);
    return to;
}

static LLVMValueRef *new_scalars(nd_compilation *c, LLVMValueRef value) {
    LLVMValueRef *scalars = ND_NEW(&c->arena, LLVMValueRef, count_scalars(LLVMTypeOf(value)) + 1);
    extract_all(c, value, scalars);
    return scalars;
}

static LLVMValueRef *scalars_of(splitter *s, LLVMValueRef value) {
    LLVMValueRef *scalars = nd_map_get(&s->scalars, value);
    return scalars ? scalars : new_scalars(s->c, value);
}

// Gives false if the instruction stays, because it does more than move values.
static bool split(splitter *s, LLVMValueRef instruction) {
    nd_compilation *c = s->c;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool moves = opcode == LLVMPHI || opcode == LLVMSelect || opcode == LLVMFreeze || opcode == LLVMInsertValue ||
                 opcode == LLVMExtractValue;
    (moves ? nd_insert_before : nd_insert_after)(c, instruction);
    LLVMValueRef *scalars = new_scalars(c, moves ? LLVMGetPoison(LLVMTypeOf(instruction)) : instruction);
    nd_map_put(&s->scalars, instruction, scalars);
    LLVMValueRef *operands[3] = {0};
    for (unsigned i = 0; moves && opcode != LLVMPHI && i < nd_operand_count(instruction); i++)
        operands[i] = scalars_of(s, LLVMGetOperand(instruction, i));
    size_t first = opcode == LLVMInsertValue || opcode == LLVMExtractValue ? first_scalar(instruction) : 0;
    size_t inserted = opcode == LLVMInsertValue ? count_scalars(LLVMTypeOf(LLVMGetOperand(instruction, 1))) : 0;
    for (size_t i = 0; moves && scalars[i]; i++)
        scalars[i] = opcode == LLVMPHI ? LLVMBuildPhi(c->builder, LLVMTypeOf(scalars[i]), "")
                     : opcode == LLVMSelect
                         ? LLVMBuildSelect(c->builder, *operands[0], operands[1][i], operands[2][i], "")
                     : opcode == LLVMFreeze       ? LLVMBuildFreeze(c->builder, operands[0][i], "")
                     : opcode == LLVMExtractValue ? operands[0][first + i]
                     : i - first < inserted       ? operands[1][i - first]
                                                  : operands[0][i];
    if (!is_aggregate(LLVMTypeOf(instruction)))
        LLVMReplaceAllUsesWith(instruction, *scalars);
    return moves;
}

static void complete_phi(splitter *s, LLVMValueRef phi) {
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
        LLVMValueRef *incoming = scalars_of(s, LLVMGetIncomingValue(phi, edge)), *phis = scalars_of(s, phi);
        for (size_t i = 0; phis[i]; i++)
            LLVMAddIncoming(phis[i], &incoming[i], (LLVMBasicBlockRef[]){LLVMGetIncomingBlock(phi, edge)}, 1);
    }
}

void nd_split_aggregates(nd_compilation *c) {
    splitter s = {c, {.arena = &c->arena}};
    nd_values obsolete = {0};
    nd_llvm_remove_unreachable_blocks(c->function);
    LLVMBasicBlockRef *blocks = ND_NEW(&c->arena, LLVMBasicBlockRef, LLVMCountBasicBlocks(c->function));
    size_t count = nd_llvm_reverse_post_order(c->function, blocks);
    for (size_t i = 0; i < count; i++)
        ND_EACH_INSTRUCTION (instruction, blocks[i])
            if ((is_aggregate(LLVMTypeOf(instruction)) || LLVMIsAExtractValueInst(instruction)) &&
                split(&s, instruction))
                ND_PUSH(&c->arena, obsolete, instruction);
    ND_EACH (old, obsolete)
        if (LLVMIsAPHINode(*old))
            complete_phi(&s, *old);
    ND_EACH (old, obsolete)
        nd_replace(*old, LLVMGetPoison(LLVMTypeOf(*old)));
}
