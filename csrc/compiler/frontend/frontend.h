// The front end's files share these: what a program is made of, the state of one build, and its steps.
#pragma once

#include "compiler/frontend/archive.h"
#include "compiler/frontend/options.h"
#include "compiler/ir/operations.h"
#include "compiler/llvm/clang.h"
#include "compiler/llvm/linking.h"

#include <llvm-c/Target.h>

#include <string.h>

// Clang puts a kernel's body in a function with this prefix, which other kernels can call too.
#define ND_KERNEL_BODY_PREFIX "__clang_ocl_kern_imp_"

// A unit is all that is needed to compile one source again, on any machine. Every text is followed by a zero byte.
typedef struct {
    const char *name; // in diagnostics and line tables
    const char *options;
    nd_text source;
    ND_LIST(nd_header) files; // under the paths that Clang asks for
    nd_text snapshot; // of what it compiled to; empty unless it is, or comes from, an object that this process compiled
} nd_unit;

typedef ND_LIST(nd_text) nd_texts;

// The line is 0 if it is not known, and so is the column.
typedef struct {
    const char *file;
    unsigned line, column;
} nd_source_location;

// A relocation adds `factor` times the address of a variable to a number of `size` bytes in a first value.
typedef struct {
    size_t offset, size;
    size_t target; // in the product's `variables`
    uint64_t factor;
} nd_relocation;

// A definition is a program-scope variable or constant that has no place yet.
typedef struct {
    const char *name;
    const char *source_name; // This and `use` are for messages.
    nd_source_location use;
    size_t size, alignment;
    bool is_constant;
    bool is_shareable;   // it is a named variable of the source, and so the same in another build
    nd_text first_value; // the rest is zeros
    ND_LIST(nd_relocation) relocations;
} nd_definition;

// A product is all that compiling a unit, or linking an executable, makes. A unit has only declarations and bitcode.
typedef struct {
    nd_declarations declarations;
    nd_text bitcode;
    ND_LIST(nd_definition) variables;
    size_t variable_bytes;
    nd_bounds bounds;
    bool optimise, flushes_denormals, has_cuda;
} nd_product;

typedef struct {
    const char *name;
    size_t offset, size;
    bool is_constant;
    bool is_inherited; // an earlier member of the pool gave it its first value
} nd_variable;

typedef struct nd_variable_pool nd_variable_pool;

// An object or a library is only its units.
struct nd_program {
    nd_module module; // first, so that a module leads to its program
    nd_arena arena;
    nd_program_kind kind;
    ND_LIST(nd_unit) units;
    nd_bounds_choice linked_bounds; // overrides the units' options

    nd_text snapshot;   // of an executable; empty if it was loaded from a binary that another build of the library made
    nd_product product; // as read from the snapshot, into which it points
    bool has_module;
    ND_LIST(nd_variable) variables; // sorted by name
    nd_description description;
    void *data_allocation;  // NULL if the data lie in the pool's block
    nd_variable_pool *pool; // NULL for OpenCL C
    bool is_member;         // of the pool's list
    nd_program *next_member;
};

typedef struct {
    nd_program *program;
    nd_arena scratch;
    jmp_buf on_failure;
    nd_build_status status; // that a jump to `on_failure` reports
    FILE *log;
    char *log_text; // as of the last fflush
    size_t log_size;
    bool reads_disk;        // false once the units hold their included files
    nd_strings tried_paths; // on the disk, for included files

    // The rest is used only if no snapshot is at hand.
    nd_product product; // in `scratch`
    LLVMMemoryBufferRef bitcode;
    LLVMContextRef context;
    LLVMModuleRef ir;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder;
    nd_llvm_linker *linker;
    nd_values kernels; // in the order of their signatures
} nd_frontend;

// Calls `work` on a large stack, with an empty program for it to fill.
nd_build_result nd_frontend_run(void (*work)(nd_frontend *f, const void *input), const void *input);

// Gives the build its context and builder.
void nd_start_llvm(nd_frontend *f);

