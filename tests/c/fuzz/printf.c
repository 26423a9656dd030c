#include "devices/cpu/run/printf.h"

#include <stdlib.h>
#include <string.h>

// The first line is the program's data, and the rest is words. The word 0xDA7Annnn is the address of its byte nnnn.
int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
    const char *newline = memchr(bytes, '\n', size);
    if (!newline)
        return -1;
    size_t data_size = (size_t)(newline - bytes) + 1, count = (size - data_size) / sizeof(uint64_t);
    nd_module module = {.data = memcpy(malloc(data_size), bytes, data_size), .data_size = data_size};
    module.data[data_size - 1] = size % 8 ? '\0' : 'x'; // The last string need not end.
    uint64_t *words = memcpy(malloc(count * sizeof *words + 1), newline + 1, count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        if (words[i] >> 16 == 0xDA7A)
            words[i] = (uintptr_t)module.data + (uint16_t)words[i];
    FILE *output = fopen("/dev/null", "we");
    nd_printf_format(&module, words, count, output);
    (void)fclose(output);
    free(words);
    free(module.data);
    return 0;
}
