// Describes kernels, functions and the layouts of structs, from Clang's syntax tree.
#include "compiler/llvm/clang_parts.h"
#include "compiler/llvm/clang_writes.h"

#pragma GCC diagnostic ignored "-Wnonnull" // GCC misjudges how Clang's headers reach a class's bases

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

using namespace clang;

namespace {

class Collector {
    ASTContext &ast;
    nd_declarations &declarations;
    nd_arena *arena = declarations.arena;
    llvm::DenseMap<const Type *, const nd_type *> converted;
    std::string joined; // not a temporary, which a failure of the arena would leak

    const char *keep(const Twine &text) {
        joined = text.str();
        return nd_arena_format(arena, "%s", joined.c_str());
    }

    template <typename List, typename Item> void push(List &list, const Item &item) {
        list.items = static_cast<Item *>(nd_arena_grow(arena, list.items, list.count, &list.capacity, sizeof item));
        list.items[list.count++] = item;
    }

    // Spells a type as it is declared, but without qualifiers and with OpenCL's short names for unsigned types.
    std::string spell(QualType type) {
        std::string text = type.getUnqualifiedType().getAsString(ast.getPrintingPolicy());
        StringRef name = text;
        if (ast.getLangOpts().CUDA)
            return text;
        if (name.consume_front("unsigned "))
            return ("u" + name).str();
        for (StringRef prefix : {"signed ", "__read_only ", "__write_only ", "__read_write "})
            name.consume_front(prefix);
        return name.str();
    }

    std::string plain_name(QualType type, const nd_type &description) {
        if (description.kind == ND_TYPE_POINTER)
            return std::string(description.element->name ? description.element->name : "void") + "*";
        if (description.kind == ND_TYPE_VECTOR)
            return description.element->name + std::to_string(description.count);
        if (description.kind == ND_TYPE_ARRAY)
            return description.element->name + ("[" + std::to_string(description.count) + "]");
        return spell(type);
    }

    void describe_fields(const RecordDecl &record, nd_type &description) {
        description.kind = record.isUnion() ? ND_TYPE_UNION : ND_TYPE_STRUCT;
        const auto *cxx = dyn_cast<CXXRecordDecl>(&record);
        nd_field *fields = ND_NEW(arena, nd_field, record.getNumFields() + (cxx ? cxx->getNumBases() : 0));
        description.fields = fields;
        for (unsigned i = 0; cxx && i < cxx->getNumBases(); i++) {
            const CXXBaseSpecifier &base = cxx->bases_begin()[i];
            const CXXRecordDecl *parent = base.getType()->getAsCXXRecordDecl();
            if (!base.isVirtual() && !parent->isEmpty())
                *fields++ = {"",
                             static_cast<size_t>(ast.getASTRecordLayout(cxx).getBaseClassOffset(parent).getQuantity()),
                             describe(base.getType())};
        }
        static const nd_type bit_field = {ND_TYPE_OPAQUE, "bit-field", 0, 1, 0, nullptr, nullptr, 0};
        for (const FieldDecl *field : record.fields())
            *fields++ = {field->isBitField() ? "" : keep(field->getName()), ast.getFieldOffset(field) / CHAR_BIT,
                         field->isBitField() ? &bit_field : describe(field->getType())};
        description.count = fields - description.fields;
        if (record.hasAttr<AnnotateAttr>() && ast.getSourceManager().isInSystemHeader(record.getLocation())) {
            description.kind = ND_TYPE_VECTOR; // one of CUDA's
            description.element = description.fields->type;
        }
    }