// These end the build with a sentence in the log, unless `format` is NULL. If `where` is an instruction or a function,
// the log also quotes its line.
_Noreturn void nd_frontend_refuse(nd_frontend *f, nd_build_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void nd_frontend_error(nd_frontend *f, LLVMValueRef where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void nd_frontend_error_at(nd_frontend *f, nd_source_location where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
nd_source_location nd_locate(nd_frontend *f, LLVMValueRef where);

// These return a terminated copy that lives as long as the program.
nd_text nd_keep_text(nd_frontend *f, nd_text text);
const char *nd_keep_string(nd_frontend *f, const char *string);

nd_options nd_parse_options(nd_frontend *f, const char *text, nd_option_use use);

// A unit holds its files under paths that do not start with "./".
const char *nd_without_leading_dots(const char *path);
// Returns NULL if the unit holds no file under this path.
const nd_text *nd_unit_file(const nd_unit *unit, const char *path);

// Adds the file's size to `*total_bytes`. Returns false if it cannot be read, or the total passes ND_MAX_SOURCE_BYTES.
bool nd_read_file(nd_frontend *f, const char *path, size_t *total_bytes, nd_header *file);
// Gives the unit the file at this path, if there is one and it has none yet.
void nd_add_file(nd_frontend *f, nd_unit *unit, const char *path, size_t *total_bytes);
// Gives the description its files and folders.
void nd_describe_includes(nd_frontend *f, const nd_unit *unit);

// Adds the unit's declarations to the build's product. The module belongs to the build's context.
LLVMModuleRef nd_compile_unit(nd_frontend *f, nd_unit *unit, const nd_options *options);

// Hashes the texts, with the id of this build of the library.
nd_cache_key nd_hash_with_build(const nd_text *texts, size_t count);

// Returns the snapshot of the build's product, with `ir` as its bitcode. It lies in `scratch`.
nd_text nd_write_snapshot(nd_frontend *f, LLVMModuleRef ir);
// Returns false if the snapshot is damaged. The product points into it, and its bitcode is not looked at.
bool nd_read_snapshot(nd_frontend *f, nd_text bytes, nd_arena *arena, nd_product *product);
// Makes a copy of the snapshot that of the object or the executable. Returns false if it is damaged.
bool nd_adopt_snapshot(nd_frontend *f, nd_text snapshot);
// Adopts the snapshot that the cache has for the program's units, with its files and its log, or else that of `make`.
void nd_recall_or_make(nd_frontend *f, nd_text (*make)(nd_frontend *f));
// Gives an executable that has adopted its snapshot a module, with variables that start afresh, and a description.
void nd_create_module(nd_frontend *f);

// Returns the snapshot of the program's units as an executable, through the steps below.
nd_text nd_link_executable(nd_frontend *f);

void nd_check_module(nd_frontend *f);
void nd_check_parameters(nd_frontend *f, LLVMValueRef kernel, const nd_signature *signature);
// This check needs the builtins to be inlined.
void nd_check_images(nd_frontend *f);
void nd_check_instruction(nd_frontend *f, LLVMValueRef instruction);
// Checks each instruction of the functions that the kernels call, even if it cannot run, refuses recursion, and
// inlines.
void nd_inline_user_functions(nd_frontend *f);
void nd_lower_printf(nd_frontend *f);
void nd_lower_intrinsics(nd_frontend *f);
void nd_link_builtins(nd_frontend *f);
void nd_inline_builtins(nd_frontend *f);
void nd_fold_address_spaces(nd_frontend *f);
// Moves the variables' first values from the IR to the product.
void nd_define_variables(nd_frontend *f);
// Completes the signatures from what the code does.
void nd_describe_kernels(nd_frontend *f);

bool nd_is_builtin(const char *name);
bool nd_is_supported_intrinsic(nd_frontend *f, LLVMValueRef intrinsic);
// Returns the name as the source spells it, for a message.
const char *nd_readable_name(nd_frontend *f, LLVMValueRef global);
// Returns `name` itself if it does not start with the prefix.
const char *nd_without_prefix(const char *name, const char *prefix);

// Returns the module's function of this name, and adds it if there is none.
LLVMValueRef nd_declare(nd_frontend *f, const char *name, LLVMTypeRef type);
// New instructions take the line of `instruction`.
void nd_build_before(nd_frontend *f, LLVMValueRef instruction);

// spir64's address spaces are numbered like nd_space.
static inline nd_space nd_space_of(LLVMValueRef pointer) {
    return (nd_space)LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}
