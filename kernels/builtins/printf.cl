// What frontend/printf_calls.c calls where a string or a format is not a literal.
#include "format.h"
#include "primitives.h"

// Copies a string into the record. It reads no more than the precision allows, as a string need not end within that.
void __print_text(const char *text, int precision, int previous_argument) {
    uint most = precision == ND_FROM_ARGUMENT ? previous_argument : precision;
    most = !text ? 0 : most < ND_LONGEST_FIELD ? most : ND_LONGEST_FIELD;
    ulong word = 0;
    for (uint i = 0;; i++) {
        uchar byte = i < most ? text[i] : 0;
        word |= (ulong)byte << i % 8 * 8;
        if (!byte || i % 8 == 7) {
            __nd_print(word);
            word = 0;
        }
        if (!byte)
            return;
    }
}

int __string_precision(const char *format, int index) {
    return format ? nd_string_precision(format, index) : 0;
}

int __count_arguments(const char *format) {
    return format ? nd_count_arguments(format) : -1;
}
