// Where every predecessor of a block stores to one place, stores once in that block.
//
//     if (c) y[i] = a; else y[i] = b;    =>    y[i] = c ? a : b;
//
// A store that all lanes make needs no mask. Each store may move down because nothing after it in its block touches the
// same object, as separate_objects has recorded.
#include "compiler/passes/passes.h"

#include "compiler/analysis/expressions.h"
#include "compiler/analysis/flow.h"
#include "compiler/llvm/rewrite.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_PREDECESSORS = 16, LONGEST_ADDRESS = 24 };

typedef struct {
    nd_compilation *c;
    LLVMBasicBlockRef join, predecessors[MOST_PREDECESSORS];
    unsigned count;
    LLVMValueRef branch; // The paths to the join block part at this branch.
} join_block;

static bool can_copy(LLVMValueRef value) {
    return LLVMIsAGetElementPtrInst(value) || (nd_is_cheap(value) && !nd_is_division(nd_opcode(value)));
}

// Tells whether two computations are written alike. What they share is known before the paths part.
static bool are_alike(LLVMValueRef a, LLVMValueRef b, int *budget) {
    if (a == b)
        return true;
    bool alike = LLVMIsAInstruction(a) && LLVMIsAInstruction(b) && can_copy(a) && --*budget >= 0 &&
                 nd_llvm_is_same_operation(a, b) &&
                 (!LLVMIsACallInst(a) || LLVMGetCalledValue(a) == LLVMGetCalledValue(b));
    for (unsigned i = 0; alike && i < nd_operand_count(a); i++)
        alike = are_alike(LLVMGetOperand(a, i), LLVMGetOperand(b, i), budget);
    return alike;
}

static LLVMValueRef object_tag(const join_block *j, LLVMValueRef access) {
    return nd_metadata(j->c, access, "tbaa");
}

// A store can sink if nothing after it in its block can touch the same object; see separate_objects.c.
static bool can_sink(const join_block *j, LLVMValueRef store) {
    if (!LLVMIsAStoreInst(store) || LLVMGetVolatile(store) || LLVMGetOrdering(store) != LLVMAtomicOrderingNotAtomic ||
        !object_tag(j, store))
        return false;
    for (LLVMValueRef later = store; (later = LLVMGetNextInstruction(later));) {
        bool is_plain = (LLVMIsALoadInst(later) || LLVMIsAStoreInst(later)) &&
                        LLVMGetOrdering(later) == LLVMAtomicOrderingNotAtomic && !LLVMGetVolatile(later);
        if (is_plain ? !object_tag(j, later) || object_tag(j, later) == object_tag(j, store)
                     : nd_llvm_has_effects(later))
            return false;
    }
    return true;
}

static LLVMValueRef find_twin(const join_block *j, LLVMBasicBlockRef predecessor, LLVMValueRef store) {
    ND_EACH_INSTRUCTION (other, predecessor)
        if (LLVMIsAStoreInst(other) && nd_llvm_is_same_operation(store, other) &&
            are_alike(LLVMGetOperand(store, 1), LLVMGetOperand(other, 1), &(int){LONGEST_ADDRESS}) &&
            can_sink(j, other))
            return other;
    return NULL;
}

// Copies what differs between any two of the computations.
static LLVMValueRef rebuild(const join_block *j, LLVMValueRef *values) {
    bool is_shared = true;
    for (unsigned w = 1; w < j->count; w++)
        is_shared &= values[w] == values[0];
    if (is_shared)
        return values[0];
    LLVMValueRef copy = LLVMInstructionClone(values[0]), operands[MOST_PREDECESSORS];
    for (unsigned i = 0; i < nd_operand_count(copy); i++) {
        for (unsigned w = 0; w < j->count; w++)
            operands[w] = LLVMGetOperand(values[w], i);
        LLVMSetOperand(copy, i, rebuild(j, operands));
    }
    for (unsigned w = 1; w < j->count; w++)
        nd_llvm_keep_common_promises(copy, values[w]);
    LLVMInsertIntoBuilder(j->c->builder, copy);
    return copy;
}

static void merge(const join_block *j, LLVMValueRef store) {
    LLVMValueRef stores[MOST_PREDECESSORS] = {store}, addresses[MOST_PREDECESSORS], values[MOST_PREDECESSORS];
    for (unsigned w = 0; w < j->count; w++) {
        if (w && !(stores[w] = find_twin(j, j->predecessors[w], store)))
            return;
        values[w] = LLVMGetOperand(stores[w], 0);
        addresses[w] = LLVMGetOperand(stores[w], 1);
    }
    // A fault could now name only the line of the branch, so the draft leaves this out.
    if (!nd_try_rewrite(j->c, ND_MERGE_STORES))
        return;
    nd_insert_before(j->c, LLVMGetFirstInstruction(j->join));
    LLVMValueRef value = LLVMBuildPhi(j->c->builder, LLVMTypeOf(values[0]), "");
    LLVMAddIncoming(value, values, (LLVMBasicBlockRef *)j->predecessors, j->count);
    nd_insert_after(j->c, value);
    LLVMSetCurrentDebugLocation2(j->c->builder, LLVMInstructionGetDebugLoc(j->branch));
    LLVMValueRef merged = LLVMInstructionClone(store);
    LLVMSetOperand(merged, 0, value);
    LLVMSetOperand(merged, 1, rebuild(j, addresses));
    LLVMInsertIntoBuilder(j->c->builder, merged);
    for (unsigned w = 0; w < j->count; w++)
        nd_replace(stores[w], NULL);
}

static bool find_predecessors(join_block *j) {
    ND_EACH_USER (jump, LLVMBasicBlockAsValue(j->join)) {
        if (j->count == MOST_PREDECESSORS || LLVMGetNumSuccessors(jump) != 1)
            return false;
        j->predecessors[j->count++] = LLVMGetInstructionParent(jump);
    }
    return j->count > 1;
}

void nd_merge_stores(nd_compilation *c) {
    const nd_flow *flow = nd_flow_create(c, c->function);
    ND_EACH (block, flow->blocks) {
        join_block j = {c, .join = (*block)->ref};
        if ((*block)->loop == *block || !find_predecessors(&j))
            continue;
        j.branch = LLVMGetBasicBlockTerminator(nd_llvm_immediate_dominator(flow->facts, j.join));
        // The last store goes first, since it may hold back an earlier one.
        for (LLVMValueRef store = LLVMGetLastInstruction(j.predecessors[0]), before; store; store = before) {
            before = LLVMGetPreviousInstruction(store);
            if (can_sink(&j, store))
                merge(&j, store);
        }
    }
}
