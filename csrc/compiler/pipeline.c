// Takes a kernel from its module to machine code, by way of the cache. steps.c lists what is done to its IR.
#include "compiler/kernel.h"

#include "compiler/analysis/slots.h"
#include "compiler/cache/code.h"
#include "compiler/jit.h"
#include "compiler/llvm/emit.h"
#include "compiler/steps.h"
#include "compiler/targets/target.h"
#include "compiler/vectorise/vectorise.h"

#include "host/clock.h"
#include "host/environment.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Target.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_dumped(const char *what) {
    const char *wanted = nd_getenv("NDRANGE_DUMP");
    return wanted && strstr(wanted, what);
}

static LLVMMemoryBufferRef emit(nd_compilation *c, LLVMModuleRef module, LLVMCodeGenFileType type) {
    LLVMMemoryBufferRef buffer =
        nd_llvm_emit(c->machine, module, type, &c->code->stack_bytes, c->failure->text, sizeof c->failure->text);
    if (!buffer)
        longjmp(c->on_failure, 1);
    return buffer;
}

static char *require_text(nd_compilation *c, char *text) {
    if (!text)
        longjmp(c->on_failure, 1);
    return text;
}

static char *print_ir(nd_compilation *c) {
    char *printed = LLVMPrintModuleToString(c->vector), *text = strdup(printed);
    LLVMDisposeMessage(printed);
    return require_text(c, text);
}

// From a copy, since generating code changes a module.
static char *print_assembly(nd_compilation *c) {
    LLVMModuleRef copy = LLVMCloneModule(c->vector);
    LLVMMemoryBufferRef printed = emit(c, copy, LLVMAssemblyFile);
    char *text = strndup(LLVMGetBufferStart(printed), LLVMGetBufferSize(printed));
    LLVMDisposeMemoryBuffer(printed);
    LLVMDisposeModule(copy);
    return require_text(c, text);
}

static void report_rewrites(const nd_compilation *c) {
    for (unsigned i = 0; i < ND_REWRITE_COUNT && is_dumped("rewrites"); i++)
        if (c->applied >> i & 1)
            (void)fprintf(stderr, "%s: rewrite %s\n", c->kernel->signature->name, nd_rewrites[i].name);
}

// Without a handler LLVM would print to stderr, and exit on an error.
static void ignore_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
    (void)diagnostic;
    (void)context;
}

// What comes from the cache needs none of this.
static void start_llvm(nd_compilation *c) {
    c->context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(c->context, ignore_diagnostic, NULL);
    c->builder = LLVMCreateBuilderInContext(c->context);
    c->i1 = LLVMInt1TypeInContext(c->context);
    c->i8 = LLVMInt8TypeInContext(c->context);
    c->i32 = LLVMInt32TypeInContext(c->context);
    c->i64 = LLVMInt64TypeInContext(c->context);
    c->pointer = LLVMPointerTypeInContext(c->context, 0);
    c->nothing = LLVMVoidTypeInContext(c->context);
}

static bool may_use_cache(const nd_compilation *c) {
    return nd_may_reuse_code() && !c->kernel->observer;
}

static void create_vector_module(nd_compilation *c) {
    start_llvm(c);
    LLVMMemoryBufferRef bitcode =
        LLVMCreateMemoryBufferWithMemoryRange(c->kernel->bitcode, c->kernel->bitcode_size, "", false);
    bool has_failed = LLVMParseBitcodeInContext2(c->context, bitcode, &c->scalar);
    LLVMDisposeMemoryBuffer(bitcode);
    if (has_failed)
        nd_fail(c, "the prepared kernel cannot be read");
    c->module = c->scalar;
    c->function = LLVMGetNamedFunction(c->scalar, c->kernel->signature->name);
    c->machine = nd_target_machine_create(nd_is_tuned(c) ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone);
    if (!c->machine)
        nd_fail(c, "LLVM cannot generate code for %s", nd_host_target()->triple);
    c->vector = LLVMModuleCreateWithNameInContext("kernel", c->context);
    LLVMSetTarget(c->vector, nd_host_target()->triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(c->machine);
    LLVMSetModuleDataLayout(c->vector, layout);
    LLVMDisposeTargetData(layout);

    for (nd_stage stage = ND_TUNED; stage <= ND_VECTOR_CODE; stage++)
        nd_run_stage(c, stage);
    report_rewrites(c);
}

static LLVMMemoryBufferRef create_object(nd_compilation *c) {
    create_vector_module(c);
    if (is_dumped("assembly")) {
        char *text = print_assembly(c);
        (void)fputs(text, stderr);
        free(text);
    }
    return emit(c, c->vector, LLVMObjectFile);
}

static void create_code(nd_compilation *c) {
    c->code->arena.on_failure = &c->on_failure;
    c->code->choice = c->request->choice;
    nd_explanation *explanation = c->request->explanation;
    if (explanation) {
        create_vector_module(c);
        explanation->ir = print_ir(c);
        explanation->assembly = print_assembly(c);
        return;
    }
    LLVMMemoryBufferRef object = may_use_cache(c) ? nd_recall_code(c) : NULL;
    if (!object && c->request->is_cached_only)
        nd_fail(c, "the cache lacks this code");
    if (!object) {
        uint64_t start = nd_thread_time();
        object = create_object(c);
        c->code->compile_ns = nd_thread_time() - start;
        nd_remember_code(c, object);
    }
    c->code->machine_code = nd_jit_load(object, ND_ENTRY, (void **)&c->code->run, c->failure);
    if (!c->code->machine_code)
        longjmp(c->on_failure, 1);
}

static void keep_bitcode(nd_compilation *c, nd_kernel_ir *kernel) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(c->scalar);
    kernel->bitcode_size = LLVMGetBufferSize(bitcode);
    kernel->arena.on_failure = NULL; // The buffer must be freed.
    char *copy = nd_arena_allocate(&kernel->arena, kernel->bitcode_size, 1);
    if (copy)
        memcpy(copy, LLVMGetBufferStart(bitcode), kernel->bitcode_size);
    LLVMDisposeMemoryBuffer(bitcode);
    kernel->bitcode = require_text(c, copy);
}

