#include "compiler/llvm/dylib.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>

using namespace llvm;
using namespace llvm::orc;

LLVMOrcJITDylibRef nd_llvm_create_dylib(LLVMOrcLLJITRef jit, const char *name) {
    auto *owner = reinterpret_cast<LLJIT *>(jit);
    JITDylib &library = owner->getExecutionSession().createBareJITDylib(name);
    library.addToLinkOrder(owner->getMainJITDylib());
    return reinterpret_cast<LLVMOrcJITDylibRef>(&library);
}

LLVMErrorRef nd_llvm_look_up(LLVMOrcLLJITRef jit, LLVMOrcJITDylibRef library, const char *name, void **address) {
    Expected<ExecutorAddr> found = reinterpret_cast<LLJIT *>(jit)->lookup(*reinterpret_cast<JITDylib *>(library), name);
    if (found)
        *address = found->toPtr<void *>();
    return wrap(found.takeError());
}

LLVMErrorRef nd_llvm_remove_dylib(LLVMOrcLLJITRef jit, LLVMOrcJITDylibRef library) {
    return wrap(
        reinterpret_cast<LLJIT *>(jit)->getExecutionSession().removeJITDylib(*reinterpret_cast<JITDylib *>(library)));
}
