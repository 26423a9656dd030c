// What the files behind clang.h share.
#pragma once

#include "compiler/llvm/clang.h"

namespace clang {
class ASTContext;
class Preprocessor;
} // namespace clang

// Makes input past the limits of language.h a quick, fatal error.
void nd_enforce_limits(clang::Preprocessor &preprocessor);

void nd_collect_declarations(clang::ASTContext &ast, nd_declarations &declarations);
