// A value is printed as the type it was passed with allows, whatever the format claims.
#include "devices/cpu/run/printf.h"

#include "base/numbers.h"
#include "compiler/printf.h"

#include "builtins/format.h"

#include <locale.h>
#include <stdarg.h>
#include <string.h>

// This holds the arguments of a record that are yet to be printed.
typedef struct {
    const uint64_t *tag_words, *values, *end;
    size_t next;
} arguments;

typedef struct {
    unsigned kind, component_count;
    const uint64_t *words;
} argument;

typedef struct {
    char flags[sizeof "-+ #0"];
    int width, precision; // negative for the flag '-', and for none
    unsigned bits;
    char letter;
} conversion;

static unsigned tag_at(const uint64_t *tag_words, size_t index) {
    return (uint8_t)(tag_words[index / ND_PRINTF_TAGS_PER_WORD] >> index % ND_PRINTF_TAGS_PER_WORD * 8);
}

// Returns false if no argument is left, or it was cut short.
static bool take_argument(arguments *rest, argument *taken) {
    unsigned tag = tag_at(rest->tag_words, rest->next);
    *taken = (argument){tag / ND_PRINTF_KIND_STEP, tag % ND_PRINTF_KIND_STEP + 1, rest->values};
    size_t length = taken->component_count, remaining = (size_t)(rest->end - rest->values);
    if (taken->kind == ND_PRINTF_TEXT)
        for (length++; length <= remaining && rest->values[length - 1] >> 56;)
            length++;
    if (!tag || length > remaining)
        return false;
    rest->values += length;
    rest->next++;
    return true;
}

// Returns NULL unless the argument is a string. The host is little-endian, so a copy's words hold its bytes in order.
static const char *string_of(const nd_module *module, const argument *a) {
    if (a->kind == ND_PRINTF_TEXT)
        return *a->words ? (const char *)(a->words + a->component_count) : NULL;
    uint64_t offset = *a->words - (uintptr_t)module->data, size = module->data_size;
    return offset < size && memchr(module->data + offset, '\0', size - offset) ? module->data + offset : NULL;
}

// The variable arguments are the width, the precision and the value.
static void print_with(FILE *output, const conversion *c, const char *length, int letter, ...) {
    char format[sizeof c->flags + sizeof "%*.*lld"];
    (void)snprintf(format, sizeof format, "%%%s*.*%s%c", c->flags, length, letter);
    va_list values;
    va_start(values, letter);
    (void)vfprintf(output, format, values);
    va_end(values);
}

static int64_t sign_extend(uint64_t word, unsigned bits) {
    return (int64_t)(word << (64 - bits)) >> (64 - bits);
}

static void print_component(const nd_module *module, const conversion *c, const argument *a, uint64_t word,
                            FILE *output) {
    unsigned kind = a->kind;
    bool is_real = kind >= ND_PRINTF_DOUBLE;
    unsigned bits = kind >= ND_PRINTF_INT64 ? 64 : 8U << (ND_MAX(kind, ND_PRINTF_INT8) - ND_PRINTF_INT8);
    double real = (double)sign_extend(word, bits);
    if (is_real) {
        memcpy(&real, &word, sizeof real);
        word = real > -0x1p63 && real < 0x1p63 ? (uint64_t)(int64_t)real : 0;
    }
    bits = ND_MIN(bits, c->bits);

    if (strchr("di", c->letter)) {
        print_with(output, c, "ll", c->letter, c->width, c->precision, (long long)sign_extend(word, bits));
    } else if (strchr("ouxX", c->letter)) {
        print_with(output, c, "ll", c->letter, c->width, c->precision,
                   (unsigned long long)(word & UINT64_MAX >> (64 - bits)));
    } else if (c->letter == 'c') {
        print_with(output, c, "", 'c', c->width, -1, (int)(uint8_t)word);
    } else if (c->letter == 'p') {
        char text[sizeof "0x" + 16];
        (void)snprintf(text, sizeof text, "0x%llx", (unsigned long long)word);
        print_with(output, c, "", 's', c->width, -1, text);
    } else if (c->letter == 's') {
        const char *string = string_of(module, a);
        print_with(output, c, "", 's', c->width, c->precision, string ? string : word ? "(not a string)" : "(null)");
    } else {
        print_with(output, c, "", c->letter, c->width, c->precision, real);
    }
}

// Reads a width or precision, which may be the next argument. Returns false if that is missing.
static bool take_field(arguments *rest, int *field) {
    argument a;
    if (*field != ND_FROM_ARGUMENT)
        return true;
    if (!take_argument(rest, &a))
        return false;
    int64_t value = a.kind <= ND_PRINTF_INT64 ? sign_extend(*a.words, 32) : 0;
    *field = (int)ND_MAX(ND_MIN(value, ND_LONGEST_FIELD), -ND_LONGEST_FIELD);
    return true;
}

// Returns false if the conversion is unknown, or lacks an argument.
static bool print_conversion(const nd_module *module, const nd_conversion *read, arguments *rest, FILE *output) {
    conversion c = {.width = read->width, .precision = read->precision, .bits = read->bits, .letter = read->letter};
    for (int i = 1; i <= read->flag_count; i++)
        if (!strchr(c.flags, read->start[i]))
            c.flags[strlen(c.flags)] = read->start[i];
    argument a;
    if (!read->argument_count || !take_field(rest, &c.width) || !take_field(rest, &c.precision) ||
        !take_argument(rest, &a))
        return false;
    for (unsigned i = 0; i < a.component_count; i++) {
        if (i)
            (void)fputc(',', output);
        print_component(module, &c, &a, a.words[i], output);
    }
    return true;
}

// A null format prints nothing, and a conversion that cannot be printed stays as it stands.
static void print_record(const nd_module *module, arguments rest, FILE *output) {
    argument first;
    const char *format = take_argument(&rest, &first) ? string_of(module, &first) : NULL;
    while (format && *format) {
        nd_conversion c = nd_next_conversion(format);
        (void)fwrite(format, 1, (size_t)(c.start - format), output);
        if (c.letter == '%')
            (void)fputc('%', output);
        else if (!print_conversion(module, &c, &rest, output))
            (void)fwrite(c.start, 1, (size_t)(c.end - c.start), output);
        format = c.end;
    }
}

// Returns where the record ends, or NULL if it was cut short.
static const uint64_t *find_record(const uint64_t *words, const uint64_t *end, arguments *found) {
    const uint64_t *last_tags = words;
    while (last_tags < end && *last_tags >> 56)
        last_tags++;
    if (last_tags == end)
        return NULL;
    arguments rest = *found = (arguments){.tag_words = words, .values = last_tags + 1, .end = end};
    for (argument a; take_argument(&rest, &a);) {
    }
    return tag_at(words, rest.next) ? NULL : rest.values;
}

void nd_printf_format(const nd_module *module, const uint64_t *words, size_t count, FILE *output) {
    // The application's locale may write a decimal comma.
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), previous = uselocale(plain);
    arguments found;
    for (const uint64_t *end = words + count; (words = find_record(words, end, &found));)
        print_record(module, found, output);
    uselocale(previous);
    if (plain)
        freelocale(plain);
}
