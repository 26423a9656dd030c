// What the front end records about a program's kernels and types. Clients see the same structures.
#pragma once

#include <ndrange_types.h>
