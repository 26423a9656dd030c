// All that the compiler knows about the host's processor. Each kind of processor has one file that implements this.
#pragma once

#include <llvm-c/TargetMachine.h>

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    // These estimate the time of an operation, in plain instructions.
    int64_t access, cache_miss, division, maths_call;
    int64_t gather, atomic; // These two are for a whole register.
    // These are in bytes, and come from the machine's caches.
    int64_t streamed_bytes;     // An output this large would push the inputs out of the last cache.
    int64_t conflicting_stride; // Its multiples crowd into one or two sets of the first cache.
} nd_costs;

typedef struct {
    nd_costs costs;
    const char *triple, *cpu, *features;
    unsigned vector_bits, vector_registers;
    bool has_fma;
    bool has_mask_registers; // Without them, a mask is best kept as a vector of integers.
    bool has_gather, has_scatter;
    bool gathers_slowly;          // A gather is no faster than a load for each lane.
    bool masks_stores_slowly;     // A masked store is no faster than a store for each lane.
    bool shifts_products_wrongly; // LLVM has the fault that vectorise/fence_products.c avoids.
    unsigned least_masked_bytes;  // Smaller elements have no masked loads and stores.
    // These name the intrinsics that permute within 16 bytes and within a register. Either may be NULL.
    const char *permute_bytes, *permute_words;
    unsigned permute_bytes_bits;
    const char *sleef_family, *sleef_suffix;
} nd_target;

// NDRANGE_CPU=x86-64, x86-64-v2 or x86-64-v3 narrows the target to that level. zen3 is x86-64-v3 with Zen 3's costs.
const nd_target *nd_host_target(void);

// Gives NULL if LLVM cannot generate code for the host.
LLVMTargetMachineRef nd_target_machine_create(LLVMCodeGenOptLevel level);

// `vector` must be a whole register of floats.
LLVMValueRef nd_target_estimate_rsqrt(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef vector);

// Converts a float, or a vector of them, to `type` as ND_OP_TRUNCATE promises.
LLVMValueRef nd_target_truncate(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef x, LLVMTypeRef type);

// Gives the address of a routine that the code generator calls and our library hides; NULL for any other name.
void *nd_target_routine(const char *name);

// Lets the function use the whole width of the vector registers.
void nd_target_prepare_function(LLVMValueRef function);
