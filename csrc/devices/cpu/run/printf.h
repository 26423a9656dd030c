// Turns the words that a kernel's printf calls gave to __nd_print into text.
#pragma once

#include "compiler/module.h"

#include <stdint.h>
#include <stdio.h>

// `words` is all that one work-item printed, in order. A last record that was cut short is left out. The words are not
// trusted: a string that does not lie inside the module's `data` is not read.
void nd_printf_format(const nd_module *module, const uint64_t *words, size_t count, FILE *output);
