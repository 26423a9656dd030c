// Keeps compiled variants between processes, and between runs of a notebook's cell.
#pragma once

#include "compiler/cache/store.h"
#include "compiler/ir/build.h"

// The key covers the module, and so its source, included files, options and this build of the library; the kernel; the
// processor; and the rewrites that are switched off.
nd_cache_key nd_identify_kernel(const nd_compilation *c);

// Fills in what preparing the kernel would. Its slots must have been laid out. Returns false on a miss.
bool nd_recall_kernel(nd_compilation *c, nd_kernel_ir *kernel);
void nd_remember_kernel(const nd_kernel_ir *kernel);

// Fills in the compilation's code, all but the machine code, and returns the object file for that. It is NULL on a
// miss.
LLVMMemoryBufferRef nd_recall_code(nd_compilation *c);
void nd_remember_code(nd_compilation *c, LLVMMemoryBufferRef object);
