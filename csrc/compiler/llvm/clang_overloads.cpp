// Adjusts the overloads of OpenCL C, just ahead of the parser.
#include "compiler/llvm/clang_parts.h"

#include <clang/Sema/Lookup.h>

using namespace clang;

namespace {

class OverloadWatcher {
    Sema &sema;
    bool overloads_functions, follows_heading = false;
    decltype(Sema::PragmaAttributeStack) suspended;
    llvm::SmallPtrSet<const IdentifierInfo *, 16> revealed;
    IdentifierInfo *previous_name = nullptr; // if the previous token was one
    llvm::DenseMap<const IdentifierInfo *, std::vector<NamedDecl *>> builtins_by_name;
    llvm::SmallPtrSet<const IdentifierInfo *, 16> lent;

    bool is_declared(IdentifierInfo *name) const {
        return sema.IdResolver.begin(name) != sema.IdResolver.end();
    }

    // The pragma that overloads every function must spare a kernel's heading, and be over when the source ends.
    void suspend_pragma(const Token &token) {
        bool may_resume = std::exchange(follows_heading, token.isOneOf(tok::semi, tok::l_brace));
        if (token.isOneOf(tok::kw___kernel, tok::eof) ? suspended.empty() : may_resume && !suspended.empty())
            std::swap(suspended, sema.PragmaAttributeStack);
    }

    // Clang declares builtins only when a name is otherwise unknown, so a user's overload would hide all the others.
    void reveal_builtins(const Token &token) {
        IdentifierInfo *name = token.is(tok::identifier) ? token.getIdentifierInfo() : nullptr;
        if (!name || !is_declared(name) || lent.contains(name))
            return;
        auto *own = dyn_cast<FunctionDecl>(*sema.IdResolver.begin(name));
        if (!own || own->isLocalExternDecl() || !revealed.insert(name).second)
            return;
        if (name->getBuiltinID() && !sema.Context.BuiltinInfo.isPredefinedLibFunction(name->getBuiltinID()))
            return;
        LookupResult builtins(sema, name, token.getLocation(), Sema::LookupOrdinaryName);
        sema.LookupBuiltin(builtins);
        for (NamedDecl *builtin : builtins)
            if (sema.IsOverload(own, cast<FunctionDecl>(builtin), false))
                sema.PushOnScopeChains(builtin, sema.TUScope, false);
    }

    // Clang would declare all the overloads of a builtin again at each call. So they are declared once, and lent to
    // each function that calls them. Between functions they are absent, and the source may use their names as it likes.
    void lend_builtins(const Token &token) {
        IdentifierInfo *name =
            std::exchange(previous_name, token.is(tok::identifier) ? token.getIdentifierInfo() : nullptr);
        if (!sema.CurContext || !sema.getCurFunctionDecl()) {
            take_builtins_back();
            return;
        }
        if (!name || token.isNot(tok::l_paren) || name->getBuiltinID() || is_declared(name))
            return;
        std::vector<NamedDecl *> &builtins = builtins_by_name[name];
        if (builtins.empty()) {
            LookupResult found(sema, name, token.getLocation(), Sema::LookupOrdinaryName);
            sema.LookupBuiltin(found);
            builtins.assign(found.begin(), found.end());
        }
        for (NamedDecl *builtin : llvm::reverse(builtins))
            sema.IdResolver.AddDecl(builtin);
        lent.insert(name);
    }

    void take_builtins_back() {
        for (const IdentifierInfo *name : lent)
            for (NamedDecl *builtin : builtins_by_name[name])
                sema.IdResolver.RemoveDecl(builtin);
        lent.clear();
    }

  public:
    OverloadWatcher(Sema &sema, bool overloads_functions) : sema(sema), overloads_functions(overloads_functions) {}

    void operator()(const Token &token) {
        if (overloads_functions)
            suspend_pragma(token);
        lend_builtins(token);
        reveal_builtins(token);
    }
};

} // namespace

std::function<void(const Token &)> nd_overload_watcher(Sema &sema, bool overloads_functions) {
    return OverloadWatcher(sema, overloads_functions);
}
