// Finds loops that may wait for another work-item, as for a lock, a flag or their turn.
//
// That is any loop whose end may depend on memory that it reads atomically, as volatile or beside a fence. The answer
// errs on the side of yes, which costs only speed. The one exception is proved: a loop that goes round only when its
// compare-and-swap has lost a race is lock-free, so it ends whether or not anybody else runs.
#pragma once

#include "compiler/analysis/flow.h"
#include "compiler/analysis/provenance.h"

// This must be asked before memory is lowered.
bool nd_may_wait(nd_compilation *c, const nd_flow *flow, const nd_provenances *provenances, const nd_block *header);
