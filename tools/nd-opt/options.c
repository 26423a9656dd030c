#include "options.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: nd-opt [options] [kernel.cl | kernel.cu] [code.ll]\n"
    "\n"
    "Takes a kernel as far as a step of the pipeline, runs passes on it, and prints the IR. Text IR takes the\n"
    "place of the kernel's at that step. Without a source, it belongs to a kernel `k` with no parameters.\n"
    "\n"
    "  --list                 print the steps and the rewrites\n"
    "  --pass NAME            run a pass of ours, passes of LLVM's or a stage's verifier; may be repeated\n"
    "  --before NAME[:N]      the step, or end of a stage, to stop at; by default the first --pass, or else `vector`\n"
    "  --integers             also print the range and the linear form of each named integer\n"
    "  --tier NAME            oracle, quick, tuned or watched; by default tuned\n"
    "  --plan N               0 is the draft, and the default of 1 is the best-ranked full plan\n"
    "  --global X[,Y[,Z]]     the range; by default 4096\n"
    "  --local X[,Y[,Z]]      the size of a group\n"
    "  --set NAME=N           fix an integer parameter, or the number of elements behind a pointer; may be repeated\n"
    "  --kernel NAME          by default the first\n"
    "  --options TEXT         build options\n"
    "\n"
    "NDRANGE_DISABLE, NDRANGE_CPU and NDRANGE_VERIFY work as they do for the library.\n";

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("nd-opt: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static void append(word_list *list, const char *word) {
    if (list->count == MOST_LISTED)
        fail("an option may be given at most %d times", MOST_LISTED);
    list->items[list->count++] = word;
}

static unsigned read_sizes(const char *text, size_t *sizes) {
    char *end = (char *)text;
    for (unsigned d = 0; d < 3 && (sizes[d] = strtoul(end, &end, 0)); d++, end++) {
        if (!*end)
            return d + 1;
        if (*end != ',')
            break;
    }
    fail("'%s' is not one to three positive sizes", text);
}

static void read_tier(options *o, const char *name) {
    o->is_watched = !strcmp(name, "watched");
    o->tier = !strcmp(name, "tuned") ? ND_TIER_TUNED : !strcmp(name, "quick") ? ND_TIER_QUICK : ND_TIER_ORACLE;
    if (o->tier == ND_TIER_ORACLE && !o->is_watched && strcmp(name, "oracle") != 0)
        fail("no tier is called '%s'", name);
}

options read_options(int count, char **words) {
    static const struct option known[] = {{"list", no_argument, NULL, 'L'},
                                          {"integers", no_argument, NULL, 'i'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"pass", required_argument, NULL, 'p'},
                                          {"before", required_argument, NULL, 'b'},
                                          {"tier", required_argument, NULL, 't'},
                                          {"plan", required_argument, NULL, 'n'},
                                          {"global", required_argument, NULL, 'g'},
                                          {"local", required_argument, NULL, 'l'},
                                          {"set", required_argument, NULL, 's'},
                                          {"kernel", required_argument, NULL, 'k'},
                                          {"options", required_argument, NULL, 'o'},
                                          {0}};
    options o = {.tier = ND_TIER_TUNED, .plan = 1, .dimensions = 1, .global_size = {4096, 1, 1}, .build_options = ""};
    for (int letter; (letter = getopt_long(count, words, "", known, NULL)) != -1;) {
        if (letter == 'L')
            o.lists_steps = true;
        else if (letter == 'i')
            o.prints_integers = true;
        else if (letter == 'p' || letter == 's')
            append(letter == 'p' ? &o.passes : &o.arguments, optarg);
        else if (letter == 'b')
            o.before = optarg;
        else if (letter == 't')
            read_tier(&o, optarg);
        else if (letter == 'n')
            o.plan = (unsigned)strtoul(optarg, NULL, 10);
        else if (letter == 'g')
            o.dimensions = read_sizes(optarg, o.global_size);
        else if (letter == 'l')
            read_sizes(optarg, o.local_size);
        else if (letter == 'k')
            o.kernel = optarg;
        else if (letter == 'o')
            o.build_options = optarg;
        else
            exit(fputs(usage, letter == 'h' ? stdout : stderr) < 0 || letter != 'h');
    }
    for (int i = optind; i < count; i++) {
        const char *suffix = strrchr(words[i], '.');
        *(suffix && !strcmp(suffix, ".ll") ? &o.ir_path : &o.source_path) = words[i];
    }
    if (!o.source_path && !o.ir_path && !o.lists_steps)
        fail("no input; see --help");
    if (!o.before)
        o.before = o.passes.count ? o.passes.items[0] : "vector";
    return o;
}
