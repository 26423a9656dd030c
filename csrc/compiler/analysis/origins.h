// Which object each pointer came from. An object is an alloca, a global variable or `__nd_object(parameter)`.
#pragma once

#include "compiler/compilation.h"

typedef enum {
    ND_ORIGIN_ONE = 1,
    ND_ORIGIN_SEVERAL, // control flow picks among objects, or it is null
    ND_ORIGIN_LOST,    // it came from memory or from an integer
} nd_origin_kind;

typedef struct {
    nd_origin_kind kind;
    LLVMValueRef object; // if there is one
} nd_origin;

typedef struct {
    nd_map by_pointer;
} nd_origins;

nd_origins nd_find_origins(nd_compilation *c);
nd_origin nd_origin_of(const nd_origins *origins, LLVMValueRef pointer);

bool nd_is_object(LLVMValueRef value);
size_t nd_object_parameter(LLVMValueRef call);
// Whether the kernel never writes it. `object` may be NULL, for one that is unknown.
bool nd_is_read_only(const nd_compilation *c, LLVMValueRef object);
// False for a buffer, an image or a `local` parameter.
bool nd_static_size(nd_compilation *c, LLVMValueRef object, size_t *size);

// The pointer that this one is a cast of, or an offset from; else NULL.
LLVMValueRef nd_derived_from(LLVMValueRef pointer);
// Loads, stores and atomics.
bool nd_touches_memory(LLVMValueRef instruction);
unsigned nd_pointer_operand(LLVMValueRef access);
LLVMTypeRef nd_moved_type(LLVMValueRef access);
