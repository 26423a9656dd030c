// One call of printf gives these words to __nd_print:
//   a tag byte for each argument, the format first, and then a zero byte, packed eight to a word, lowest first;
//   a word for each component of each argument: an integer or address extended with zeros, or the bits of a double.
// The address of an ND_PRINTF_TEXT is followed by a copy of the string, up to a word whose highest byte is zero.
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
    ND_PRINTF_TEXT,
    ND_PRINTF_DOUBLE,
};
