// Puts what happened in a launch into words.
#include "devices/cpu/run/run.h"

#include "base/numbers.h"
#include "devices/cpu/run/printf.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTED_LINE = 160 };

static void append_list(nd_fault *fault, const char *format, va_list arguments) {
    size_t used = strlen(fault->message);
    (void)vsnprintf(fault->message + used, sizeof fault->message - used, format, arguments);
}

__attribute__((format(printf, 2, 3))) static void append(nd_fault *fault, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_list(fault, format, arguments);
    va_end(arguments);
}

void nd_describe_failure(nd_outcome *outcome, nd_fault_kind kind, const char *format, ...) {
    outcome->fault = (nd_fault){.kind = kind};
    outcome->failed = true;
    va_list arguments;
    va_start(arguments, format);
    append_list(&outcome->fault, format, arguments);
    va_end(arguments);
}

static void append_item(const nd_run *run, nd_fault *fault, uint64_t item, size_t *id) {
    const nd_cpu_launch *launch = run->launch;
    append(fault, launch->dimensions > 1 ? "work-item (" : "work-item ");
    for (unsigned d = 0; d < launch->dimensions; d++) {
        id[d] = launch->offset[d] + item % launch->global_size[d];
        item /= launch->global_size[d];
        append(fault, d ? ", %zu" : "%zu", id[d]);
    }
    if (launch->dimensions > 1)
        append(fault, ")");
}

static void append_place(nd_fault *fault, const nd_location *location) {
    append(fault, "line %u", location->line);
    if (location->line && strcmp(location->file, ND_SOURCE_NAME) != 0)
        append(fault, " of %s", location->file);
}

static void append_source(const nd_run *run, nd_fault *fault, const nd_location *location) {
    size_t length = 0;
    const char *text = nd_module_source_line(run->kernel->module, location->file, location->line, &length);
    for (; length && strchr(" \t", *text); length--)
        text++;
    if (length)
        append(fault, "\n    %.*s", (int)ND_MIN(length, LONGEST_QUOTED_LINE), text);
}

int64_t nd_element_at(const nd_run *run, const nd_memory_object *object, uint64_t offset) {
    if (object->kind == ND_OBJECT_PARAMETER)
        offset -= run->launch->arguments[object->parameter].before;
    int64_t bytes = (int64_t)offset, element = (int64_t)ND_MAX(object->element_size, 1);
    return bytes / element - (bytes % element < 0);
}

static void append_access(const nd_run *run, nd_fault *fault, const nd_fault_record *record) {
    const nd_memory_object *object = record->object;
    append(fault, record->kind == ND_FAULT_WRITE ? " writes " : " reads ");
    if (!object) {
        if (record->address < 4096)
            append(fault, "through a null pointer");
        else
            append(fault, "address 0x%" PRIx64 ", which is in none of the kernel's %smemory", record->address,
                   record->kind == ND_FAULT_WRITE ? "writable " : "");
        return;
    }
    int64_t offset = (int64_t)record->offset, element = (int64_t)ND_MAX(object->element_size, 1);
    uint64_t size = object->size;
    bool is_null = false;
    if (object->kind == ND_OBJECT_PARAMETER) {
        const nd_cpu_argument *argument = &run->launch->arguments[object->parameter];
        const nd_parameter *parameter = &run->kernel->signature->parameters[object->parameter];
        size = parameter->kind == ND_PARAMETER_VALUE ? parameter->type->size : argument->size;
        is_null = !argument->address && parameter->space != ND_SPACE_LOCAL;
        if (parameter->kind != ND_PARAMETER_POINTER) {
            (void)snprintf(fault->argument, sizeof fault->argument, "%s", object->name);
            fault->index = offset;
            if (parameter->kind == ND_PARAMETER_IMAGE)
                append(fault, "outside the image %s", object->name);
            else
                append(fault, "byte %" PRId64 " of %s, but that has %" PRIu64 " bytes", offset, object->name, size);
            return;
        }
    }
    (void)snprintf(fault->argument, sizeof fault->argument, "%s", object->name);
    fault->index = nd_element_at(run, object, record->offset);
    uint64_t count = size / (uint64_t)element;
    bool is_inside = fault->index >= 0 && (uint64_t)fault->index < count;
    bool is_refused = is_inside && record->kind == ND_FAULT_WRITE && object->is_read_only;
    if (is_inside && !is_refused) // The access starts inside, and is wider than an element.
        fault->index = (int64_t)count;
    append(fault, "%s[%" PRId64 "], but %s ", object->name, fault->index, object->name);
    if (is_refused)
        append(fault, "is read-only");
    else if (is_null)
        append(fault, "is a null pointer");
    else
        append(fault, "has %" PRIu64 " element%s", count, count == 1 ? "" : "s");
}

