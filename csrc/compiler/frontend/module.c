// Keeps a module's IR as bitcode, which belongs to no context, so that any thread can read a kernel from it.
#include "compiler/frontend/frontend.h"

#include "host/library.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/blake3.h>

static void hash_bytes(void *hasher, const void *bytes, size_t size) {
    llvm_blake3_hasher_update(hasher, &size, sizeof size);
    llvm_blake3_hasher_update(hasher, bytes, size);
}

static void identify(nd_program *program) {
    nd_module *module = &program->module;
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    nd_visit_build_id(hash_bytes, &hasher);
    hash_bytes(&hasher, &module->bounds, sizeof module->bounds);
    hash_bytes(&hasher, program->bitcode.bytes, program->bitcode.size);
    ND_EACH (variable, program->variables)
        hash_bytes(&hasher, &variable->offset, sizeof variable->offset);
    ND_EACH (unit, program->units) {
        hash_bytes(&hasher, unit->options, strlen(unit->options));
        hash_bytes(&hasher, unit->source.bytes, unit->source.size);
        ND_EACH (file, unit->files)
            hash_bytes(&hasher, file->text.bytes, file->text.size);
    }
    llvm_blake3_hasher_finalize(&hasher, module->identity.bytes, sizeof module->identity);
}

void nd_seal_module(nd_frontend *f) {
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(f->ir);
    f->program->bitcode = nd_keep_text(f, (nd_text){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)});
    LLVMDisposeMemoryBuffer(buffer);
    identify(f->program);
}

LLVMModuleRef nd_module_kernel_ir(const nd_module *module, size_t kernel, LLVMContextRef context) {
    nd_text bitcode = ((const nd_program *)module)->bitcode;
    LLVMModuleRef ir = nd_llvm_read_function(bitcode.bytes, bitcode.size, module->kernels[kernel].name, context);
    for (LLVMValueRef variable = ir ? LLVMGetFirstGlobal(ir) : NULL; variable; variable = LLVMGetNextGlobal(variable)) {
        LLVMSetInitializer(variable, NULL);
        LLVMSetLinkage(variable, LLVMExternalLinkage);
        LLVMSetComdat(variable, NULL);
    }
    return ir;
}
