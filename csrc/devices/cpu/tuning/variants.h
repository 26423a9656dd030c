// Keeps the compiled variants of a program's kernels. It tells each kernel's policy what happens, under the core's
// lock, and carries out the policy's orders on the calling thread.
#pragma once

#include "compiler/kernel.h"
#include "devices/cpu/tuning/policy.h"

typedef struct nd_cpu_program nd_cpu_program;
typedef struct nd_variants nd_variants;

// This is cheap, since code is generated at launch. `module` must outlive the result, which alone uses its IR from now.
nd_cpu_program *nd_cpu_program_create(const nd_module *module);
void nd_cpu_program_destroy(nd_cpu_program *program);

// Returns NULL on failure.
nd_variants *nd_variants_of(nd_cpu_program *program, size_t index, bool is_watched, nd_failure *failure);
const nd_kernel_ir *nd_variants_kernel(const nd_variants *variants);

// The choice's code is an nd_code, or NULL on failure.
nd_choice nd_choose_variant(nd_variants *variants, const uint64_t *slots, double items, nd_failure *failure);
// Chooses code for the rest of a launch that has outlasted its patience. It gives none if the launch should go on.
nd_choice nd_replace_variant(nd_variants *variants, const uint64_t *slots, const nd_choice *running,
                             nd_progress progress);
void nd_time_variant(nd_variants *variants, const nd_choice *choice, nd_timing timing);

// Describes the best tuned code that these slots have, or else the first that they would get if they kept coming.
bool nd_explain_variant(nd_variants *variants, const uint64_t *slots, nd_explanation *explanation, nd_failure *failure);
