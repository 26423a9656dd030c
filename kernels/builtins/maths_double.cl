// The scalar maths builtins for double.
#define ND_REAL_BITS 64
#include "maths/all.h"
