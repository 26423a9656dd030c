// A saved program is a header, then our own binary with the source in it, then the driver's binary.
#include "devices/passthrough/program.h"

#include <string.h>
#include <zlib.h>

enum { FORMAT_VERSION = 1 };

static const char magic[8] = {'n', 'd', 'v', 'e', 'n', 'd', 'o', 'r'};

typedef struct {
    char magic[sizeof magic];
    uint64_t version, description_size, checksum;
} header;

static uint64_t checksum(nd_span saved) {
    return crc32_z(0, (const unsigned char *)saved.start + sizeof(header), saved.size - sizeof(header));
}

static nd_span assemble(nd_vendor_binary *binary) {
    const cl_icd_dispatch *cl = binary->vendor->cl;
    size_t size, description_size = binary->described ? nd_program_save(binary->described, NULL) : 0;
    if (nd_drivers_are_orphaned() ||
        cl->clGetProgramInfo(binary->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS)
        return (nd_span){0};
    size += sizeof(header) + description_size;
    nd_span saved = {nd_arena_allocate(&binary->arena, size, 1), size};
    if (!saved.start)
        return (nd_span){0};
    char *theirs = saved.start + sizeof(header) + description_size;
    if (cl->clGetProgramInfo(binary->program, CL_PROGRAM_BINARIES, sizeof theirs, (void *)&theirs, NULL) != CL_SUCCESS)
        return (nd_span){0};
    if (binary->described)
        nd_program_save(binary->described, saved.start + sizeof(header));
    header head = {.version = FORMAT_VERSION, description_size, checksum(saved)};
    memcpy(head.magic, magic, sizeof magic);
    memcpy(saved.start, &head, sizeof head);
    return saved;
}

size_t nd_vendor_save_binary(const nd_binary *binary, void *bytes) {
    nd_vendor_binary *own = (nd_vendor_binary *)binary;
    if (!own->saved.start)
        own->saved = assemble(own);
    if (bytes && own->saved.start)
        memcpy(bytes, own->saved.start, own->saved.size);
    return own->saved.size;
}

cl_int nd_vendor_split_saved(nd_span saved, nd_span *description, nd_span *theirs) {
    header head;
    ND_REQUIRE(saved.size > sizeof head && !memcmp(saved.start, magic, sizeof magic), CL_INVALID_BINARY,
               "this is not a program binary that ndrange made for another driver's device");
    memcpy(&head, saved.start, sizeof head);
    ND_REQUIRE(head.version == FORMAT_VERSION, CL_INVALID_BINARY,
               "the program binary has format %ju, but this version of ndrange reads format %d",
               (uintmax_t)head.version, FORMAT_VERSION);
    size_t rest = saved.size - sizeof head;
    ND_REQUIRE(head.description_size < rest && head.checksum == checksum(saved), CL_INVALID_BINARY,
               "the program binary is damaged or cut short");
    *description = (nd_span){saved.start + sizeof head, head.description_size};
    *theirs = (nd_span){description->start + description->size, rest - description->size};
    return CL_SUCCESS;
}
