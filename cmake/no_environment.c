// The environment that our copy of libgomp sees, which is empty. toolchain.cmake renames its imports to these, so that
// no OMP_ variable binds the thread that loads us, shrinks the team or its stacks, or prints anything.
#include <stddef.h>

static char *no_variables[] = {NULL};

char **nd_vars = no_variables;
extern char **_nd_vars __attribute__((alias("nd_vars")));
extern char **__nd_vars __attribute__((alias("nd_vars")));

char *nd_env(const char *name) {
    (void)name;
    return NULL;
}

char *secure_nd_env(const char *name) __attribute__((alias("nd_env")));
