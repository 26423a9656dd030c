// Finds the stores that had better go past the caches.
#pragma once

#include "compiler/ir/operations.h"

// Tells whether the access stores to a buffer that the kernel never reads, and that would not stay in the cache anyway.
bool nd_is_worth_streaming(const nd_compilation *c, LLVMValueRef access);
