// Compiles a program's units and links them into the module that module.h describes. nd_link_executable lists the
// steps.
#include "compiler/frontend/cuda/cuda.h"
#include "compiler/frontend/data.h"
#include "compiler/frontend/opencl/opencl.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>

// A C99 `inline` function needs no other definition, since every call is inlined.
static void keep_inline_definitions(LLVMModuleRef module) {
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(function, LLVMInternalLinkage);
}

static bool is_exported(LLVMValueRef global) {
    return global && !LLVMIsDeclaration(global) && LLVMGetLinkage(global) == LLVMExternalLinkage;
}

// LLVM's linker would give a mangled name and no line.
static void check_defined_once(nd_frontend *f, LLVMModuleRef added) {
    for (LLVMValueRef function = LLVMGetFirstFunction(added); function; function = LLVMGetNextFunction(function))
        if (is_exported(function) && is_exported(LLVMGetNamedFunction(f->ir, nd_name_of(function))))
            nd_frontend_error(f, function, "'%s' is defined in two of the sources", nd_readable_name(f, function));
}

static void add_unit(nd_frontend *f, nd_unit *unit) {
    nd_module *module = &f->program->module;
    nd_declarations *declarations = &f->program->declarations;
    nd_options options = nd_parse_options(f, unit->options, ND_OPTIONS_COMPILE);
    size_t first_kernel = declarations->kernels.count;
    LLVMModuleRef ir = nd_compile_unit(f, unit, &options);
    keep_inline_definitions(ir);
    if (options.flags & ND_OPTION_CUDA && !f->program->pool)
        nd_create_pool(f);

    for (size_t i = first_kernel; i < declarations->kernels.count; i++)
        declarations->kernels.items[i].needs_uniform_groups = options.flags & ND_OPTION_UNIFORM_GROUPS;
    module->optimise &= !(options.flags & ND_OPTION_NO_OPTIMISATION);
    module->flushes_denormals &= (options.flags & ND_OPTION_FLUSH_DENORMALS) != 0;
    module->bounds = ND_MIN(module->bounds, options.bounds.bounds);

    if (!f->ir) {
        f->ir = ir;
        f->layout = LLVMGetModuleDataLayout(ir);
        f->linker = nd_llvm_linker_create(ir);
        return;
    }
    check_defined_once(f, ir);
    if (!nd_llvm_link(f->linker, ir, false))
        nd_frontend_refuse(f, ND_BUILD_FAILED, NULL);
}

// The lists that the attributes `used` and `annotate` make would keep functions alive.
static void drop_llvm_lists(nd_frontend *f) {
    for (LLVMValueRef variable = LLVMGetFirstGlobal(f->ir), next; variable; variable = next) {
        next = LLVMGetNextGlobal(variable);
        if (LLVMGetLinkage(variable) == LLVMAppendingLinkage)
            LLVMDeleteGlobal(variable);
    }
}

// `restrict` and a pointer's type promise what a caller may not keep.
static void drop_parameter_promises(LLVMValueRef function) {
    unsigned no_alias = LLVMGetEnumAttributeKindForName("noalias", strlen("noalias"));
    unsigned alignment = LLVMGetEnumAttributeKindForName("align", strlen("align"));
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        LLVMRemoveEnumAttributeAtIndex(function, i + 1, no_alias);
        if (nd_is_kind(parameter, LLVMPointerTypeKind) && nd_space_of(parameter) != ND_SPACE_PRIVATE)
            LLVMRemoveEnumAttributeAtIndex(function, i + 1, alignment);
    }
}

