#include "compiler/ir/operations.h"

#include <llvm-c/DebugInfo.h>

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(nd_access) == sizeof(int64_t), "an access is described by one operand");

#define DESCRIBE(id, function, effects, first, last)                                                                   \
    [ND_OP_##id] = {function, sizeof(function) - 1, effects, first, last},
static const struct {
    const char *function;
    size_t length;
    nd_effects effects;
    nd_stage first, last;
} operations[] = {ND_OPERATIONS(DESCRIBE)};

// The operations on images are overloaded in OpenCL C, so their names are mangled.
static const char *called_name(LLVMValueRef value, size_t *length) {
    const char *name = LLVMIsAFunction(value) ? nd_name_of(value) : nd_callee(value);
    char *end;
    if (name[0] != '_' || name[1] != 'Z') {
        *length = name[0] == '_' ? strcspn(name, ".") : 0;
        return name;
    }
    *length = strtoul(name + 2, &end, 10);
    *length = strnlen(end, *length);
    return end;
}

static bool matches(const char *name, size_t length, nd_operation operation) {
    size_t wanted = operations[operation].length;
    return (length == wanted || (length > wanted && operation == ND_OP_SLEEF)) &&
           !memcmp(name, operations[operation].function, wanted);
}

nd_operation nd_operation_of(LLVMValueRef value) {
    size_t length;
    const char *name = called_name(value, &length);
    for (nd_operation operation = 1; length && operation < ND_COUNT(operations); operation++)
        if (matches(name, length, operation))
            return operation;
    return ND_NO_OPERATION;
}

bool nd_is(LLVMValueRef value, nd_operation operation) {
    size_t length;
    const char *name = called_name(value, &length);
    return matches(name, length, operation);
}

bool nd_may_appear(nd_operation operation, nd_stage stage) {
    return stage >= operations[operation].first && stage <= operations[operation].last;
}

LLVMValueRef nd_build_operation(nd_compilation *c, nd_operation operation, LLVMTypeRef result, LLVMValueRef *arguments,
                                unsigned count) {
    return nd_build_call(c, operations[operation].function, operations[operation].effects, result, arguments, count);
}

LLVMValueRef nd_build_query(nd_compilation *c, size_t query) {
    uint64_t value;
    if (nd_fixed_slot(c, query, &value))
        return nd_i64(c, (int64_t)value);
    return nd_build_operation(c, ND_OP_QUERY, c->i64, ND_ARGUMENTS(nd_i32(c, (int64_t)query)));
}

LLVMValueRef nd_build_id_from_zero(nd_compilation *c, unsigned dimension) {
    LLVMValueRef id = nd_build_query(c, ND_QUERY_GLOBAL_ID + dimension);
    return LLVMBuildSub(c->builder, id, nd_build_query(c, ND_QUERY_GLOBAL_OFFSET + dimension), "");
}

int64_t nd_query_of(LLVMValueRef value) {
    int64_t query;
    return nd_is(value, ND_OP_QUERY) && nd_is_constant(LLVMGetOperand(value, 0), &query) ? query : -1;
}

LLVMValueRef nd_pack_access(nd_compilation *c, nd_access access) {
    int64_t packed;
    memcpy(&packed, &access, sizeof packed);
    return nd_i64(c, packed);
}

LLVMValueRef nd_build_access(nd_compilation *c, nd_access access, LLVMTypeRef type, const LLVMValueRef *operands) {
    unsigned count = access.kind == ND_LOAD               ? ND_ACCESS_VALUE
                     : access.kind == ND_COMPARE_EXCHANGE ? ND_ACCESS_OPERANDS
                                                          : ND_ACCESS_EXPECTED;
    LLVMValueRef arguments[ND_ACCESS_OPERANDS] = {nd_pack_access(c, access)};
    for (unsigned i = 1; i < count; i++)
        arguments[i] = operands[i - 1];
    bool only_reads = access.kind == ND_LOAD && !access.is_atomic && !access.is_volatile;
    return nd_build_operation(c, only_reads ? ND_OP_READ : ND_OP_ACCESS, access.kind == ND_STORE ? c->nothing : type,
                              arguments, count);
}

bool nd_is_access(LLVMValueRef instruction, nd_access *access) {
    int64_t packed;
    nd_operation operation = nd_operation_of(instruction);
    if ((operation != ND_OP_READ && operation != ND_OP_ACCESS) ||
        !nd_is_constant(LLVMGetOperand(instruction, ND_ACCESS_FLAGS), &packed))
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

uint32_t nd_add_location(nd_compilation *c, LLVMValueRef instruction, nd_location location) {
    nd_code *code = c->code;
    unsigned length = 0;
    instruction = find_line(instruction);
    location.line = LLVMGetDebugLocLine(instruction);
    const char *file = location.line ? LLVMGetDebugLocFilename(instruction, &length) : "";
    const char *previous = code->locations.count ? code->locations.items[code->locations.count - 1].file : "";
    bool same = strlen(previous) == length && !strncmp(previous, file, length);
    location.file = same ? previous : nd_arena_format(&code->arena, "%.*s", (int)length, file);
    return (uint32_t)ND_PUSH(&code->arena, code->locations, location);
}

LLVMValueRef nd_build_watch(nd_compilation *c, nd_watch_service service, uint32_t location, LLVMValueRef first,
                            LLVMValueRef second, LLVMValueRef third) {
    LLVMValueRef zero = nd_i64(c, 0);
    if (location >> ND_WATCH_LOCATION_BITS)
        nd_fail(c, "the kernel is too long to debug or trace");
    return nd_build_operation(c, ND_OP_WATCH, c->i64,
                              ND_ARGUMENTS(nd_i32(c, service), nd_i32(c, location), first ? first : zero,
                                           second ? second : zero, third ? third : zero));
}

LLVMOpcode nd_opcode(LLVMValueRef value) {
    if (nd_is(value, ND_OP_DIVIDE))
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
        return nd_build_operation(c, ND_OP_TRUNCATE, type, &x, 1);
    LLVMValueRef folded = LLVMBuildFPToSI(c->builder, x, type, "");
    return LLVMIsUndef(folded) ? nd_constant(type, (int64_t)(UINT64_C(1) << (nd_bits(type) - 1))) : folded;
}

bool nd_is_barrier(LLVMValueRef instruction) {
    nd_operation operation = nd_operation_of(instruction);
    return operation == ND_OP_BARRIER || operation == ND_OP_SUB_GROUP_BARRIER || operation == ND_OP_YIELD;
}

enum nd_barrier_kind nd_kind_of_barrier(LLVMValueRef barrier) {
    int64_t kind;
    if (!nd_is(barrier, ND_OP_SUB_GROUP_BARRIER))
        return nd_is(barrier, ND_OP_YIELD) ? ND_BARRIER_YIELD : ND_BARRIER_GROUP;
    return nd_is_constant(LLVMGetOperand(barrier, 0), &kind) ? (enum nd_barrier_kind)kind : ND_BARRIER_CONVERGED;
}

LLVMValueRef nd_derived_from(LLVMValueRef pointer) {
    LLVMOpcode opcode = LLVMIsAConstantExpr(pointer) ? LLVMGetConstOpcode(pointer) : LLVMGetInstructionOpcode(pointer);
    bool derives = opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMFreeze ||
                   nd_is(pointer, ND_OP_GUARD);
    return derives ? LLVMGetOperand(pointer, 0) : NULL;
}
