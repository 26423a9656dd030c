// The source is included for the sake of identify_request.
#include "compiler/cache/code.c" // NOLINT(bugprone-suspicious-include)

#include <assert.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

static char folder[] = "/tmp/ndrange-fuzz-XXXXXX", pattern[sizeof folder + sizeof "/*"];

static void remove_folder(void) {
    rmdir(folder);
}

int LLVMFuzzerInitialize(void) {
    if (!mkdtemp(folder) || setenv("NDRANGE_CACHE", folder, true) || atexit(remove_folder))
        abort();
    (void)snprintf(pattern, sizeof pattern, "%s/*", folder);
    return 0;
}

static void recall(nd_compilation *c) {
    LLVMMemoryBufferRef object = nd_recall_code(c);
    if (!object)
        return;
    nd_remember_code(c, object); // This reads all that was recalled.
    LLVMDisposeMemoryBuffer(object);
}

// The input is an entry with a right checksum, and then damage to the entry's file.
int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
    static const uint64_t slots[ND_SLOT_PARAMETERS];
    nd_code code = {0};
    nd_compilation c = {.kernel = &(nd_kernel_ir){0}, .request = &(nd_request){.slots = slots}, .code = &code};
    nd_cache_key key = identify_request(&c);
    nd_cache_put(&key, bytes, size);
    recall(&c);

    nd_cache_put(&key, bytes, size);
    glob_t files;
    if (glob(pattern, 0, NULL, &files))
        abort();
    int file = open(files.gl_pathv[0], O_WRONLY | O_CLOEXEC);
    if (size && (pwrite(file, bytes, size / 2, (unsigned char)bytes[size - 1]) < 0 ||
                 (size % 3 == 0 && ftruncate(file, (off_t)size))))
        abort();
    close(file);
    size_t found_size;
    const char *found = nd_cache_get(&key, &c.arena, &found_size);
    // The fuzzer learns checksums from comparisons, so damage to the header may be a whole valid entry.
    bool may_be_forged = size && (unsigned char)bytes[size - 1] < 2 * sizeof key;
    assert(!found || may_be_forged || (found_size == size && !memcmp(found, bytes, size)));

    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    nd_arena_release(&code.arena);
    nd_arena_release(&c.arena);
    return 0;
}
