// What the compiler itself implements. Builtins are scalar code for one work-item, made of these and LLVM's intrinsics.
#pragma once

#include "abi.h"

// `query` is a constant `enum nd_query`, plus the dimension.
__attribute__((const)) ulong __nd_query(uint query);

// Waits for every live work-item of the group.
__attribute__((convergent)) void __nd_barrier(void);

// Waits for others of the sub-group, and returns those that go on together as a bit each. `kind` is a constant
// `enum nd_barrier_kind`.
__attribute__((convergent)) uint __nd_sub_group_barrier(uint kind, uint mask);

// Reports a fault, and ends the work-item. `reason` is a constant `enum nd_trap_reason`.
void __nd_trap(uint reason);

// Local memory for group functions: two ulongs for each work-item of the largest group.
__attribute__((const)) local ulong *__nd_exchange(void);

// The `enum nd_address_space` of a generic address.
__attribute__((const)) uint __nd_address_space(ulong address);

// False under -nd-bounds=off.
__attribute__((const)) bool __nd_checks_bounds(void);

// For a positive normal number: the reciprocal of its square root, to about 12 bits.
__attribute__((const)) float __nd_estimate_rsqrt(float x);

// Appends a word to this work-item's printf stream.
void __nd_print(ulong word);

// A sampler's CLK_ flags. These, and an image's channel order and type, are constants when code is generated.
__attribute__((const)) uint __nd_sampler_flags(sampler_t sampler);

// `field` is a constant `enum nd_image_field`.
#define ND_IMAGE_PRIMITIVES(image_t)                                                                                   \
    __attribute__((const, overloadable)) global uchar *__nd_image_pixels(image_t image);                               \
    __attribute__((const, overloadable)) ulong __nd_image_field(image_t image, uint field);

// A `const` function named `__nd_sleef_<function>_<accuracy>`, such as `float __nd_sleef_tgammaf_u10(float)` or
// `double __nd_sleef_fmod_(double, double)`, becomes SLEEF's deterministic vector function. Its parameters and result
// all have one type, float or double.
