// Runs one build: its stack, its log and its failures.
#include "compiler/frontend/frontend.h"

#include "compiler/frontend/embedded.h"
#include "host/fork.h"
#include "host/stack.h"

#include <llvm-c/DebugInfo.h>

#include <stdarg.h>
#include <stdlib.h>

enum { LONGEST_QUOTED_LINE = 1000 };

typedef struct {
    nd_frontend frontend;
    void (*work)(nd_frontend *f, const void *input);
    const void *input;
} job;

static void attempt(void *context) {
    job *j = context;
    if (setjmp(j->frontend.on_failure))
        return;
    j->work(&j->frontend, j->input);
    j->frontend.status = ND_BUILD_OK;
}

// Without a handler LLVM would print to stderr, and exit on an error.
static void log_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *log) {
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError)
        return;
    char *text = LLVMGetDiagInfoDescription(diagnostic);
    (void)fprintf(log, "error: %s\n", text);
    LLVMDisposeMessage(text);
}

void nd_start_llvm(nd_frontend *f) {
    f->context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(f->context, log_diagnostic, f->log);
    f->builder = LLVMCreateBuilderInContext(f->context);
}

static void run(job *j) {
    nd_frontend *f = &j->frontend;
    nd_program *program = f->program;
    f->scratch.on_failure = program->arena.on_failure = &f->on_failure;
    f->product.declarations.arena = &f->scratch;

    nd_call_on_large_stack(attempt, j);

    nd_llvm_linker_destroy(f->linker);
    LLVMDisposeMemoryBuffer(f->bitcode);
    LLVMDisposeBuilder(f->builder);
    LLVMContextDispose(f->context);
    program->arena.on_failure = NULL;
    nd_arena_release(&f->scratch);
}

nd_build_result nd_frontend_run(void (*work)(nd_frontend *f, const void *input), const void *input) {
    job j = {.frontend = {.status = ND_BUILD_OUT_OF_MEMORY}, .work = work, .input = input};
    nd_frontend *f = &j.frontend;
    f->program = calloc(1, sizeof *f->program);
    f->log = open_memstream(&f->log_text, &f->log_size);
    nd_hold_off_forks();
    if (f->program && f->log)
        run(&j);
    nd_allow_forks();
    if (f->log)
        (void)fclose(f->log);
    if (!f->log_size) {
        free(f->log_text);
        f->log_text = NULL;
    }
    if (f->status != ND_BUILD_OK) {
        nd_program_destroy(f->program);
        f->program = NULL;
    }
    return (nd_build_result){f->status, f->program, f->log_text};
}

static void log_error(nd_frontend *f, const char *format, va_list arguments) {
    (void)fputs("error: ", f->log);
    (void)vfprintf(f->log, format, arguments);
    (void)fputc('\n', f->log);
}

static _Noreturn void give_up(nd_frontend *f, nd_build_status status) {
    f->status = status;
    longjmp(f->on_failure, 1);
}

void nd_frontend_refuse(nd_frontend *f, nd_build_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (format)
        log_error(f, format, arguments);
    va_end(arguments);
    give_up(f, status);
}

// Quotes in the form of Clang's own diagnostics. A column of 0 gets no caret.
static void quote_line(nd_frontend *f, const char *file, unsigned line, unsigned column) {
    size_t length;
    const char *text = nd_module_source_line(&f->program->module, file, line, &length);
    if (!text || length > LONGEST_QUOTED_LINE)
        return;
    (void)fprintf(f->log, "%5u | %.*s\n", line, (int)length, text);
    if (!column)
        return;
    (void)fputs("      | ", f->log);
    for (size_t i = 0; i + 1 < column && i < length; i++)
        if ((text[i] & 0xC0) != 0x80) // not the rest of a UTF-8 character
            (void)fputc(text[i] == '\t' ? '\t' : ' ', f->log);
    (void)fputs("^\n", f->log);
}

nd_source_location nd_locate(nd_frontend *f, LLVMValueRef where) {
    if (LLVMIsAInstruction(where) && !LLVMGetDebugLocLine(where))
        where = LLVMGetBasicBlockParent(LLVMGetInstructionParent(where));
    unsigned line = LLVMIsAInstruction(where) || LLVMIsAFunction(where) ? LLVMGetDebugLocLine(where) : 0, length = 0;
    unsigned column = LLVMIsAInstruction(where) ? LLVMGetDebugLocColumn(where) : 0;
    const char *file = line ? LLVMGetDebugLocFilename(where, &length) : "";
    return (nd_source_location){nd_arena_format(&f->scratch, "%.*s", (int)length, file), line, column};
}

static void log_error_at(nd_frontend *f, nd_source_location where, const char *format, va_list arguments) {
    if (where.line)
        (void)fprintf(f->log, where.column ? "%s:%u:%u: " : "%s:%u: ", where.file, where.line, where.column);
    log_error(f, format, arguments);
    if (where.line)
        quote_line(f, where.file, where.line, where.column);
}

void nd_frontend_error_at(nd_frontend *f, nd_source_location where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_error_at(f, where, format, arguments);
    va_end(arguments);
    give_up(f, ND_BUILD_FAILED);
}

void nd_frontend_error(nd_frontend *f, LLVMValueRef where, const char *format, ...) {
    nd_source_location location = nd_locate(f, where);
    va_list arguments;
    va_start(arguments, format);
    log_error_at(f, location, format, arguments);
    va_end(arguments);
    give_up(f, ND_BUILD_FAILED);
}

nd_text nd_keep_text(nd_frontend *f, nd_text text) {
    char *copy = ND_NEW(&f->program->arena, char, text.size + 1);
    return (nd_text){text.size ? memcpy(copy, text.bytes, text.size) : copy, text.size};
}

const char *nd_keep_string(nd_frontend *f, const char *string) {
    return nd_keep_text(f, (nd_text){string, string ? strlen(string) : 0}).bytes;
}

const char *nd_without_prefix(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) ? name : name + strlen(prefix);
}

const char *nd_readable_name(nd_frontend *f, LLVMValueRef global) {
    const char *name =
        nd_without_prefix(nd_without_prefix(nd_name_of(global), ND_BUILTIN_PREFIX), ND_KERNEL_BODY_PREFIX);
    char *demangled = nd_llvm_demangle(name), text[256];
    (void)snprintf(text, sizeof text, "%s", demangled ? demangled : name);
    free(demangled);
    return nd_arena_format(&f->scratch, "%s", text);
}

LLVMValueRef nd_declare(nd_frontend *f, const char *name, LLVMTypeRef type) {
    LLVMValueRef function = LLVMGetNamedFunction(f->ir, name);
    return function ? function : LLVMAddFunction(f->ir, name, type);
}

void nd_build_before(nd_frontend *f, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(f->builder, instruction);
    LLVMSetCurrentDebugLocation2(f->builder, LLVMInstructionGetDebugLoc(instruction));
}