// Each kernel's body takes the place of the wrapper that calls it. All else becomes internal, so that builtins never
// call a user's function of the same name.
static void find_kernels(nd_frontend *f) {
    for (LLVMValueRef function = LLVMGetFirstFunction(f->ir); function; function = LLVMGetNextFunction(function)) {
        drop_parameter_promises(function);
        LLVMSetComdat(function, NULL);
        if (!LLVMIsDeclaration(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    ND_EACH (signature, f->program->declarations.kernels) {
        const char *name = signature->name;
        LLVMValueRef wrapper = LLVMGetNamedFunction(f->ir, name);
        const char *prefix = signature->is_cuda ? "" : ND_KERNEL_BODY_PREFIX;
        LLVMValueRef body = LLVMGetNamedFunction(f->ir, nd_arena_format(&f->scratch, "%s%s", prefix, name));
        if (!wrapper || !body || LLVMIsDeclaration(body) || LLVMCountParams(body) != signature->parameter_count)
            nd_frontend_error(f, wrapper, "another function takes the name of kernel '%s'", name);
        if (!strncmp(name, "__nd_", strlen("__nd_")) || nd_is_builtin(name))
            nd_frontend_error(f, body, "the name '%s' is reserved", name);
        nd_check_parameters(f, body, signature);
        if (body != wrapper) {
            LLVMReplaceAllUsesWith(wrapper, body);
            LLVMDeleteFunction(wrapper);
            LLVMSetValueName2(body, name, strlen(name));
        }
        LLVMSetLinkage(body, LLVMExternalLinkage);
        ND_PUSH(&f->scratch, f->kernels, body);
    }
}

// Once calls are inlined, this leaves the kernels and the declarations that they use.
static void drop_other_functions(nd_frontend *f) {
    nd_map is_kernel = {.arena = &f->scratch};
    ND_EACH (kernel, f->kernels)
        nd_map_put(&is_kernel, *kernel, *kernel);
    nd_values defined = {0};
    for (LLVMValueRef function = LLVMGetFirstFunction(f->ir); function; function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function))
            continue;
        ND_PUSH(&f->scratch, defined, function);
        LLVMMetadataRef location = LLVMGetSubprogram(function); // for the error below
        if (!nd_map_get(&is_kernel, function))
            nd_llvm_delete_body(function);
        LLVMSetSubprogram(function, location);
    }
    ND_EACH (function, defined)
        if (nd_llvm_is_used(*function))
            nd_frontend_error(f, nd_find_use(f, *function) ? nd_find_use(f, *function) : *function,
                              "'%s' is used through a pointer; function pointers, virtual functions and blocks are not "
                              "supported",
                              nd_readable_name(f, *function));
    for (LLVMValueRef function = LLVMGetFirstFunction(f->ir), next; function; function = next) {
        next = LLVMGetNextFunction(function);
        if (LLVMIsDeclaration(function) && !nd_llvm_is_used(function))
            LLVMDeleteFunction(function);
    }
}

static void tidy_after_inlining(nd_frontend *f) {
    ND_EACH (kernel, f->kernels)
        nd_llvm_promote_variables(*kernel);
    drop_other_functions(f);
}

void nd_link_executable(nd_frontend *f) {
    nd_program *program = f->program;
    nd_module *module = &program->module;
    program->kind = ND_PROGRAM_EXECUTABLE;
    module->optimise = module->flushes_denormals = true;
    module->bounds = ND_BOUNDS_OFF;
    ND_EACH (unit, program->units)
        add_unit(f, unit);
    if (!f->ir)
        nd_frontend_error(f, NULL, "there is nothing to link");
    if (program->linked_bounds.is_given)
        module->bounds = program->linked_bounds.bounds;
    nd_check_module(f);
    drop_llvm_lists(f);
    find_kernels(f);

    // LLVM's inliner folds constants, a division by zero or a read out of range included. While variables are still in
    // memory it sees few of them. Builtins, on the other hand, should shrink to fit their constant arguments.
    nd_inline_user_functions(f);
    tidy_after_inlining(f);
    nd_initialise_at_launch(f);
    nd_complete_cuda_kernels(f);
    nd_lower_printf(f);
    nd_lower_intrinsics(f);
    nd_link_builtins(f);
    nd_inline_builtins(f);
    tidy_after_inlining(f);
    nd_check_images(f);
    nd_fold_address_spaces(f);

    nd_lay_out_data(f);
    nd_describe_kernels(f);
    nd_find_vendor_writes(program);
    nd_description *description = &program->description;
    description->kernel_count = module->kernel_count = f->kernels.count;
    description->kernels = module->kernels = program->declarations.kernels.items;
    description->function_count = program->declarations.functions.count;
    description->functions = program->declarations.functions.items;
    description->type_count = program->declarations.types.count;
    description->types = program->declarations.types.items;
    nd_seal_module(f);
}
