// Clang compiles CUDA's device code for spirv64, and these steps make of that what OpenCL C would have given.
#pragma once

#include "compiler/frontend/frontend.h"

void nd_add_cuda_arguments(nd_frontend *f, nd_strings *arguments);

// Adds the headers of kernels/cuda, after macros that tell them which of their parts the unit may use.
void nd_add_cuda_prelude(nd_frontend *f, const nd_unit *unit, const nd_options *options, nd_strings *prelude);

// Returns the text of the standard header at the path that Clang asks for, or NULL if there is none.
const nd_text *nd_cuda_header(const char *path);

// Gives a module that is fresh from Clang the target, the variables and the arithmetic of one from OpenCL C.
void nd_normalise_cuda(nd_frontend *f, LLVMModuleRef module);

// Replaces a shift, or a conversion to an integer, at the builder's position. Ignores other instructions.
void nd_define_cuda_arithmetic(nd_frontend *f, LLVMValueRef instruction);

// Binds the variables that a launch supplies, and keeps warps in step. The user's functions must be inlined by now.
void nd_complete_cuda_kernels(nd_frontend *f);

// Makes a warp's writes to volatile shared memory happen together.
void nd_keep_warps_in_step(nd_frontend *f, LLVMValueRef kernel);
