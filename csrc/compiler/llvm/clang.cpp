#include "compiler/llvm/clang_parts.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/ParseAST.h>
#include <clang/Sema/Sema.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace clang;
namespace vfs = llvm::vfs;

namespace {

constexpr size_t MAX_LOG_BYTES = 1 << 20;

class OpenFile final : public vfs::File {
    vfs::Status facts;
    StringRef text;

  public:
    OpenFile(vfs::Status facts, StringRef text) : facts(std::move(facts)), text(text) {}

    llvm::ErrorOr<vfs::Status> status() override {
        return facts;
    }
    llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const Twine &, int64_t, bool, bool) override {
        return llvm::MemoryBuffer::getMemBuffer(text, facts.getName());
    }
    std::error_code close() override {
        return {};
    }
};

// Clang sees only the job's files. Every other path passes for a directory, so that the job need not know of
// directories.
class JobFiles final : public vfs::FileSystem {
    const nd_clang_job &job;

    static vfs::Status describe(const std::string &path, const nd_text *file) {
        SmallString<256> plain(path);
        llvm::sys::path::remove_dots(plain, true);
        using llvm::sys::fs::file_type;
        return {path,
                {0, llvm::hash_value(plain.str())},
                {},
                0,
                0,
                file ? file->size : 0,
                file ? file_type::regular_file : file_type::directory_file,
                llvm::sys::fs::all_read};
    }

  public:
    explicit JobFiles(const nd_clang_job &job) : job(job) {}

    llvm::ErrorOr<vfs::Status> status(const Twine &name) override {
        std::string path = name.str();
        return describe(path, job.read_file(job.context, path.c_str()));
    }
    llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &name) override {
        std::string path = name.str();
        if (const nd_text *file = job.read_file(job.context, path.c_str()))
            return std::make_unique<OpenFile>(describe(path, file), StringRef(file->bytes, file->size));
        return std::errc::no_such_file_or_directory;
    }
    vfs::directory_iterator dir_begin(const Twine &, std::error_code &) override {
        return {};
    }
    std::error_code setCurrentWorkingDirectory(const Twine &) override {
        return {};
    }
    llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override {
        return std::string(".");
    }
};

// Clang limits the number of errors, but not of warnings.
class BoundedPrinter final : public TextDiagnosticPrinter {
    llvm::raw_ostream &log;

  public:
    BoundedPrinter(llvm::raw_ostream &log, DiagnosticOptions &options)
        : TextDiagnosticPrinter(log, options), log(log) {}

    void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &diagnostic) override {
        if (level >= DiagnosticsEngine::Error || log.tell() < MAX_LOG_BYTES)
            TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
    }
};

class ClockWatcher final : public PPCallbacks {
    bool &tells_time;

  public:
    explicit ClockWatcher(bool &tells_time) : tells_time(tells_time) {}

    void MacroExpands(const Token &name, const MacroDefinition &macro, SourceRange, const MacroArgs *) override {
        tells_time |=
            macro.getMacroInfo()->isBuiltinMacro() &&
            llvm::is_contained({"__DATE__", "__TIME__", "__TIMESTAMP__"}, name.getIdentifierInfo()->getName());
    }
};

// The IR would keep no line for these.
void refuse_unsupported_declarations(ASTContext &ast) {
    for (const Decl *declaration : ast.getTranslationUnitDecl()->decls()) {
        auto refuse = [&](const Twine &why) { nd_refuse_at(ast.getDiagnostics(), declaration->getLocation(), why); };
        const auto *function = dyn_cast<FunctionDecl>(declaration);
        if (isa<FileScopeAsmDecl>(declaration) && !ast.getLangOpts().CUDA)
            refuse("inline assembly is not supported");
        else if (declaration->hasAttr<AliasAttr>() || declaration->hasAttr<IFuncAttr>())
            refuse("the attributes alias and ifunc are not supported");
        else if (function && function->hasAttr<DeviceKernelAttr>() && function->doesThisDeclarationHaveABody() &&
                 (function->hasAttr<OverloadableAttr>() || function->hasAttr<AsmLabelAttr>() ||
                  !ast.DeclMustBeEmitted(function)))
            refuse("kernel '" + function->getName() + "' cannot be inline or overloadable, or have an assembly label");
    }
}

