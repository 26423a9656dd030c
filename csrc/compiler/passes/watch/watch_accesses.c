// Makes watched code tell the runtime of each access and barrier, and of each use of an uninitialised value.
//
//     if (x[i] > 0)    =>    taint = watch(LOAD, &x[i]); v = x[i]; watch(USE, taint); if (v > 0)
//
// Each value gets a shadow that says whether it is initialised, as in MemorySanitizer; compiler/watch.h describes it.
// This only adds calls and shadows, so the kernel computes what it did before.
#include "compiler/passes/passes.h"

#include <string.h>

enum { LONGEST_SEARCH = 500, DEEPEST_COMPARISON = 8 };

typedef struct {
    nd_compilation *c;
    nd_map taints; // A value that is not in this map is sure to be initialised.
    nd_values phis;
} watcher;

static bool computes_the_same(LLVMValueRef a, LLVMValueRef b, int depth) {
    if (a == b)
        return true;
    if (!depth || !LLVMIsAInstruction(a) || nd_opcode(a) != nd_opcode(b) || LLVMIsAPHINode(a) ||
        LLVMGetNumOperands(a) != LLVMGetNumOperands(b))
        return false;
    nd_access access;
    for (unsigned i = nd_is_access(a, &access) ? ND_ACCESS_BASE : 0; i < (unsigned)LLVMGetNumOperands(a); i++)
        if (!computes_the_same(LLVMGetOperand(a, i), LLVMGetOperand(b, i), depth - 1))
            return false;
    return true;
}

static LLVMValueRef following(LLVMValueRef instruction) {
    LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return LLVMGetNextInstruction(instruction) ? LLVMGetNextInstruction(instruction)
           : block                             ? LLVMGetFirstInstruction(block)
                                               : NULL;
}

// A plain load may peek at what an atomic then updates, as in `if (x < *best) atomic_min(best, x)` or before a loop
// around a compare-and-exchange.
static bool precedes_an_atomic(LLVMValueRef load) {
    LLVMValueRef later = load;
    for (int step = 0; step < LONGEST_SEARCH && (later = following(later)) && !nd_is_barrier(later); step++) {
        nd_access access;
        bool is_same = nd_is_access(later, &access) && access.kind > ND_STORE;
        for (unsigned i = ND_ACCESS_BASE; is_same && i <= ND_ACCESS_DISPLACEMENT; i++)
            is_same = computes_the_same(LLVMGetOperand(load, i), LLVMGetOperand(later, i), DEEPEST_COMPARISON);
        if (is_same)
            return true;
    }
    return false;
}

static void classify_locations(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (instruction, c->function) {
        nd_access access;
        if (!nd_is_access(instruction, &access) || access.space == ND_SPACE_PRIVATE)
            continue;
        nd_location *location = &c->code->locations.items[access.location];
        location->is_ours =
            location->object >= 0 && !strcmp(c->code->objects.items[location->object].name, ND_EXCHANGE_NAME);
        location->is_atomic =
            access.is_atomic || (access.kind == ND_LOAD && (access.is_volatile || precedes_an_atomic(instruction)));
        location->acquires = location->is_atomic && LLVMGetFirstUse(instruction);
    }
}

// This is true of a struct parameter and of a constant table, which may be a builtin's.
static bool never_changes(nd_compilation *c, int index) {
    if (index < 0)
        return false;
    const nd_memory_object *object = &c->code->objects.items[index];
    if (object->kind == ND_OBJECT_PARAMETER)
        return c->kernel->signature->parameters[object->parameter].kind == ND_PARAMETER_VALUE;
    return object->is_read_only;
}

static LLVMValueRef taint_of(const watcher *w, LLVMValueRef value) {
    LLVMValueRef taint = nd_map_get(&w->taints, value);
    return taint ? taint : nd_i64(w->c, 0);
}

