#include "compiler/llvm/emit.h"

#include <llvm-c/Core.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace {

struct Listener final : DiagnosticHandler {
    size_t stack_bytes = 0;
    char *error = nullptr;

    bool handleDiagnostics(const DiagnosticInfo &diagnostic) override {
        if (const auto *frame = dyn_cast<DiagnosticInfoStackSize>(&diagnostic))
            stack_bytes = std::max<size_t>(stack_bytes, frame->getStackSize());
        else if (diagnostic.getSeverity() == DS_Error && !error)
            error = LLVMGetDiagInfoDescription(wrap(&diagnostic));
        return true;
    }
};

} // namespace

LLVMMemoryBufferRef nd_llvm_emit(LLVMTargetMachineRef machine, LLVMModuleRef module, LLVMCodeGenFileType type,
                                 size_t *stack_bytes, char *message, size_t message_size) {
    // LLVM tells a frame's size only in a warning that it is too large.
    for (Function &function : *unwrap(module))
        if (!function.isDeclaration())
            function.addFnAttr("warn-stack-size", "0");
    LLVMContext &context = unwrap(module)->getContext();
    std::unique_ptr<DiagnosticHandler> usual = context.getDiagnosticHandler();
    auto owned = std::make_unique<Listener>();
    Listener &listener = *owned;
    context.setDiagnosticHandler(std::move(owned));
    LLVMMemoryBufferRef buffer = nullptr;
    LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &listener.error, &buffer);
    *stack_bytes = listener.stack_bytes;
    if (listener.error) {
        (void)snprintf(message, message_size, "%s", listener.error);
        LLVMDisposeMessage(listener.error);
        LLVMDisposeMemoryBuffer(std::exchange(buffer, nullptr));
    }
    context.setDiagnosticHandler(std::move(usual));
    return buffer;
}
