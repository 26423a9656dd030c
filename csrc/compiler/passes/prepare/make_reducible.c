// Gives one entry to each cycle that has several. That completes the canonical form that analysis/flow.h needs: two-way
// branches, and loops that have one entry, one latch and phis at their exits.
//
// LLVM does all but the one entry, since its fix-irreducible pass miscompiles a branch whose two targets are both
// entries of a cycle. So every edge to an entry of such a cycle goes to a new header instead, which passes control on
// by a number that the edge brings along:
//
//     if (c) goto b;                  next = c ? B : A;
//     a: ...; goto b;         =>      header: switch (next) {
//     b: ...; if (d) goto a;          case A: ...; next = B; goto header;
//                                     case B: ...; if (d) { next = A; goto header; } }
//
// Each entry can be reached from outside the cycle and from every other entry, so a value that dominated a use still
// does. Only the entries' phis have to move.
#include "compiler/passes/passes.h"

#include "compiler/llvm/rewrite.h"

typedef struct {
    LLVMBasicBlockRef from, detour; // The detour lies on the edge, so that no block reaches the header twice.
    size_t entry;
} edge;

// Control goes on to only one entry, so the phis of different entries can share one of the header's.
typedef struct {
    LLVMTypeRef type;
    LLVMValueRef *users; // This holds each entry's phi, or NULL.
    LLVMValueRef phi;
} shared_phi;

typedef struct {
    nd_compilation *c;
    LLVMBasicBlockRef *entries, header;
    size_t entry_count;
    ND_LIST(edge) edges;
    ND_LIST(shared_phi) phis;
} cycle;

static void redirect_edges(cycle *y, size_t entry) {
    nd_compilation *c = y->c;
    for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(y->entries[entry])));) {
        LLVMValueRef branch = LLVMGetUser(use);
        edge e = {LLVMGetInstructionParent(branch), nd_new_block(c, "to_header"), entry};
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (LLVMGetSuccessor(branch, i) == y->entries[entry])
                LLVMSetSuccessor(branch, i, e.detour);
        LLVMPositionBuilderAtEnd(c->builder, e.detour);
        LLVMBuildBr(c->builder, y->header);
        ND_PUSH(&c->arena, y->edges, e);
    }
}

static void share_phi(cycle *y, size_t entry, LLVMValueRef phi) {
    size_t i = 0;
    while (i < y->phis.count && (y->phis.items[i].type != LLVMTypeOf(phi) || y->phis.items[i].users[entry]))
        i++;
    if (i == y->phis.count)
        ND_PUSH(&y->c->arena, y->phis,
                (shared_phi){LLVMTypeOf(phi), ND_NEW(&y->c->arena, LLVMValueRef, y->entry_count), NULL});
    y->phis.items[i].users[entry] = phi;
}

static void build_header(cycle *y) {
    nd_compilation *c = y->c;
    LLVMPositionBuilderAtEnd(c->builder, y->header);
    LLVMValueRef next = LLVMBuildPhi(c->builder, c->i32, "next");
    ND_EACH (e, y->edges)
        LLVMAddIncoming(next, (LLVMValueRef[]){nd_i32(c, (int64_t)e->entry)}, &e->detour, 1);
    ND_EACH (shared, y->phis) {
        shared->phi = LLVMBuildPhi(c->builder, shared->type, "");
        ND_EACH (e, y->edges) {
            LLVMValueRef user = shared->users[e->entry];
            LLVMValueRef value = user ? nd_incoming_value(user, e->from) : nd_any_value(shared->type);
            LLVMAddIncoming(shared->phi, &value, &e->detour, 1);
        }
    }
    LLVMValueRef choice = LLVMBuildSwitch(c->builder, next, y->entries[0], (unsigned)y->entry_count);
    for (size_t entry = 1; entry < y->entry_count; entry++)
        LLVMAddCase(choice, nd_i32(c, (int64_t)entry), y->entries[entry]);
}

static void give_one_entry(cycle *y) {
    LLVMPositionBuilderAtEnd(y->c->builder, y->entries[0]);
    LLVMSetCurrentDebugLocation2(y->c->builder, NULL);
    y->header = nd_new_block(y->c, "header");
    for (size_t entry = 0; entry < y->entry_count; entry++) {
        redirect_edges(y, entry);
        ND_EACH_INSTRUCTION (phi, y->entries[entry])
            if (LLVMIsAPHINode(phi))
                share_phi(y, entry, phi);
    }
    build_header(y);
    ND_EACH (shared, y->phis)
        for (size_t entry = 0; entry < y->entry_count; entry++)
            if (shared->users[entry])
                nd_replace(shared->users[entry], shared->phi);
}

void nd_make_reducible(nd_compilation *c) {
    ND_EACH_FUNCTION(function, c->module)
    for (;; c->change_count++) {
        cycle y = {c, .entries = ND_NEW(&c->arena, LLVMBasicBlockRef, LLVMCountBasicBlocks(function))};
        y.entry_count = nd_llvm_irreducible_entries(function, y.entries);
        if (!y.entry_count)
            break;
        give_one_entry(&y);
    }
}
