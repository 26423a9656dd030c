// The front end describes a program in the same structures that clients see.
#pragma once

#include <ndrange_types.h>
