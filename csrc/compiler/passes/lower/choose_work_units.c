// Decides whether the code will run over boxes of work-items or over groups. It changes no IR.
//
// A kernel that can no longer tell one group from another is flat, and its tiles may cross the borders of groups. The
// device has already cut the launch into chunks when it switches from quick to tuned code, so boxes count work-items
// only if that is true of every variant, or if the range has been folded.
#include "compiler/passes/passes.h"

#include "compiler/analysis/slots.h"

void nd_choose_work_units(nd_compilation *c) {
    c->is_flat = nd_variant_is_flat(c);
    c->code->counts_items = c->kernel->is_flat || c->code->row_length;
    c->has_barriers = c->kernel->signature->uses_barriers || c->kernel->may_wait;
}
