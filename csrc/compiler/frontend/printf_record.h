// The words that one call of printf gives to __nd_print:
//   the address of the format;
//   a tag byte for each argument and then a zero byte, packed eight to a word, lowest first;
//   a word for each component of each argument: an integer or address extended with zeros, or the bits of a double.
// So a record's length is known without reading its format.
#pragma once

enum {
    ND_PRINTF_TAGS_PER_WORD = 8,
    // A tag is one of these kinds times ND_PRINTF_KIND_STEP, plus the number of components less one.
    ND_PRINTF_KIND_STEP = 16,
    ND_PRINTF_INT8 = 1,
    ND_PRINTF_INT16,
    ND_PRINTF_INT32,
    ND_PRINTF_INT64,
    ND_PRINTF_DOUBLE,
};
