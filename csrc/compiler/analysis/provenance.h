// Finds the object that each pointer came from. An object is an alloca, a global variable or `__nd_object(parameter)`.
#pragma once

#include "compiler/ir/operations.h"

typedef enum {
    ND_ONE_OBJECT = 1,
    ND_SEVERAL_OBJECTS, // Control flow picks among objects, or the pointer is null.
    ND_UNKNOWN_OBJECT,  // The pointer came from memory or from an integer.
} nd_provenance_kind;

typedef struct {
    nd_provenance_kind kind;
    LLVMValueRef object; // This is NULL unless there is exactly one.
} nd_provenance;

typedef struct {
    nd_map by_pointer;
} nd_provenances;

nd_provenances nd_find_provenances(nd_compilation *c);
nd_provenance nd_provenance_of(const nd_provenances *provenances, LLVMValueRef pointer);

bool nd_is_object(LLVMValueRef value);
size_t nd_object_parameter(LLVMValueRef call);
// Tells whether the kernel never writes the object. `object` may be NULL, for one that is unknown.
bool nd_is_read_only(const nd_compilation *c, LLVMValueRef object);
// Gives false for a buffer, an image or a `local` parameter, whose size only the launch knows.
bool nd_static_size(nd_compilation *c, LLVMValueRef object, size_t *size);
