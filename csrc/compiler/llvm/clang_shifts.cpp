// Clang folds a shift of constants before any IR is there to mend, so CUDA's shifts past the width are rewritten in
// the syntax tree. frontend/cuda/arithmetic.c does all others.
#include "compiler/llvm/clang_parts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/MultiplexConsumer.h>

using namespace clang;

namespace {

class ShiftRewriter final : public MultiplexConsumer, DynamicRecursiveASTVisitor {
    ASTContext &ast;
    size_t rewritten = 0;

    bool VisitBinaryOperator(BinaryOperator *shift) override {
        QualType type = shift->getType();
        Expr::EvalResult count;
        if (!shift->isShiftOp() || shift->isInstantiationDependent() || !type->isIntegerType() ||
            !shift->getRHS()->EvaluateAsInt(count, ast))
            return true;
        unsigned width = ast.getIntWidth(type);
        if (count.Val.getInt().extOrTrunc(32).ult(width))
            return true;
        bool keeps_sign = shift->getOpcode() == BO_Shr && type->isSignedIntegerType();
        shift->setOpcode(keeps_sign ? BO_Shr : BO_And);
        shift->setRHS(IntegerLiteral::Create(ast, {width, keeps_sign ? width - 1 : 0}, type, shift->getOperatorLoc()));
        rewritten++;
        return true;
    }

    // Setting the initialiser again makes a constant forget the value that it was found to have.
    bool TraverseVarDecl(VarDecl *variable) override {
        size_t before = rewritten;
        DynamicRecursiveASTVisitor::TraverseVarDecl(variable);
        if (rewritten != before && variable->hasInit())
            variable->setInit(variable->getInit());
        return true;
    }

  public:
    ShiftRewriter(ASTContext &ast, std::unique_ptr<ASTConsumer> next) : MultiplexConsumer(std::move(next)), ast(ast) {
        ShouldVisitImplicitCode = true;
    }

    bool HandleTopLevelDecl(DeclGroupRef group) override {
        for (Decl *declaration : group)
            if (!ast.getSourceManager().isInSystemHeader(declaration->getLocation()))
                TraverseDecl(declaration);
        return MultiplexConsumer::HandleTopLevelDecl(group);
    }
};

} // namespace

std::unique_ptr<ASTConsumer> nd_rewrite_cuda_shifts(ASTContext &ast, std::unique_ptr<ASTConsumer> next) {
    return std::make_unique<ShiftRewriter>(ast, std::move(next));
}
