#include "base/options.h"

#include <string.h>

#define WHITESPACE " \t\n\v\f\r"

char *nd_next_option(char **rest, bool *is_cut_short) {
    char *word = *rest + strspn(*rest, WHITESPACE), *from = word, *to = word;
    if (!*word)
        return NULL;
    bool is_quoted = false;
    for (; *from && (is_quoted || !strchr(WHITESPACE, *from)); from++) {
        if (*from == '\\' && from[1] && strchr("\"\\ ", from[1]))
            *to++ = *++from;
        else if (*from == '"')
            is_quoted = !is_quoted;
        else
            *to++ = *from;
    }
    *is_cut_short = is_quoted;
    *rest = from + (*from != '\0');
    *to = '\0';
    return word;
}

char *nd_macro_directive(nd_arena *arena, char letter, const char *value) {
    int name_length = (int)strcspn(value, "=\r\n");
    const char *body = letter == 'U' ? "" : value[name_length] == '=' ? value + name_length + 1 : "1";
    // The empty line keeps a final backslash from joining the next directive.
    return nd_arena_format(arena, "#%s %.*s %.*s\n\n", letter == 'U' ? "undef" : "define", name_length, value,
                           (int)strcspn(body, "\r\n"), body);
}
