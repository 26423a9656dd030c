// An entry is the structs as this build lays them out, then their strings, then the object file.
#include "compiler/cache/code.h"

#include "compiler/targets/target.h"
#include "host/library.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/blake3.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EACH_LIST(X) X(objects) X(locations) X(reductions)

static void hash_text(llvm_blake3_hasher *hasher, const char *text) {
    llvm_blake3_hasher_update(hasher, text, strlen(text) + 1);
}

#define HASH_NUMBERS(hasher, ...)                                                                                      \
    llvm_blake3_hasher_update(hasher, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static void hash_bytes(void *hasher, const void *bytes, size_t size) {
    llvm_blake3_hasher_update(hasher, bytes, size);
}

static nd_cache_key finish(llvm_blake3_hasher *hasher) {
    nd_cache_key key;
    llvm_blake3_hasher_finalize(hasher, key.bytes, sizeof key);
    return key;
}

nd_cache_key nd_identify_kernel(nd_compilation *c) {
    const nd_module *module = c->kernel->module;
    const nd_signature *signature = c->kernel->signature;
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    nd_visit_build_id(hash_bytes, &hasher);
    hash_text(&hasher, nd_host_target()->cpu);
    hash_text(&hasher, nd_host_target()->features);
    llvm_blake3_hasher_update(&hasher, &nd_host_target()->costs, sizeof(nd_costs));
    HASH_NUMBERS(&hasher, nd_host_target()->masks_stores_slowly);
    hash_text(&hasher, signature->name);
    HASH_NUMBERS(&hasher, module->bounds, module->data_size, signature->uses_barriers, signature->uses_local_memory);
    for (const nd_parameter *p = signature->parameters; p < signature->parameters + signature->parameter_count; p++) {
        hash_text(&hasher, p->name);
        HASH_NUMBERS(&hasher, p->kind, p->space, p->is_read, p->is_written, p->type ? p->type->size : 0);
    }
    for (LLVMValueRef variable = LLVMGetFirstGlobal(c->scalar); variable; variable = LLVMGetNextGlobal(variable)) {
        if (!LLVMGetFirstUse(variable) || LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == ND_LOCAL_ADDRESS_SPACE)
            continue;
        size_t offset = nd_module_data_offset(module, nd_name_of(variable));
        HASH_NUMBERS(&hasher, offset);
        if (LLVMIsGlobalConstant(variable))
            llvm_blake3_hasher_update(&hasher, module->data + offset, nd_size_of(c, LLVMGlobalGetValueType(variable)));
    }
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(c->scalar);
    llvm_blake3_hasher_update(&hasher, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
    return finish(&hasher);
}

static nd_cache_key identify_request(const nd_compilation *c) {
    const nd_request *request = c->request;
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    llvm_blake3_hasher_update(&hasher, &c->kernel->identity, sizeof c->kernel->identity);
    HASH_NUMBERS(&hasher, request->tier, request->choice, c->disabled);
    for (size_t slot = 0; slot < c->kernel->slot_count; slot++)
        if (request->fixed[slot])
            HASH_NUMBERS(&hasher, slot, request->slots[slot]);
    // The plan suits the dimensions that are in use.
    HASH_NUMBERS(&hasher, request->slots[ND_QUERY_GLOBAL_SIZE + 1] == 1, request->slots[ND_QUERY_GLOBAL_SIZE + 2] == 1);
    return finish(&hasher);
}

typedef struct {
    const char *at, *end;
    nd_arena *arena;
} reader;

// A copy, or NULL if the entry has too few bytes left.
static void *take(reader *r, size_t count, size_t size) {
    if (count > (size_t)(r->end - r->at) / size)
        return NULL;
    r->at += count * size;
    return memcpy(nd_arena_allocate(r->arena, count, size), r->at - count * size, count * size);
}

static const char *take_string(reader *r) {
    return take(r, strnlen(r->at, (size_t)(r->end - r->at)) + 1, 1);
}

static bool read_code(reader *r, nd_code *code) {
    const nd_code *kept = take(r, 1, sizeof *kept);
    if (!kept)
        return false;
    *code = *kept;
#define READ_LIST(list)                                                                                                \
    if (!(code->list.items = take(r, code->list.count, sizeof *code->list.items)))                                     \
        return false;
    EACH_LIST(READ_LIST)
    ND_EACH (object, code->objects)
        if (!(object->name = take_string(r)))
            return false;
    ND_EACH (location, code->locations)
        if (!(location->file = take_string(r)))
            return false;
    return true;
}

LLVMMemoryBufferRef nd_recall_code(nd_compilation *c) {
    nd_cache_key key = identify_request(c);
    size_t size;
    const char *bytes = nd_cache_get(&key, &c->arena, &size);
    if (!bytes)
        return NULL;
    reader r = {bytes, bytes + size, &c->code->arena};
    nd_code kept;
    if (!read_code(&r, &kept))
        return NULL;
    kept.arena = c->code->arena;
    *c->code = kept;
    return LLVMCreateMemoryBufferWithMemoryRangeCopy(r.at, (size_t)(r.end - r.at), "");
}

static void put(FILE *entry, const void *bytes, size_t size) {
    if (size)
        (void)fwrite(bytes, 1, size, entry);
}

void nd_remember_code(nd_compilation *c, LLVMMemoryBufferRef object) {
    const nd_code *code = c->code;
    char *bytes = NULL;
    size_t size;
    FILE *entry = open_memstream(&bytes, &size);
    if (!entry)
        return;
    put(entry, code, sizeof *code);
#define WRITE_LIST(list) put(entry, code->list.items, code->list.count * sizeof *code->list.items);
    EACH_LIST(WRITE_LIST)
    ND_EACH (each, code->objects)
        put(entry, each->name, strlen(each->name) + 1);
    ND_EACH (location, code->locations)
        put(entry, location->file, strlen(location->file) + 1);
    put(entry, LLVMGetBufferStart(object), LLVMGetBufferSize(object));
    bool is_whole = !ferror(entry);
    if (!fclose(entry) && is_whole) {
        nd_cache_key key = identify_request(c);
        nd_cache_put(&key, bytes, size);
    }
    free(bytes);
}
