// Lays out a kernel's launch slots, and says which of them code may be specialised on.
#pragma once

#include "compiler/ir/compilation.h"

void nd_lay_out_slots(nd_kernel_ir *kernel);

// Tells whether this variant cannot tell groups apart, so that a box of work-items may cross their borders.
bool nd_variant_is_flat(const nd_compilation *c);

// The policies follow from the slots that the prepared function asks for.
void nd_choose_slot_policies(nd_compilation *c, nd_kernel_ir *kernel);