static LLVMValueRef worse(nd_compilation *c, LLVMValueRef a, LLVMValueRef b) {
    return LLVMIsNull(a) ? b : LLVMIsNull(b) ? a : nd_build_intrinsic(c, "llvm.umax", ND_ARGUMENTS(a, b));
}

static LLVMValueRef taint_of_operands(const watcher *w, LLVMValueRef instruction, unsigned first, unsigned end) {
    LLVMValueRef taint = nd_i64(w->c, 0);
    for (unsigned i = first; i < end; i++)
        taint = worse(w->c, taint, taint_of(w, LLVMGetOperand(instruction, i)));
    return LLVMBuildAnd(w->c->builder, taint, nd_i64(w->c, ~(int64_t)ND_TAINT_CLEAN_BYTES), "");
}

static void watch_use(watcher *w, LLVMValueRef user, unsigned first, unsigned end) {
    LLVMValueRef taint = taint_of_operands(w, user, first, end);
    if (LLVMIsNull(taint))
        return;
    // The branches and comparisons that a `switch` became have no line.
    for (int step = 0; step < DEEPEST_COMPARISON && !LLVMGetDebugLocLine(user) && LLVMGetNumOperands(user) &&
                       LLVMIsAInstruction(LLVMGetOperand(user, 0));
         step++)
        user = LLVMGetOperand(user, 0);
    nd_build_watch(w->c, ND_WATCH_USE, nd_add_location(w->c, user, (nd_location){.object = -1}), taint, NULL, NULL);
}

static LLVMValueRef watch_access(watcher *w, LLVMValueRef instruction, nd_access access) {
    nd_compilation *c = w->c;
    LLVMBuilderRef b = c->builder;
    watch_use(w, instruction, ND_ACCESS_BASE, ND_ACCESS_OFFSET);
    int object = c->code->locations.items[access.location].object;
    if (never_changes(c, object))
        return NULL;
    LLVMValueRef operands[ND_ACCESS_OPERANDS] = {0};
    for (unsigned i = 0; i < nd_operand_count(instruction); i++)
        operands[i] = LLVMGetOperand(instruction, i);
    LLVMValueRef is_good = LLVMBuildICmp(b, LLVMIntULT, operands[ND_ACCESS_OFFSET], operands[ND_ACCESS_BOUND], "");
    LLVMValueRef address = LLVMBuildAdd(b, operands[ND_ACCESS_BASE], operands[ND_ACCESS_DISPLACEMENT], "");
    address = LLVMBuildSelect(b, is_good, address, nd_i64(c, 0), "");
    LLVMValueRef value = operands[ND_ACCESS_VALUE], result;
    if (access.kind == ND_LOAD) {
        result = nd_build_watch(c, ND_WATCH_LOAD, access.location, address, NULL, NULL);
    } else if (access.kind == ND_STORE) {
        result = nd_build_watch(c, ND_WATCH_STORE, access.location, address, taint_of(w, value),
                                nd_build_reinterpret(c, value, c->i64));
    } else {
        bool replaces = access.kind == ND_UPDATE && access.update == LLVMAtomicRMWBinOpXchg;
        result =
            nd_build_watch(c, replaces ? ND_WATCH_EXCHANGE : ND_WATCH_UPDATE, access.location, address,
                           taint_of_operands(w, instruction, ND_ACCESS_VALUE, nd_operand_count(instruction)), NULL);
    }
    return object >= 0 && access.space == ND_SPACE_GLOBAL ? NULL : result;
}

static void watch_barrier(nd_compilation *c, LLVMValueRef barrier) {
    enum nd_barrier_kind kind = nd_kind_of_barrier(barrier);
    if (kind == ND_BARRIER_YIELD)
        return;
    bool is_sub_group = kind != ND_BARRIER_GROUP;
    uint32_t location = nd_add_location(c, barrier, (nd_location){.object = -1, .barrier = kind});
    if (!is_sub_group)
        nd_build_watch(c, ND_WATCH_ARRIVE, location, NULL, NULL, NULL);
    nd_insert_before(c, LLVMGetNextInstruction(barrier));
    nd_build_watch(c, ND_WATCH_PASS, location, is_sub_group ? nd_build_reinterpret(c, barrier, c->i64) : NULL, NULL,
                   NULL);
}

