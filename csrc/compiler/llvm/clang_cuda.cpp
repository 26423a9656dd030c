// Does for CUDA what needs Clang's syntax tree: it gives kernels and variables their own names, and refuses host code.
#include "compiler/llvm/clang_parts.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Lex/Token.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace clang;

namespace {

bool is_runtime_api(StringRef name) {
    static const StringRef names[] = {"Malloc",     "MallocManaged", "Memcpy",  "MemcpyToSymbol", "Memset",
                                      "Free",       "Error_t",       "Success", "GetLastError",   "DeviceSynchronize",
                                      "DeviceProp", "Event_t",       "Stream_t"};
    return name.consume_front("cuda") && llvm::is_contained(names, name);
}

bool is_dynamic_shared(const VarDecl &variable) {
    return variable.hasAttr<CUDASharedAttr>() && variable.hasExternalStorage();
}

// CUDA's host code would fill such a constant with cudaMemcpyToSymbol.
bool is_unset_constant(const VarDecl &variable) {
    const auto *constant = variable.getAttr<CUDAConstantAttr>();
    const Expr *value = variable.getAnyInitializer();
    const auto *construction = dyn_cast_or_null<CXXConstructExpr>(value);
    return constant && !constant->isImplicit() &&
           (!value ||
            (construction && !construction->getNumArgs() && construction->getParenOrBraceRange().isInvalid()));
}

// Returns all functions and constants that the kernel refers to, directly or not.
llvm::SetVector<const llvm::Constant *> reached_from(const llvm::Function &kernel) {
    llvm::SetVector<const llvm::Constant *> reached;
    auto add_operands = [&](const llvm::User &user) {
        for (const llvm::Value *operand : user.operand_values())
            if (const auto *constant = dyn_cast<llvm::Constant>(operand))
                reached.insert(constant);
    };
    reached.insert(&kernel);
    for (size_t i = 0; i < reached.size(); i++) {
        add_operands(*reached[i]);
        if (const auto *function = dyn_cast<llvm::Function>(reached[i]))
            for (const llvm::Instruction &instruction : llvm::instructions(function))
                add_operands(instruction);
    }
    return reached;
}

// The parameters take the variables' names.
void append_parameters(llvm::Function &kernel, ArrayRef<llvm::GlobalVariable *> variables) {
    SmallVector<llvm::Type *> types(kernel.getFunctionType()->params());
    for (const llvm::GlobalVariable *variable : variables)
        types.push_back(variable->getType());
    auto *longer = llvm::Function::Create(llvm::FunctionType::get(kernel.getReturnType(), types, false),
                                          kernel.getLinkage(), "", kernel.getParent());
    longer->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    longer->setAttributes(kernel.getAttributes());
    longer->setSubprogram(kernel.getSubprogram());
    longer->takeName(&kernel);
    longer->splice(longer->end(), &kernel);
    for (llvm::Argument &parameter : kernel.args())
        parameter.replaceAllUsesWith(longer->getArg(parameter.getArgNo()));
    for (auto [i, variable] : llvm::enumerate(variables))
        longer->getArg(kernel.arg_size() + i)->setName(variable->getName());
    kernel.replaceAllUsesWith(longer);
    kernel.eraseFromParent();
}

class Adapter {
    ASTContext &ast;
    CodeGenerator &generator;
    llvm::Module &module = *generator.GetModule();
    using Variable = std::pair<llvm::GlobalVariable *, const VarDecl *>;
    SmallVector<Variable> constants, shared;

    bool comes_first(const Decl *a, const Decl *b) const {
        return ast.getSourceManager().isBeforeInTranslationUnit(a->getLocation(), b->getLocation());
    }

    // Faults show the part of a name that follows its first dot. What precedes it is the same in every build.
    void adapt(llvm::GlobalVariable &global) {
        global.setComdat(nullptr);
        const auto *variable = dyn_cast_or_null<VarDecl>(generator.GetDeclForMangledName(global.getName()));
        if (!variable)
            return;
        bool is_shared = is_dynamic_shared(*variable);
        if (is_shared || is_unset_constant(*variable)) {
            (is_shared ? shared : constants).emplace_back(&global, variable);
            global.setInitializer(nullptr);
            global.setLinkage(llvm::GlobalValue::ExternalLinkage);
            global.setName(ND_PARAMETER_PREFIX + variable->getName());
        } else if (global.getName().starts_with("_Z") && !global.isDeclaration()) {
            global.setLinkage(llvm::GlobalValue::InternalLinkage);
            global.setName(global.getName() + "." + variable->getName());
        }
    }

