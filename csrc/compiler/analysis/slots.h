// Lays out a kernel's launch slots, and says which of them code may be specialised on.
#pragma once

#include "compiler/ir/compilation.h"

void nd_lay_out_slots(nd_kernel_ir *kernel);

// Whether a box of work-items may cross the borders of groups.
bool nd_variant_is_flat(const nd_compilation *c);

// From what the prepared function asks for.
void nd_choose_slot_policies(nd_compilation *c, nd_kernel_ir *kernel);
