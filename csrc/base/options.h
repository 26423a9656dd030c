// The parts of a string of build options.
#pragma once

#include "base/arena.h"

#include <stdbool.h>

// Cuts the next word from `*rest`, in place, and returns NULL at the end. Double quotes group, and a backslash escapes
// a quote, a space or itself. Sets `is_cut_short` if the text ends inside a quotation.
char *nd_next_option(char **rest, bool *is_cut_short);

// Returns the source lines that have the effect of -D or -U, whichever `letter` names, with this value.
char *nd_macro_directive(nd_arena *arena, char letter, const char *value);
