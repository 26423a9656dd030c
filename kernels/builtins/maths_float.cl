// The scalar maths builtins for float.
#define ND_REAL_BITS 32
#include "maths/all.h"
#include "maths/approximate.h"
