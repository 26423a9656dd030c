// A key picks a few of a fixed number of files, and a newcomer replaces the oldest of those. So the size is bounded
// without scanning or locking, and the entries of one program hardly ever push each other out.
#include "compiler/cache/store.h"

#include "base/numbers.h"
#include "host/environment.h"

#include <llvm-c/blake3.h>

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WAYS = 4 };

static const struct {
    const char *name;
    unsigned files;
    size_t most_bytes;
} shelves[] = {{"small", 4096, 64 << 10}, {"medium", 256, 1 << 20}, {"large", 8, 16 << 20}};

typedef struct {
    nd_cache_key key, checksum;
} header;

// False if there is to be no cache.
static bool find_folder(char folder[static PATH_MAX]) {
    const char *chosen = nd_getenv("NDRANGE_CACHE"), *caches = nd_getenv("XDG_CACHE_HOME"), *home = nd_getenv("HOME");
    int length = chosen              ? snprintf(folder, PATH_MAX, "%s", chosen)
                 : caches && *caches ? snprintf(folder, PATH_MAX, "%s/ndrange", caches)
                 : home && *home     ? snprintf(folder, PATH_MAX, "%s/.cache/ndrange", home)
                                     : 0;
    return length > 0 && length < PATH_MAX && strcmp(folder, "off") != 0;
}

bool nd_cache_is_on(void) {
    char folder[PATH_MAX];
    return find_folder(folder);
}

static bool find_path(char path[static PATH_MAX], const char *folder, size_t shelf, const nd_cache_key *key,
                      unsigned way, const char *suffix) {
    unsigned number = ((key->bytes[0] + 256U * key->bytes[1]) * WAYS + way) % shelves[shelf].files;
    return snprintf(path, PATH_MAX, "%s/%s-%u%s", folder, shelves[shelf].name, number, suffix) < PATH_MAX;
}

static header header_for(const nd_cache_key *key, const char *bytes, size_t size) {
    header result = {.key = *key};
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    llvm_blake3_hasher_update(&hasher, key, sizeof *key);
    llvm_blake3_hasher_update(&hasher, bytes, size);
    llvm_blake3_hasher_finalize(&hasher, result.checksum.bytes, sizeof result.checksum);
    return result;
}

// An entry is machine code, so it must be the user's own.
static const char *read_entry(int file, const nd_cache_key *key, size_t most_bytes, nd_arena *arena, size_t *size) {
    struct stat status;
    header found;
    if (fstat(file, &status) || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        read(file, &found, sizeof found) != sizeof found || memcmp(&found.key, key, sizeof *key) != 0)
        return NULL;
    *size = (size_t)status.st_size - sizeof found;
    jmp_buf *on_failure = arena->on_failure;
    arena->on_failure = NULL; // the file must be closed
    char *bytes = *size <= most_bytes ? nd_arena_allocate(arena, *size, 1) : NULL;
    arena->on_failure = on_failure;
    if (!bytes || read(file, bytes, *size) != (ssize_t)*size)
        return NULL;
    header expected = header_for(key, bytes, *size);
    return memcmp(&found, &expected, sizeof found) ? NULL : bytes;
}

static int open_entry(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

const char *nd_cache_get(const nd_cache_key *key, nd_arena *arena, size_t *size) {
    char folder[PATH_MAX], path[PATH_MAX];
    const char *bytes = NULL;
    for (size_t shelf = 0; shelf < ND_COUNT(shelves) && !bytes && find_folder(folder); shelf++) {
        // The ways fill in order, so the first that is missing ends the search.
        for (unsigned way = 0; way < WAYS && !bytes && find_path(path, folder, shelf, key, way, ""); way++) {
            int file = open_entry(path);
            if (file < 0)
                break;
            bytes = read_entry(file, key, shelves[shelf].most_bytes, arena, size);
            close(file);
        }
    }
    return bytes;
}

static void make_folder(char *folder) {
    if (!access(folder, F_OK))
        return;
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(folder, S_IRWXU);
    }
    mkdir(folder, S_IRWXU);
}

// Returns the first way that is free or has the key, or else the one that was written longest ago.
static unsigned choose_way(const char *folder, size_t shelf, const nd_cache_key *key) {
    char path[PATH_MAX];
    unsigned oldest = 0;
    time_t oldest_time = 0;
    for (unsigned way = 0; way < WAYS && find_path(path, folder, shelf, key, way, ""); way++) {
        struct stat status;
        nd_cache_key held;
        int file = open_entry(path);
        bool is_taken = file >= 0 && !fstat(file, &status) && read(file, &held, sizeof held) == sizeof held &&
                        memcmp(&held, key, sizeof held) != 0;
        if (file >= 0)
            close(file);
        if (!is_taken)
            return way;
        if (!way || status.st_mtime < oldest_time) {
            oldest = way;
            oldest_time = status.st_mtime;
        }
    }
    return oldest;
}

// The draft's name is fixed too, so that writers who are killed leave no growing litter.
void nd_cache_put(const nd_cache_key *key, const char *bytes, size_t size) {
    char folder[PATH_MAX], path[PATH_MAX], draft[PATH_MAX];
    size_t shelf = 0;
    while (shelf < ND_COUNT(shelves) && size > shelves[shelf].most_bytes)
        shelf++;
    if (shelf == ND_COUNT(shelves) || !find_folder(folder))
        return;
    unsigned way = choose_way(folder, shelf, key);
    if (!find_path(path, folder, shelf, key, way, "") || !find_path(draft, folder, shelf, key, way, ".draft"))
        return;
    make_folder(folder);
    unlink(draft);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    header first = header_for(key, bytes, size);
    bool is_written = write(file, &first, sizeof first) == sizeof first && write(file, bytes, size) == (ssize_t)size;
    if (close(file) || !is_written || rename(draft, path))
        unlink(draft);
}