static void append_element(const nd_run *run, nd_fault *fault, const nd_fault_record *record) {
    const nd_memory_object *object = record->object;
    if (!object) {
        append(fault, "memory through a pointer");
        return;
    }
    (void)snprintf(fault->argument, sizeof fault->argument, "%s", object->name);
    fault->index = nd_element_at(run, object, record->offset);
    bool is_parameter = object->kind == ND_OBJECT_PARAMETER;
    bool is_image = is_parameter && run->kernel->signature->parameters[object->parameter].kind == ND_PARAMETER_IMAGE;
    append(fault, is_image ? "a pixel of %s" : "%s", object->name);
    if (!is_image && (is_parameter || object->size > object->element_size))
        append(fault, "[%" PRId64 "]", fault->index);
}

static const char *verb_of(const nd_location *location) {
    return !location->writes ? "reads" : location->is_atomic ? "atomically updates" : "writes";
}

static void append_race(const nd_run *run, nd_fault *fault, const nd_fault_record *record) {
    append(fault, " %s ", verb_of(record->location));
    append_element(run, fault, record);
    append(fault, ", which ");
    append_item(run, fault, record->other_item, fault->other_work_item);
    append(fault, " %s on ", verb_of(record->other_location));
    append_place(fault, record->other_location);
    append(fault, ": a data race, since %s",
           record->is_between_groups ? "they are in different groups" : "no barrier lies between them");
}

static void append_barrier(const nd_run *run, nd_fault *fault, const nd_fault_record *record) {
    append(fault, " waits at this barrier, but ");
    append_item(run, fault, record->other_item, fault->other_work_item);
    append(fault, " of the same group %s",
           record->other_location ? "waits at the one on " : "finished without reaching it");
    if (record->other_location)
        append_place(fault, record->other_location);
}

void nd_describe_fault(const nd_run *run, nd_fault *fault, const nd_fault_record *record) {
    const nd_location *other = record->other_location;
    *fault = (nd_fault){.kind = record->kind, .line = record->location->line, .other_line = other ? other->line : 0};
    append(fault, "%s, ", run->kernel->signature->name);
    append_place(fault, record->location);
    append(fault, ": ");
    append_item(run, fault, record->item, fault->work_item);
    if (record->kind == ND_FAULT_DIVISION) {
        append(fault, " divides an integer by zero");
    } else if (record->kind == ND_FAULT_TRAP) {
        append(fault, record->is_assertion ? " fails an assertion" : " reaches a trap");
    } else if (record->kind == ND_FAULT_BARRIER) {
        append_barrier(run, fault, record);
    } else if (record->kind == ND_FAULT_RACE && other) {
        append_race(run, fault, record);
    } else if (record->kind == ND_FAULT_UNINITIALISED && other) {
        append(fault, " reads ");
        append_element(run, fault, record);
        append(fault, ", which is uninitialised, and the value is used on ");
        append_place(fault, other);
    } else {
        append_access(run, fault, record);
    }
    append_source(run, fault, record->location);
    if (other && record->kind != ND_FAULT_BARRIER && other->line != fault->line)
        append_source(run, fault, other);
}

static int by_item(const void *first, const void *second) {
    const nd_printed_word *a = first, *b = second;
    return a->item != b->item ? (a->item > b->item) - (a->item < b->item)
                              : (a->order > b->order) - (a->order < b->order);
}

static void format_output(nd_run *run, nd_outcome *outcome) {
    uint64_t *words = malloc(run->printed_count * sizeof *words);
    FILE *output = words ? open_memstream(&outcome->output, &outcome->output_size) : NULL;
    if (output) {
        qsort(run->printed, run->printed_count, sizeof *run->printed, by_item);
        for (size_t i = 0, count = 0; i < run->printed_count; i++) {
            words[count++] = run->printed[i].word;
            if (i + 1 == run->printed_count || run->printed[i + 1].item != run->printed[i].item) {
                nd_printf_format(run->kernel->module, words, count, output);
                count = 0;
            }
        }
        if (run->is_output_cut)
            (void)fprintf(output, "\n[the output of %s was cut short]\n", run->kernel->signature->name);
    }
    if (!output || fclose(output))
        nd_stop_run(run, ND_FAULT_RESOURCES);
    free(words);
    free(run->printed);
}

void nd_describe_outcome(nd_run *run, nd_outcome *outcome) {
    const char *name = run->kernel->signature->name;
    if (run->printed_count)
        format_output(run, outcome);
    if (run->warning.kind)
        nd_describe_fault(run, &outcome->warning, &run->warning);
    if (run->stopped_by == ND_FAULT_INTERRUPTED) {
        nd_describe_failure(outcome, ND_FAULT_INTERRUPTED, "%s was interrupted", name);
    } else if (run->stopped_by) {
        nd_describe_failure(outcome, ND_FAULT_RESOURCES, "%s ran out of memory", name);
    } else if (run->fault.kind) {
        nd_describe_fault(run, &outcome->fault, &run->fault);
        outcome->failed = run->has_failed;
    }
}
