// Makes code tell the runtime all that it does; see compiler/watch.h.
#include "compiler/watch.h"

#include "compiler/passes/passes.h"
#include "compiler/primitives.h"

#include <string.h>

enum { LONGEST_SEARCH = 500, DEEPEST_COMPARISON = 8 };

typedef struct {
    nd_compilation *c;
    nd_map taints; // a value that is not here is sure to be initialised
    nd_values phis;
} watcher;

static LLVMValueRef build_watch(nd_compilation *c, nd_watch_service service, uint32_t site, LLVMValueRef first,
                                LLVMValueRef second, LLVMValueRef third) {
    LLVMValueRef zero = nd_i64(c, 0);
    if (site >> ND_WATCH_SITE_BITS)
        nd_fail(c, "the kernel is too long to debug or trace");
    return nd_build_call(c, "__nd_watch", ND_WRITES, c->i64,
                         ND_ARGUMENTS(nd_i32(c, service), nd_i32(c, site), first ? first : zero, second ? second : zero,
                                      third ? third : zero));
}

static LLVMValueRef build_linear_id(nd_compilation *c, size_t id, size_t size) {
    LLVMValueRef linear = nd_build_query(c, id + 2);
    for (size_t d = 2; d-- > 0;) {
        linear = LLVMBuildMul(c->builder, linear, nd_build_query(c, size + d), "");
        linear = LLVMBuildAdd(c->builder, linear, nd_build_query(c, id + d), "");
    }
    return linear;
}

void nd_watch_starts_and_copies(nd_compilation *c) {
    nd_insert_at_entry(c, c->function);
    LLVMValueRef size = nd_build_query(c, ND_QUERY_LOCAL_SIZE);
    for (size_t d = 1; d < 3; d++)
        size = LLVMBuildMul(c->builder, size, nd_build_query(c, ND_QUERY_LOCAL_SIZE + d), "");
    LLVMValueRef item = build_linear_id(c, ND_QUERY_LOCAL_ID, ND_QUERY_LOCAL_SIZE);
    build_watch(c, ND_WATCH_START, 0, item, size, build_linear_id(c, ND_QUERY_GROUP_ID, ND_QUERY_GROUP_COUNT));
    ND_EACH_INSTRUCTION_OF (copy, c->function)
        if (LLVMIsAMemIntrinsic(copy)) {
            nd_insert_before(c, copy);
            build_watch(c, ND_WATCH_COPY, 0, nd_i64(c, 1), NULL, NULL);
            nd_insert_before(c, LLVMGetNextInstruction(copy));
            build_watch(c, ND_WATCH_COPY, 0, NULL, NULL, NULL);
        }
}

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

// As in `if (x < *best) atomic_min(best, x)`, or before a loop around a compare-and-exchange.
static bool precedes_an_atomic(LLVMValueRef load) {
    LLVMValueRef later = load;
    for (int step = 0; step < LONGEST_SEARCH && (later = following(later)) && !nd_is_barrier(later); step++) {
        nd_access access;
        bool is_same = nd_is_access(later, &access) && access.operation > ND_STORE;
        for (unsigned i = ND_ACCESS_BASE; is_same && i <= ND_ACCESS_POSITION; i++)
            is_same = computes_the_same(LLVMGetOperand(load, i), LLVMGetOperand(later, i), DEEPEST_COMPARISON);
        if (is_same)
            return true;
    }
    return false;
}

static void classify_sites(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (instruction, c->function) {
        nd_access access;
        if (!nd_is_access(instruction, &access) || access.space == ND_SPACE_PRIVATE)
            continue;
        nd_site *site = &c->code->sites.items[access.site];
        site->is_ours = site->object >= 0 && !strcmp(c->code->objects.items[site->object].name, ND_EXCHANGE_NAME);
        site->is_atomic = access.is_atomic ||
                          (access.operation == ND_LOAD && (access.is_volatile || precedes_an_atomic(instruction)));
        site->acquires = site->is_atomic && LLVMGetFirstUse(instruction);
    }
}

// A struct parameter or a constant table, which may be a builtin's.
static bool never_changes(nd_compilation *c, int index) {
    if (index < 0)
        return false;
    const nd_object *object = &c->code->objects.items[index];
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
    build_watch(w->c, ND_WATCH_USE, nd_add_site(w->c, user, (nd_site){.object = -1}), taint, NULL, NULL);
}

