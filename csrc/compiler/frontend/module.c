// Makes a module of a snapshot. Its IR stays bitcode, which belongs to no context, until a kernel is compiled.
#include "compiler/frontend/data.h"

#include "host/library.h"

#include <llvm-c/blake3.h>

static void hash_bytes(void *hasher, const void *bytes, size_t size) {
    llvm_blake3_hasher_update(hasher, &size, sizeof size);
    llvm_blake3_hasher_update(hasher, bytes, size);
}

nd_cache_key nd_hash_with_build(const nd_text *texts, size_t count) {
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    nd_visit_build_id(hash_bytes, &hasher);
    for (size_t i = 0; i < count; i++)
        hash_bytes(&hasher, texts[i].bytes, texts[i].size);
    nd_cache_key key;
    llvm_blake3_hasher_finalize(&hasher, key.bytes, sizeof key);
    return key;
}

bool nd_adopt_snapshot(nd_frontend *f, nd_text snapshot) {
    nd_program *program = f->program;
    nd_text kept = nd_keep_text(f, snapshot);
    if (!nd_read_snapshot(f, kept, &program->arena, &program->product))
        return false;
    *(program->kind == ND_PROGRAM_OBJECT ? &program->units.items->snapshot : &program->snapshot) = kept;
    return true;
}

// The snapshot has all but what a link or a pool may choose.
static nd_cache_key identify(nd_frontend *f) {
    const nd_program *program = f->program;
    nd_archive choices = {.arena = &f->scratch};
    nd_archive_number(&choices, program->module.bounds, ND_BOUNDS_OFF);
    ND_EACH (variable, program->variables)
        nd_archive_number(&choices, variable->offset, SIZE_MAX);
    return nd_hash_with_build((nd_text[]){program->snapshot, {choices.written.items, choices.written.count}}, 2);
}

void nd_create_module(nd_frontend *f) {
    nd_program *program = f->program;
    const nd_product *product = &program->product;
    nd_module *module = &program->module;
    module->bounds = program->linked_bounds.is_given ? program->linked_bounds.bounds : product->bounds;
    module->optimise = product->optimise;
    module->flushes_denormals = product->flushes_denormals;
    if (product->has_cuda && !program->pool)
        nd_create_pool(f);
    nd_lay_out_data(f);
    module->identity = identify(f);

    nd_description *description = &program->description;
    description->kernel_count = module->kernel_count = product->declarations.kernels.count;
    description->kernels = module->kernels = product->declarations.kernels.items;
    description->function_count = product->declarations.functions.count;
    description->functions = product->declarations.functions.items;
    description->type_count = product->declarations.types.count;
    description->types = product->declarations.types.items;
    description->variable_bytes = product->variable_bytes;
    program->has_module = true;
}

LLVMModuleRef nd_module_kernel_ir(const nd_module *module, size_t kernel, LLVMContextRef context) {
    nd_text bitcode = ((const nd_program *)module)->product.bitcode;
    return nd_llvm_read_bitcode(bitcode.bytes, bitcode.size, module->kernels[kernel].name, context);
}
