// Keeps what builds make in the disk cache, so that the same build need not parse again.
//
// The key covers the units as they are given, but which files a source includes is not known until it is parsed. So an
// entry lists every path that Clang tried, whether or not a file lay there, and the key that the units had once they
// held those files. It counts only if trying the paths again gives that key again.
#include "compiler/cache/store.h"
#include "compiler/frontend/frontend.h"

typedef struct {
    nd_strings paths;
    nd_text key_with_files, log, snapshot;
} entry;

static void archive_entry(nd_archive *a, entry *e) {
    ND_ARCHIVE_EACH (a, path, e->paths)
        *path = nd_archive_string(a, *path);
    e->key_with_files = nd_archive_text(a, e->key_with_files);
    e->log = nd_archive_text(a, e->log);
    e->snapshot = nd_archive_text(a, e->snapshot);
}

static void add_string(nd_frontend *f, nd_texts *texts, const char *string) {
    ND_PUSH(&f->scratch, *texts, (nd_text){string, strlen(string)});
}

static nd_cache_key key_of(nd_frontend *f) {
    nd_texts texts = {0};
    add_string(f, &texts, nd_arena_format(&f->scratch, "kind %d, from disk %d", f->program->kind, f->reads_disk));
    ND_EACH (unit, f->program->units) {
        ND_PUSH(&f->scratch, texts, (nd_text){(const char *)&unit->files.count, sizeof unit->files.count});
        add_string(f, &texts, unit->options);
        ND_PUSH(&f->scratch, texts, unit->source);
        ND_PUSH(&f->scratch, texts, unit->snapshot); // It may hold the time at which it was compiled.
        ND_EACH (file, unit->files) {
            add_string(f, &texts, file->name);
            ND_PUSH(&f->scratch, texts, file->text);
        }
    }
    return nd_hash_with_build(texts.items, texts.count);
}

static bool finds_same_files(nd_frontend *f, const entry *e) {
    nd_unit *unit = f->program->units.items;
    size_t bytes = unit->source.size;
    ND_EACH (path, e->paths)
        nd_add_file(f, unit, *path, &bytes);
    nd_cache_key key = key_of(f);
    return bytes <= ND_MAX_SOURCE_BYTES && e->key_with_files.size == sizeof key &&
           !memcmp(e->key_with_files.bytes, &key, sizeof key);
}

static bool recall(nd_frontend *f, const nd_cache_key *key) {
    nd_archive a = {.arena = &f->scratch, .is_reading = true};
    a.unread.bytes = nd_cache_get(key, &f->scratch, &a.unread.size);
    if (!a.unread.bytes)
        return false;
    entry e = {0};
    archive_entry(&a, &e);
    nd_unit *unit = f->program->units.items;
    size_t given_files = unit->files.count;
    if (a.is_damaged || (f->reads_disk && !finds_same_files(f, &e)) || !nd_adopt_snapshot(f, e.snapshot)) {
        unit->files.count = given_files;
        return false;
    }
    (void)fwrite(e.log.bytes, 1, e.log.size, f->log);
    return true;
}

static void remember(nd_frontend *f, const nd_cache_key *key, nd_text snapshot) {
    if (f->product.declarations.tells_time || fflush(f->log) || ferror(f->log))
        return;
    nd_cache_key with_files = key_of(f);
    entry e = {f->tried_paths, {(const char *)&with_files, sizeof with_files}, {f->log_text, f->log_size}, snapshot};
    nd_archive a = {.arena = &f->scratch};
    archive_entry(&a, &e);
    nd_cache_put(key, a.written.items, a.written.count);
}

void nd_recall_or_make(nd_frontend *f, nd_text (*make)(nd_frontend *f)) {
    nd_cache_key key = key_of(f);
    if (recall(f, &key))
        return;
    nd_start_llvm(f);
    nd_text snapshot = make(f);
    remember(f, &key, snapshot);
    if (!nd_adopt_snapshot(f, snapshot))
        nd_frontend_error(f, NULL, "the compiled program cannot be read back");
}
