// All that the compiler knows about the host's processor.
#pragma once

#include <llvm-c/TargetMachine.h>

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *triple, *cpu, *features;
    unsigned vector_bits, vector_registers;
    bool has_fma;
    bool has_mask_registers; // else a mask is best kept as a vector of integers
    bool has_gather, has_scatter;
    bool gathers_slowly;                       // no faster than a load for each lane
    bool masks_stores_slowly;                  // likewise
    unsigned least_masked_bytes;               // the smallest element with masked loads and stores
    const char *permute_bytes, *permute_words; // intrinsics that pick within 16 bytes and within a register, or NULL
    unsigned permute_bytes_bits;
    const char *sleef_family, *sleef_suffix;
} nd_target;

// NDRANGE_CPU=x86-64, x86-64-v2 or x86-64-v3 narrows it to that level.
const nd_target *nd_host_target(void);

// NULL if LLVM cannot generate code for the host.
LLVMTargetMachineRef nd_target_machine_create(LLVMCodeGenOptLevel level);

// For a whole register of floats.
LLVMValueRef nd_target_estimate_rsqrt(LLVMBuilderRef builder, LLVMModuleRef module, LLVMValueRef vector);

// Lets the function use the whole width of the vector registers.
void nd_target_prepare_function(LLVMValueRef function);
