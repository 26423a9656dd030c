// The passes that turn scalar regions into the one function that the runtime calls.
#pragma once

#include "compiler/ir/compilation.h"

// The function has this name, and takes an `nd_worker *`.
#define ND_ENTRY "run"

void nd_vectorise(nd_compilation *c);
void nd_hide_short_counters(nd_compilation *c);
void nd_fence_products(nd_compilation *c);