// A FrontendAction would link in LLVM's whole back-end driver, and move deep recursion to a small stack of its own.
std::unique_ptr<llvm::Module> compile(const nd_clang_job &job, llvm::LLVMContext &context,
                                      nd_declarations &declarations, llvm::raw_ostream &log) {
    StringRef source(job.source.bytes, job.source.size);
    if (const char *encoding = SrcMgr::ContentCache::getInvalidBOM(source)) {
        log << "error: the source is encoded as " << encoding << "; save it as UTF-8\n";
        return nullptr;
    }
    auto invocation = std::make_shared<CompilerInvocation>();
    DiagnosticOptions argument_options;
    DiagnosticsEngine argument_errors(DiagnosticIDs::create(), argument_options,
                                      new TextDiagnosticPrinter(log, argument_options));
    if (!CompilerInvocation::CreateFromArgs(*invocation, {job.arguments, job.argument_count}, argument_errors))
        return nullptr;

    CompilerInstance compiler(invocation);
    compiler.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<JobFiles>(job));
    compiler.createDiagnostics(new BoundedPrinter(log, compiler.getDiagnosticOpts()));
    if (!compiler.createTarget())
        return nullptr;
    compiler.createFileManager();
    compiler.createSourceManager();
    // A source that is no file lies in no folder, so #include starts with the embedded headers.
    SourceManager &sources = compiler.getSourceManager();
    sources.setMainFileID(sources.createFileID(llvm::MemoryBufferRef(source, ND_SOURCE_NAME)));

    compiler.createPreprocessor(TU_Complete);
    Preprocessor &preprocessor = compiler.getPreprocessor();
    std::string prelude = preprocessor.getPredefines();
    for (const char *part : ArrayRef(job.prelude, job.prelude_count))
        prelude += part;
    preprocessor.setPredefines(std::move(prelude));
    preprocessor.addPPCallbacks(std::make_unique<ClockWatcher>(declarations.tells_time));
    preprocessor.getBuiltinInfo().initializeBuiltins(preprocessor.getIdentifierTable(), compiler.getLangOpts());

    compiler.createASTContext();
    std::unique_ptr<ASTConsumer> consumer = CreateLLVMCodeGen(compiler, ND_SOURCE_NAME, context);
    auto *generator = static_cast<CodeGenerator *>(consumer.get());
    generator->Initialize(compiler.getASTContext());
    bool is_cuda = compiler.getLangOpts().CUDA;
    if (is_cuda)
        consumer = nd_rewrite_cuda_shifts(compiler.getASTContext(), std::move(consumer));
    consumer = nd_guard_sizes(compiler.getASTContext(), std::move(consumer));
    Sema sema(preprocessor, compiler.getASTContext(), *consumer);
    nd_enforce_limits(preprocessor, is_cuda ? nd_host_code_watcher(compiler.getDiagnostics())
                                            : nd_overload_watcher(sema, job.overloads_functions));
    compiler.getDiagnosticClient().BeginSourceFile(compiler.getLangOpts(), &preprocessor);
    ParseAST(sema);
    if (!compiler.getDiagnostics().hasErrorOccurred())
        refuse_unsupported_declarations(compiler.getASTContext());
    std::vector<nd_cuda_kernel> cuda_kernels;
    if (is_cuda && !compiler.getDiagnostics().hasErrorOccurred())
        cuda_kernels = nd_adapt_cuda_kernels(compiler.getASTContext(), *generator);
    compiler.getDiagnosticClient().EndSourceFile();
    if (compiler.getDiagnostics().hasErrorOccurred())
        return nullptr;
    nd_collect_declarations(compiler.getASTContext(), cuda_kernels, declarations);
    return generator->ReleaseModule();
}

} // namespace

LLVMModuleRef nd_clang_compile(const nd_clang_job *job, LLVMContextRef context, nd_declarations *declarations) {
    std::string text;
    llvm::raw_string_ostream log(text);
    std::unique_ptr<llvm::Module> module = compile(*job, *llvm::unwrap(context), *declarations, log);
    (void)fwrite(text.data(), 1, text.size(), job->log);
    return llvm::wrap(module.release());
}
