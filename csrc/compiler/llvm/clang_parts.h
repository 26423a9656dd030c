// The files behind clang.h share these.
#pragma once

#include "compiler/llvm/clang.h"

#include <clang/Basic/Diagnostic.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace clang {
class ASTConsumer;
class ASTContext;
class CodeGenerator;
class FunctionDecl;
class Preprocessor;
class Sema;
class Token;
class VarDecl;
} // namespace clang

// Reports a fatal error.
inline void nd_refuse_at(clang::DiagnosticsEngine &diagnostics, clang::SourceLocation where, const llvm::Twine &why) {
    diagnostics.Report(where, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Fatal, "%0")) << why.str();
}

// Makes input past the limits of language.h a quick, fatal error. That takes the preprocessor's only token watcher,
// so `on_token` is shown each token that goes to the parser.
void nd_enforce_limits(clang::Preprocessor &preprocessor, std::function<void(const clang::Token &)> on_token);

// Limits types and initialisers likewise. Sema's consumer must be the result, which passes declarations on to `next`.
std::unique_ptr<clang::ASTConsumer> nd_guard_sizes(clang::ASTContext &ast, std::unique_ptr<clang::ASTConsumer> next);

// Returns an `on_token` that adjusts the overloads of OpenCL C.
std::function<void(const clang::Token &)> nd_overload_watcher(clang::Sema &sema, bool overloads_functions);

// Returns an `on_token` that makes CUDA's host code a fatal error.
std::function<void(const clang::Token &)> nd_host_code_watcher(clang::DiagnosticsEngine &diagnostics);

// Gives shifts by constants past the width a GPU's results, and passes declarations on to `next`.
std::unique_ptr<clang::ASTConsumer> nd_rewrite_cuda_shifts(clang::ASTContext &ast,
                                                           std::unique_ptr<clang::ASTConsumer> next);

struct nd_cuda_kernel {
    const clang::FunctionDecl *function;
    std::string name;                              // such as "reduce<float>"
    std::vector<const clang::VarDecl *> variables; // that the launch supplies, as further parameters
};

// Gives the generated kernels those names and parameters. Reports what cannot be launched as an error.
std::vector<nd_cuda_kernel> nd_adapt_cuda_kernels(clang::ASTContext &ast, clang::CodeGenerator &generator);

void nd_collect_declarations(clang::ASTContext &ast, const std::vector<nd_cuda_kernel> &cuda_kernels,
                             nd_declarations &declarations);
