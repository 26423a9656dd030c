#include "compiler/ir/compilation.h"

#include "host/environment.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void nd_fail(nd_compilation *c, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(c->failure->text, sizeof c->failure->text, format, arguments);
    va_end(arguments);
    longjmp(c->on_failure, 1);
}

void nd_fail_on(nd_compilation *c, LLVMValueRef where, const char *what) {
    unsigned line = LLVMIsAInstruction(where) ? LLVMGetDebugLocLine(where) : 0;
    if (nd_getenv("NDRANGE_DUMP"))
        LLVMDumpValue(where);
    nd_fail(c, "%s%s was not translated; please report this as a fault of ndrange", what,
            line ? nd_arena_format(&c->arena, " on line %u", line) : "");
}

nd_llvm_facts *nd_facts(nd_compilation *c, LLVMValueRef function) {
    size_t index = ND_PUSH(&c->arena, c->facts, NULL);
    c->facts.items[index] = nd_llvm_facts_create(function);
    if (!c->facts.items[index])
        longjmp(c->on_failure, 1);
    return c->facts.items[index];
}

void nd_forget_facts(nd_compilation *c) {
    while (c->facts.count)
        nd_llvm_facts_destroy(c->facts.items[--c->facts.count]);
}

bool nd_try_rewrite(nd_compilation *c, nd_rewrite rewrite) {
    nd_rewrite_set bit = UINT64_C(1) << rewrite;
    if (c->disabled & bit)
        return false;
    if (nd_rewrites[rewrite].use == ND_AFTER_THE_DRAFT && !c->request->choice) {
        c->code->is_draft = true;
        return false;
    }
    c->applied |= bit;
    c->change_count++;
    return true;
}

bool nd_fixed_slot(const nd_compilation *c, size_t slot, uint64_t *value) {
    if (!c->request || slot >= c->kernel->slot_count || !c->request->fixed[slot])
        return false;
    uint64_t length = c->code->row_length, size = c->request->slots[ND_QUERY_GLOBAL_SIZE];
    // Once fold_range has made rows of the range, those are the sizes that the code runs over.
    *value = length && slot == ND_QUERY_GLOBAL_SIZE       ? length
             : length && slot == ND_QUERY_GLOBAL_SIZE + 1 ? ND_DIVIDE_UP(size, length)
                                                          : c->request->slots[slot];
    return true;
}

uint64_t nd_fixed_local_size(const nd_compilation *c, unsigned dimension) {
    uint64_t uneven, size;
    bool known = nd_fixed_slot(c, ND_QUERY_ENQUEUED_LOCAL_SIZE + dimension, &size) &&
                 (size == 1 || (nd_fixed_slot(c, ND_SLOT_UNEVEN, &uneven) && !uneven));
    return known ? size : 0;
}

bool nd_has_fixed_groups(const nd_compilation *c) {
    return nd_fixed_local_size(c, 0) && nd_fixed_local_size(c, 1) && nd_fixed_local_size(c, 2);
}