    const nd_type *describe(QualType written) {
        QualType type = written.getCanonicalType().getAtomicUnqualifiedType().getCanonicalType();
        if (const EnumDecl *enumeration = type->getAsEnumDecl(); enumeration && enumeration->isComplete())
            return describe(enumeration->getIntegerType());
        if (const nd_type *known = converted.lookup(type.getTypePtr()))
            return known;
        nd_type &description = *ND_NEW(arena, nd_type, 1);
        converted[type.getTypePtr()] = &description;

        const RecordDecl *record = type->getAsRecordDecl();
        if (record) {
            const TypedefNameDecl *alias = record->getTypedefNameForAnonDecl();
            description.name = keep(alias ? alias->getName() : record->getName());
        }
        if (!type->isIncompleteType()) {
            description.size = ast.getTypeSizeInChars(type).getQuantity();
            description.alignment = ast.getTypeAlignInChars(type).getQuantity();
        }
        if (const auto *vector = type->getAs<VectorType>(); vector && !type->isExtVectorBoolType()) {
            description.kind = ND_TYPE_VECTOR;
            description.count = vector->getNumElements();
            description.element = describe(vector->getElementType());
        } else if (const auto *complex = type->getAs<ComplexType>()) {
            description.kind = ND_TYPE_COMPLEX;
            description.count = 2;
            description.element = describe(complex->getElementType());
        } else if (const ArrayType *array = ast.getAsArrayType(type)) {
            description.kind = ND_TYPE_ARRAY;
            description.count = isa<ConstantArrayType>(array) ? cast<ConstantArrayType>(array)->getZExtSize() : 0;
            description.element = describe(array->getElementType());
        } else if (type->isPointerType()) {
            description.kind = ND_TYPE_POINTER;
            description.element = describe(type->getPointeeType());
        } else if (record && record->getDefinition()) {
            describe_fields(*record->getDefinition(), description);
        } else if (type->isBooleanType()) {
            description.kind = ND_TYPE_BOOL;
        } else if (type->isIntegerType() && description.size <= sizeof(uint64_t)) {
            description.kind = type->isSignedIntegerType() ? ND_TYPE_SIGNED : ND_TYPE_UNSIGNED;
            description.spare_bits = description.size * CHAR_BIT - ast.getIntWidth(type);
        } else if (type->isRealFloatingType() && !type->isBFloat16Type() && description.size <= sizeof(double)) {
            description.kind = ND_TYPE_FLOAT;
        } else if (!type->isIncompleteType()) {
            description.kind = ND_TYPE_OPAQUE;
        }
        if (!record)
            description.name = keep(plain_name(type, description));
        return &description;
    }

    static nd_space space_of(QualType type) {
        switch (type.getAddressSpace()) {
        case LangAS::opencl_constant:
            return ND_SPACE_CONSTANT;
        case LangAS::opencl_local:
            return ND_SPACE_LOCAL;
        case LangAS::opencl_private:
            return ND_SPACE_PRIVATE;
        case LangAS::opencl_generic:
            return ND_SPACE_GENERIC;
        default:
            return ND_SPACE_GLOBAL;
        }
    }

    nd_parameter describe(StringRef name, QualType type) {
        nd_parameter parameter = {};
        parameter.name = keep(name);
        const char *star = "";
        if (type->isPointerType()) {
            parameter.kind = ND_PARAMETER_POINTER;
            parameter.is_restrict = type.isRestrictQualified();
            type = type->getPointeeType();
            star = "*";
            parameter.space = space_of(type);
            parameter.is_const = type.isConstQualified() || parameter.space == ND_SPACE_CONSTANT;
            parameter.is_volatile = type.isVolatileQualified();
        } else if (type->isImageType()) {
            std::string image = type.getCanonicalType().getUnqualifiedType().getAsString();
            parameter.kind = ND_PARAMETER_IMAGE;
            parameter.space = ND_SPACE_GLOBAL;
            parameter.access = StringRef(image).starts_with("__write_only")   ? ND_ACCESS_WRITE_ONLY
                               : StringRef(image).starts_with("__read_write") ? ND_ACCESS_READ_WRITE
                                                                              : ND_ACCESS_READ_ONLY;
        } else if (type->isSamplerT()) {
            parameter.kind = ND_PARAMETER_SAMPLER;
        }
        parameter.type = describe(type);
        parameter.type_name = keep(spell(type) + star);
        parameter.base_type_name = keep(Twine(parameter.type->name) + star);
        return parameter;
    }

    template <typename Attribute> std::array<size_t, 3> sizes_of(const Attribute &attribute) {
        auto value = [&](const Expr *size) { return size->EvaluateKnownConstInt(ast).getZExtValue(); };
        return {value(attribute.getXDim()), value(attribute.getYDim()), value(attribute.getZDim())};
    }

    template <typename Attribute> const char *spell_sizes(const Attribute &attribute) {
        auto [x, y, z] = sizes_of(attribute);
        return nd_arena_format(arena, "%s(%zu,%zu,%zu)", attribute.getSpelling(), x, y, z);
    }

    nd_parameter describe_cuda_variable(const VarDecl &variable) {
        QualType type = variable.getType();
        if (!type->isArrayType())
            return describe(variable.getName(), type);
        nd_parameter parameter = describe(variable.getName(), ast.getPointerType(ast.getBaseElementType(type)));
        parameter.space = variable.hasAttr<CUDASharedAttr>() ? ND_SPACE_LOCAL : ND_SPACE_CONSTANT;
        return parameter;
    }

    nd_signature describe_kernel(const FunctionDecl &function, StringRef name, ArrayRef<const VarDecl *> variables) {
        nd_signature kernel = {};
        kernel.name = keep(name);
        kernel.parameter_count = function.getNumParams() + variables.size();
        nd_parameter *parameters = ND_NEW(arena, nd_parameter, kernel.parameter_count);
        kernel.parameters = parameters;
        for (const ParmVarDecl *parameter : function.parameters())
            *parameters++ = describe(parameter->getName(), parameter->getType());
        for (const VarDecl *variable : variables)
            *parameters++ = describe_cuda_variable(*variable);
        return kernel;
    }

