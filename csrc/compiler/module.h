// A module is a linked program, as the front end hands it to the back end.
#pragma once

#include "compiler/signature.h"

#include <llvm-c/Types.h>

#ifdef __cplusplus
#define ND_ATOMIC
#else
#define ND_ATOMIC _Atomic
#endif

typedef enum { ND_BOUNDS_RAISE, ND_BOUNDS_ZERO, ND_BOUNDS_OFF } nd_bounds;

// A key is a hash under which the cache keeps something.
typedef struct {
    uint8_t bytes[32];
} nd_cache_key;

typedef struct {
    // This covers the library's build and all that the module's code depends on, but for `data_size` and addresses.
    // It is the same in every run, and for a program and its binary.
    nd_cache_key identity;
    // A constant in `data` holds an address, or a value from another program, which `identity` cannot cover.
    bool has_addresses;
    size_t kernel_count;
    const nd_signature *kernels;
    nd_bounds bounds;
    bool optimise;              // false under -cl-opt-disable, which gives width 1 with no specialisation
    bool flushes_denormals;     // if every unit asks for it
    char *data;                 // the initialised program-scope variables and constants, one after another
    ND_ATOMIC size_t data_size; // grows when a program that shares them adds its own
} nd_module;

// Returns a new module in `context`, or NULL on failure. It is `spir64` IR with line tables, and defines one function,
// under the kernel's name. Calls are inlined, mem2reg has run and branches on constants are gone, but nothing else is
// optimised. What is still called is an LLVM intrinsic or one of kernels/builtins/primitives.h, and variables are only
// declared. Signed arithmetic wraps, and endless loops are allowed. Any thread may call this at any time, on a large
// stack and with forks held off.
LLVMModuleRef nd_module_kernel_ir(const nd_module *module, size_t kernel, LLVMContextRef context);

// Returns where in `data` the `global` or `constant` variable of this IR name lies.
size_t nd_module_data_offset(const nd_module *module, const char *name);

// Returns the end of the writable stretch of `data` that holds `offset`. In a constant, that is at most `offset`.
size_t nd_module_writable_end(const nd_module *module, size_t offset);

// Returns a line of the user's source or of a file that it includes. The result is not terminated.
const char *nd_module_source_line(const nd_module *module, const char *file, unsigned line, size_t *length);

// This starts the IR name of a CUDA variable that each launch supplies, until a parameter takes its place.
#define ND_PARAMETER_PREFIX "parameter."

// Line tables give this file name to the text that the user passed in.
#define ND_SOURCE_NAME "<source>"
