// The front end's files share these: what a program is made of, the state of one build, and its steps.
#pragma once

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
} nd_unit;

typedef struct {
    const char *name;
    size_t offset, size;
    bool is_constant;
    bool is_shareable; // it is a named variable of the source, and so the same in another build
    bool is_inherited; // an earlier member of the pool gave it its first value
} nd_variable;

typedef struct nd_variable_pool nd_variable_pool;

// An object or a library is only its units: compiling them again costs about as much as loading saved IR would.
struct nd_program {
    nd_module module; // first, so that a module leads to its program
    nd_arena arena;
    nd_program_kind kind;
    ND_LIST(nd_unit) units;
    nd_bounds_choice linked_bounds; // overrides the units' options

    nd_text bitcode; // of the kernels; empty unless the program has a module
    nd_declarations declarations;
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
    bool reads_disk; // false once the units hold their included files

    LLVMContextRef context;
    LLVMModuleRef ir;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder;
    nd_llvm_linker *linker;
    nd_values kernels; // in the order of their signatures
} nd_frontend;

// Calls `work` on a large stack, with an empty program for it to fill.
nd_build_result nd_frontend_run(void (*work)(nd_frontend *f, const void *input), const void *input);

// These end the build with a sentence in the log, unless `format` is NULL. If `where` is an instruction or a function,
// the log also quotes its line.
_Noreturn void nd_frontend_refuse(nd_frontend *f, nd_build_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void nd_frontend_error(nd_frontend *f, LLVMValueRef where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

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
// Gives the description its files and folders.
void nd_describe_includes(nd_frontend *f, const nd_unit *unit);

// Adds the unit's declarations to the program's. The module belongs to the build's context.
LLVMModuleRef nd_compile_unit(nd_frontend *f, nd_unit *unit, const nd_options *options);

// Gives the program its module, through the steps below.
void nd_link_executable(nd_frontend *f);

void nd_check_module(nd_frontend *f);
void nd_check_parameters(nd_frontend *f, LLVMValueRef kernel, const nd_signature *signature);
// This check needs the builtins to be inlined.
void nd_check_images(nd_frontend *f);
void nd_check_instruction(nd_frontend *f, LLVMValueRef instruction);
// Checks each instruction that a kernel can reach, refuses recursion, and inlines.
void nd_inline_user_functions(nd_frontend *f);
void nd_lower_printf(nd_frontend *f);
void nd_lower_intrinsics(nd_frontend *f);
void nd_link_builtins(nd_frontend *f);
void nd_inline_builtins(nd_frontend *f);
void nd_fold_address_spaces(nd_frontend *f);
void nd_lay_out_data(nd_frontend *f);
// Completes the signatures from what the code does.
void nd_describe_kernels(nd_frontend *f);

// Turns the IR into bitcode, and gives the module its identity.
void nd_seal_module(nd_frontend *f);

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
