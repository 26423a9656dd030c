// Checks a kernel's arguments against its signature.
#pragma once

#include "core/program.h"

cl_int nd_check_argument(cl_kernel kernel, size_t index, const nd_argument *argument);
