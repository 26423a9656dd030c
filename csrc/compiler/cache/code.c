// An entry is the structs as this build lays them out, then what they point to, then the bitcode or the object file.
#include "compiler/cache/code.h"

#include "compiler/targets/target.h"
#include "host/environment.h"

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

static nd_cache_key finish(llvm_blake3_hasher *hasher) {
    nd_cache_key key;
    llvm_blake3_hasher_finalize(hasher, key.bytes, sizeof key);
    return key;
}

nd_cache_key nd_identify_kernel(const nd_compilation *c) {
    const nd_module *module = c->kernel->module;
    const nd_target *target = nd_host_target();
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    llvm_blake3_hasher_update(&hasher, &module->identity, sizeof module->identity);
    hash_text(&hasher, target->cpu);
    hash_text(&hasher, target->features);
    llvm_blake3_hasher_update(&hasher, &target->costs, sizeof target->costs);
    hash_text(&hasher, c->kernel->signature->name);
    HASH_NUMBERS(&hasher, target->masks_stores_slowly, c->kernel->is_watched, c->disabled, module->data_size,
                 module->has_addresses ? (uintptr_t)module->data : 0);
    return finish(&hasher);
}

static nd_cache_key identify_notes(const nd_kernel_ir *kernel) {
    nd_cache_key key = kernel->identity;
    key.bytes[0] ^= 1;
    return key;
}

static nd_cache_key identify_request(const nd_compilation *c) {
    const nd_request *request = c->request;
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    llvm_blake3_hasher_update(&hasher, &c->kernel->identity, sizeof c->kernel->identity);
    HASH_NUMBERS(&hasher, request->tier, request->choice);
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

typedef struct {
    FILE *stream;
    char *bytes;
    size_t size;
} writer;

static bool begin_entry(writer *w) {
    w->bytes = NULL;
    return (w->stream = open_memstream(&w->bytes, &w->size));
}

static void end_entry(writer *w, nd_cache_key key) {
    bool is_whole = !ferror(w->stream);
    if (!fclose(w->stream) && is_whole)
        nd_cache_put(&key, w->bytes, w->size);
    free(w->bytes);
}

void nd_remember_code(nd_compilation *c, LLVMMemoryBufferRef object) {
    const nd_code *code = c->code;
    writer w;
    if (!begin_entry(&w))
        return;
    FILE *entry = w.stream;
    put(entry, code, sizeof *code);
#define WRITE_LIST(list) put(entry, code->list.items, code->list.count * sizeof *code->list.items);
    EACH_LIST(WRITE_LIST)
    ND_EACH (each, code->objects)
        put(entry, each->name, strlen(each->name) + 1);
    ND_EACH (location, code->locations)
        put(entry, location->file, strlen(location->file) + 1);
    put(entry, LLVMGetBufferStart(object), LLVMGetBufferSize(object));
    end_entry(&w, identify_request(c));
}

bool nd_recall_kernel(nd_compilation *c, nd_kernel_ir *kernel) {
    size_t size;
    const char *bytes = nd_cache_get(&kernel->identity, &c->arena, &size);
    if (!bytes)
        return false;
    reader r = {bytes, bytes + size, &kernel->arena};
    nd_kernel_ir *kept = take(&r, 1, sizeof *kept);
    if (!kept || !(kept->policy = take(&r, kernel->slot_count, sizeof *kept->policy)) ||
        !(kept->bitcode = take(&r, kept->bitcode_size, 1)))
        return false;
    kept->module = kernel->module;
    kept->signature = kernel->signature;
    kept->first_slot = kernel->first_slot;
    kept->observer = kernel->observer;
    kept->arena = kernel->arena;
    *kernel = *kept;
    return true;
}

void nd_remember_kernel(const nd_kernel_ir *kernel) {
    writer w;
    if (!begin_entry(&w))
        return;
    put(w.stream, kernel, sizeof *kernel);
    put(w.stream, kernel->policy, kernel->slot_count * sizeof *kernel->policy);
    put(w.stream, kernel->bitcode, kernel->bitcode_size);
    end_entry(&w, kernel->identity);
}

const char *nd_recall_notes(const nd_kernel_ir *kernel, nd_arena *arena, size_t *size) {
    nd_cache_key key = identify_notes(kernel);
    return nd_cache_get(&key, arena, size);
}

void nd_remember_notes(const nd_kernel_ir *kernel, const char *bytes, size_t size) {
    nd_cache_key key = identify_notes(kernel);
    nd_cache_put(&key, bytes, size);
}

bool nd_may_reuse_code(void) {
    const char *dumped = nd_getenv("NDRANGE_DUMP");
    return (!dumped || !strcmp(dumped, "tuning")) && !nd_getenv("NDRANGE_VERIFY") && nd_cache_is_on();
}
