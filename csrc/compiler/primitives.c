#include "compiler/primitives.h"

#include <llvm-c/DebugInfo.h>

#include <string.h>

_Static_assert(sizeof(nd_access) == sizeof(int64_t), "an access is described by one operand");

LLVMValueRef nd_build_query(nd_compilation *c, size_t query) {
    uint64_t value;
    if (nd_fixed_slot(c, query, &value))
        return nd_i64(c, (int64_t)value);
    return nd_build_call(c, "__nd_query", ND_SPECULATABLE, c->i64, ND_ARGUMENTS(nd_i32(c, (int64_t)query)));
}

int64_t nd_query_of(LLVMValueRef value) {
    int64_t query;
    return nd_calls(value, "__nd_query") && nd_is_constant(LLVMGetOperand(value, 0), &query) ? query : -1;
}

bool nd_fixed_slot(const nd_compilation *c, size_t slot, uint64_t *value) {
    if (!c->request || slot >= c->kernel->slot_count || !c->request->fixed[slot])
        return false;
    *value = c->request->slots[slot];
    return true;
}

uint64_t nd_fixed_local_size(const nd_compilation *c, unsigned dimension) {
    uint64_t uneven, size;
    bool known = nd_fixed_slot(c, ND_QUERY_ENQUEUED_LOCAL_SIZE + dimension, &size) &&
                 (size == 1 || (nd_fixed_slot(c, ND_SLOT_UNEVEN, &uneven) && !uneven));
    return known ? size : 0;
}

bool nd_is_past_the_draft(nd_compilation *c) {
    c->code->is_draft |= !c->request->choice;
    return c->request->choice;
}

bool nd_has_fixed_groups(const nd_compilation *c) {
    return nd_fixed_local_size(c, 0) && nd_fixed_local_size(c, 1) && nd_fixed_local_size(c, 2);
}

LLVMValueRef nd_pack_access(nd_compilation *c, nd_access access) {
    int64_t packed;
    memcpy(&packed, &access, sizeof packed);
    return nd_i64(c, packed);
}

LLVMValueRef nd_build_access(nd_compilation *c, nd_access access, LLVMTypeRef type, const LLVMValueRef *operands) {
    unsigned count = access.operation == ND_LOAD               ? ND_ACCESS_VALUE
                     : access.operation == ND_COMPARE_EXCHANGE ? ND_ACCESS_OPERANDS
                                                               : ND_ACCESS_EXPECTED;
    LLVMValueRef arguments[ND_ACCESS_OPERANDS] = {nd_pack_access(c, access)};
    for (unsigned i = 1; i < count; i++)
        arguments[i] = operands[i - 1];
    bool only_reads = access.operation == ND_LOAD && !access.is_atomic && !access.is_volatile;
    return nd_build_call(c, only_reads ? "__nd_access_read" : "__nd_access", only_reads ? ND_READS : ND_WRITES,
                         access.operation == ND_STORE ? c->nothing : type, arguments, count);
}

bool nd_is_access(LLVMValueRef instruction, nd_access *access) {
    int64_t packed;
    if (!nd_calls(instruction, "__nd_access") || !nd_is_constant(LLVMGetOperand(instruction, ND_ACCESS_KIND), &packed))
        return false;
    memcpy(access, &packed, sizeof packed);
    return true;
}

LLVMTypeRef nd_access_type(LLVMValueRef instruction) {
    bool stores = nd_is_kind(instruction, LLVMVoidTypeKind);
    return LLVMTypeOf(stores ? LLVMGetOperand(instruction, ND_ACCESS_VALUE) : instruction);
}

// Hoisting and merging drop an instruction's line, but what uses it is rarely far away.
static LLVMValueRef find_line(LLVMValueRef instruction) {
    for (int step = 0; step < 8 && !LLVMGetDebugLocLine(instruction) && LLVMGetFirstUse(instruction); step++)
        instruction = LLVMGetUser(LLVMGetFirstUse(instruction));
    while (!LLVMGetDebugLocLine(instruction) && LLVMGetPreviousInstruction(instruction))
        instruction = LLVMGetPreviousInstruction(instruction);
    return instruction;
}

