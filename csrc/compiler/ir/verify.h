// What the IR may hold at each stage. A pass can count on its stage's rules, and must keep them.
#pragma once

#include "compiler/ir/compilation.h"

// Fails the compilation at the first instruction that breaks a rule of the stage.
void nd_verify(nd_compilation *c, nd_stage stage);

// Tells whether every use of an alloca is an access at a constant offset that lies inside it.
bool nd_is_plainly_in_range(nd_compilation *c, LLVMValueRef array);

// Tells whether the call is of an intrinsic that is overloaded on both its result and its first operand.
bool nd_is_converting_intrinsic(LLVMValueRef call);