// An initialised operand may decide the result alone, which is how vectors' components are selected.
static LLVMValueRef taint_of_mask(const watcher *w, LLVMValueRef instruction, LLVMValueRef taint) {
    LLVMBuilderRef b = w->c->builder;
    LLVMValueRef decisive = nd_constant(LLVMTypeOf(instruction), nd_opcode(instruction) == LLVMOr ? -1 : 0);
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        LLVMValueRef decides = LLVMBuildAnd(b, LLVMBuildICmp(b, LLVMIntEQ, operand, decisive, ""),
                                            LLVMBuildIsNull(b, taint_of(w, operand), ""), "");
        taint = LLVMBuildSelect(b, decides, nd_i64(w->c, 0), taint, "");
    }
    return taint;
}

static LLVMValueRef taint_of_result(watcher *w, LLVMValueRef instruction) {
    LLVMBuilderRef b = w->c->builder;
    LLVMOpcode opcode = nd_opcode(instruction);
    if (opcode == LLVMPHI) {
        ND_PUSH(&w->c->arena, w->phis, instruction);
        return LLVMBuildPhi(b, w->c->i64, "");
    }
    if (opcode == LLVMBitCast || opcode == LLVMFreeze)
        return taint_of(w, LLVMGetOperand(instruction, 0));
    LLVMValueRef taint = taint_of_operands(w, instruction, 0, opcode == LLVMSelect ? 1 : nd_operand_count(instruction));
    if (opcode == LLVMSelect)
        return worse(w->c, taint,
                     LLVMBuildSelect(b, LLVMGetOperand(instruction, 0), taint_of(w, LLVMGetOperand(instruction, 1)),
                                     taint_of(w, LLVMGetOperand(instruction, 2)), ""));
    bool masks = (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMMul) && !LLVMIsNull(taint);
    return masks ? taint_of_mask(w, instruction, taint) : taint;
}

static void watch(watcher *w, LLVMValueRef instruction) {
    nd_access access;
    nd_insert_before(w->c, instruction);
    if (nd_is_access(instruction, &access))
        nd_map_put(&w->taints, instruction, watch_access(w, instruction, access));
    else if (nd_is_barrier(instruction))
        watch_barrier(w->c, instruction);
    else if (LLVMIsATerminatorInst(instruction) || nd_is(instruction, ND_OP_PRINT))
        watch_use(w, instruction, 0, nd_operand_count(instruction));
    else if (!nd_is_kind(instruction, LLVMVoidTypeKind))
        nd_map_put(&w->taints, instruction, taint_of_result(w, instruction));
}

void nd_watch_accesses(nd_compilation *c) {
    watcher w = {c, {.arena = &c->arena}, {0}};
    classify_locations(c);
    LLVMBasicBlockRef *blocks = ND_NEW(&c->arena, LLVMBasicBlockRef, LLVMCountBasicBlocks(c->function));
    size_t count = nd_llvm_reverse_post_order(c->function, blocks);
    for (size_t i = 0; i < count; i++)
        ND_EACH_INSTRUCTION (instruction, blocks[i])
            watch(&w, instruction);
    ND_EACH (phi, w.phis)
        for (unsigned i = 0; i < LLVMCountIncoming(*phi); i++)
            LLVMAddIncoming(taint_of(&w, *phi), (LLVMValueRef[]){taint_of(&w, LLVMGetIncomingValue(*phi, i))},
                            (LLVMBasicBlockRef[]){LLVMGetIncomingBlock(*phi, i)}, 1);
}