uint32_t nd_add_site(nd_compilation *c, LLVMValueRef instruction, nd_site site) {
    nd_code *code = c->code;
    unsigned length = 0;
    instruction = find_line(instruction);
    site.line = LLVMGetDebugLocLine(instruction);
    const char *file = site.line ? LLVMGetDebugLocFilename(instruction, &length) : "";
    const char *previous = code->sites.count ? code->sites.items[code->sites.count - 1].file : "";
    bool same = strlen(previous) == length && !strncmp(previous, file, length);
    site.file = same ? previous : nd_arena_format(&code->arena, "%.*s", (int)length, file);
    return (uint32_t)ND_PUSH(&code->arena, code->sites, site);
}

LLVMValueRef nd_build_hidden_division(nd_compilation *c, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b) {
    return nd_build_call(c, "__nd_divide", ND_PURE, LLVMTypeOf(a), ND_ARGUMENTS(a, b, nd_i32(c, opcode)));
}

LLVMOpcode nd_opcode(LLVMValueRef value) {
    if (nd_calls(value, "__nd_divide"))
        return (LLVMOpcode)LLVMConstIntGetZExtValue(LLVMGetOperand(value, 2));
    return LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : 0;
}

bool nd_is_division(LLVMOpcode opcode) {
    return opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
}

bool nd_is_safe_divisor(LLVMOpcode opcode, LLVMValueRef divisor) {
    int64_t value;
    return nd_is_constant(divisor, &value) && value && (value != -1 || opcode == LLVMUDiv || opcode == LLVMURem);
}

LLVMValueRef nd_build_truncation(nd_compilation *c, LLVMValueRef x, LLVMTypeRef type) {
    if (!LLVMIsAConstant(x))
        return nd_build_call(c, "__nd_truncate", ND_SPECULATABLE, type, &x, 1);
    LLVMValueRef folded = LLVMBuildFPToSI(c->builder, x, type, "");
    return LLVMIsUndef(folded) ? nd_constant(type, (int64_t)(UINT64_C(1) << (nd_bits(type) - 1))) : folded;
}

bool nd_is_min_or_max(LLVMValueRef instruction, LLVMIntPredicate *picks_first) {
    static const struct {
        const char *name;
        LLVMIntPredicate predicate;
    } kinds[] = {
        {"llvm.smin.", LLVMIntSLE}, {"llvm.smax.", LLVMIntSGE}, {"llvm.umin.", LLVMIntULE}, {"llvm.umax.", LLVMIntUGE}};
    for (size_t i = 0; i < ND_COUNT(kinds); i++)
        if (nd_calls(instruction, kinds[i].name)) {
            *picks_first = kinds[i].predicate;
            return true;
        }
    return false;
}

bool nd_is_signed(LLVMIntPredicate predicate) {
    return predicate >= LLVMIntSGT;
}

bool nd_is_barrier(LLVMValueRef instruction) {
    return nd_calls(instruction, "__nd_barrier") || nd_calls(instruction, "__nd_sub_group_barrier") ||
           nd_calls(instruction, "__nd_yield");
}

enum nd_barrier_kind nd_kind_of_barrier(LLVMValueRef barrier) {
    int64_t kind;
    if (!nd_calls(barrier, "__nd_sub_group_barrier"))
        return nd_calls(barrier, "__nd_yield") ? ND_BARRIER_YIELD : ND_BARRIER_GROUP;
    return nd_is_constant(LLVMGetOperand(barrier, 0), &kind) ? (enum nd_barrier_kind)kind : ND_BARRIER_CONVERGED;
}

bool nd_is_cheap(LLVMValueRef value) {
    LLVMIntPredicate predicate;
    return nd_is_kind(value, LLVMIntegerTypeKind) &&
           (LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsAICmpInst(value) ||
            LLVMIsASelectInst(value) || LLVMIsAFreezeInst(value) || nd_is_min_or_max(value, &predicate) ||
            nd_calls(value, "llvm.usub.sat") || nd_calls(value, "__nd_divide") || nd_query_of(value) >= 0);
}
