// Finds buffers that a kernel only accumulates into, with atomics whose results it ignores. Nothing in the launch can
// see their contents, so each thread may count on its own, without locks or contention. That defers the updates, so it
// is not done in memory that the host may be watching, or in a kernel that orders memory or waits.
#pragma once

#include "compiler/analysis/provenance.h"

// For `__nd_object(parameter)`. Fills in all but the tally's offset.
bool nd_find_reduction(nd_compilation *c, const nd_provenances *provenances, LLVMValueRef object,
                       nd_reduction *reduction);

// What leaves the other operand as it is. False if the update is no commutative one on integers.
bool nd_identity_of(LLVMAtomicRMWBinOp update, unsigned bits, int64_t *identity);
// Whether doing it twice is like doing it once, as for a minimum.
bool nd_is_idempotent(LLVMAtomicRMWBinOp update);
