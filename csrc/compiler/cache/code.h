// Keeps compiled variants between processes, and between runs of a notebook's cell.
#pragma once

#include "compiler/cache/store.h"
#include "compiler/ir/build.h"

// Of all that the code depends on, apart from the request: the kernel's IR, which stands for its source, included files
// and options; its signature and constant data; the processor; and this build of the library.
nd_cache_key nd_identify_kernel(nd_compilation *c);

// Fills in the compilation's code, all but the machine code, and returns the object file for that. NULL on a miss.
LLVMMemoryBufferRef nd_recall_code(nd_compilation *c);
void nd_remember_code(nd_compilation *c, LLVMMemoryBufferRef object);
