// Links in the builtins that a program calls, opening only the shards that hold them.
#include "compiler/frontend/data.h"
#include "compiler/frontend/embedded.h"

#include <llvm-c/BitReader.h>

#include <stdlib.h>

typedef struct {
    const char *pack, *name;
} query;

static int compare_names(const void *key, const void *entry) {
    const query *q = key;
    return strcmp(q->name, q->pack + ((const nd_builtin_entry *)entry)->name_offset);
}

// The result is empty if no builtin has this name.
static nd_text find_shard(const char *name) {
    for (const char *start = nd_builtin_packs;;) {
        const nd_builtin_pack *pack = (const nd_builtin_pack *)start;
        if (!pack->size)
            return (nd_text){0};
        const nd_builtin_entry *entry =
            bsearch(&(query){start, name}, pack + 1, pack->entry_count, sizeof *entry, compare_names);
        if (entry)
            return (nd_text){start + entry->shard_offset, entry->shard_size};
        start += pack->size;
    }
}

bool nd_is_builtin(const char *name) {
    return find_shard(nd_without_prefix(name, ND_BUILTIN_PREFIX)).size != 0;
}

static void link_shard(nd_frontend *f, nd_text shard) {
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(shard.bytes, shard.size, "", false);
    LLVMModuleRef module;
    if (LLVMGetBitcodeModuleInContext2(f->context, buffer, &module) || !nd_llvm_link(f->linker, module, true))
        nd_frontend_refuse(f, ND_BUILD_FAILED, NULL);
}

static bool is_primitive(LLVMValueRef function) {
    const char *name = nd_name_of(function);
    return LLVMGetIntrinsicID(function) || strstr(name, "__nd_") || !strcmp(name, "__translate_sampler_initializer");
}

static void check_calls(nd_frontend *f, LLVMValueRef function) {
    ND_EACH_USER (call, function)
        if (LLVMIsACallInst(call) && LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(function))
            nd_frontend_error(f, call, "this call does not match the builtin '%s'", nd_readable_name(f, function));
}

// The user's functions are gone by now, so their names are free.
static void drop_prefixes(nd_frontend *f) {
    for (LLVMValueRef function = LLVMGetFirstFunction(f->ir); function; function = LLVMGetNextFunction(function)) {
        const char *name = nd_without_prefix(nd_name_of(function), ND_BUILTIN_PREFIX);
        if (name != nd_name_of(function))
            LLVMReplaceAllUsesWith(function, nd_declare(f, name, LLVMGlobalGetValueType(function)));
    }
}

void nd_link_builtins(nd_frontend *f) {
    drop_prefixes(f);
    // Linking replaces declarations and adds new ones, so each round works from names.
    for (;;) {
        nd_strings missing = {0};
        for (LLVMValueRef function = LLVMGetFirstFunction(f->ir); function; function = LLVMGetNextFunction(function))
            if (LLVMIsDeclaration(function) && !is_primitive(function) && nd_llvm_is_used(function))
                ND_PUSH(&f->scratch, missing, nd_arena_format(&f->scratch, "%s", nd_name_of(function)));
        if (!missing.count)
            return;
        ND_EACH (name, missing) {
            nd_text shard = find_shard(*name);
            if (shard.size && LLVMIsDeclaration(LLVMGetNamedFunction(f->ir, *name)))
                link_shard(f, shard);
            LLVMValueRef function = LLVMGetNamedFunction(f->ir, *name);
            if (LLVMIsDeclaration(function))
                nd_frontend_error(f, nd_find_use(f, function), "undefined function '%s'",
                                  nd_readable_name(f, function));
            check_calls(f, function);
        }
    }
}
