#include "host/library.h"

#include <dlfcn.h>
#include <link.h>

extern const char __ehdr_start[] __attribute__((visibility("hidden"))); // NOLINT: the linker's name

const char *nd_own_path(void) {
    Dl_info self;
    return dladdr(__ehdr_start, &self) ? self.dli_fname : NULL;
}

void *nd_own_symbol(const char *name) {
    const char *path = nd_own_path();
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = dlsym(library ? library : RTLD_DEFAULT, name);
    if (library)
        dlclose(library);
    return address;
}

const void *nd_keep_library_defining(const void *code, const char *name) {
    Dl_info owner, definer;
    void *library = dladdr(code, &owner) ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return NULL;
    if (dladdr(dlsym(library, name), &definer) && definer.dli_fbase == owner.dli_fbase)
        return library;
    dlclose(library);
    return NULL;
}

void nd_visit_build_id(void (*visit)(void *context, const void *bytes, size_t size), void *context) {
    const char *image = __ehdr_start;
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)image;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(image + header->e_phoff);
    for (unsigned i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_NOTE)
            visit(context, image + segments[i].p_vaddr, segments[i].p_memsz);
}
