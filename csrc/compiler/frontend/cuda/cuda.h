// CUDA C++. Clang compiles its device code for spirv64, and these steps make of that what OpenCL C would have given.
#pragma once

#include "compiler/frontend/frontend.h"

void nd_add_cuda_arguments(nd_frontend *f, nd_strings *arguments);

// Adds the headers of kernels/cuda, and before them what tells which of their parts the unit can be using.
void nd_add_cuda_prelude(nd_frontend *f, const nd_unit *unit, const nd_options *options, nd_strings *prelude);

// The text of a standard header, under the path that Clang asks for. NULL if there is none.
const nd_text *nd_cuda_header(const char *path);

// For a module fresh from Clang.
void nd_normalise_cuda(nd_frontend *f, LLVMModuleRef module);

// Replaces a shift, or a conversion to an integer, at the builder's position. Ignores other instructions.
void nd_define_cuda_arithmetic(nd_frontend *f, LLVMValueRef instruction);

// For the CUDA kernels among `f->kernels`, once their own functions are inlined.
void nd_complete_cuda_kernels(nd_frontend *f);

// Makes a warp's writes to volatile shared memory happen together.
void nd_keep_warps_in_step(nd_frontend *f, LLVMValueRef kernel);
