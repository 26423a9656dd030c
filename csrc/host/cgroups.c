// /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says which part of a
// hierarchy is visible where. A container often sees only its own part.
#include "host/cgroups.h"

#include "base/numbers.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *root, *group;
    bool is_unified; // The hierarchy is of version 2.
} search;

static FILE *open_in(const char *folder, const char *name) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return NULL;
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

// Returns zero if the number is missing or is a word, such as "max".
static long read_number(const char *folder, const char *name, int index) {
    char text[64], *at = NULL;
    FILE *file = open_in(folder, name);
    if (file) {
        at = fgets(text, sizeof text, file);
        (void)fclose(file);
    }
    long number = 0;
    for (int i = 0; at && i <= index; i++)
        number = strtol(at, &at, 10);
    return number;
}

static long cores_of_group(const char *folder, bool is_unified) {
    long quota = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    long period = is_unified ? read_number(folder, "cpu.max", 1) : read_number(folder, "cpu.cfs_period_us", 0);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : LONG_MAX;
}

static long cores_of_lineage(const char *root, const char *mount_point, const char *group, bool is_unified) {
    char *folder;
    if (asprintf(&folder, "%s%s%s", root, mount_point, group) < 0)
        return LONG_MAX;
    char *below = folder + strlen(root) + strlen(mount_point);
    long cores = LONG_MAX;
    for (char *end = strchr(below, '\0'); end; end = strrchr(below, '/')) {
        *end = '\0';
        long granted = cores_of_group(folder, is_unified);
        cores = ND_MIN(cores, granted);
    }
    free(folder);
    return cores;
}

static bool lists_cpu(char *names) {
    while (names)
        if (!strcmp(strsep(&names, ","), "cpu"))
            return true;
    return false;
}

// Takes the next field of a line of mountinfo, where a space in a path is \040.
static char *take_field(char **line) {
    char *field = *line ? strsep(line, " \n") : NULL, *to = field;
    if (!field)
        return "";
    for (const char *from = field; *from; to++) {
        bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = is_escape ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0') : *from;
        from += is_escape ? 4 : 1;
    }
    *to = '\0';
    return field;
}

static long cores_under_mount(const search *where, char *line) {
    const char *group = where->group;
    bool is_unified = where->is_unified;
    char *details = strstr(line, " - ");
    if (!details)
        return LONG_MAX;
    details += strlen(" - ");
    const char *type = take_field(&details);
    take_field(&details);
    if (strcmp(type, is_unified ? "cgroup2" : "cgroup") || (!is_unified && !lists_cpu(take_field(&details))))
        return LONG_MAX;
    for (int i = 0; i < 3; i++)
        take_field(&line);
    const char *top = take_field(&line), *mount_point = take_field(&line);
    size_t length = strcmp(top, "/") ? strlen(top) : 0;
    if (strncmp(group, top, length) || (group[length] && group[length] != '/') || !strncmp(group + length, "/../", 4))
        return LONG_MAX;
    return cores_of_lineage(where->root, mount_point, group + length, is_unified);
}

typedef long line_reader(const search *, char *line);

static long least_of_lines(const search *where, const char *name, line_reader *read) {
    FILE *file = open_in(where->root, name);
    long cores = LONG_MAX;
    if (!file)
        return cores;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        long granted = read(where, line);
        cores = ND_MIN(cores, granted);
    }
    free(line);
    (void)fclose(file);
    return cores;
}

// A line is number:controllers:group, and version 2 names no controllers.
static long cores_in_hierarchy(const search *where, char *line) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    if (!line)
        return LONG_MAX;
    search hierarchy = {where->root, strsep(&line, "\n"), !*controllers};
    if (!hierarchy.is_unified && !lists_cpu(controllers))
        return LONG_MAX;
    return least_of_lines(&hierarchy, "proc/self/mountinfo", cores_under_mount);
}

long nd_cgroup_cores(const char *root) {
    return least_of_lines(&(search){.root = root}, "proc/self/cgroup", cores_in_hierarchy);
}
