// Small arithmetic that every layer needs.
#pragma once

#define ND_COUNT(array) (sizeof(array) / sizeof *(array))
#define ND_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ND_MAX(a, b) ((a) > (b) ? (a) : (b))
#define ND_DIVIDE_UP(n, step) (((n) + (step) - 1) / (step))
#define ND_ROUND_UP(n, step) (ND_DIVIDE_UP(n, step) * (step))
