// The state of one run of the pipeline: what is asked for, the IR, and what the passes so far have decided.
#pragma once

#include "compiler/ir/regions.h"
#include "compiler/ir/rewrites.h"
#include "compiler/kernel.h"
#include "compiler/llvm/facts.h"

#include "base/map.h"

#include <llvm-c/TargetMachine.h>

// A kernel goes through these stages. ir/verify.c says what each may hold.
typedef enum { ND_LINKED, ND_PREPARED, ND_TUNED, ND_LOWERED, ND_SCALAR_REGIONS, ND_VECTOR_CODE } nd_stage;

typedef struct nd_compilation {
    const nd_kernel_ir *kernel;
    const nd_request *request; // This is NULL while the kernel is being prepared, which all its variants share.
    nd_rewrite_set disabled;
    nd_code *code;
    nd_arena arena;
    jmp_buf on_failure;
    nd_failure *failure;

    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMModuleRef scalar, vector; // The first is code for one work-item, and the second is generated from it.
    LLVMModuleRef module;         // This is the one of those that is being written.
    LLVMValueRef function;        // This is the kernel in `scalar`, until it is cut into regions.
    LLVMTargetMachineRef machine;
    LLVMTypeRef i1, i8, i32, i64, pointer, nothing;
    ND_LIST(nd_llvm_facts *) facts; // They are kept here so that a failure frees them.

    // The rest are the passes' results, other than the IR and `code`. Beside each stands what sets it.
    nd_rewrite_set applied; // nd_try_rewrite
    unsigned change_count;  // nd_try_rewrite, and passes whose follow-ups need to know
    bool may_wait;          // insert_yields
    bool is_flat;           // choose_work_units
    bool has_barriers;      // choose_work_units, keep_in_step
    nd_regions regions;     // cut_at_barriers
} nd_compilation;

_Noreturn void nd_fail(nd_compilation *c, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Fails because `where` holds `what`, which the front end should have refused or a pass removed.
_Noreturn void nd_fail_on(nd_compilation *c, LLVMValueRef where, const char *what);

nd_llvm_facts *nd_facts(nd_compilation *c, LLVMValueRef function);
void nd_forget_facts(nd_compilation *c);

static inline bool nd_is_tuned(const nd_compilation *c) {
    return c->request && c->request->tier == ND_TIER_TUNED;
}

// Asks to make a rewrite that is known to fit, and records the answer. It is no if the rewrite is switched off, or is
// one that a draft leaves out. The caller must go ahead if it is yes.
bool nd_try_rewrite(nd_compilation *c, nd_rewrite rewrite);

// Gives false unless every launch of this variant has one value in the slot.
bool nd_fixed_slot(const nd_compilation *c, size_t slot, uint64_t *value);
// Gives 0 unless every group has one size along the dimension.
uint64_t nd_fixed_local_size(const nd_compilation *c, unsigned dimension);
bool nd_has_fixed_groups(const nd_compilation *c);
