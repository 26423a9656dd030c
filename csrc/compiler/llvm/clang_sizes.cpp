// Refuses short sources that describe something vast, before Clang spells it out element by element.
#include "compiler/llvm/clang_parts.h"

#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Sema/Sema.h>

using namespace clang;
using llvm::SaturatingAdd;
using llvm::SaturatingMultiply;

namespace {

class SizeGuard final : public MultiplexConsumer {
    ASTContext &ast;
    llvm::DenseMap<const void *, uint64_t> members, implied; // of each struct; of each initialiser list
    uint64_t all_implied = 0, initialised_bytes = 0;
    size_t checked_types = 0;

    bool within(uint64_t amount, uint64_t limit, SourceLocation where, const char *excess, const char *unit = "") {
        if (amount > limit)
            nd_refuse_at(ast.getDiagnostics(), where, excess + (" the limit of " + Twine(limit)) + unit);
        return amount <= limit;
    }

    uint64_t node_count(const Stmt *node) const {
        uint64_t count = 1 + implied.lookup(node);
        for (const Stmt *child : node->children())
            count += child ? node_count(child) : 0;
        return count;
    }

    uint64_t index_of(const Expr *index) const {
        Expr::EvalResult result;
        return index->EvaluateAsInt(result, ast) ? result.Val.getInt().getLimitedValue(UINT32_MAX) : 0;
    }

    // `lengths` holds how far each array has been filled, under a hash of the designators that lead to it.
    uint64_t count_implied(const DesignatedInitExpr &element, llvm::DenseMap<size_t, uint64_t> &lengths) const {
        uint64_t skipped = 0, copies = 1;
        size_t path = 0;
        for (const DesignatedInitExpr::Designator &step : element.designators()) {
            if (step.isFieldDesignator()) {
                path = llvm::hash_combine(path, step.getFieldName());
                continue;
            }
            bool is_range = step.isArrayRangeDesignator();
            uint64_t first = index_of(is_range ? element.getArrayRangeStart(step) : element.getArrayIndex(step));
            uint64_t last = is_range ? std::max(first, index_of(element.getArrayRangeEnd(step))) : first;
            uint64_t &length = lengths[path / 2]; // the map reserves the highest keys
            skipped = SaturatingAdd(skipped, SaturatingMultiply(copies, first - std::min(first, length)));
            length = std::max(length, last + 1);
            copies = SaturatingMultiply(copies, last - first + 1);
            path = llvm::hash_combine(path, first, last);
        }
        return copies > 1 ? SaturatingAdd(skipped, SaturatingMultiply(copies, node_count(element.getInit()))) : skipped;
    }

    void check_initialisers(const Stmt *node, bool is_in_list) {
        if (!node)
            return;
        QualType type = isa<InitListExpr, StringLiteral>(node) ? cast<Expr>(node)->getType() : ast.VoidTy;
        if (!is_in_list && !type->isDependentType() && (type->isConstantArrayType() || type->isRecordType())) {
            CharUnits size = ast.getTypeSizeInChars(type);
            initialised_bytes = SaturatingAdd<uint64_t>(initialised_bytes, size.getQuantity());
            within(llvm::divideCeil(initialised_bytes, 1 << 20), ND_MAX_PROGRAM_DATA_BYTES >> 20, node->getBeginLoc(),
                   "the variables with initialisers exceed", " MiB");
        }
        for (const Stmt *child : node->children())
            check_initialisers(child, isa<InitListExpr>(node));
    }

    void check_declaration(const Decl *declaration) {
        if (isa<NamespaceDecl, LinkageSpecDecl>(declaration))
            for (const Decl *inner : cast<DeclContext>(declaration)->decls())
                check_declaration(inner);
        if (ast.getDiagnostics().hasErrorOccurred())
            return;
        if (auto *variable = dyn_cast<VarDecl>(declaration))
            check_initialisers(variable->getInit(), false);
        if (auto *function = dyn_cast<FunctionDecl>(declaration); function && function->doesThisDeclarationHaveABody())
            check_initialisers(function->getBody(), false);
    }

  public:
    SizeGuard(ASTContext &ast, std::unique_ptr<ASTConsumer> next) : MultiplexConsumer(std::move(next)), ast(ast) {}

    ExprResult make_list(MultiExprArg elements, SourceLocation where, llvm::function_ref<ExprResult()> make) {
        llvm::DenseMap<size_t, uint64_t> lengths;
        uint64_t count = 0;
        for (const Expr *element : elements)
            if (auto *designated = dyn_cast<DesignatedInitExpr>(element); designated && !designated->isValueDependent())
                count = SaturatingAdd(count, count_implied(*designated, lengths));
        all_implied = SaturatingAdd(all_implied, count);
        if (!within(all_implied, ND_MAX_IMPLIED_ELEMENTS, where, "the elements that designators skip or repeat exceed"))
            return ExprError();
        ExprResult list = make();
        if (count)
            implied[list.get()] = count;
        return list;
    }

    void HandleTagDeclDefinition(TagDecl *tag) override {
        if (auto *record = dyn_cast<RecordDecl>(tag)) {
            uint64_t count = 0;
            for (const FieldDecl *field : record->fields())
                count += 1 + members.lookup(ast.getBaseElementType(field->getType())->getAsRecordDecl());
            if (within(count, ND_MAX_MEMBERS, tag->getLocation(), "with those of nested structs, the members exceed"))
                members[record] = count;
            else
                record->setInvalidDecl();
        }
        MultiplexConsumer::HandleTagDeclDefinition(tag);
    }

    // After an error, the code generator ignores what it is given.
    bool HandleTopLevelDecl(DeclGroupRef group) override {
        for (const Decl *declaration : group) {
            for (; checked_types < ast.getTypes().size(); checked_types++)
                if (auto *vector = dyn_cast<VectorType>(ast.getTypes()[checked_types]))
                    within(vector->getNumElements(), ND_MAX_COMPONENTS, declaration->getLocation(),
                           "a vector's components exceed");
            check_declaration(declaration);
        }
        return MultiplexConsumer::HandleTopLevelDecl(group);
    }
};

} // namespace

std::unique_ptr<ASTConsumer> nd_guard_sizes(ASTContext &ast, std::unique_ptr<ASTConsumer> next) {
    return std::make_unique<SizeGuard>(ast, std::move(next));
}

// Clang has no hook between parsing `{[n] = x}` and making room for n elements, so the linker's --wrap sends the
// parser's calls of Sema::ActOnInitList here.
ExprResult nd_act_on_list(Sema &, SourceLocation, MultiExprArg, SourceLocation) __asm__("__real_" ND_ACT_ON_LIST);
ExprResult nd_check_list(Sema &, SourceLocation, MultiExprArg, SourceLocation) __asm__("__wrap_" ND_ACT_ON_LIST);

ExprResult nd_check_list(Sema &sema, SourceLocation open, MultiExprArg elements, SourceLocation close) {
    return static_cast<SizeGuard &>(sema.getASTConsumer()).make_list(elements, open, [&] {
        return nd_act_on_list(sema, open, elements, close);
    });
}
