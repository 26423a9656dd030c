// Finds the accesses whose path through memory the processor's caches suit badly.
#pragma once

#include "compiler/analysis/shapes.h"

// Whether it stores to a buffer that the kernel never reads, and that would not stay in the cache anyway.
bool nd_is_worth_streaming(const nd_compilation *c, LLVMValueRef access);

// Gives the bytes that each iteration moves a load through a large buffer, if the processor cannot predict that; else
// 0.
int64_t nd_large_stride_of(const nd_shapes *shapes, LLVMValueRef access);
