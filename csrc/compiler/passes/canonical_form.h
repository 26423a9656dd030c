// Brings control flow to the form that analysis/flow.h needs.
#pragma once

#include "compiler/compilation.h"

// Runs LLVM's `passes` first, which may be none. That saves setting up LLVM's pass manager twice.
void nd_canonicalise_after(nd_compilation *c, const char *passes);
