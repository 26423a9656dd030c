// Finds the pointers that the source writes through, on any branch.
#pragma once

#include <llvm/ADT/DenseSet.h>

namespace clang {
class FunctionDecl;
class VarDecl;
} // namespace clang

// Returns the variables through which a kernel or its callees may write. Unlike the generated code, the syntax tree
// still has the branches that constants rule out for us, and that another compiler's constants may not.
llvm::DenseSet<const clang::VarDecl *> nd_find_written_pointers(const clang::FunctionDecl &kernel);
