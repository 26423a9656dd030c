// Another driver's preprocessor may take branches that ours skipped, and so write through more parameters. These tests
// of the text err on the side of a write, since a needless download costs only time. Comments count too.
#include "compiler/frontend/opencl/opencl.h"

typedef struct {
    bool has_choices; // a conditional, or a name that is pasted together
    bool drops_const;
} hidden_code;

static bool has_choices(const char *text) {
    for (const char *at = text; (at = strchr(at, '#'));) {
        at += 1 + strspn(at + 1, " \t");
        if (!strncmp(at, "if", 2) || (*at && strchr("\\/#", *at)))
            return true;
    }
    return strstr(text, "%:") || strstr(text, "?\?=");
}

// Looks for a cast to a pointer that is spelled neither as const nor as one into local or private memory.
static bool drops_const(const char *text) {
    const char *open = NULL;
    for (const char *at = text; (at = strpbrk(at, "(*")); at++) {
        if (*at == '(') {
            open = at;
        } else if (open && at[1 + strspn(at + 1, " \t")] == ')') {
            size_t length = (size_t)(at - open);
            if (!memmem(open, length, "const", 5) && !memmem(open, length, "local", 5) &&
                !memmem(open, length, "private", 7))
                return true;
            open = NULL;
        }
    }
    return false;
}

static void scan_text(hidden_code *hidden, nd_text text) {
    for (const char *at = text.bytes; at < text.bytes + text.size; at += strlen(at) + 1) {
        hidden->has_choices |= has_choices(at);
        hidden->drops_const |= drops_const(at);
    }
}

void nd_find_vendor_writes(nd_frontend *f) {
    hidden_code hidden = {0};
    ND_EACH (unit, f->program->units) {
        scan_text(&hidden, unit->source);
        scan_text(&hidden, (nd_text){unit->options, strlen(unit->options)});
        ND_EACH (file, unit->files)
            scan_text(&hidden, file->text);
    }
    ND_EACH (kernel, f->product.declarations.kernels)
        for (size_t i = 0; i < kernel->parameter_count; i++) {
            nd_parameter *parameter = (nd_parameter *)&kernel->parameters[i];
            bool is_global = parameter->kind == ND_PARAMETER_POINTER && parameter->space == ND_SPACE_GLOBAL;
            bool may_hide_write = hidden.has_choices && (!parameter->is_const || hidden.drops_const);
            // The flag arrives holding what the syntax tree says.
            parameter->may_be_written_by_vendor =
                parameter->is_written || (is_global && (parameter->may_be_written_by_vendor || may_hide_write));
        }
}
