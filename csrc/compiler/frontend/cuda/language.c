// Tells Clang how to compile CUDA: its arguments, its prelude and the standard headers.
#include "compiler/frontend/cuda/cuda.h"
#include "compiler/frontend/embedded.h"

// This is searched last, so that a user's header of the same name counts.
#define HEADER_DIRECTORY "<cuda>"

void nd_add_cuda_arguments(nd_frontend *f, nd_strings *arguments) {
    // clang-format off
    static const char *const words[] = {
        "-triple", "spirv64", "-x", "cuda", "-fcuda-is-device", "-std=c++17", "-fgnuc-version=4.2.1", "-fdeclspec",
        "-fno-builtin", "-fno-rtti", "-fno-threadsafe-statics", "-fno-strict-return", "-ffp-contract=on",
        "-fno-strict-float-cast-overflow", "-ftemplate-depth=256", "-Wno-register", "-I", HEADER_DIRECTORY,
    };
    // clang-format on
    for (size_t i = 0; i < ND_COUNT(words); i++)
        ND_PUSH(&f->scratch, *arguments, words[i]);
}

// Returns false if the text may come to hold words that it does not spell out, or is too long for that to matter.
static bool list_words(nd_arena *arena, nd_text text, nd_strings *definitions) {
    enum { LONGEST_TEXT = 32 << 10 };
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    static const char *const hiding[] = {"include", "import", "##", "%:"};
    if (text.size > LONGEST_TEXT || strlen(text.bytes) != text.size)
        return false;
    for (size_t i = 0; i < ND_COUNT(hiding); i++)
        if (strstr(text.bytes, hiding[i]))
            return false;
    for (const char *word = text.bytes; (word = strpbrk(word, letters));) {
        int length = (int)strspn(word, letters);
        ND_PUSH(arena, *definitions, nd_arena_format(arena, "#define __named_%.*s ND_NAMED\n", length, word));
        word += length;
    }
    // A backslash can join two lines in the middle of a word, or of one of the above.
    for (const char *at = text.bytes; (at = strchr(at, '\\')); at++)
        if (at > text.bytes && at[-1] != ' ' && (unsigned char)at[1] <= ' ')
            return false;
    return true;
}

void nd_add_cuda_prelude(nd_frontend *f, const nd_unit *unit, const nd_options *options, nd_strings *prelude) {
    nd_arena *arena = &f->scratch;
    bool is_known = list_words(arena, unit->source, prelude);
    ND_EACH (directive, options->directives)
        is_known &= list_words(arena, (nd_text){*directive, strlen(*directive)}, prelude);
    ND_PUSH(arena, *prelude, is_known ? "#define ND_ANY_WORD\n" : "#define ND_ANY_WORD ND_NAMED\n");
    ND_PUSH(arena, *prelude, "#define __asm__(label) __asm__(\"" ND_BUILTIN_PREFIX "\" label)\n");
    ND_PUSH(arena, *prelude, nd_cuda_prelude);
    ND_PUSH(arena, *prelude, "#undef __asm__\n");
}

static bool is_listed(const char *name, const char *list) {
    size_t length = strlen(name);
    for (const char *found = list; length && (found = strstr(found, name)); found++)
        if (found > list && found[-1] == ' ' && found[length] == ' ')
            return true;
    return false;
}

#define TEXT(literal) {literal, sizeof(literal) - 1}

const nd_text *nd_cuda_header(const char *path) {
    static const struct {
        const char *names;
        nd_text text;
    } headers[] = {
        // The prelude has what device code may use of these.
        {" cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h vector_types.h "
         "float.h limits.h math.h stddef.h stdint.h stdio.h stdlib.h string.h time.h "
         "cfloat climits cmath cstddef cstdint cstdio cstdlib cstring ctime algorithm chrono iostream vector ",
         TEXT("")},
        {" assert.h cassert ", TEXT("#ifdef NDEBUG\n#undef assert\n#define assert(...) ((void)0)\n#endif\n")},
        {" cooperative_groups.h cuda_fp16.h cuda_bf16.h mma.h curand.h curand_kernel.h cublas_v2.h cuComplex.h "
         "cub/cub.cuh thrust/complex.h thrust/device_vector.h thrust/host_vector.h ",
         TEXT("#error this header belongs to NVIDIA's toolkit, whose libraries are not supported\n")},
    };
    if (strncmp(path, HEADER_DIRECTORY "/", sizeof HEADER_DIRECTORY) != 0)
        return NULL;
    for (size_t i = 0; i < ND_COUNT(headers); i++)
        if (is_listed(path + sizeof HEADER_DIRECTORY, headers[i].names))
            return &headers[i].text;
    return NULL;
}
