// A value is printed as the type it was passed with allows, whatever the format claims.
#include "compiler/printf.h"

#include "base/numbers.h"
#include "compiler/frontend/printf_record.h"

#include <locale.h>
#include <stdarg.h>
#include <string.h>

enum { WIDEST_FIELD = 4096 };

// The arguments of a record that are yet to be printed.
typedef struct {
    const uint64_t *tag_words, *values;
    size_t next;
} arguments;

typedef struct {
    char flags[sizeof "-+ #0"];
    int width, precision; // the latter is negative if there is none
    unsigned bits;        // that the length modifier allows an integer
    char letter;
} conversion;

static unsigned tag_at(const uint64_t *tag_words, size_t index) {
    return (uint8_t)(tag_words[index / ND_PRINTF_TAGS_PER_WORD] >> index % ND_PRINTF_TAGS_PER_WORD * 8);
}

static unsigned component_count(unsigned tag) {
    return tag % ND_PRINTF_KIND_STEP + 1;
}

static const char *string_at(const nd_module *module, uint64_t address) {
    uint64_t offset = address - (uintptr_t)module->data;
    bool is_inside = offset < module->data_size && memchr(module->data + offset, '\0', module->data_size - offset);
    return is_inside ? module->data + offset : NULL;
}

static int parse_number(const char **text) {
    int number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = ND_MIN(number * 10 + (**text - '0'), WIDEST_FIELD);
    return number;
}

static unsigned parse_length(const char **text) {
    static const struct {
        char name[3];
        unsigned bits;
    } lengths[] = {{"hh", 8}, {"hl", 32}, {"h", 16}, {"ll", 64}, {"l", 64}, {"z", 64}, {"t", 64}, {"j", 64}};
    for (size_t i = 0; i < ND_COUNT(lengths); i++)
        if (!strncmp(*text, lengths[i].name, strlen(lengths[i].name))) {
            *text += strlen(lengths[i].name);
            return lengths[i].bits;
        }
    return 32;
}

// Parses what follows a '%', up to the conversion's letter.
static conversion parse_conversion(const char **text) {
    conversion c = {.precision = -1};
    for (; **text && strchr("-+ #0", **text); ++*text)
        if (!strchr(c.flags, **text))
            c.flags[strlen(c.flags)] = **text;
    c.width = parse_number(text);
    if (**text == '.') {
        ++*text;
        c.precision = parse_number(text);
    }
    if (**text == 'v') {
        ++*text;
        parse_number(text);
    }
    c.bits = parse_length(text);
    c.letter = **text;
    return c;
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

static void print_component(const nd_module *module, const conversion *c, unsigned kind, uint64_t word, FILE *output) {
    bool is_real = kind >= ND_PRINTF_DOUBLE;
    unsigned bits = is_real ? 64 : 8U << (ND_MAX(kind, ND_PRINTF_INT8) - ND_PRINTF_INT8);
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
        const char *string = string_at(module, word);
        print_with(output, c, "", 's', c->width, c->precision, string ? string : word ? "(not a literal)" : "(null)");
    } else {
        print_with(output, c, "", c->letter, c->width, c->precision, real);
    }
}

static void print_argument(const nd_module *module, const conversion *c, arguments *rest, FILE *output) {
    unsigned tag = tag_at(rest->tag_words, rest->next++);
    for (unsigned i = 0; i < component_count(tag); i++) {
        if (i)
            (void)fputc(',', output);
        print_component(module, c, tag / ND_PRINTF_KIND_STEP, *rest->values++, output);
    }
}

// A conversion that is unknown, or has no argument left, is printed as it stands.
static void print_record(const nd_module *module, const char *format, arguments rest, FILE *output) {
    for (const char *percent = strchr(format, '%'); percent; percent = strchr(format, '%')) {
        (void)fwrite(format, 1, (size_t)(percent - format), output);
        format = percent + 1;
        conversion c = parse_conversion(&format);
        format += c.letter != '\0';
        if (c.letter == '%')
            (void)fputc('%', output);
        else if (c.letter && strchr("diouxXcpsfFeEgGaA", c.letter) && tag_at(rest.tag_words, rest.next))
            print_argument(module, &c, &rest, output);
        else
            (void)fwrite(percent, 1, (size_t)(format - percent), output);
    }
    (void)fputs(format, output);
}

// Returns the record's length in words, or 0 if it was cut short.
static size_t measure_record(const uint64_t *words, size_t count, arguments *found) {
    size_t value_count = 0;
    for (size_t i = 0; 1 + i / ND_PRINTF_TAGS_PER_WORD < count; i++) {
        unsigned tag = tag_at(words + 1, i);
        if (!tag) {
            size_t head = 2 + i / ND_PRINTF_TAGS_PER_WORD;
            *found = (arguments){.tag_words = words + 1, .values = words + head};
            return head + value_count <= count ? head + value_count : 0;
        }
        value_count += component_count(tag);
    }
    return 0;
}

void nd_printf_format(const nd_module *module, const uint64_t *words, size_t count, FILE *output) {
    // The application's locale may write a decimal comma.
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), previous = uselocale(plain);
    arguments found;
    for (size_t length; (length = measure_record(words, count, &found)) != 0; words += length, count -= length) {
        const char *format = string_at(module, words[0]);
        print_record(module, format ? format : "(printf's format is not a literal)\n", found, output);
    }
    uselocale(previous);
    if (plain)
        freelocale(plain);
}
