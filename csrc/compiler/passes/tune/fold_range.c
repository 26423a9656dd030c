// Runs a one-dimensional range as rows, if the kernel finds its row and column by dividing its id.
//
//     int i = get_global_id(0);               int row = get_global_id(1), column = get_global_id(0);
//     int row = i / n, column = i % n;   =>   int i = row * n + column;
//
// No tile then straddles two rows, and tiles of several rows can share loads. The same work-items run, since those past
// the end of the last row return at once, and a flat kernel cannot tell in what order. The result is
// `code->row_length`, from which nd_fixed_slot and the device take the new shape of the range.
#include "compiler/passes/passes.h"

#include "compiler/analysis/slots.h"
#include "compiler/llvm/rewrite.h"

enum { SHORTEST_ROW = 16, SHORTEST_ROW_IN_LOOPS = 4, FEWEST_ROWS = 4 };

// A split is a quotient or remainder of the global id.
typedef struct {
    LLVMValueRef instruction;
    uint64_t divisor;
    bool is_remainder;
} split;

typedef ND_LIST(split) splits;

static bool is_the_id(LLVMValueRef value, uint64_t size) {
    while (LLVMIsATruncInst(value) || LLVMIsAZExtInst(value) || LLVMIsASExtInst(value) || LLVMIsAFreezeInst(value)) {
        if (nd_bits(LLVMTypeOf(value)) < 64 && size > UINT64_C(1) << (nd_bits(LLVMTypeOf(value)) - 1))
            return false;
        value = LLVMGetOperand(value, 0);
    }
    return nd_query_of(value) == ND_QUERY_GLOBAL_ID;
}

static splits find_splits(nd_compilation *c, uint64_t size) {
    splits found = {0};
    ND_EACH_INSTRUCTION_OF (instruction, c->function) {
        LLVMOpcode opcode = nd_opcode(instruction);
        int64_t number;
        if (!LLVMIsABinaryOperator(instruction) || !nd_is_constant(LLVMGetOperand(instruction, 1), &number) ||
            number <= 0 || number > INT32_MAX || !is_the_id(LLVMGetOperand(instruction, 0), size))
            continue;
        if (nd_is_division(opcode))
            ND_PUSH(&c->arena, found, (split){instruction, (uint64_t)number, opcode == LLVMURem || opcode == LLVMSRem});
        else if (opcode == LLVMLShr && number < 31)
            ND_PUSH(&c->arena, found, (split){instruction, UINT64_C(1) << number, false});
        else if (opcode == LLVMAnd && !(number & (number + 1)))
            ND_PUSH(&c->arena, found, (split){instruction, (uint64_t)number + 1, true});
    }
    return found;
}

// Gives the least divisor that is worth a row, or 0 if there is none. Tiles fit rows of a power of two anyway, so those
// gain only from sharing loads between rows.
static uint64_t choose_row_length(const nd_compilation *c, splits found, uint64_t size) {
    uint64_t least = 0;
    ND_EACH (each, found) {
        uint64_t n = each->divisor;
        bool pays = c->kernel->has_loops ? n >= SHORTEST_ROW_IN_LOOPS : n >= SHORTEST_ROW && n & (n - 1);
        least = pays && n <= size / FEWEST_ROWS && (!least || n < least) ? n : least;
    }
    return least;
}

// The last row may be short.
static void guard_last_row(nd_compilation *c, LLVMValueRef id, uint64_t size) {
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(c->function);
    nd_insert_after(c, id);
    LLVMValueRef exists = LLVMBuildICmp(c->builder, LLVMIntULT, id, nd_i64(c, (int64_t)size), "");
    LLVMBasicBlockRef beyond = nd_new_block(c, "beyond"), rest = nd_llvm_split_block(LLVMGetNextInstruction(exists));
    nd_replace(LLVMGetBasicBlockTerminator(entry), NULL);
    LLVMPositionBuilderAtEnd(c->builder, entry);
    LLVMBuildCondBr(c->builder, exists, rest, beyond);
    LLVMPositionBuilderAtEnd(c->builder, beyond);
    LLVMBuildRetVoid(c->builder);
}

static void rewrite_ids(nd_compilation *c, splits found, uint64_t length, uint64_t size) {
    LLVMBuilderRef b = c->builder;
    nd_values old_ids = {0};
    ND_EACH_INSTRUCTION_OF (instruction, c->function)
        if (nd_query_of(instruction) == ND_QUERY_GLOBAL_ID)
            ND_PUSH(&c->arena, old_ids, instruction);
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(c->function));
    while (LLVMIsAAllocaInst(first) || nd_is(first, ND_OP_GUARD))
        first = LLVMGetNextInstruction(first);
    nd_insert_before(c, first);
    LLVMValueRef column = nd_build_query(c, ND_QUERY_GLOBAL_ID), row = nd_build_query(c, ND_QUERY_GLOBAL_ID + 1);
    LLVMValueRef n = nd_i64(c, (int64_t)length), id = LLVMBuildAdd(b, LLVMBuildMul(b, row, n, ""), column, "");
    ND_EACH (each, found) {
        if (each->divisor % length)
            continue;
        nd_insert_before(c, each->instruction);
        LLVMValueRef rows = nd_i64(c, (int64_t)(each->divisor / length));
        LLVMValueRef result = LLVMBuildBinOp(b, each->is_remainder ? LLVMURem : LLVMUDiv, row, rows, "");
        if (each->is_remainder)
            result = LLVMBuildAdd(b, LLVMBuildMul(b, result, n, ""), column, "");
        nd_replace(each->instruction, LLVMBuildTrunc(b, result, LLVMTypeOf(each->instruction), ""));
    }
    ND_EACH (old, old_ids)
        nd_replace(*old, id);
    if (size % length)
        guard_last_row(c, id, size);
}

void nd_fold_range(nd_compilation *c) {
    uint64_t size = 0, offset = 0;
    for (size_t d = 3; d-- > 0;)
        if (!nd_fixed_slot(c, ND_QUERY_GLOBAL_SIZE + d, &size) || (d && size != 1) ||
            !nd_fixed_slot(c, ND_QUERY_GLOBAL_OFFSET + d, &offset) || offset)
            return;
    if (size > INT32_MAX || !nd_variant_is_flat(c))
        return;
    splits found = find_splits(c, size);
    uint64_t length = choose_row_length(c, found, size);
    if (!length || !nd_try_rewrite(c, ND_FOLD_RANGE))
        return;
    rewrite_ids(c, found, length, size);
    c->code->row_length = length;
}
