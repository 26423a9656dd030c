// Prints what the analyses know, as comments.
#pragma once

#include "compiler/ir/compilation.h"

// Gives the range and the linear form of each integer that has a name. Control flow must be canonical.
void print_integers(nd_compilation *c);
