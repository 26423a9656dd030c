// Reads printf's formats: for the compiler and the formatter, and in a kernel whose format is not a literal. Valid as C
// and as OpenCL C.
#pragma once

enum {
    ND_LONGEST_FIELD = 4096, // also of a string or format that is copied at the call
    ND_NO_PRECISION = -1,
    ND_FROM_ARGUMENT = -2, // a width or precision of `*`
};

typedef struct {
    const char *start, *end;
    int flag_count; // of the characters that follow the '%'
    int width, precision;
    unsigned bits;      // that the length modifier allows an integer
    char letter;        // 0 at the format's end
    int argument_count; // 0 if the letter is unknown
} nd_conversion;

static inline int nd_read_field(const char **text) {
    if (**text == '*') {
        ++*text;
        return ND_FROM_ARGUMENT;
    }
    int number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text) {
        number = number * 10 + (**text - '0');
        number = number < ND_LONGEST_FIELD ? number : ND_LONGEST_FIELD;
    }
    return number;
}

static inline unsigned nd_read_length(const char **text) {
    char first = **text;
    if (first != 'h' && first != 'l' && first != 'z' && first != 't' && first != 'j')
        return 32;
    char second = *++*text;
    if (first != 'h') {
        *text += first == 'l' && second == 'l';
        return 64;
    }
    *text += second == 'h' || second == 'l';
    return second == 'h' ? 8 : second == 'l' ? 32 : 16;
}

static inline int nd_takes_value(char letter) {
    int lower = letter | ('a' - 'A');
    return letter == 'c' || letter == 'd' || letter == 'i' || letter == 'o' || letter == 'p' || letter == 's' ||
           letter == 'u' || lower == 'a' || lower == 'e' || lower == 'f' || lower == 'g' || lower == 'x';
}

// The first in `text`. If there is none, it starts and ends at the terminator.
static inline nd_conversion nd_next_conversion(const char *text) {
    while (*text && *text != '%')
        text++;
    nd_conversion c = {.start = text, .precision = ND_NO_PRECISION};
    for (text += *text != 0; *text == '-' || *text == '+' || *text == ' ' || *text == '#' || *text == '0'; text++)
        c.flag_count++;
    c.width = nd_read_field(&text);
    if (*text == '.') {
        text++;
        c.precision = nd_read_field(&text);
    }
    if (*text == 'v') {
        text++;
        nd_read_field(&text);
    }
    c.bits = nd_read_length(&text);
    c.letter = *text;
    c.end = text + (c.letter != 0);
    if (nd_takes_value(c.letter))
        c.argument_count = 1 + (c.width == ND_FROM_ARGUMENT) + (c.precision == ND_FROM_ARGUMENT);
    return c;
}

// The precision with which an argument, counted from 1, is printed as a string; 0 if it is not.
static inline int nd_string_precision(const char *format, int index) {
    nd_conversion c = {.end = format};
    do {
        c = nd_next_conversion(c.end);
        index -= c.argument_count;
    } while (c.letter && index > 0);
    return c.letter == 's' && !index ? c.precision : 0;
}

static inline int nd_count_arguments(const char *format) {
    int count = 0;
    nd_conversion c = {.end = format};
    do {
        c = nd_next_conversion(c.end);
        count += c.argument_count;
    } while (c.letter);
    return count;
}