    void add_kernel(const FunctionDecl &function) {
        nd_signature kernel = describe_kernel(function, function.getName(), {});
        for (const VarDecl *variable : nd_find_written_pointers(function))
            if (const auto *parameter = dyn_cast<ParmVarDecl>(variable);
                parameter && parameter->getDeclContext() == &function)
                const_cast<nd_parameter &>(kernel.parameters[parameter->getFunctionScopeIndex()])
                    .may_be_written_by_vendor = true;
        SmallVector<std::string> attributes;
        for (const Attr *attribute : function.attrs()) {
            if (const auto *required = dyn_cast<ReqdWorkGroupSizeAttr>(attribute)) {
                llvm::copy(sizes_of(*required), kernel.required_local_size);
                attributes.push_back(spell_sizes(*required));
            } else if (const auto *size_hint = dyn_cast<WorkGroupSizeHintAttr>(attribute)) {
                attributes.push_back(spell_sizes(*size_hint));
            } else if (const auto *type_hint = dyn_cast<VecTypeHintAttr>(attribute)) {
                attributes.push_back("vec_type_hint(" + spell(type_hint->getTypeHint()) + ")");
            }
        }
        kernel.attributes = keep(llvm::join(attributes, " "));
        push(declarations.kernels, kernel);
    }

    void add_function(const FunctionDecl &function) {
        const SourceManager &sources = ast.getSourceManager();
        SourceLocation where = sources.getExpansionLoc(function.getLocation());
        if (sources.isInSystemHeader(where) || isa<CXXMethodDecl>(function))
            return;
        nd_function description = {};
        joined = function.getQualifiedNameAsString();
        description.name = keep(joined);
        description.is_kernel = function.hasAttr<DeviceKernelAttr>() || function.hasAttr<CUDAGlobalAttr>();
        description.is_template = function.isTemplated();
        description.is_included = !sources.isWrittenInMainFile(where);
        if (!description.is_template) {
            description.result = describe("", function.getReturnType());
            nd_parameter *parameters = ND_NEW(arena, nd_parameter, function.getNumParams());
            description.parameters = parameters;
            for (const ParmVarDecl *parameter : function.parameters())
                parameters[description.parameter_count++] =
                    describe(parameter->getName(), parameter->getOriginalType());
        }
        push(declarations.functions, description);
    }

    void add_type(const NamedDecl &declaration, QualType type) {
        if (type->isRecordType() && !type->isDependentType() && !type->isIncompleteType() &&
            declaration.getIdentifier() && !declaration.isImplicit())
            push(declarations.types, nd_named_type{keep(declaration.getName()), describe(type)});
    }

  public:
    Collector(ASTContext &ast, nd_declarations &declarations) : ast(ast), declarations(declarations) {}

    void add(const nd_cuda_kernel &cuda) {
        nd_signature kernel = describe_kernel(*cuda.function, cuda.name, cuda.variables);
        kernel.attributes = "";
        kernel.is_cuda = true;
        push(declarations.kernels, kernel);
    }

    void add(const DeclContext &scope) {
        for (const Decl *declaration : scope.decls()) {
            if (const auto *function = declaration->getAsFunction();
                function && function->doesThisDeclarationHaveABody()) {
                add_function(*function);
                if (function->hasAttr<DeviceKernelAttr>())
                    add_kernel(*function);
            } else if (const auto *alias = dyn_cast<TypedefNameDecl>(declaration)) {
                add_type(*alias, alias->getUnderlyingType());
            } else if (const auto *record = dyn_cast<RecordDecl>(declaration)) {
                add_type(*record, ast.getCanonicalTagType(record));
                if (!record->isDependentContext())
                    add(*record);
            } else if (isa<NamespaceDecl, LinkageSpecDecl>(declaration)) {
                add(*cast<DeclContext>(declaration));
            }
        }
    }
};

} // namespace

void nd_collect_declarations(ASTContext &ast, const std::vector<nd_cuda_kernel> &cuda_kernels,
                             nd_declarations &declarations) {
    Collector collector(ast, declarations);
    auto collect = [&] {
        collector.add(*ast.getTranslationUnitDecl());
        for (const nd_cuda_kernel &kernel : cuda_kernels)
            collector.add(kernel);
    };
    // The arena's usual jump would skip Clang's destructors.
    auto call = [](void *work) { (*static_cast<decltype(collect) *>(work))(); };
    declarations.lacks_memory |= !nd_arena_try(declarations.arena, call, &collect);
}
