// Compiles, links and describes programs, for any device. Threads may build at once, and a program never changes.
#pragma once

#include "compiler/language.h"
#include "compiler/module.h"

typedef struct nd_program nd_program;

typedef enum { ND_PROGRAM_OBJECT, ND_PROGRAM_LIBRARY, ND_PROGRAM_EXECUTABLE } nd_program_kind;

typedef enum {
    ND_BUILD_OK,
    ND_BUILD_INVALID_OPTIONS,
    ND_BUILD_INVALID_BINARY,
    ND_BUILD_FAILED,
    ND_BUILD_OUT_OF_MEMORY,
} nd_build_status;

typedef struct {
    nd_build_status status;
    nd_program *program; // for the caller to destroy; NULL unless the status is ND_BUILD_OK
    char *log;           // warnings, or why it failed, for the caller to free; NULL if there is nothing to say
} nd_build_result;

// A text need not be terminated. Everything passed to the functions below is copied.
typedef struct {
    const char *bytes;
    size_t size;
} nd_text;

typedef struct {
    const char *name; // as #include spells it
    nd_text text;
} nd_header;

// `options` may be NULL. docs/language.md lists them.
// What these make is kept in the disk cache, and taken from there if it can be.

// Makes an executable. If `sharing` is a CUDA executable, the two share the variables that agree in name and size.
nd_build_result nd_program_build(nd_text source, const char *options, const nd_program *sharing);

// Compiles nothing, and ignores options that it does not know. The result's description has only files and folders.
nd_build_result nd_program_scan(nd_text source, const char *options);

// Makes an object. Of two headers with one name the first counts.
nd_build_result nd_program_compile(nd_text source, const char *options, const nd_header *headers, size_t header_count);

// Links objects and libraries into an executable, or under `-create-library` into a library.
nd_build_result nd_program_link(const nd_program *const *inputs, size_t input_count, const char *options);

// Makes a program of the kind that was saved. This only checks the binary, so an executable has no module yet.
nd_build_result nd_program_load(const void *binary, size_t size);

// Makes an executable of a program of any kind, usually a loaded one. `options` are build options.
nd_build_result nd_program_rebuild(const nd_program *program, const char *options);

// Returns the binary's size, and writes it unless `binary` is NULL.
size_t nd_program_save(const nd_program *program, void *binary);

void nd_program_destroy(nd_program *program);

nd_program_kind nd_program_kind_of(const nd_program *program);

// Returns NULL unless the program is an executable that was built, linked or rebuilt. The program owns the module.
const nd_module *nd_program_module(const nd_program *program);

// The description is empty unless the program has a module or was scanned. The program owns it.
const nd_description *nd_program_description(const nd_program *program);
