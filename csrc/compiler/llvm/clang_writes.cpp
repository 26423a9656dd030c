#include "compiler/llvm/clang_writes.h"

#pragma GCC diagnostic ignored "-Wnonnull" // GCC misjudges how Clang's headers reach a class's bases

#include <clang/AST/Expr.h>

using namespace clang;

namespace {

// An address may be dropped, written through, lost from sight, or stored in a variable.
struct Fate {
    enum { HARMLESS, WRITTEN, LOST, COPIED } kind;
    const VarDecl *variable = nullptr;
};

const VarDecl *variable_of(const Expr *expression) {
    const auto *reference = dyn_cast<DeclRefExpr>(expression->IgnoreParens());
    return reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
}

Fate copied_to(const VarDecl *variable) {
    return variable && variable->getType()->isPointerType() ? Fate{Fate::COPIED, variable} : Fate{Fate::LOST};
}

class Follower {
    SmallVector<const FunctionDecl *> unread;
    llvm::DenseSet<const FunctionDecl *> reached;
    llvm::DenseMap<const VarDecl *, SmallVector<const VarDecl *, 2>> sources;
    SmallVector<const VarDecl *> written;

    void follow_call(const CallExpr &call) {
        const FunctionDecl *callee = call.getDirectCallee() ? call.getDirectCallee()->getDefinition() : nullptr;
        if (callee && reached.insert(callee).second)
            unread.push_back(callee);
        for (unsigned i = 0; i < call.getNumArgs(); i++)
            follow(call.getArg(i), copied_to(callee && i < callee->getNumParams() ? callee->getParamDecl(i) : nullptr));
    }

    void follow_update(const Expr *target, const Expr *value, Fate fate) {
        const VarDecl *variable = variable_of(target);
        follow(target, variable ? fate : Fate{Fate::WRITTEN});
        follow(value, copied_to(variable));
    }

    // Tells what becomes of the addresses in the operands of anything but a call, an assignment or a declaration.
    static Fate of_operands(const Stmt *statement, Fate fate) {
        const auto *cast = dyn_cast<CastExpr>(statement);
        if (cast && cast->getCastKind() == CK_LValueToRValue && !variable_of(cast->getSubExpr()))
            return {Fate::HARMLESS};
        if (isa<ReturnStmt, InitListExpr, AtomicExpr, AsmStmt>(statement) ||
            (cast && cast->getCastKind() == CK_PointerToIntegral))
            return {Fate::LOST};
        return fate;
    }

    void follow(const Stmt *statement, Fate fate) {
        if (!statement)
            return;
        if (const auto *expression = dyn_cast<Expr>(statement); expression && expression->isPRValue()) {
            QualType pointee = expression->getType()->getPointeeType();
            if (pointee.isNull() || (fate.kind == Fate::LOST && pointee.isConstQualified()))
                fate = {Fate::HARMLESS};
        }
        const auto *binary = dyn_cast<BinaryOperator>(statement);
        const auto *unary = dyn_cast<UnaryOperator>(statement);
        if (const VarDecl *variable = isa<DeclRefExpr>(statement) ? variable_of(cast<Expr>(statement)) : nullptr) {
            if (fate.kind == Fate::COPIED)
                sources[fate.variable].push_back(variable);
            else if (fate.kind != Fate::HARMLESS)
                written.push_back(variable);
        } else if (const auto *call = dyn_cast<CallExpr>(statement)) {
            follow_call(*call);
        } else if (binary && binary->isAssignmentOp()) {
            follow_update(binary->getLHS(), binary->getRHS(), fate);
        } else if (unary && unary->isIncrementDecrementOp()) {
            follow_update(unary->getSubExpr(), nullptr, fate);
        } else if (const auto *declarations = dyn_cast<DeclStmt>(statement)) {
            for (const Decl *declaration : declarations->decls())
                if (const auto *declared = dyn_cast<VarDecl>(declaration))
                    follow(declared->getInit(), copied_to(declared));
        } else {
            for (const Stmt *child : statement->children())
                follow(child, of_operands(statement, fate));
        }
    }

  public:
    llvm::DenseSet<const VarDecl *> run(const FunctionDecl &kernel) {
        for (unread.push_back(&kernel); !unread.empty();)
            follow(unread.pop_back_val()->getBody(), {Fate::HARMLESS});
        llvm::DenseSet<const VarDecl *> found;
        while (!written.empty())
            if (const VarDecl *variable = written.pop_back_val(); found.insert(variable).second)
                llvm::append_range(written, sources.lookup(variable));
        return found;
    }
};

} // namespace

llvm::DenseSet<const VarDecl *> nd_find_written_pointers(const FunctionDecl &kernel) {
    return Follower().run(kernel);
}
