// nd-opt runs passes of the compiler alone. It lets the real pipeline run up to a step, and takes over from there.
#include "analyses.h"
#include "request.h"

#include "compiler/ir/verify.h"
#include "compiler/program.h"
#include "compiler/steps.h"

#include <llvm-c/IRReader.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static options given;

static void list_steps(void) {
    for (size_t i = 0; i < nd_step_count; i++)
        printf("%-9s %-5s %-27s %s\n", nd_stage_names[nd_steps[i].stage], nd_steps[i].pass ? "pass" : "llvm",
               nd_steps[i].name, nd_steps[i].why);
    for (size_t i = 0; i < ND_REWRITE_COUNT; i++)
        printf("%-15s %-27s %s\n", "rewrite", nd_rewrites[i].name, nd_rewrites[i].summary);
}

static LLVMMemoryBufferRef read_file(const char *path) {
    LLVMMemoryBufferRef buffer;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &message))
        fail("cannot read %s: %s", path, message);
    return buffer;
}

static void find_again(LLVMModuleRef module, LLVMValueRef *function) {
    const char *name = *function ? nd_name_of(*function) : NULL;
    if (name && !(*function = LLVMGetNamedFunction(module, name)))
        fail("%s has no function '%s'", given.ir_path, name);
}

static void substitute_ir(nd_compilation *c) {
    LLVMModuleRef module;
    char *message;
    if (LLVMParseIRInContext2(c->context, read_file(given.ir_path), &module, &message))
        fail("%s: %s", given.ir_path, message);
    LLVMSetDataLayout(module, LLVMGetDataLayoutStr(c->module));
    nd_forget_facts(c);
    if (c->module == c->vector) {
        c->module = c->vector = module;
        return;
    }
    c->module = c->scalar = module;
    find_again(module, &c->function);
    find_again(module, &c->regions.after_yields.function);
    ND_EACH (region, c->regions.list)
        find_again(module, &region->function);
}

static void run_pass(nd_compilation *c, const char *name) {
    for (nd_stage stage = ND_LINKED; stage <= ND_VECTOR_CODE; stage++)
        if (!strcmp(name, nd_stage_names[stage])) {
            nd_verify(c, stage);
            return;
        }
    for (size_t i = 0; i < nd_step_count; i++)
        if (!strcmp(name, nd_steps[i].name)) {
            nd_run_step(c, &nd_steps[i]);
            return;
        }
    nd_run_step(c, &(nd_step){.name = name});
}

// What the passes have decided, beside the IR, is printed as comments.
static void print_results(const nd_compilation *c) {
    for (unsigned i = 0; i < ND_REWRITE_COUNT; i++)
        if (c->applied >> i & 1)
            printf("; rewrite %s\n", nd_rewrites[i].name);
    if (c->is_flat)
        puts("; flat");
    if (c->code && c->code->row_length)
        printf("; rows of %lu\n", c->code->row_length);
    if (c->module == c->vector)
        printf("; plan '%s', of %u columns and %u rows\n", c->code->plan_name, c->code->tile.columns,
               c->code->tile.rows);
    (void)fputs(LLVMPrintModuleToString(c->module), stdout);
}

static bool is_the_stop(const nd_step *step) {
    static unsigned long seen;
    size_t length = strcspn(given.before, ":");
    return !strncmp(step->name, given.before, length) && !step->name[length] &&
           ++seen == (given.before[length] ? strtoul(given.before + length + 1, NULL, 10) : 1);
}

static void observe(nd_compilation *c, const nd_step *step) {
    if (!is_the_stop(step))
        return;
    if (given.ir_path)
        substitute_ir(c);
    if (given.passes.count)
        c->applied = 0;
    for (size_t i = 0; i < given.passes.count; i++)
        run_pass(c, given.passes.items[i]);
    if (given.prints_integers)
        print_integers(c);
    print_results(c);
    exit(EXIT_SUCCESS);
}

static const nd_module *build(nd_arena *arena) {
    static const char empty[] = "kernel void k() {}";
    nd_text source = {empty, sizeof empty - 1};
    const char *suffix = given.source_path ? strrchr(given.source_path, '.') : NULL;
    if (given.source_path) {
        LLVMMemoryBufferRef file = read_file(given.source_path);
        source = (nd_text){LLVMGetBufferStart(file), LLVMGetBufferSize(file)};
    }
    const char *language = suffix && !strcmp(suffix, ".cu") ? "-nd-language=cuda" : "-cl-std=CL3.0";
    nd_build_result built =
        nd_program_build(source, nd_arena_format(arena, "%s %s", language, given.build_options), NULL);
    if (!built.program)
        fail("%s", built.log ? built.log : "out of memory");
    return nd_program_module(built.program);
}

static size_t find_kernel(const nd_module *module) {
    for (size_t i = 0; i < module->kernel_count; i++)
        if (!given.kernel || !strcmp(module->kernels[i].name, given.kernel))
            return i;
    fail("the source has no kernel %s", given.kernel ? given.kernel : "at all");
}

int main(int count, char **words) {
    given = read_options(count, words);
    if (given.lists_steps) {
        list_steps();
        return EXIT_SUCCESS;
    }
    nd_arena arena = {0};
    nd_failure failure;
    const nd_module *module = build(&arena);
    const nd_kernel_ir *kernel = nd_kernel_ir_create(module, find_kernel(module), given.is_watched, observe, &failure);
    if (!kernel)
        fail("%s", failure.text);
    nd_request request = make_request(&arena, kernel, &given);
    if (!nd_code_create(kernel, &request, &failure))
        fail("%s", failure.text);
    fail("this tier never comes to '%s'; see --list, --tier and --before", given.before);
}
