#include "compiler/program.h"

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

// The caller frees the result, which is NULL if the binary is refused.
static char *load_and_save(const char *bytes, size_t *size) {
    nd_build_result result = nd_program_load(bytes, *size);
    assert(result.status == ND_BUILD_OK || (result.status == ND_BUILD_INVALID_BINARY && result.log));
    free(result.log);
    if (!result.program)
        return NULL;
    char *saved = malloc(nd_program_save(result.program, NULL));
    *size = nd_program_save(result.program, saved);
    nd_program_destroy(result.program);
    return saved;
}

static void check(const char *bytes, size_t size) {
    char *saved = load_and_save(bytes, &size);
    if (!saved)
        return;
    size_t size_again = size;
    char *again = load_and_save(saved, &size_again);
    assert(again && size_again == size && !memcmp(again, saved, size));
    free(again);
    free(saved);
}

// Tries the input as it is, and then with the checksum that a fuzzer would not guess.
int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
    check(bytes, size);
    uint64_t checksum = crc32_z(0, (const unsigned char *)bytes, size);
    char *sealed = malloc(size + sizeof checksum);
    memcpy(sealed, bytes, size);
    memcpy(sealed + size, &checksum, sizeof checksum);
    check(sealed, size + sizeof checksum);
    free(sealed);
    return 0;
}
