// Keeps a kernel's compiled variants, and decides when another is worth compiling.
//
// Quick code runs first, unless the first launch looks long. Once it has run for about as long as compiling takes,
// tuned code is made for the slots that have proved stable. As that earns more time, other plans are compiled and
// timed, and the fastest stays.
#pragma once

#include "devices/cpu/tuning/contest.h"

typedef struct nd_cpu_program nd_cpu_program;
typedef struct nd_variants nd_variants;

// This is cheap, since code is generated at launch. `module` must outlive the result, which alone uses its IR from now.
nd_cpu_program *nd_cpu_program_create(const nd_module *module);
void nd_cpu_program_destroy(nd_cpu_program *program);

typedef struct {
    const nd_code *code;
    bool is_frugal;        // with threads
    double item_ns;        // one thread's time for a work-item in the last launch; 0 if there was none
    uint64_t patience_ns;  // after which a launch should stop to ask for better code; 0 for never
    const nd_code *proven; // the best so far, if this code is on trial against it
    uint64_t proven_ns;    // what that takes
    struct nd_family *family;
    nd_entrant *entrant;
} nd_choice;

// NULL on failure, like the code below.
nd_variants *nd_variants_of(nd_cpu_program *program, size_t index, bool is_watched, nd_failure *failure);
const nd_kernel_ir *nd_variants_kernel(const nd_variants *variants);

nd_choice nd_choose_variant(nd_variants *variants, const uint64_t *slots, nd_failure *failure);
// For a launch that has outlasted its patience. Gives no code if it cannot be had.
nd_choice nd_choose_tuned_variant(nd_variants *variants, const uint64_t *slots);

// Describes the best tuned code that these slots have, or else the first that they would get if they kept coming.
bool nd_explain_variant(nd_variants *variants, const uint64_t *slots, nd_explanation *explanation, nd_failure *failure);

typedef struct {
    uint64_t elapsed_ns;
    double items, item_ns;
} nd_timing;

void nd_record_launch(nd_variants *variants, nd_choice choice, nd_timing timing);