static void create_kernel_ir(nd_compilation *c) {
    nd_kernel_ir *kernel = (nd_kernel_ir *)c->kernel;
    kernel->arena.on_failure = &c->on_failure;
    nd_lay_out_slots(kernel);
    kernel->identity = nd_identify_kernel(c);
    if (may_use_cache(c) && nd_recall_kernel(c, kernel))
        return;
    start_llvm(c);
    c->module = c->scalar =
        nd_module_kernel_ir(kernel->module, (size_t)(kernel->signature - kernel->module->kernels), c->context);
    if (!c->module)
        longjmp(c->on_failure, 1);
    c->function = LLVMGetNamedFunction(c->scalar, kernel->signature->name);
    nd_add_attribute(c, c->function, "null_pointer_is_valid", 0);
    if (kernel->module->flushes_denormals) // so that LLVM folds constants as the processor will compute
        LLVMAddTargetDependentFunctionAttr(c->function, "denormal-fp-math", "preserve-sign,preserve-sign");
    LLVMSetDataLayout(c->scalar, nd_arena_format(&c->arena, "%s-n8:16:32:64", LLVMGetDataLayoutStr(c->scalar)));
    nd_run_stage(c, ND_LINKED);
    nd_run_stage(c, ND_PREPARED);
    report_rewrites(c);
    kernel->may_wait = c->may_wait;
    nd_choose_slot_policies(c, kernel);
    keep_bitcode(c, kernel);
    nd_remember_kernel(kernel);
}

static bool attempt(nd_compilation *c, void (*step)(nd_compilation *)) {
    if (setjmp(c->on_failure))
        return false;
    step(c);
    return true;
}

static bool compile(nd_compilation *c, void (*step)(nd_compilation *)) {
    (void)snprintf(c->failure->text, sizeof c->failure->text, "out of memory");
    c->arena.on_failure = &c->on_failure;
    c->disabled = nd_parse_rewrites(nd_getenv("NDRANGE_DISABLE"));
    bool succeeded = attempt(c, step);

    nd_forget_facts(c);
    LLVMDisposeBuilder(c->builder);
    LLVMContextDispose(c->context);
    LLVMDisposeTargetMachine(c->machine);
    nd_arena_release(&c->arena);
    return succeeded;
}

nd_kernel_ir *nd_kernel_ir_create(const nd_module *module, size_t index, bool is_watched, nd_observer observer,
                                  nd_failure *failure) {
    nd_kernel_ir *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    *kernel = (nd_kernel_ir){
        .module = module, .signature = &module->kernels[index], .is_watched = is_watched, .observer = observer};
    if (compile(&(nd_compilation){.kernel = kernel, .failure = failure}, create_kernel_ir))
        return kernel;
    nd_kernel_ir_destroy(kernel);
    return NULL;
}

void nd_kernel_ir_destroy(nd_kernel_ir *kernel) {
    nd_arena_release(&kernel->arena);
    free(kernel);
}

nd_code *nd_code_create(const nd_kernel_ir *kernel, const nd_request *request, nd_failure *failure) {
    nd_code *code = calloc(1, sizeof *code);
    if (!code ||
        compile(&(nd_compilation){.kernel = kernel, .request = request, .code = code, .failure = failure}, create_code))
        return code;
    nd_code_destroy(code);
    return NULL;
}

void nd_code_destroy(nd_code *code) {
    if (code->machine_code)
        nd_jit_unload(code->machine_code);
    nd_arena_release(&code->arena);
    free(code);
}
