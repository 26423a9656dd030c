// Inlines one call without changing any instruction. LLVM's inliner folds whatever it can in the code that it copies, a
// division by zero or a read out of range included.
#pragma once

#include <llvm/ADT/SmallVector.h>

namespace llvm {
class CallBase;
}

// Returns the calls in the copy, in order. The callee's variables must all be of a fixed size.
llvm::SmallVector<llvm::CallBase *, 8> nd_copy_callee(llvm::CallBase &call);
