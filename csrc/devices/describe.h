// Runs the compiler's front end for any kind of device, to learn what a program holds.
#pragma once

#include "compiler/program.h"
#include "core/backend.h"

// Finds the program that a device keeps with one of its binaries.
typedef const nd_program *nd_program_finder(const nd_binary *binary);

// Follows a recipe, and fails as `make_binary` does. On success it fills `binary`, which points into `*program`. The
// caller destroys that, and frees `*log`.
cl_int nd_describe(const nd_recipe *recipe, nd_program_finder *program_of, nd_binary *binary, nd_program **program,
                   char **log);
