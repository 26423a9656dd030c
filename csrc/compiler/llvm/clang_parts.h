// What the files behind clang.h share.
#pragma once

#include "compiler/llvm/clang.h"

#include <functional>

namespace clang {
class ASTContext;
class Preprocessor;
class Token;
} // namespace clang

// Makes input past the limits of language.h a quick, fatal error. That takes the preprocessor's only token watcher,
// so `on_token` is shown each token that goes to the parser.
void nd_enforce_limits(clang::Preprocessor &preprocessor, std::function<void(const clang::Token &)> on_token);

void nd_collect_declarations(clang::ASTContext &ast, nd_declarations &declarations);
