// From a kernel's IR to machine code.
#include "compiler/kernel.h"

#include "compiler/cache/code.h"
#include "compiler/explain.h"
#include "compiler/jit.h"
#include "compiler/llvm/emit.h"
#include "compiler/llvm/rewrite.h"
#include "compiler/passes/canonical_form.h"
#include "compiler/passes/passes.h"
#include "compiler/primitives.h"
#include "compiler/slots.h"
#include "compiler/target.h"
#include "compiler/vectorise/driver.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY "run"
#define COMBINE "instcombine<no-verify-fixpoint>"

enum { MOST_UNROLLING_ROUNDS = 4 };

// NDRANGE_DUMP=scalar, vector or assembly prints that stage. NDRANGE_VERIFY checks the vector code.
static bool is_dumped(const char *stage) {
    const char *wanted = getenv("NDRANGE_DUMP");
    return wanted && strstr(wanted, stage);
}

// Nothing here may add, merge or move an access.
static void prepare_to_watch(nd_compilation *c) {
    nd_promote_triples(c);
    nd_bind_parameters(c);
    nd_end_at_traps(c);
    nd_define_behaviour(c);
    nd_run_passes(c, "lower-expect,lower-constant-intrinsics,expand-reductions");
    nd_watch_starts_and_copies(c);
    nd_split_into_scalars(c);
    nd_split_aggregates(c);
    nd_run_passes(c, "scalarizer");
    nd_llvm_fold_constant_operands(c->function);
    nd_define_behaviour(c);
    nd_run_passes(c, "instsimplify");
    nd_define_behaviour(c);
    nd_drop_unchanged_components(c);
    nd_canonicalise_after(c, "adce");
}

static void prepare(nd_compilation *c) {
    nd_run_passes(c, "mem2reg");
    nd_bind_parameters(c);
    nd_end_at_traps(c);
    nd_define_behaviour(c);
    nd_resolve_constant_accesses(c);
    nd_run_passes(c, "lower-expect,lower-constant-intrinsics,sroa<modify-cfg>,expand-reductions");
    nd_split_into_scalars(c);
    nd_split_aggregates(c);
    nd_run_passes(c, "scalarizer,instsimplify");
    nd_resolve_constant_accesses(c);
    nd_run_passes(c, "sroa<modify-cfg>");
    nd_define_behaviour(c);
    nd_truncate_early(c);
    nd_canonicalise_after(c, "early-cse,simplifycfg,adce");
}

static void tune(nd_compilation *c) {
    nd_run_passes(c, "sccp,simplifycfg");
    nd_recover_global_ids(c);
    nd_dissolve_small_groups(c);
    nd_specialise(c);
    nd_reveal_divisions(c);
    nd_resolve_constant_accesses(c);
    nd_separate_objects(c);
    nd_canonicalise_after(c, COMBINE ",simplifycfg,loop-mssa(loop-rotate,licm),simplifycfg," COMBINE);
    for (int round = 0; round < MOST_UNROLLING_ROUNDS && nd_unroll_short_loops(c); round++) {
        nd_run_passes(c, "instsimplify");
        nd_reveal_divisions(c);
        nd_resolve_constant_accesses(c);
        nd_run_passes(c, "sroa<modify-cfg>");
        nd_define_behaviour(c);
        nd_canonicalise_after(c, "sccp,simplifycfg,early-cse");
    }
    nd_merge_stores(c);
    if (nd_fold_range(c)) {
        nd_specialise(c);
        nd_canonicalise_after(c, COMBINE ",loop-mssa(licm)");
    }
    if (nd_unroll_along_rows(c))
        nd_run_passes(c, "simplifycfg");
    nd_run_passes(c, "correlated-propagation,early-cse<memssa>,loop-mssa(licm)," COMBINE
                     ",aggressive-instcombine,simplifycfg<bonus-inst-threshold=4>,adce");
}

static void tune_regions(nd_compilation *c, const nd_regions *regions) {
    ND_EACH (region, regions->list)
        nd_decide_early(c, region->function);
    nd_run_passes(c, "early-cse,adce,lcssa");
    ND_EACH (region, regions->list) {
        nd_hoist_checks(c, region->function);
        nd_mark_counted_loops(c, region->function);
    }
    if (c->kernel->has_loops)
        nd_run_passes(c, "adce");
}

// LLVM's passes may have joined scalars again.
static void leave_only_scalars(nd_compilation *c) {
    nd_split_into_scalars(c);
    nd_split_aggregates(c);
    bool has_vectors = false;
    ND_EACH_INSTRUCTION_OF (instruction, c->function)
        has_vectors |= nd_is_kind(instruction, LLVMVectorTypeKind) || LLVMIsAExtractElementInst(instruction);
    if (has_vectors)
        nd_run_passes(c, "scalarizer,instsimplify,adce");
    nd_llvm_fold_constant_operands(c->function);
}

