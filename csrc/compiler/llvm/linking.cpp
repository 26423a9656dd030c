#include "compiler/llvm/linking.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SmallVectorMemoryBuffer.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

struct nd_llvm_linker : Linker {
    using Linker::Linker;
};

nd_llvm_linker *nd_llvm_linker_create(LLVMModuleRef destination) {
    return new nd_llvm_linker(*unwrap(destination));
}

void nd_llvm_linker_destroy(nd_llvm_linker *linker) {
    delete linker;
}

bool nd_llvm_link(nd_llvm_linker *linker, LLVMModuleRef source, bool only_needed) {
    return !linker->linkInModule(std::unique_ptr<Module>(unwrap(source)),
                                 only_needed ? Linker::LinkOnlyNeeded : Linker::None);
}

LLVMMemoryBufferRef nd_llvm_write_bitcode(LLVMModuleRef module) {
    SmallVector<char, 0> bytes;
    {
        BitcodeWriter writer(bytes);
        writer.writeModule(*unwrap(module));
        writer.writeStrtab();
    }
    return wrap(new SmallVectorMemoryBuffer(std::move(bytes), false));
}

LLVMModuleRef nd_llvm_read_bitcode(const char *bitcode, size_t size, const char *function, LLVMContextRef context) {
    std::unique_ptr<Module> module;
    if (errorToBool(getLazyBitcodeModule({StringRef(bitcode, size), ""}, *unwrap(context)).moveInto(module)))
        return nullptr;
    if (function && !(module->getFunction(function) && module->getFunction(function)->isMaterializable()))
        return nullptr;
    for (Function &other : *module)
        if (function && other.isMaterializable() && other.getName() != function)
            other.deleteBody();
    // Module::materializeAll would end by running the verifier, which is slow and aborts if it fails.
    for (Function &wanted : *module)
        if (errorToBool(wanted.materialize()))
            return nullptr;
    return errorToBool(module->materializeMetadata()) ? nullptr : wrap(module.release());
}

void nd_llvm_rename_file(LLVMModuleRef module, const char *from, const char *to) {
    DebugInfoFinder finder;
    finder.processModule(*unwrap(module));
    SmallVector<DIScope *> scopes(finder.scopes());
    append_range(scopes, finder.subprograms());
    for (DIScope *scope : scopes)
        if (DIFile *file = scope->getFile(); file && file->getFilename() == from)
            file->replaceOperandWith(0, MDString::get(file->getContext(), to));
}

LLVMValueRef nd_llvm_copy_without_aggregates(LLVMValueRef function) {
    ValueToValueMapTy copies;
    LLVMValueRef copy = wrap(CloneFunction(unwrap<Function>(function), copies));
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMCantFail(LLVMRunPassesOnFunction(copy, "sroa", nullptr, options));
    LLVMDisposePassBuilderOptions(options);
    return copy;
}

bool nd_llvm_is_fixed_variable(LLVMValueRef variable) {
    return unwrap<AllocaInst>(variable)->isStaticAlloca() && !unwrap<AllocaInst>(variable)->isArrayAllocation();
}

char *nd_llvm_demangle(const char *name) {
    return StringRef(name).starts_with("_Z") ? itaniumDemangle(name) : nullptr;
}

void nd_llvm_delete_body(LLVMValueRef function) {
    unwrap<Function>(function)->deleteBody();
}

bool nd_llvm_is_used(LLVMValueRef global) {
    auto *value = unwrap<GlobalValue>(global);
    value->removeDeadConstantUsers();
    return !value->use_empty();
}
