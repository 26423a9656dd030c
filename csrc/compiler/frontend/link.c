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

// Returns the IR of a unit that has been compiled, and adds its declarations to the build's.
static LLVMModuleRef read_unit(nd_frontend *f, const nd_unit *unit) {
    nd_product compiled;
    LLVMModuleRef ir = nd_read_snapshot(f, unit->snapshot, &f->scratch, &compiled)
                           ? nd_llvm_read_bitcode(compiled.bitcode.bytes, compiled.bitcode.size, NULL, f->context)
                           : NULL;
    if (!ir)
        nd_frontend_error(f, NULL, "the compiled form of %s cannot be read", unit->name);
    ND_EACH (kernel, compiled.declarations.kernels)
        ND_PUSH(&f->scratch, f->product.declarations.kernels, *kernel);
    ND_EACH (function, compiled.declarations.functions)
        ND_PUSH(&f->scratch, f->product.declarations.functions, *function);
    ND_EACH (type, compiled.declarations.types)
        ND_PUSH(&f->scratch, f->product.declarations.types, *type);
    return ir;
}

static void add_unit(nd_frontend *f, nd_unit *unit) {
    nd_product *product = &f->product;
    nd_declarations *declarations = &product->declarations;
    nd_options options = nd_parse_options(f, unit->options, ND_OPTIONS_COMPILE);
    size_t first_kernel = declarations->kernels.count;
    LLVMModuleRef ir = unit->snapshot.size ? read_unit(f, unit) : nd_compile_unit(f, unit, &options);
    if (f->program->units.count > 1)
        nd_llvm_rename_file(ir, ND_SOURCE_NAME, unit->name);
    keep_inline_definitions(ir);

    for (size_t i = first_kernel; i < declarations->kernels.count; i++)
        declarations->kernels.items[i].needs_uniform_groups = options.flags & ND_OPTION_UNIFORM_GROUPS;
    product->has_cuda |= (options.flags & ND_OPTION_CUDA) != 0;
    product->optimise &= !(options.flags & ND_OPTION_NO_OPTIMISATION);
    product->flushes_denormals &= (options.flags & ND_OPTION_FLUSH_DENORMALS) != 0;
    product->bounds = ND_MIN(product->bounds, options.bounds.bounds);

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
    ND_EACH (signature, f->product.declarations.kernels) {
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

nd_text nd_link_executable(nd_frontend *f) {
    f->product.optimise = f->product.flushes_denormals = true;
    f->product.bounds = ND_BOUNDS_OFF;
    ND_EACH (unit, f->program->units)
        add_unit(f, unit);
    nd_check_module(f);
    drop_llvm_lists(f);
    find_kernels(f);

    // The builtins come in a second round, so that they see their constant arguments and shrink to fit them.
    nd_inline_user_functions(f);
    drop_other_functions(f);
    nd_initialise_at_launch(f);
    nd_complete_cuda_kernels(f);
    nd_lower_printf(f);
    nd_lower_intrinsics(f);
    nd_link_builtins(f);
    nd_inline_builtins(f);
    drop_other_functions(f);
    nd_check_images(f);
    nd_fold_address_spaces(f);

    nd_define_variables(f);
    nd_describe_kernels(f);
    nd_find_vendor_writes(f);
    return nd_write_snapshot(f, f->ir);
}