static LLVMValueRef watch_access(watcher *w, LLVMValueRef instruction, nd_access access) {
    nd_compilation *c = w->c;
    LLVMBuilderRef b = c->builder;
    watch_use(w, instruction, ND_ACCESS_BASE, ND_ACCESS_OFFSET);
    int object = c->code->sites.items[access.site].object;
    if (never_changes(c, object))
        return NULL;
    LLVMValueRef operands[ND_ACCESS_OPERANDS] = {0};
    for (unsigned i = 0; i < nd_operand_count(instruction); i++)
        operands[i] = LLVMGetOperand(instruction, i);
    LLVMValueRef is_good = LLVMBuildICmp(b, LLVMIntULT, operands[ND_ACCESS_OFFSET], operands[ND_ACCESS_ROOM], "");
    LLVMValueRef address = LLVMBuildAdd(b, operands[ND_ACCESS_BASE], operands[ND_ACCESS_POSITION], "");
    address = LLVMBuildSelect(b, is_good, address, nd_i64(c, 0), "");
    LLVMValueRef value = operands[ND_ACCESS_VALUE], result;
    if (access.operation == ND_LOAD) {
        result = build_watch(c, ND_WATCH_LOAD, access.site, address, NULL, NULL);
    } else if (access.operation == ND_STORE) {
        result = build_watch(c, ND_WATCH_STORE, access.site, address, taint_of(w, value),
                             nd_build_reinterpret(c, value, c->i64));
    } else {
        bool replaces = access.operation == ND_UPDATE && access.update == LLVMAtomicRMWBinOpXchg;
        result = build_watch(c, replaces ? ND_WATCH_EXCHANGE : ND_WATCH_UPDATE, access.site, address,
                             taint_of_operands(w, instruction, ND_ACCESS_VALUE, nd_operand_count(instruction)), NULL);
    }
    return object >= 0 && access.space == ND_SPACE_GLOBAL ? NULL : result;
}

static void watch_barrier(nd_compilation *c, LLVMValueRef barrier) {
    enum nd_barrier_kind kind = nd_kind_of_barrier(barrier);
    if (kind == ND_BARRIER_YIELD)
        return;
    bool is_sub_group = kind != ND_BARRIER_GROUP;
    uint32_t site = nd_add_site(c, barrier, (nd_site){.object = -1, .barrier = kind});
    if (!is_sub_group)
        build_watch(c, ND_WATCH_ARRIVE, site, NULL, NULL, NULL);
    nd_insert_before(c, LLVMGetNextInstruction(barrier));
    build_watch(c, ND_WATCH_PASS, site, is_sub_group ? nd_build_reinterpret(c, barrier, c->i64) : NULL, NULL, NULL);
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
    else if (LLVMIsATerminatorInst(instruction) || nd_calls(instruction, "__nd_print"))
        watch_use(w, instruction, 0, nd_operand_count(instruction));
    else if (!nd_is_kind(instruction, LLVMVoidTypeKind))
        nd_map_put(&w->taints, instruction, taint_of_result(w, instruction));
}

void nd_watch_accesses(nd_compilation *c) {
    watcher w = {c, {.arena = &c->arena}, {0}};
    classify_sites(c);
    LLVMBasicBlockRef *blocks = ND_NEW(&c->arena, LLVMBasicBlockRef, LLVMCountBasicBlocks(c->function));
    size_t count = nd_llvm_reverse_post_order(c->function, blocks);
    for (size_t i = 0; i < count; i++)
        ND_EACH_INSTRUCTION (instruction, blocks[i])
            watch(&w, instruction);
    ND_EACH (phi, w.phis)
        for (unsigned i = 0; i < LLVMCountIncoming(*phi); i++)
            LLVMAddIncoming(taint_of(&w, *phi), (LLVMValueRef[]){taint_of(&w, LLVMGetIncomingValue(*phi, i))},
                            (LLVMBasicBlockRef[]){LLVMGetIncomingBlock(*phi, i)}, 1);

    // Most loops' taints turn out to be zero.
    nd_run_passes(c, "sccp,instsimplify");
    ND_EACH_INSTRUCTION_OF (call, c->function)
        if (nd_calls(call, "__nd_watch") && LLVMGetOperand(call, 0) == nd_i32(c, ND_WATCH_USE) &&
            LLVMIsNull(LLVMGetOperand(call, 2)))
            nd_replace(call, NULL);
    nd_run_passes(c, "simplifycfg");
}

void nd_watch_resumption(nd_compilation *c, LLVMValueRef region) {
    nd_insert_at_entry(c, region);
    build_watch(c, ND_WATCH_RESUME, 0, nd_build_query(c, ND_QUERY_ITEM), NULL, NULL);
}