    void check_parameters(const FunctionDecl &function) {
        for (const ParmVarDecl *parameter : function.parameters()) {
            QualType type = parameter->getType();
            bool is_number = type->isIntegralOrEnumerationType() || type->isRealFloatingType();
            if (is_number ? ast.getTypeSize(type) > 64 : !type->isObjectPointerType() && !type->isRecordType())
                nd_refuse_at(ast.getDiagnostics(), parameter->getLocation(),
                             "a kernel's parameter must be a number, a struct or a pointer to data");
        }
    }

    nd_cuda_kernel adapt(llvm::Function &code, const FunctionDecl &function) {
        nd_cuda_kernel kernel = {&function, {}, {}};
        llvm::raw_string_ostream name(kernel.name);
        PrintingPolicy policy = ast.getPrintingPolicy();
        policy.SuppressUnwrittenScope = true;
        function.getNameForDiagnostic(name, policy, true);
        code.setName(kernel.name);
        if (code.getName() != kernel.name)
            nd_refuse_at(ast.getDiagnostics(), function.getLocation(),
                         "kernels are launched by name, so '" + kernel.name + "' cannot be overloaded");
        check_parameters(function);

        auto reached = reached_from(code);
        auto is_reached = [&](const Variable &variable) { return reached.contains(variable.first); };
        SmallVector<llvm::GlobalVariable *> globals;
        for (auto [global, variable] : llvm::make_filter_range(constants, is_reached)) {
            if (variable->getType()->isPointerType())
                nd_refuse_at(ast.getDiagnostics(), variable->getLocation(),
                             "a __constant__ pointer cannot be set from the host; make it a parameter of the kernel");
            globals.push_back(global);
            kernel.variables.push_back(variable);
        }
        if (const Variable *used = llvm::find_if(shared, is_reached); used != shared.end()) {
            globals.push_back(shared.front().first);
            kernel.variables.push_back(used->second);
        }
        append_parameters(code, globals);
        return kernel;
    }

  public:
    Adapter(ASTContext &ast, CodeGenerator &generator) : ast(ast), generator(generator) {}

    std::vector<nd_cuda_kernel> run() {
        for (llvm::GlobalVariable &global : module.globals())
            adapt(global);
        auto in_source_order = [&](const auto &a, const auto &b) { return comes_first(a.second, b.second); };
        llvm::sort(constants, in_source_order);

        SmallVector<std::pair<llvm::Function *, const FunctionDecl *>> found;
        for (llvm::Function &code : module) {
            const auto *function = dyn_cast_or_null<FunctionDecl>(generator.GetDeclForMangledName(code.getName()));
            if (!function || code.isDeclaration())
                continue;
            // With no lines of their own, the prelude's functions have their faults reported at the user's call.
            if (ast.getSourceManager().isInSystemHeader(function->getLocation()))
                llvm::stripDebugInfo(code);
            if (function->hasAttr<CUDAGlobalAttr>())
                found.emplace_back(&code, function);
        }
        llvm::sort(found, in_source_order);
        std::vector<nd_cuda_kernel> kernels;
        for (auto [code, function] : found)
            kernels.push_back(adapt(*code, *function));

        // All `extern __shared__` arrays start at one address.
        for (size_t i = 1; i < shared.size(); i++)
            shared[i].first->replaceAllUsesWith(shared.front().first);
        return kernels;
    }
};

} // namespace

std::function<void(const Token &)> nd_host_code_watcher(DiagnosticsEngine &diagnostics) {
    return [&diagnostics, follows_int = false](const Token &token) mutable {
        StringRef name = token.is(tok::identifier) ? token.getIdentifierInfo()->getName() : "";
        bool is_main = std::exchange(follows_int, token.is(tok::kw_int)) && name == "main";
        if (is_main || token.is(tok::lesslessless) || is_runtime_api(name))
            nd_refuse_at(
                diagnostics, token.getLocation(),
                "CUDA host code (main, <<<...>>>, cudaMalloc and the like) is not supported. Keep only the kernels, "
                "and launch them from Python: kernel(x, y, grid=blocks, block=threads)");
    };
}

std::vector<nd_cuda_kernel> nd_adapt_cuda_kernels(ASTContext &ast, CodeGenerator &generator) {
    return Adapter(ast, generator).run();
}
