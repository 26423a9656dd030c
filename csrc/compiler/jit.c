#include "compiler/jit.h"

#include "compiler/llvm/dylib.h"
#include "compiler/targets/target.h"
#include "host/fork.h"
#include "host/library.h"

#include <llvm-c/Core.h>

#include <pthread.h>

#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LLVMOrcLLJITRef jit;

static void *find_symbol(const char *name) {
    return nd_target_routine(name) ? nd_target_routine(name) : nd_own_symbol(name);
}

static LLVMErrorRef define_symbols(LLVMOrcDefinitionGeneratorRef generator, void *context, LLVMOrcLookupStateRef *state,
                                   LLVMOrcLookupKind kind, LLVMOrcJITDylibRef library, LLVMOrcJITDylibLookupFlags flags,
                                   LLVMOrcCLookupSet wanted, size_t count) {
    (void)generator, (void)context, (void)state, (void)kind, (void)flags;
    for (size_t i = 0; i < count; i++) {
        void *address = find_symbol(LLVMOrcSymbolStringPoolEntryStr(wanted[i].Name));
        if (!address)
            continue;
        LLVMOrcRetainSymbolStringPoolEntry(wanted[i].Name);
        LLVMOrcCSymbolMapPair symbol = {wanted[i].Name, {(uintptr_t)address, {LLVMJITSymbolGenericFlagsExported, 0}}};
        LLVMErrorRef error = LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(&symbol, 1));
        if (error)
            return error;
    }
    return NULL;
}

static void ignore_error(void *context, LLVMErrorRef error) {
    (void)context;
    LLVMConsumeError(error); // the look-up that caused it fails too
}

static LLVMErrorRef start(void) {
    LLVMErrorRef error = LLVMOrcCreateLLJIT(&jit, NULL);
    if (error)
        return error;
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), ignore_error, NULL);
    LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit),
                                LLVMOrcCreateCustomCAPIDefinitionGenerator(define_symbols, NULL, NULL));
    return NULL;
}

static void remove_unit(LLVMOrcJITDylibRef unit) {
    LLVMErrorRef error = nd_llvm_remove_dylib(jit, unit);
    if (error)
        LLVMConsumeError(error);
    LLVMOrcSymbolStringPoolClearDeadEntries(
        LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(jit)));
}

nd_jit_unit *nd_jit_load(LLVMMemoryBufferRef object, const char *name, void **function, nd_failure *failure) {
    static unsigned long long loaded;
    char unit_name[32];
    LLVMOrcJITDylibRef unit = NULL;
    pthread_mutex_lock(&lock);
    LLVMErrorRef error = jit ? NULL : start();
    if (error) {
        LLVMDisposeMemoryBuffer(object);
    } else {
        (void)snprintf(unit_name, sizeof unit_name, "%llu", loaded++);
        unit = nd_llvm_create_dylib(jit, unit_name);
        error = LLVMOrcLLJITAddObjectFile(jit, unit, object);
        error = error ? error : nd_llvm_look_up(jit, unit, name, function);
        if (error)
            remove_unit(unit);
    }
    pthread_mutex_unlock(&lock);
    if (error) {
        char *message = LLVMGetErrorMessage(error);
        (void)snprintf(failure->text, sizeof failure->text, "%s", message);
        LLVMDisposeErrorMessage(message);
        return NULL;
    }

    return (nd_jit_unit *)unit;
}

void nd_jit_unload(nd_jit_unit *unit) {
    nd_hold_off_forks();
    pthread_mutex_lock(&lock);
    remove_unit((LLVMOrcJITDylibRef)unit);
    pthread_mutex_unlock(&lock);
    nd_allow_forks();
}
