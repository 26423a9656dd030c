// Finds reductions that can be privatised: buffers that a kernel only accumulates into, with atomics whose results it
// ignores. Nothing in the launch can see their contents, so each thread may update a copy of its own, without locks or
// contention. That defers the updates, so it is not done in memory that the host may be watching, or in a kernel that
// orders memory or waits.
#pragma once

#include "compiler/analysis/provenance.h"

// `object` must be a call of `__nd_object`. This fills in all of the reduction but its offset.
bool nd_find_reduction(nd_compilation *c, const nd_provenances *provenances, LLVMValueRef object,
                       nd_reduction *reduction);

// Finds the operand with which an update changes nothing. Gives false unless the update is commutative and on integers.
bool nd_identity_of(LLVMAtomicRMWBinOp update, unsigned bits, int64_t *identity);
// Tells whether doing the update twice is like doing it once, as for a minimum.
bool nd_is_idempotent(LLVMAtomicRMWBinOp update);