static void generate(nd_compilation *c) {
    bool is_tuned = c->request->tier == ND_TIER_TUNED;
    nd_specialise(c);
    if (is_tuned)
        tune(c);
    else if (c->kernel->is_watched)
        nd_run_passes(c, "sccp,adce");
    else
        nd_run_passes(c, "sccp,simplifycfg,loop(loop-rotate)," COMBINE ",simplifycfg");
    c->is_flat = nd_variant_is_flat(c);
    c->code->counts_items = c->kernel->is_flat || c->code->row_length;
    nd_release_arrays(c);
    nd_restore_indices(c);
    leave_only_scalars(c);
    nd_lower_memory(c);
    if (is_tuned) {
        nd_rejoin_indices(c);
        nd_canonicalise_after(c, "");
        nd_narrow_arithmetic(c);
    } else if (c->kernel->is_watched) {
        nd_watch_accesses(c);
    }
    nd_canonicalise_after(c, "early-cse,adce");
    nd_regions regions = nd_cut_at_barriers(c);
    if (is_tuned)
        tune_regions(c, &regions);
    for (size_t i = 1; c->kernel->is_watched && i < regions.list.count; i++)
        nd_watch_resumption(c, regions.list.items[i].function);
    if (c->kernel->is_watched && regions.yield_count)
        nd_watch_resumption(c, regions.after_yields.function);
    if (is_dumped("scalar"))
        LLVMDumpModule(c->scalar);
    nd_plan plan = nd_choose_plan(c, &regions);
    if (c->request->explanation)
        nd_explain_plan(c, &regions, &plan);

    c->module = c->vector;
    nd_emit_kernel(c, ENTRY, &regions, &plan);
    if (getenv("NDRANGE_VERIFY") && LLVMVerifyModule(c->vector, LLVMPrintMessageAction, NULL))
        nd_fail(c, "the vector code is malformed");
    nd_run_passes(c, is_tuned
                         ? "mem2reg,adce,early-cse<memssa>,simplifycfg,loop-mssa(licm),loop(indvars),early-cse,adce"
                         : "mem2reg,early-cse,adce,simplifycfg");
    if (is_tuned && c->code->tile.columns * c->code->tile.rows == 1)
        nd_run_passes(c, "loop-vectorize,slp-vectorizer");
    nd_fence_products(c, LLVMGetNamedFunction(c->vector, ENTRY));
    if (is_dumped("vector"))
        LLVMDumpModule(c->vector);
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

static void create_vector_module(nd_compilation *c) {
    c->module = c->scalar = LLVMCloneModule(c->kernel->ir);
    c->function = LLVMGetNamedFunction(c->scalar, c->kernel->signature->name);
    c->machine =
        nd_target_machine_create(c->request->tier == ND_TIER_TUNED ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone);
    if (!c->machine)
        nd_fail(c, "LLVM cannot generate code for %s", nd_host_target()->triple);
    c->vector = LLVMModuleCreateWithNameInContext("kernel", c->context);
    LLVMSetTarget(c->vector, nd_host_target()->triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(c->machine);
    LLVMSetModuleDataLayout(c->vector, layout);
    LLVMDisposeTargetData(layout);

    const nd_request *request = c->request;
    generate(c);
    c->request = request; // a pass may have put another in its place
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
    LLVMMemoryBufferRef object = getenv("NDRANGE_DUMP") || getenv("NDRANGE_VERIFY") ? NULL : nd_recall_code(c);
    if (!object) {
        object = create_object(c);
        nd_remember_code(c, object);
    }
    c->code->machine_code = nd_jit_load(object, ENTRY, (void **)&c->code->run, c->failure);
    if (!c->code->machine_code)
        longjmp(c->on_failure, 1);
}

static void create_kernel_ir(nd_compilation *c) {
    nd_kernel_ir *kernel = (nd_kernel_ir *)c->kernel;
    kernel->arena.on_failure = &c->on_failure;
    nd_lay_out_slots(kernel);
    c->module = c->scalar = nd_llvm_extract_function(kernel->module->ir, kernel->signature->name);
    c->function = LLVMGetNamedFunction(c->scalar, kernel->signature->name);
    nd_add_attribute(c, c->function, "null_pointer_is_valid", 0);
    if (kernel->module->flushes_denormals) // so that LLVM folds constants as the processor will compute
        LLVMAddTargetDependentFunctionAttr(c->function, "denormal-fp-math", "preserve-sign,preserve-sign");
    LLVMSetDataLayout(c->scalar, nd_arena_format(&c->arena, "%s-n8:16:32:64", LLVMGetDataLayoutStr(c->scalar)));
    (kernel->is_watched ? prepare_to_watch : prepare)(c);
    kernel->may_wait = nd_insert_yields(c);
    nd_choose_slot_policies(c, kernel);
    kernel->identity = nd_identify_kernel(c);
    kernel->ir = c->scalar;
    c->scalar = NULL;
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
    c->context = LLVMGetModuleContext(c->kernel->module->ir);
    c->builder = LLVMCreateBuilderInContext(c->context);
    c->i1 = LLVMInt1TypeInContext(c->context);
    c->i8 = LLVMInt8TypeInContext(c->context);
    c->i32 = LLVMInt32TypeInContext(c->context);
    c->i64 = LLVMInt64TypeInContext(c->context);
    c->pointer = LLVMPointerTypeInContext(c->context, 0);
    c->nothing = LLVMVoidTypeInContext(c->context);
    bool succeeded = attempt(c, step);

    nd_forget_facts(c);
    LLVMDisposeBuilder(c->builder);
    LLVMDisposeModule(c->vector);
    LLVMDisposeModule(c->scalar);
    LLVMDisposeTargetMachine(c->machine);
    nd_arena_release(&c->arena);
    return succeeded;
}

nd_kernel_ir *nd_kernel_ir_create(const nd_module *module, size_t index, bool is_watched, nd_failure *failure) {
    nd_kernel_ir *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    *kernel = (nd_kernel_ir){.module = module, .signature = &module->kernels[index], .is_watched = is_watched};
    if (compile(&(nd_compilation){.kernel = kernel, .failure = failure}, create_kernel_ir))
        return kernel;
    nd_kernel_ir_destroy(kernel);
    return NULL;
}

void nd_kernel_ir_destroy(nd_kernel_ir *kernel) {
    LLVMDisposeModule(kernel->ir);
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
