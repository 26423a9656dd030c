// Gets a kernel the code that its policy asks for. It tells the policy what happens, under the core's lock. Code that a
// launch needs is compiled on its thread, and all other in the background.
#pragma once

#include "devices/cpu/run/launch.h"
#include "devices/cpu/tuning/programs.h"

// Prepares the kernel if need be. Returns NULL on failure.
nd_variants *nd_variants_of(nd_cpu_program *program, size_t index, bool is_watched, nd_failure *failure);

// Tells whether the kernel has neither run nor been anticipated.
static inline bool nd_is_unexpected(const nd_cpu_program *program, size_t index) {
    return !atomic_load_explicit(&program->kernels[2 * index].is_expected, memory_order_relaxed);
}
// Starts in the background on the first code of a launch that has to wait in its queue. The launch is copied.
void nd_anticipate_launch(nd_cpu_program *program, size_t index, const nd_cpu_launch *launch);

// The choice's code is an nd_code, or NULL on failure.
nd_choice nd_choose_variant(nd_variants *variants, const uint64_t *slots, double items, nd_failure *failure);
// Chooses code for the rest of a launch that has paused. It gives none if the launch should go on.
nd_choice nd_replace_variant(nd_variants *variants, const uint64_t *slots, const nd_choice *running,
                             nd_progress progress);
void nd_time_variant(nd_variants *variants, const nd_choice *choice, nd_timing timing);

// Describes the best tuned code that these slots have, or else the first that they would get if they kept coming.
bool nd_explain_variant(nd_variants *variants, const uint64_t *slots, nd_explanation *explanation, nd_failure *failure);
