// Every scalar maths, common and geometric builtin, for float or for double.
#pragma once

#include "common.h"
#include "directed.h"
#include "exponential.h"
#include "geometric.h"
#include "hyperbolic.h"
#include "inverse_trigonometric.h"
#include "logarithm.h"
#include "power.h"
#include "remainder.h"
#include "representation.h"
#include "scaling.h"
#include "special.h"
#include "trigonometric.h"
